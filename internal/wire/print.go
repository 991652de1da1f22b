package wire

import (
	"encoding/hex"
	"fmt"
	"math"
	"strconv"

	"github.com/goperfdata/go-perfdata/internal/text"
)

// A Style is a way of printing.
type Style uint8

// The styles.
const (
	Plain    Style = iota // key=value, for people; long blobs are cut
	JSON                  // JSON members, with derived values
	Lossless              // JSON members that Parser reads back, with slack
)

// plainBlob is the number of bytes of a blob that Plain shows.
const plainBlob = 64

// Printer returns a Codec that appends fields to dst, without enclosing braces.
func Printer(dst []byte, style Style, slack *Slack) Codec {
	slack.rewind()
	return Codec{mode: printing, buf: dst, style: style, slack: slack}
}

// Annotating reports whether the layout may print derived values, which are never read back.
func (c *Codec) Annotating() bool { return c.mode == printing && c.style != Lossless }

// OmitZeros leaves the integer fields that follow out of printed text if they are zero.
func (c *Codec) OmitZeros() { c.omitZeros = true }

// Note prints a derived value. Call it only if c is Annotating.
func (c *Codec) Note(name, value string) {
	c.key(name)
	c.buf = text.Quote(c.buf, value)
}

// key starts a value. Inside a list, that is at most a separator.
func (c *Codec) key(name string) {
	if c.needsSeparator {
		separator := byte(',')
		if c.style == Plain {
			separator = ' '
		}
		c.buf = append(c.buf, separator)
	}
	c.needsSeparator = true

	inList := c.openLists&1 != 0
	if inList {
		return
	}

	buf := c.buf
	if c.style == Plain {
		buf = append(buf, name...)
		buf = append(buf, '=')
	} else {
		buf = append(buf, '"')
		buf = append(buf, name...)
		buf = append(buf, `":`...)
	}
	c.buf = buf
}

// printOpening opens a list or an object.
func (c *Codec) printOpening(name string, bracket byte) {
	c.key(name)
	c.buf = append(c.buf, bracket)
	c.needsSeparator = false

	c.openLists <<= 1
	if bracket == '[' {
		c.openLists |= 1
	}
}

// quote starts or ends hex digits, which JSON needs in a string.
func (c *Codec) quote() {
	if c.style != Plain {
		c.buf = append(c.buf, '"')
	}
}

func (c *Codec) printInteger(name string, v uint64, how notation) {
	c.key(name)
	switch how {
	case decimal:
		c.buf = strconv.AppendUint(c.buf, v, 10)
	case signed:
		c.buf = strconv.AppendInt(c.buf, int64(v), 10)
	case hexadecimal:
		c.quote()
		c.buf = append(c.buf, "0x"...)
		c.buf = strconv.AppendUint(c.buf, v, 16)
		c.quote()
	}
}

// printFloat writes the bits of a value that JSON has no number for.
func (c *Codec) printFloat(name string, v float64) {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		c.printInteger(name, math.Float64bits(v), hexadecimal)
		return
	}
	c.key(name)
	c.buf = strconv.AppendFloat(c.buf, v, 'g', -1, 64)
}

func (c *Codec) printBytes(name string, b []byte) {
	c.key(name)
	if c.style == Plain && len(b) > plainBlob {
		c.buf = hex.AppendEncode(c.buf, b[:plainBlob])
		c.buf = fmt.Appendf(c.buf, "...(%d bytes)", len(b))
		return
	}

	c.quote()
	c.buf = hex.AppendEncode(c.buf, b)
	c.quote()
}
