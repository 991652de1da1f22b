// Package wire is the cursor that every layout is written against.
//
// A layout is a function that names its fields once, in wire order. The mode
// of the Codec decides whether that decodes, encodes, prints or parses them.
// A Codec remembers its first failure, so a layout has no error handling.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
)

// The causes of a Failure. Package header exports them.
var (
	ErrCorrupt   = errors.New("corrupt data")
	ErrTruncated = errors.New("truncated data")
)

type mode uint8

const (
	decoding mode = iota
	encoding
	printing
	parsing
)

// A Failure says which field a layout stopped at.
type Failure struct {
	Field string
	Err   error
}

func (f *Failure) Error() string {
	if f.Field == "" {
		return f.Err.Error()
	}
	return f.Field + ": " + f.Err.Error()
}

func (f *Failure) Unwrap() error { return f.Err }

// A Codec runs a layout in one direction.
type Codec struct {
	mode    mode
	big     bool
	buf     []byte // the input when decoding, otherwise the output
	off     int    // decoding: the cursor; encoding: where this value starts in buf
	failure *Failure

	slack *Slack
	site  int // slack sites passed so far

	style  Style
	follow bool   // printing: the next value needs a separator
	sparse bool   // printing: leave out integers that are zero
	lists  uint32 // printing: a bit per open bracket, set for a list; the innermost is bit 0
	scopes []node // parsing: the open objects and arrays
}

// Decoder returns a Codec that reads b from offset off.
// If slack is not nil, it collects the bytes that the value does not hold.
func Decoder(b []byte, off int, big bool, slack *Slack) Codec {
	return Codec{mode: decoding, big: big, buf: b, off: off, slack: slack}
}

// Encoder returns a Codec that appends to dst. With a nil slack the output is canonical.
func Encoder(dst []byte, big bool, slack *Slack) Codec {
	slack.rewind()
	return Codec{mode: encoding, big: big, buf: dst, off: len(dst), slack: slack}
}

// Decoding reports whether c reads bytes.
func (c *Codec) Decoding() bool { return c.mode == decoding }

// Encoding reports whether c writes bytes.
func (c *Codec) Encoding() bool { return c.mode == encoding }

// Parsing reports whether c reads JSON.
func (c *Codec) Parsing() bool { return c.mode == parsing }

// Binary reports whether c reads or writes bytes rather than text.
func (c *Codec) Binary() bool { return c.mode <= encoding }

// Fills reports whether c stores into the value. The other modes must leave it alone.
func (c *Codec) Fills() bool { return c.mode == decoding || c.mode == parsing }

// Big reports whether the bytes are big-endian.
func (c *Codec) Big() bool { return c.big }

// Output returns what was encoded or printed.
func (c *Codec) Output() []byte { return c.buf }

// Failure returns the first failure, or nil.
func (c *Codec) Failure() *Failure { return c.failure }

// Err is Failure as an error.
func (c *Codec) Err() error {
	if c.failure == nil {
		return nil
	}
	return c.failure
}

// Fail stops the layout at the named field. Later fields decode as zero.
func (c *Codec) Fail(name string, err error) {
	if c.failure == nil {
		c.failure = &Failure{name, err}
	}
	if c.mode == decoding {
		c.off = len(c.buf)
	}
}

// Invalid fails with a value that the layout does not allow.
func (c *Codec) Invalid(name, cause string) {
	if c.mode == decoding {
		c.Fail(name, fmt.Errorf("%w: %s", ErrCorrupt, cause))
	} else {
		c.Fail(name, errors.New(cause))
	}
}

// Offset returns the number of bytes decoded or encoded so far.
func (c *Codec) Offset() int {
	if c.mode == encoding {
		return len(c.buf) - c.off
	}
	return c.off
}

// Left returns the undecoded bytes, and nil in other modes.
func (c *Codec) Left() []byte {
	if c.mode != decoding {
		return nil
	}
	return c.buf[c.off:]
}

// Limit moves the end of the input to offset end, which may undo an earlier
// Limit, and returns the previous end. It does nothing unless c is decoding.
func (c *Codec) Limit(name string, end uint64) uint64 {
	previous := uint64(len(c.buf))
	switch {
	case c.mode != decoding || c.failure != nil:
	case end < uint64(c.off) || end > uint64(cap(c.buf)):
		c.Fail(name, ErrTruncated)
	default:
		c.buf = c.buf[:end]
	}
	return previous
}

// take borrows the next n bytes.
func (c *Codec) take(name string, n uint64) []byte {
	if n > uint64(len(c.buf)-c.off) {
		c.Fail(name, ErrTruncated)
		return nil
	}
	if n == 0 {
		return nil
	}
	end := c.off + int(n)
	b := c.buf[c.off:end:end]
	c.off = end
	return b
}

// Load reads an unsigned integer of 1, 2, 4 or 8 bytes, which is all of b.
func Load(b []byte, big bool) uint64 {
	var v uint64
	switch len(b) {
	case 8:
		v = binary.LittleEndian.Uint64(b)
	case 4:
		v = uint64(binary.LittleEndian.Uint32(b))
	case 2:
		v = uint64(binary.LittleEndian.Uint16(b))
	case 1:
		v = uint64(b[0])
	}
	if big {
		v = bits.ReverseBytes64(v) >> (64 - 8*len(b))
	}
	return v
}

