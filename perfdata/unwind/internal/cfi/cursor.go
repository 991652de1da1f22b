package cfi

import (
	"encoding/binary"
	"math"
)

// A Target describes the machine and the file that call frame information is for.
type Target struct {
	BigEndian bool
	Is32      bool // addresses have 4 bytes
	Arm64     bool // opcode 0x2d is DW_CFA_AARCH64_negate_ra_state, not DW_CFA_GNU_window_save

	// Text is the lowest address of code, and Data that of the global offset table. Either may be 0
	// for unknown. They are the bases of DW_EH_PE_textrel and DW_EH_PE_datarel, which are rare.
	// An FDE that starts below Text is one of code that the linker dropped.
	Text, Data uint64
}

// wordSize returns the size of an address in bytes.
func (t Target) wordSize() int {
	if t.Is32 {
		return 4
	}
	return 8
}

// wordMask returns the highest address.
func (t Target) wordMask() uint64 {
	if t.Is32 {
		return math.MaxUint32
	}
	return math.MaxUint64
}

// A cursor reads numbers from data. After its first failure it is at the end
// and reads zeros, so that a caller checks once, after many reads.
type cursor struct {
	data      []byte // from the start of the section or expression, to the end of what may be read
	pos       int
	bigEndian bool
	failure   Error // Err is nil until a read fails
}

func (c *cursor) more() bool   { return c.pos < len(c.data) }
func (c *cursor) failed() bool { return c.failure.Err != nil }

func (c *cursor) fail(cause error, detail string) {
	if !c.failed() {
		c.failure.Offset = c.pos
		c.failure.Detail = detail
		c.failure.Err = cause
	}
	c.pos = len(c.data)
}

// err returns the first failure, or nil.
func (c *cursor) err() error {
	if !c.failed() {
		return nil
	}
	failure := c.failure
	return &failure
}

// has reports whether n more bytes can be read, and fails if not.
func (c *cursor) has(n uint64) bool {
	if n > uint64(len(c.data)-c.pos) {
		c.fail(ErrDamaged, "truncated data")
		return false
	}
	return true
}

func (c *cursor) bytes(n uint64) []byte {
	if !c.has(n) {
		return nil
	}
	start := c.pos
	c.pos += int(n)
	return c.data[start:c.pos:c.pos]
}

// block reads a length and as many bytes.
func (c *cursor) block() []byte { return c.bytes(c.uleb()) }

func (c *cursor) byte() byte {
	if !c.has(1) {
		return 0
	}
	c.pos++
	return c.data[c.pos-1]
}

// unsigned reads a number of 1, 2, 4 or 8 bytes.
func (c *cursor) unsigned(size int) uint64 {
	// This is the size of nearly every length and address.
	if size == 4 && !c.bigEndian && len(c.data)-c.pos >= size {
		c.pos += size
		return uint64(binary.LittleEndian.Uint32(c.data[c.pos-size:]))
	}

	var word [8]byte
	if c.bigEndian {
		copy(word[len(word)-size:], c.bytes(uint64(size)))
		return binary.BigEndian.Uint64(word[:])
	}
	copy(word[:], c.bytes(uint64(size)))
	return binary.LittleEndian.Uint64(word[:])
}

// signed reads a number of 1, 2, 4 or 8 bytes, and extends its sign.
func (c *cursor) signed(size int) int64 { return extendSign(c.unsigned(size), 8*size) }

// extendSign returns the signed number in the low bits of v.
func extendSign(v uint64, bits int) int64 {
	unused := max(64-bits, 0)
	return int64(v<<unused) >> unused
}

// LEB128 stores seven bits in a byte, lowest first. The top bit says that more follow.
const (
	lebBits    = 7
	lebMore    = 0x80
	lebMaxSize = 16 // 64 bits need 10, but an assembler may pad
)

// leb reads a LEB128 number, and says how many bits it was stored in.
func (c *cursor) leb() (v uint64, bits int) {
	for range lebMaxSize {
		b := c.byte()
		v |= uint64(b&^lebMore) << bits
		bits += lebBits
		if b&lebMore == 0 {
			return v, bits
		}
	}
	c.fail(ErrDamaged, "number without an end")
	return 0, bits
}

func (c *cursor) uleb() uint64 {
	v, _ := c.leb()
	return v
}

func (c *cursor) sleb() int64 { return extendSign(c.leb()) }
