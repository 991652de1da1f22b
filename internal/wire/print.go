package wire

import (
	"encoding/hex"
	"fmt"
	"math"
	"slices"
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
	var c Codec
	c.ResetPrinter(dst, style, slack)
	return c
}

// ResetPrinter makes c what Printer returns, without the cost of copying that.
func (c *Codec) ResetPrinter(dst []byte, style Style, slack *Slack) {
	slack.rewind()
	*c = Codec{mode: printing}
	c.buf = dst
	c.style = style
	c.slack = slack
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

// Style returns the style that c prints in.
func (c *Codec) Style() Style { return c.style }

// NoteText is Note for a value that has been printed already, in the style of c.
func (c *Codec) NoteText(name string, value []byte) {
	c.key(name)
	c.buf = append(c.buf, value...)
}

func (c *Codec) inList() bool { return c.openLists&1 != 0 }

// keyRoom is what key needs beside the name: punctuation, and an integer with its own.
const keyRoom = len(`,"":`) + len(`"0x"`) + digitsRoom

// key starts a value. Inside a list, that is at most a separator. It leaves room for an integer.
// It runs for each field, so it makes room once and then stores bytes, which is quicker than appending.
func (c *Codec) key(name string) {
	start := len(c.buf)
	size := len(name) + keyRoom
	if cap(c.buf)-start < size {
		c.buf = slices.Grow(c.buf, size)
	}
	room := c.buf[start : start+size]

	plain := c.style == Plain
	n := 0
	if c.needsSeparator {
		room[0] = ','
		if plain {
			room[0] = ' '
		}
		n++
	}
	c.needsSeparator = true

	switch {
	case c.inList():
	case plain:
		n += copy(room[n:], name)
		room[n] = '='
		n++
	default:
		room[n] = '"'
		n += 1 + copy(room[n+1:], name)
		room[n] = '"'
		room[n+1] = ':'
		n += 2
	}
	c.buf = c.buf[:start+n]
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

func (c *Codec) formatInteger(name string, v uint64, how notation) {
	c.key(name)
	if how == hexadecimal {
		c.quote()
		c.buf = append(c.buf, "0x"...)
		c.extend(putHex(c.room(), v))
		c.quote()
		return
	}

	if how == signed && int64(v) < 0 {
		c.buf = append(c.buf, '-')
		v = -v
	}
	c.extend(putDecimal(c.room(), v))
}

// room returns the spare capacity of the output, and extend adds n bytes of that to it.
func (c *Codec) room() []byte { return c.buf[len(c.buf):cap(c.buf)] }
func (c *Codec) extend(n int) { c.buf = c.buf[:len(c.buf)+n] }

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
