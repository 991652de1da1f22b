package records

import (
	"encoding/binary"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

// This file is the one second copy of a layout: a decoder tuned for sound
// little-endian samples. Registers, stacks, AUX data and all errors
// go to Sample.layout, and a property test holds the two equal.

const (
	listFields    = header.SampleRead | header.SampleCallchain | header.SampleRaw | header.SampleBranchStack
	addressFields = header.SamplePhysAddr | header.SampleCgroup | header.SampleDataPageSize | header.SampleCodePageSize
)

// Decode implements [Body]. It reuses the slices of s. See also [ErrUnknownEvent].
func (s *Sample) Decode(r *Record) error {
	b, schema := r.Bytes, r.Schema
	if len(b) < HeaderSize || schema.order != header.LittleEndian || Type(binary.LittleEndian.Uint32(b)) != TypeSample {
		return s.decodeByLayout(r)
	}
	l := schema.first
	if len(schema.layouts) != 1 {
		var known bool
		if l, known = schema.sampleLayout(b); !known {
			return s.decodeByLayout(r)
		}
	}
	if len(b) < l.fixedSize {
		return s.decodeByLayout(r)
	}
	s.Misc, s.Event = Misc(binary.LittleEndian.Uint16(b[4:])), l.index
	s.IP = word(b, l.sample[fieldIP])
	task := word(b, l.sample[fieldTID])
	s.PID, s.TID = int32(task), int32(task>>32)
	s.Time = word(b, l.sample[fieldTime])
	s.Addr = word(b, l.sample[fieldAddr])
	s.ID = word(b, l.id)
	s.StreamID = word(b, l.sample[fieldStreamID])
	s.CPU = int32(word(b, l.sample[fieldCPU]))
	s.Period = word(b, l.sample[fieldPeriod])

	s.Read.TimeEnabled, s.Read.TimeRunning, s.Read.Values = 0, 0, s.Read.Values[:0]
	s.Callchain, s.BranchStack = s.Callchain[:0], s.BranchStack[:0]
	s.HWIndex, s.Weight, s.DataSrc, s.Transaction = 0, 0, 0, 0
	s.PhysAddr, s.Cgroup, s.DataPageSize, s.CodePageSize = 0, 0, 0, 0
	// Testing is cheaper than clearing, and these are nearly always clear.
	if s.RegsUser.used()|s.RegsIntr.used()|s.StackUser.Size|uint64(len(s.Raw)|len(s.StackUser.Data)|len(s.Aux)|len(s.Extra))|
		s.PointerAuth.EnabledKeys|s.PointerAuth.InsnMask|s.PointerAuth.DataMask != 0 {
		s.clearRare()
	}

	left := len(b) - l.fixedSize
	if l.has(listFields) {
		if left = s.decodeLists(b[l.fixedSize:], l); left < 0 {
			return s.decodeByLayout(r)
		}
	}
	if left != l.tailSize {
		return s.decodeTail(r, l, len(b)-left)
	}
	if left != 0 {
		b = b[len(b)-left-HeaderSize:]
		s.Weight, s.DataSrc, s.Transaction = Weight(word(b, l.tail[0])), DataSrc(word(b, l.tail[1])), Transaction(word(b, l.tail[2]))
		if l.has(addressFields) {
			s.PhysAddr, s.Cgroup = word(b, l.tail[3]), word(b, l.tail[4])
			s.DataPageSize, s.CodePageSize = word(b, l.tail[5]), word(b, l.tail[6])
		}
	}
	return nil
}

// compileTail finds the offsets of a tail that consists of single words, counted like those of a trailer.
func (l *eventLayout) compileTail() {
	if l.has(header.SampleRegsUser | header.SampleStackUser | header.SampleRegsIntr | header.SampleAux | header.SampleArch1) {
		l.tailSize = -1
		return
	}
	for i, bit := range [len(l.tail)]header.SampleType{
		header.SampleWeight | header.SampleWeightStruct, header.SampleDataSrc, header.SampleTransaction,
		header.SamplePhysAddr, header.SampleCgroup, header.SampleDataPageSize, header.SampleCodePageSize,
	} {
		if l.has(bit) {
			l.tail[i] = uint8(HeaderSize + l.tailSize)
			l.tailSize += 8
		}
	}
}

// word returns the fixed field at offset at, where 0 means that it is absent.
func word(b []byte, at uint8) uint64 {
	if at == 0 {
		return 0
	}
	return binary.LittleEndian.Uint64(b[at : int(at)+8])
}

func (s *Sample) clearRare() {
	s.Raw, s.Aux, s.Extra, s.StackUser = nil, nil, nil, Stack{}
	s.RegsUser, s.RegsIntr = s.RegsUser.emptied(), s.RegsIntr.emptied()
	s.PointerAuth = PointerAuth{}
}

// decodeLists returns how many bytes of b are left, or -1 if b is too short.
func (s *Sample) decodeLists(b []byte, l *eventLayout) int {
	var ok bool
	if l.has(header.SampleRead) {
		if b, ok = s.Read.decode(b, l.readFormat); !ok {
			return -1
		}
	}
	if l.has(header.SampleCallchain) {
		if len(b) < 8 || binary.LittleEndian.Uint64(b) >= uint64(len(b)/8) {
			return -1
		}
		n := int(binary.LittleEndian.Uint64(b))
		resize((*[]uint64)(&s.Callchain), n)
		wire.CopyWords(s.Callchain, b[8:8+8*n])
		b = b[8+8*n:]
	}
	if l.has(header.SampleRaw) {
		if len(b) < 4 || uint64(binary.LittleEndian.Uint32(b)) > uint64(len(b)-4) {
			return -1
		}
		end := 4 + int(binary.LittleEndian.Uint32(b))
		if end > 4 {
			s.Raw = b[4:end:end]
		}
		b = b[end:]
	}
	if l.has(header.SampleBranchStack) {
		if b, ok = s.decodeBranches(b, l); !ok {
			return -1
		}
	}
	return len(b)
}

func resize[T any](p *[]T, n int) {
	if n > cap(*p) {
		*p = slices.Grow((*p)[:0], n)
	}
	*p = (*p)[:n]
}

func (c *Counts) decode(b []byte, f header.ReadFormat) ([]byte, bool) {
	if f&header.ReadGroup == 0 {
		return nil, false // one value is too little to be worth a second copy
	}
	times, stride := readSizes(f)
	if len(b) < 8+times {
		return nil, false
	}
	n, at := binary.LittleEndian.Uint64(b), 8
	if f&header.ReadTotalTimeEnabled != 0 {
		c.TimeEnabled, at = binary.LittleEndian.Uint64(b[8:]), 16
	}
	if f&header.ReadTotalTimeRunning != 0 {
		c.TimeRunning = binary.LittleEndian.Uint64(b[at:])
	}
	if b = b[8+times:]; n > MaxSize || int(n)*stride > len(b) {
		return nil, false
	}
	resize(&c.Values, int(n))
	for i := range c.Values {
		v := Count{Value: binary.LittleEndian.Uint64(b)}
		if f&header.ReadID != 0 {
			v.ID = binary.LittleEndian.Uint64(b[8:16])
		}
		if f&header.ReadLost != 0 {
			v.Lost = binary.LittleEndian.Uint64(b[stride-8 : stride])
		}
		c.Values[i], b = v, b[stride:]
	}
	return b, true
}

func (s *Sample) decodeBranches(b []byte, l *eventLayout) ([]byte, bool) {
	start, stride := 8, branchSize
	if l.hwIndex {
		start = 16
	}
	if l.counters {
		stride += 8
	}
	if len(b) < start {
		return nil, false
	}
	n := binary.LittleEndian.Uint64(b)
	if n > MaxSize || int(n)*stride > len(b)-start {
		return nil, false
	}
	if l.hwIndex {
		s.HWIndex = int64(binary.LittleEndian.Uint64(b[8:]))
	}
	b = b[start:]
	resize(&s.BranchStack, int(n))
	for i := range s.BranchStack {
		e, entry := &s.BranchStack[i], b[:branchSize]
		e.From, e.To, e.Counters = binary.LittleEndian.Uint64(entry), binary.LittleEndian.Uint64(entry[8:]), 0
		w := binary.LittleEndian.Uint64(entry[16:])
		e.Mispredicted, e.Predicted, e.InTx, e.Abort = w&1 != 0, w&2 != 0, w&4 != 0, w&8 != 0
		e.Cycles, e.Type, e.Spec = uint16(w>>4), BranchType(w>>20&15), uint8(w>>24&3)
		e.NewType, e.Priv, e.NotTaken, e.Reserved = uint8(w>>26&15), uint8(w>>30&7), w>>33&1 != 0, uint32(w>>34)
		b = b[branchSize:]
	}
	for i := 0; l.counters && i < len(s.BranchStack); i++ {
		s.BranchStack[i].Counters, b = binary.LittleEndian.Uint64(b), b[8:]
	}
	return b, true
}

func (s *Sample) decodeTail(r *Record, l *eventLayout, offset int) error {
	c := codec{Codec: wire.Decoder(r.Bytes, offset, false, nil), recordType: TypeSample}
	s.layoutTail(&c, l)
	return c.finish(r)
}

func (s *Sample) decodeByLayout(r *Record) error {
	c := r.decoder(TypeSample, nil)
	if c.event == &noEvent {
		c.Invalid("id", "the recording has no events")
	}
	if c.Failure() == nil {
		s.layout(&c)
	}
	if _, known := r.Event(); !known {
		c.Fail("id", ErrUnknownEvent)
	}
	return c.finish(r)
}
