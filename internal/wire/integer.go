package wire

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
)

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

// put appends v as an integer of size bytes.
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
		if v != 0 || !c.omitZeros {
			c.printInteger(name, v, n)
		}
	case parsing:
		return c.parseInteger(name, c.member(name), 8*size)
	}
	return v
}

// integer runs an integer field of any unsigned type.
func integer[T Unsigned](c *Codec, name string, p *T, size int, n notation) {
	v := c.number(name, uint64(*p), size, n)
	if c.Fills() {
		*p = T(v)
	}
}

// The methods below do not call integer: where a generic call is inlined into
// another package, the compiler assumes that c and p escape.

// U8 is a one-byte field.
func (c *Codec) U8(name string, p *uint8) {
	v := c.number(name, uint64(*p), 1, decimal)
	if c.Fills() {
		*p = uint8(v)
	}
}

// U16 is a two-byte field.
func (c *Codec) U16(name string, p *uint16) {
	v := c.number(name, uint64(*p), 2, decimal)
	if c.Fills() {
		*p = uint16(v)
	}
}

// U32 is a four-byte field.
func (c *Codec) U32(name string, p *uint32) {
	v := c.number(name, uint64(*p), 4, decimal)
	if c.Fills() {
		*p = uint32(v)
	}
}

// U64 is an eight-byte field.
func (c *Codec) U64(name string, p *uint64) {
	v := c.number(name, *p, 8, decimal)
	if c.Fills() {
		*p = v
	}
}

// Hex is an eight-byte address or mask.
func (c *Codec) Hex(name string, p *uint64) {
	v := c.number(name, *p, 8, hexadecimal)
	if c.Fills() {
		*p = v
	}
}

// I32 is a signed four-byte field.
func (c *Codec) I32(name string, p *int32) {
	v := c.number(name, uint64(*p), 4, signed)
	if c.Fills() {
		*p = int32(v)
	}
}

// I64 is a signed eight-byte field.
func (c *Codec) I64(name string, p *int64) {
	v := c.number(name, uint64(*p), 8, signed)
	if c.Fills() {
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
		c.checkFits(name, uint64(n), size)
		c.put(uint64(n), size)
	}
	return uint64(n)
}

// checkFits fails unless a field of size bytes can hold v.
func (c *Codec) checkFits(name string, v uint64, size int) {
	if v > lowBits(8*size) {
		c.Invalid(name, fmt.Sprintf("%d does not fit in %d bytes", v, size))
	}
}
