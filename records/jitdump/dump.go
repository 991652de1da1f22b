package jitdump

import (
	"sort"

	"github.com/goperfdata/go-perfdata/header"
)

// Flags are those of a [Header].
type Flags uint64

// FlagArchTimestamp says that times count the processor's cycles (JITDUMP_FLAGS_ARCH_TIMESTAMP).
// Without it they are nanoseconds of CLOCK_MONOTONIC.
const FlagArchTimestamp Flags = 1

// A Header starts a dump (struct jitheader).
type Header struct {
	Version uint32
	Machine uint32 // as in an ELF header
	PID     int32  // as the process itself sees it
	// Time is meant to be on the clock of the records, but V8 and CPython write the time of day in microseconds.
	Time  uint64
	Flags Flags
}

// A Dump has the records of one file, each kind in the file's order. It borrows
// the bytes that it was parsed from, and is safe for concurrent use.
type Dump struct {
	Header    Header
	ByteOrder header.ByteOrder
	Loads     []Load
	Moves     []Move
	// CloseTime is when the compiler ended the dump (JIT_CODE_CLOSE), or 0. Many never do.
	CloseTime uint64

	data   []byte
	fromV8 bool
}

// A Load says that code was put at an address (JIT_CODE_LOAD).
type Load struct {
	Time     uint64
	PID, TID int32
	Address  uint64
	Index    uint64 // the compiler's number for the code, by which a [Move] refers to it
	Name     string

	Code       []byte
	CodeOffset uint64 // of Code in the dump
	// Unwinding is from the JIT_CODE_UNWINDING_INFO record before the load. It is zero if there is none.
	Unwinding Unwinding

	lineTable span // the JIT_CODE_DEBUG_INFO record before the load
}

// A Move says that loaded code went to another address (JIT_CODE_MOVE).
type Move struct {
	Time                   uint64
	PID, TID               int32
	OldAddress, NewAddress uint64
	Size                   uint64
	Index                  uint64 // that of the [Load]
}

// Unwinding has the call frame information of a [Load]. Its relative addresses assume that EHFrame lies
// behind the code, at the code's size rounded up to 8 bytes, and that EHFrameHeader follows it.
type Unwinding struct {
	EHFrame       []byte // as in an .eh_frame section; empty for code that keeps a frame pointer
	EHFrameHeader []byte // as in an .eh_frame_hdr section
	MappedSize    uint64 // how much of the two the process has in its memory
}

// A span is a range of a dump's bytes.
type span struct{ start, end int }

// LoadAt returns the load whose Code has the byte at an offset of the dump, or nil.
func (d *Dump) LoadAt(offset uint64) *Load {
	firstAbove := sort.Search(len(d.Loads), func(i int) bool { return d.Loads[i].CodeOffset > offset })
	if firstAbove == 0 {
		return nil
	}

	load := &d.Loads[firstAbove-1]
	if offset-load.CodeOffset >= uint64(len(load.Code)) {
		return nil
	}
	return load
}
