package wire

import (
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"unicode"
	"unicode/utf8"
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
func (c *Codec) OmitZeros() { c.sparse = true }

// Note prints a derived value. Call it only if c is Annotating.
func (c *Codec) Note(name, value string) {
	c.key(name)
	c.buf = Quote(c.buf, value)
}

// key starts a value. Inside a list, that is at most a separator.
func (c *Codec) key(name string) {
	if c.follow {
		if c.style == Plain {
			c.buf = append(c.buf, ' ')
		} else {
			c.buf = append(c.buf, ',')
		}
	}
	c.follow = true
	switch {
	case c.lists&1 != 0:
	case c.style == Plain:
		c.buf = append(append(c.buf, name...), '=')
	default:
		c.buf = append(append(append(c.buf, '"'), name...), `":`...)
	}
}

// nest opens a list or an object.
func (c *Codec) nest(name string, bracket byte) {
	c.key(name)
	c.buf, c.follow = append(c.buf, bracket), false
	c.lists <<= 1
	if bracket == '[' {
		c.lists |= 1
	}
}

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
		c.buf = strconv.AppendUint(append(c.buf, "0x"...), v, 16)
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
		c.buf = fmt.Appendf(hex.AppendEncode(c.buf, b[:plainBlob]), "...(%d bytes)", len(b))
		return
	}
	c.quote()
	c.buf = hex.AppendEncode(c.buf, b)
	c.quote()
}

func (c *Codec) boolean(name string, p *bool) {
	if c.mode == parsing {
		*p = c.parseBool(name)
		return
	}
	c.key(name)
	c.buf = strconv.AppendBool(c.buf, *p)
}

// Quote appends s as a JSON string that is also safe on a terminal.
// Bytes that are not UTF-8 become U+FFFD.
func Quote[T Text](dst []byte, s T) []byte {
	dst = append(dst, '"')
	start := 0
	for i := 0; i < len(s); {
		if b := s[i]; b >= ' ' && b < 0x7f && b != '"' && b != '\\' {
			i++
			continue
		}
		dst = append(dst, s[start:i]...)
		r, n := utf8.DecodeRuneInString(string(s[i:min(i+utf8.UTFMax, len(s))]))
		switch {
		case r == '"' || r == '\\':
			dst = append(dst, '\\', byte(r))
		case r == '\n':
			dst = append(dst, `\n`...)
		case r == '\t':
			dst = append(dst, `\t`...)
		case unsafeRune(r):
			dst = fmt.Appendf(dst, `\u%04x`, r)
		default:
			dst = utf8.AppendRune(dst, r)
		}
		i += n
		start = i
	}
	return append(append(dst, s[start:]...), '"')
}

// Escape appends s with control characters and bytes that are not UTF-8
// spelled out, so that it can neither drive a terminal nor start a line.
func Escape(dst []byte, s string) []byte {
	start := 0
	for i := 0; i < len(s); {
		if s[i] >= ' ' && s[i] < 0x7f {
			i++
			continue
		}
		r, n := utf8.DecodeRuneInString(s[i:])
		if unsafeRune(r) || n == 1 {
			dst = append(dst, s[start:i]...)
			for j := range n {
				dst = fmt.Appendf(dst, `\x%02x`, s[i+j])
			}
			start = i + n
		}
		i += n
	}
	return append(dst, s[start:]...)
}

// EscapeJSON makes compact, valid JSON as safe on a terminal as Quote's strings are.
func EscapeJSON(text []byte) (out []byte) {
	for _, r := range string(text) {
		if unsafeRune(r) {
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return out
}

func unsafeRune(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
