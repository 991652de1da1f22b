package frame

import (
	"encoding/binary"
	"math/bits"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata/internal/input"
	"github.com/goperfdata/go-perfdata/records"
)

// A record starts with a struct perf_event_header: a type of four bytes, two
// bytes of misc flags, and a size of two. The functions here run for every
// record, so they are kept small enough to be inlined.
const (
	miscOffset = 4
	sizeOffset = 6
)

// A Header is the header of a record, as the word that a little-endian file has.
type Header uint64

// LittleHeader returns the header of the little-endian record that b starts with.
func LittleHeader(b []byte) Header { return Header(binary.LittleEndian.Uint64(b)) }

// swapped returns the type and size of a big-endian header that was read as a little-endian one.
func (h Header) swapped() Header {
	return Header(bits.ReverseBytes32(uint32(h))) | Header(bits.ReverseBytes64(uint64(h)))<<(8*sizeOffset)
}

// Type returns the type of the record.
func (h Header) Type() records.Type { return records.Type(h) }

// Size returns the size of the record, without any payload that follows it.
func (h Header) Size() int { return int(h >> (8 * sizeOffset)) }

// IsKernel reports whether h is a sound header of a kernel record. Such a record
// has no payload, and changes nothing about how the next ones are read.
func (h Header) IsKernel() bool {
	// Type 0 is not the kernel's. It wraps around, which saves a comparison.
	return records.Type(h)-1 < records.TypeAttr-1 && h.Size() >= records.HeaderSize
}

// TypeOf returns the type of the record that b starts with.
func TypeOf(b []byte, order header.ByteOrder) records.Type { return records.Type(order.Uint32(b)) }

// SizeOf returns the size in the header of the record that b starts with.
func SizeOf(b []byte, order header.ByteOrder) int {
	return int(order.Uint16(b[sizeOffset:records.HeaderSize]))
}

// KernelSize returns the size of the whole kernel record that b starts with, or else 0.
// It only just fits the compiler's budget for inlining.
func KernelSize(b []byte, order header.ByteOrder) int {
	if len(b) < records.HeaderSize {
		return 0
	}

	h := LittleHeader(b)
	if order == header.BigEndian {
		h = h.swapped()
	}
	if !h.IsKernel() || h.Size() > len(b) {
		return 0
	}
	return h.Size()
}

// completeSize returns the size, with its payload, of the record of any type
// that b starts with. It returns 0 unless the record is whole and sound.
func completeSize(b []byte, order header.ByteOrder) int {
	size, err := records.Size(b, order)
	if err != nil || size > int64(len(b)) || startsWithText(b) {
		return 0
	}
	return int(size)
}

// startsWithText tells a header from what perf or its workload printed into the
// same pipe. No record type is large enough to consist of printable bytes.
func startsWithText(b []byte) bool {
	return len(b) >= records.HeaderSize && input.IsText(b[:records.HeaderSize])
}

// IsCompressed reports whether records of a type hold a piece of the zstd stream.
func IsCompressed(t records.Type) bool {
	return t == records.TypeCompressed || t == records.TypeCompressed2
}
