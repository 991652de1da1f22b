package wire

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/goperfdata/go-perfdata/internal/text"
)

// Text is the constraint of string fields. Records borrow, features copy.
type Text interface{ ~string | ~[]byte }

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
		clear(b[copy(b, c.take(name, uint64(len(b)))):])
	case parsing:
		v := c.parseBytes(name)
		if len(v) > len(b) {
			c.Invalid(name, fmt.Sprintf("has %d bytes, at most %d fit", len(v), len(b)))
		}
		copy(b, v)
	case encoding:
		c.buf = append(c.buf, b...)
	case printing:
		c.printBytes(name, b)
	}
}

// BuildID is the 20-byte field of a build id. n is its length when decoding.
func (c *Codec) BuildID(p *[]byte, n uint64) {
	if !c.Fills() {
		n = uint64(len(*p))
	}
	c.Partial("build_id", p, n, 20)
}

// CString is NUL-terminated text that takes the rest of the input. Canonical
// padding makes skew plus the size of the field a multiple of align.
func CString[T Text](c *Codec, name string, p *T, align, skew int) {
	textField(c, name, p, uint64(len(c.Left())), 0, func(n int) int { return 1 + -(skew+n+1)&(align-1) })
}

// Terminated is text up to and including a NUL.
func Terminated[T Text](c *Codec, name string, p *T) {
	size := bytes.IndexByte(c.Left(), 0) + 1
	if size == 0 {
		size = len(c.Left()) + 1
	}
	textField(c, name, p, uint64(size), 0, func(int) int { return 1 })
}

// Chars is text in an array of size bytes.
func Chars[T Text](c *Codec, name string, p *T, size int) {
	start := c.Offset()
	textField(c, name, p, uint64(size), 0, func(n int) int { return max(size-n, 0) })
	if c.mode == encoding && c.Offset()-start != size {
		c.Invalid(name, fmt.Sprintf("does not fit in %d bytes", size))
	}
}

// Str is perf's length-prefixed string, which it pads to 64 bytes.
func (c *Codec) Str(name string, p *string) {
	var size uint64
	if c.mode == decoding {
		size = c.Count(name, 4, 0)
	}
	textField(c, name, p, size, 4, func(n int) int { return 1 + -(n+1)&63 })
}

// textField runs a string field that has size bytes in the input. The encoder writes
// a length of prefix bytes first, and pad(len) zeros after the text.
func textField[T Text](c *Codec, name string, p *T, size uint64, prefix int, pad func(int) int) {
	c.site++
	switch c.mode {
	case decoding:
		field := c.take(name, size)
		n := bytes.IndexByte(field, 0)
		if n < 0 {
			n = len(field)
		}
		*p = T(field[:n:n])
		if rest := field[n:]; c.slack != nil && (len(rest) != pad(n) || !Zero(rest)) {
			c.keep(name, n, rest)
		}
	case encoding:
		n := len(*p)
		r, ok := c.kept(name)
		ok = ok && r.at == n && (len(r.data) == 0 || r.data[0] == 0)
		padding := pad(n)
		if ok {
			padding = len(r.data)
		}
		if prefix > 0 {
			c.Count(name, prefix, n+padding)
		}
		c.buf = append(c.buf, *p...)
		if bytes.IndexByte(c.buf[len(c.buf)-n:], 0) >= 0 {
			c.Invalid(name, "holds a NUL byte")
		}
		c.fill(r.data, ok, padding)
	case printing:
		c.printText(name, []byte(*p))
	case parsing:
		*p = T(c.parseText(name))
	}
}

// printText writes a plain string unless that would lose slack or bytes that are not UTF-8.
func (c *Codec) printText(name string, s []byte) {
	r, odd := c.kept(name)
	valid := utf8.Valid(s)
	if c.style != Lossless || valid && !odd {
		c.key(name)
		c.buf = text.Quote(c.buf, s)
		return
	}
	c.Object(name)
	if valid {
		c.key("text")
		c.buf = text.Quote(c.buf, s)
	} else {
		c.printBytes("hex", s)
	}
	if odd {
		c.printSlack(r)
	}
	c.EndObject()
}

func (c *Codec) parseText(name string) []byte {
	v := c.member(name)
	if len(v) == 0 || v[0] != '{' {
		return c.parseString(name, v)
	}
	c.open(name, v, '{')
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
	n := uint64(20)
	if left := c.Left(); sized && len(left) > 20 {
		n = uint64(left[20])
	}
	c.BuildID(p, n)
	if sized = sized || len(*p) != 20; sized {
		c.Count("build_id_size", 1, len(*p))
	} else {
		c.Reserved("build_id_size", 1)
	}
	c.Reserved("reserved", 3)
	return sized
}