// Store is the inverse of Load.
func Store(b []byte, v uint64, big bool) {
	if big {
		v = bits.ReverseBytes64(v << (64 - 8*len(b)))
	}
	for i := range b {
		b[i] = byte(v >> (8 * i))
	}
}

func (c *Codec) put(v uint64, size int) {
	if c.big {
		v = bits.ReverseBytes64(v << (64 - 8*size))
	}
	switch size {
	case 8:
		c.buf = binary.LittleEndian.AppendUint64(c.buf, v)
	case 4:
		c.buf = binary.LittleEndian.AppendUint32(c.buf, uint32(v))
	case 2:
		c.buf = binary.LittleEndian.AppendUint16(c.buf, uint16(v))
	default:
		c.buf = append(c.buf, byte(v))
	}
}

// A notation is the way an integer is written as text.
type notation uint8

const (
	decimal notation = iota
	signed
	hexadecimal
)

// Unsigned is the constraint of integer fields.
type Unsigned interface {
	~uint8 | ~uint16 | ~uint32 | ~uint64
}

// number runs an integer field that has the value v, and returns its new value.
func (c *Codec) number(name string, v uint64, size int, n notation) uint64 {
	switch c.mode {
	case decoding:
		return Load(c.take(name, uint64(size)), c.big)
	case encoding:
		c.put(v, size)
	case printing:
		if v != 0 || !c.sparse {
			c.printInteger(name, v, n)
		}
	case parsing:
		return c.parseInteger(name, c.member(name), 8*size)
	}
	return v
}

func integer[T Unsigned](c *Codec, name string, p *T, size int, n notation) {
	if v := c.number(name, uint64(*p), size, n); c.Fills() {
		*p = T(v)
	}
}

// The methods below do not call integer: where a generic call is inlined into
// another package, the compiler assumes that c and p escape.

// U8 is a one-byte field.
func (c *Codec) U8(name string, p *uint8) {
	if v := c.number(name, uint64(*p), 1, decimal); c.Fills() {
		*p = uint8(v)
	}
}

// U16 is a two-byte field.
func (c *Codec) U16(name string, p *uint16) {
	if v := c.number(name, uint64(*p), 2, decimal); c.Fills() {
		*p = uint16(v)
	}
}

// U32 is a four-byte field.
func (c *Codec) U32(name string, p *uint32) {
	if v := c.number(name, uint64(*p), 4, decimal); c.Fills() {
		*p = uint32(v)
	}
}

// U64 is an eight-byte field.
func (c *Codec) U64(name string, p *uint64) {
	if v := c.number(name, *p, 8, decimal); c.Fills() {
		*p = v
	}
}

// Hex is an eight-byte address or mask.
func (c *Codec) Hex(name string, p *uint64) {
	if v := c.number(name, *p, 8, hexadecimal); c.Fills() {
		*p = v
	}
}

// I32 is a signed four-byte field.
func (c *Codec) I32(name string, p *int32) {
	if v := c.number(name, uint64(*p), 4, signed); c.Fills() {
		*p = int32(v)
	}
}

// I64 is a signed eight-byte field.
func (c *Codec) I64(name string, p *int64) {
	if v := c.number(name, uint64(*p), 8, signed); c.Fills() {
		*p = int64(v)
	}
}

// F64 is an IEEE 754 double.
func (c *Codec) F64(name string, p *float64) {
	switch c.mode {
	case printing:
		c.printFloat(name, *p)
	case parsing:
		*p = c.parseFloat(name)
	case decoding:
		*p = math.Float64frombits(Load(c.take(name, 8), c.big))
	case encoding:
		c.put(math.Float64bits(*p), 8)
	}
}

// Count is a length of size bytes. Text leaves it out, because a list shows its own.
func (c *Codec) Count(name string, size, n int) uint64 {
	switch c.mode {
	case decoding:
		return Load(c.take(name, uint64(size)), c.big)
	case encoding:
		if size < 8 && uint64(n)>>(8*size) != 0 {
			c.Invalid(name, fmt.Sprintf("%d does not fit in %d bytes", n, size))
		}
		c.put(uint64(n), size)
	}
	return uint64(n)
}

// Optional reports whether a part that later versions added is there: by the
// size bytes it needs when decoding, by its key when parsing, and else by has.
func (c *Codec) Optional(name string, has bool, size int) bool {
	switch c.mode {
	case decoding:
		return len(c.buf)-c.off >= size
	case parsing:
		return c.Has(name)
	}
	return has
}

// Variant is a choice between two forms of a layout that is not a field on the
// wire. When decoding, found decides it. Text shows it when it is true.
func (c *Codec) Variant(name string, p *bool, found bool) bool {
	switch {
	case c.mode == decoding:
		*p = found
	case c.mode == parsing || c.mode == printing && *p:
		c.boolean(name, p)
	}
	return *p
}
