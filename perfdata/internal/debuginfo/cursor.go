package debuginfo

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
)

// A section is the bytes of one DWARF section, with what an error says of it.
type section struct {
	file      string
	name      string
	data      []byte
	bigEndian bool
}

// at returns a cursor at an offset.
func (s *section) at(offset uint64) cursor {
	c := cursor{section: s, data: s.data}
	c.seek(offset)
	return c
}

// element reads the number at an index of the table that starts at base.
func (s *section) element(base, index uint64, size int) (uint64, error) {
	c := s.at(base)
	if index > uint64(len(s.data)) {
		c.fail("index out of range")
	}
	c.skip(index * uint64(size))
	n := c.uint(size)
	return n, c.err
}

// text returns a copy of the string at an offset.
func (s *section) text(offset uint64) (string, error) {
	c := s.at(offset)
	text := string(c.cstring())
	return text, c.err
}

func (s *section) errorAt(offset uint64, cause string) error {
	return fmt.Errorf("%s: %s: offset %#x: %w: %s", s.file, s.name, offset, ErrDamaged, cause)
}

// A cursor reads a section. It remembers its first failure, after which it is at
// its end and all reads give zero. So a loop that ends at a zero or at the end always ends.
type cursor struct {
	section *section
	data    []byte // the section, up to the end of what is being read
	pos     uint64 // at most len(data)
	err     error
}

const truncated = "truncated data"

func (c *cursor) fail(cause string) {
	if c.err == nil {
		c.err = c.section.errorAt(c.pos, cause)
	}
	c.pos = c.end()
}

func (c *cursor) end() uint64  { return uint64(len(c.data)) }
func (c *cursor) left() uint64 { return c.end() - c.pos }
func (c *cursor) more() bool   { return c.pos < c.end() }

func (c *cursor) seek(offset uint64) {
	if c.err != nil {
		return
	}
	c.pos = offset
	if offset > c.end() {
		c.fail("beyond the end")
	}
}

func (c *cursor) skip(n uint64) {
	if n > c.left() {
		c.fail(truncated)
		return
	}
	c.pos += n
}

func (c *cursor) bytes(n uint64) []byte {
	start := c.pos
	c.skip(n)
	if c.err != nil {
		return nil
	}
	return c.data[start:c.pos]
}

func (c *cursor) byte() byte {
	if !c.more() {
		c.fail(truncated)
		return 0
	}
	c.pos++
	return c.data[c.pos-1]
}

// uint reads a number of up to 8 bytes.
func (c *cursor) uint(size int) uint64 {
	var n uint64
	if c.left() >= 8 {
		// One load serves every size, except at the very end.
		n = binary.LittleEndian.Uint64(c.data[c.pos:]) & (1<<(8*uint(size)) - 1)
		c.pos += uint64(size)
	} else {
		for i, b := range c.bytes(uint64(size)) {
			n |= uint64(b) << (8 * i)
		}
	}

	if c.section.bigEndian {
		return bits.ReverseBytes64(n) >> (64 - 8*uint(size))
	}
	return n
}

// A LEB128 number has seven bits in each byte, the lowest first.
const (
	lebBits = 7
	lebMore = 0x80
	lebSign = 0x40
)

func (c *cursor) uleb() uint64 {
	var n uint64
	for shift := uint(0); c.more(); shift += lebBits {
		b := c.data[c.pos]
		c.pos++
		n |= uint64(b&^lebMore) << shift
		if b&lebMore == 0 {
			return n
		}
	}
	c.fail(truncated)
	return 0
}

func (c *cursor) sleb() int64 {
	start := c.pos
	n := int64(c.uleb())
	if c.err == nil && c.data[c.pos-1]&lebSign != 0 {
		n |= -1 << (lebBits * (c.pos - start))
	}
	return n
}

// cstring reads up to a zero byte. The result is part of the section.
func (c *cursor) cstring() []byte {
	rest := c.data[c.pos:]
	length := bytes.IndexByte(rest, 0)
	if length < 0 {
		c.fail("string without an end")
		return nil
	}
	c.pos += uint64(length) + 1
	return rest[:length]
}

// enter reads the length that starts a unit or a table, and confines the cursor to that much.
// It returns the size of an offset in there: 4, or 8 in 64-bit DWARF.
func (c *cursor) enter() int {
	const marksDWARF64 = 0xffffffff

	offsetSize := 4
	length := c.uint(offsetSize)
	if length == marksDWARF64 {
		offsetSize = 8
		length = c.uint(offsetSize)
	}

	if length > c.left() {
		c.fail("length beyond the end of the section")
		return offsetSize
	}
	c.data = c.data[:c.pos+length]
	return offsetSize
}
