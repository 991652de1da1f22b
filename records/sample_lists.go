package records

import (
	"encoding/binary"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

// This file is the part of Sample.Decode that reads the lists of a little-endian sample in any combination.

// useLayout is returned in place of a size for lists that are damaged or unusual. Sample.layout reads those.
const useLayout = -1

// decodeLists returns how many bytes of the record are left after its lists, or useLayout.
func (s *Sample) decodeLists(record []byte, l *eventLayout) int {
	left := len(record) - l.fixedSize
	if l.has(header.SampleRead) {
		left = s.Read.decodeGroup(record, l)
		if left < 0 {
			return useLayout
		}
	}
	rest := record[len(record)-left:]

	if l.has(header.SampleCallchain) {
		if len(rest) < wordSize {
			return useLayout
		}
		depth := binary.LittleEndian.Uint64(rest)
		if depth >= uint64(len(rest)/wordSize) {
			return useLayout
		}

		end := wordSize + int(depth)*wordSize
		resize((*[]uint64)(&s.Callchain), int(depth))
		wire.CopyWords(s.Callchain, rest[wordSize:end])
		rest = rest[end:]
	}

	if l.has(header.SampleRaw) {
		if len(rest) < rawLengthSize {
			return useLayout
		}
		size := binary.LittleEndian.Uint32(rest)
		if uint64(size) > uint64(len(rest)-rawLengthSize) {
			return useLayout
		}

		end := rawLengthSize + int(size)
		if size > 0 {
			s.Raw = rest[rawLengthSize:end:end]
		}
		rest = rest[end:]
	}

	if l.has(header.SampleBranchStack) {
		return s.decodeBranches(rest, l)
	}
	return len(rest)
}

// resize gives *p the length n, and allocates only if it has no room.
func resize[T any](p *[]T, n int) {
	if n > cap(*p) {
		*p = slices.Grow((*p)[:0], n)
	}
	*p = (*p)[:n]
}

// decodeGroup is decodeLists for the read values alone. The layout gets a lone
// value, which is not worth a second copy, and a group that r has no room for yet.
func (r *Counts) decodeGroup(record []byte, l *eventLayout) int {
	format := l.readFormat
	plan := &l.plan

	// The number of members comes first, then the times, then the members.
	timesAt := l.fixedSize + wordSize
	at := timesAt + plan.readTimesSize
	if format&header.ReadGroup == 0 || at > len(record) {
		return useLayout
	}
	members := wire.Word(record, l.fixedSize)
	if members > MaxSize || int(members) > cap(r.Values) || int(members)*plan.countSize > len(record)-at {
		return useLayout
	}

	if format&header.ReadTotalTimeEnabled != 0 {
		r.TimeEnabled = wire.Word(record, timesAt)
	}
	if format&header.ReadTotalTimeRunning != 0 {
		r.TimeRunning = wire.Word(record, at-wordSize)
	}

	r.Values = r.Values[:members]
	values := r.Values
	for i := range values {
		count := &values[i]
		count.Value = wire.Word(record, at)
		count.ID = plan.countID.read(record, at)
		count.Lost = plan.countLost.read(record, at)
		at += plan.countSize
	}
	return len(record) - at
}

// decodeBranches reads the branch stack at the start of b, and returns how many bytes are left, or useLayout.
// The stack is its depth, perhaps the hardware's index, the entries, and perhaps a word of counters for each.
func (s *Sample) decodeBranches(b []byte, l *eventLayout) int {
	headSize := wordSize
	if l.hwIndex {
		headSize += wordSize
	}
	sizePerBranch := branchSize
	if l.counters {
		sizePerBranch += wordSize
	}

	if len(b) < headSize {
		return useLayout
	}
	depth := binary.LittleEndian.Uint64(b)
	if depth > MaxSize || int(depth)*sizePerBranch > len(b)-headSize {
		return useLayout
	}
	if l.hwIndex {
		s.HWIndex = int64(binary.LittleEndian.Uint64(b[wordSize:]))
	}
	b = b[headSize:]

	resize(&s.BranchStack, int(depth))
	branches := s.BranchStack
	for i := range branches {
		branch := &branches[i]
		entry := b[:branchSize]
		b = b[branchSize:]

		branch.From = binary.LittleEndian.Uint64(entry)
		branch.To = binary.LittleEndian.Uint64(entry[wordSize:])
		branch.Counters = 0

		// These are the bit fields of Branch.layout. They stay in the loop, as a function would not be inlined.
		flags := binary.LittleEndian.Uint64(entry[2*wordSize:])
		branch.Mispredicted = flags&branchMispredicted != 0
		branch.Predicted = flags&branchPredicted != 0
		branch.InTx = flags&branchInTx != 0
		branch.Abort = flags&branchAbort != 0
		branch.Cycles = uint16(flags >> branchCyclesShift)
		branch.Type = BranchType(bitField(flags, branchTypeShift, branchTypeWidth))
		branch.Spec = uint8(bitField(flags, branchSpecShift, branchSpecWidth))
		branch.NewType = uint8(bitField(flags, branchNewTypeShift, branchNewTypeWidth))
		branch.Priv = uint8(bitField(flags, branchPrivShift, branchPrivWidth))
		branch.NotTaken = flags&(1<<branchNotTakenShift) != 0
		branch.Reserved = uint32(flags >> branchReservedShift)
	}

	if l.counters {
		for i := range branches {
			branches[i].Counters = binary.LittleEndian.Uint64(b)
			b = b[wordSize:]
		}
	}
	return len(b)
}

// bitField returns the width bits of word that start at shift.
func bitField(word uint64, shift, width uint8) uint64 { return (word >> shift) & (1<<width - 1) }
