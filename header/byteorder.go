package header

import (
	"encoding/binary"
	"math/bits"
)

// A ByteOrder is the byte order of a recording. It is independent of the host's. The zero ByteOrder is
// [LittleEndian].
type ByteOrder uint8

// The byte orders.
const (
	LittleEndian ByteOrder = iota
	BigEndian
)

// String returns "little" or "big".
func (o ByteOrder) String() string {
	if o == BigEndian {
		return "big"
	}
	return "little"
}

// Uint16 reads the first two bytes of b.
func (o ByteOrder) Uint16(b []byte) uint16 {
	v := binary.LittleEndian.Uint16(b)
	if o == BigEndian {
		return bits.ReverseBytes16(v)
	}
	return v
}

// Uint32 reads the first four bytes of b.
func (o ByteOrder) Uint32(b []byte) uint32 {
	v := binary.LittleEndian.Uint32(b)
	if o == BigEndian {
		return bits.ReverseBytes32(v)
	}
	return v
}

// Uint64 reads the first eight bytes of b.
func (o ByteOrder) Uint64(b []byte) uint64 {
	v := binary.LittleEndian.Uint64(b)
	if o == BigEndian {
		return bits.ReverseBytes64(v)
	}
	return v
}
