package wire

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/goperfdata/go-perfdata/internal/text"
)

// Text is the constraint of string fields. Records borrow, features copy.
type Text interface{ ~string | ~[]byte }

const (
	// buildIDRoom is the size of the field of a build id, and of one whose length is not stated.
	buildIDRoom = 20
	// perf pads a length-prefixed string to strAlign bytes. The length has strPrefixSize bytes.
	strAlign      = 64
	strPrefixSize = 4
)

// Bytes is a blob of n bytes, borrowed from the input.
func (c *Codec) Bytes(name string, p *[]byte, n uint64) {
	switch c.mode {
	case decoding:
		*p = c.take(name, n)
	case encoding:
		if uint64(len(*p)) != n {
			c.Invalid(name, fmt.Sprintf("has %d bytes, needs %d", len(*p), n))
		}
		c.buf = append(c.buf, *p...)
	case printing:
		c.printBytes(name, *p)
	case parsing:
		*p = c.parseBytes(name)
	}
}

// Rest is a blob that runs to the end of the input. Text leaves it out if it is empty.
func (c *Codec) Rest(name string, p *[]byte) {
	switch {
	case c.mode == decoding:
		c.Bytes(name, p, uint64(len(c.Left())))
	case c.mode == parsing || len(*p) > 0:
		c.Bytes(name, p, uint64(len(*p)))
	}
}

// Array is a blob of a fixed size, copied to or from b.
func (c *Codec) Array(name string, b []byte) {
	switch c.mode {
	case decoding:
		copied := copy(b, c.take(name, uint64(len(b))))
		clear(b[copied:])
	case encoding:
		c.buf = append(c.buf, b...)
	case printing:
		c.printBytes(name, b)
	case parsing:
		given := c.parseBytes(name)
		if len(given) > len(b) {
			c.Invalid(name, fmt.Sprintf("has %d bytes, at most %d fit", len(given), len(b)))
		}
		copy(b, given)
	}
}

// BuildID is the 20-byte field of a build id. n is its length when decoding.
func (c *Codec) BuildID(p *[]byte, n uint64) {
	if !c.Fills() {
		n = uint64(len(*p))
	}
	c.Partial("build_id", p, n, buildIDRoom)
}

// CString is NUL-terminated text that takes the rest of the input. Canonical
// padding makes skew plus the size of the field a multiple of align.
func CString[T Text](c *Codec, name string, p *T, align, skew int) {
	zerosAfter := func(length int) int { return 1 + paddingFor(skew+length+1, align) }
	textField(c, name, p, uint64(len(c.Left())), 0, zerosAfter)
}

// Terminated is text up to and including a NUL.
func Terminated[T Text](c *Codec, name string, p *T) {
	// Without a NUL the size is one more than the input has, so decoding fails as truncated.
	size := textLength(c.Left()) + 1
	zerosAfter := func(int) int { return 1 }
	textField(c, name, p, uint64(size), 0, zerosAfter)
}

// textLength returns the number of bytes before the first NUL, or all of them.
func textLength(b []byte) int {
	if n := bytes.IndexByte(b, 0); n >= 0 {
		return n
	}
	return len(b)
}

// Chars is text in an array of size bytes.
func Chars[T Text](c *Codec, name string, p *T, size int) {
	start := c.Offset()
	zerosAfter := func(length int) int { return max(size-length, 0) }
	textField(c, name, p, uint64(size), 0, zerosAfter)

	if c.mode == encoding && c.Offset()-start != size {
		c.Invalid(name, fmt.Sprintf("does not fit in %d bytes", size))
	}
}

// Str is perf's length-prefixed string, which it pads to 64 bytes.
func (c *Codec) Str(name string, p *string) {
	var size uint64
	if c.mode == decoding {
		size = c.Count(name, strPrefixSize, 0)
	}

	zerosAfter := func(length int) int { return 1 + paddingFor(length+1, strAlign) }
	textField(c, name, p, size, strPrefixSize, zerosAfter)
}

// textField runs a string field that has size bytes in the input. The encoder writes a length of
// prefix bytes first. zerosAfter gives the canonical number of zeros after text of some length, its NUL
// included. Whatever else follows the text in its field is slack.
func textField[T Text](c *Codec, name string, p *T, size uint64, prefix int, zerosAfter func(length int) int) {
	c.site++
	switch c.mode {
	case decoding:
		field := c.take(name, size)
		length := textLength(field)
		*p = T(field[:length:length])

		rest := field[length:]
		if c.slack != nil && !isPadding(rest, zerosAfter(length)) {
			c.keep(name, length, rest)
		}
	case encoding:
		encodeText(c, name, *p, prefix, zerosAfter(len(*p)))
	case printing:
		c.printText(name, []byte(*p))
	case parsing:
		*p = T(c.parseText(name))
	}
}

// encodeText appends s, and then its slack or else padding zeros.
func encodeText[T Text](c *Codec, name string, s T, prefix, padding int) {
	// Slack that does not start with a NUL would become part of the text.
	slack, found := c.kept(name)
	endsText := len(slack.data) == 0 || slack.data[0] == 0
	useSlack := found && slack.at == len(s) && endsText
	if useSlack {
		padding = len(slack.data)
	}

	if prefix > 0 {
		c.Count(name, prefix, len(s)+padding)
	}

	start := len(c.buf)
	c.buf = append(c.buf, s...)
	if bytes.IndexByte(c.buf[start:], 0) >= 0 {
		c.Invalid(name, "holds a NUL byte")
	}
	c.fill(slack.data, useSlack, padding)
}

// printText writes a plain string unless that would lose slack or bytes that are not UTF-8.
func (c *Codec) printText(name string, s []byte) {
	slack, hasSlack := c.kept(name)
	isUTF8 := utf8.Valid(s)
	losesBytes := hasSlack || !isUTF8
	if c.style != Lossless || !losesBytes {
		c.key(name)
		c.buf = text.Quote(c.buf, s)
		return
	}

	c.Object(name)
	if isUTF8 {
		c.key("text")
		c.buf = text.Quote(c.buf, s)
	} else {
		c.printBytes("hex", s)
	}
	if hasSlack {
		c.printSlack(slack)
	}
	c.EndObject()
}

// parseText reads either form that printText writes.
func (c *Codec) parseText(name string) []byte {
	v := c.member(name)
	if !startsWith(v, '{') {
		return c.parseString(name, v)
	}

	c.openScope(name, v, '{')
	var s []byte
	if c.Has("hex") {
		s = c.parseBytes("hex")
	} else {
		s = c.parseString("text", c.member("text"))
	}
	c.parseSlack(name)
	c.EndObject()
	return s
}

// Label is a string that exists only in text.
func (c *Codec) Label(name string, p *string) {
	switch c.mode {
	case printing:
		c.printText(name, []byte(*p))
	case parsing:
		*p = string(c.parseText(name))
	}
}

// SizedBuildID is the 24-byte form of a build id, whose length byte counts only
// if the header says sized. It reports whether the header has to say so.
func (c *Codec) SizedBuildID(p *[]byte, sized bool) bool {
	// The length byte follows the id, so the decoder looks ahead.
	length := uint64(buildIDRoom)
	if left := c.Left(); sized && len(left) > buildIDRoom {
		length = uint64(left[buildIDRoom])
	}
	c.BuildID(p, length)

	needsLength := sized || len(*p) != buildIDRoom
	if needsLength {
		c.Count("build_id_size", 1, len(*p))
	} else {
		c.Reserved("build_id_size", 1)
	}
	c.Reserved("reserved", 3)
	return needsLength
}
