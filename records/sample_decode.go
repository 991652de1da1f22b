package records

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

// This file is the one second copy of a layout: a decoder tuned for sound
// little-endian samples. Registers, stacks, AUX data and all errors
// go to Sample.layout, and a property test holds the two equal.

const (
	listFields      = header.SampleRead | header.SampleCallchain | header.SampleRaw | header.SampleBranchStack
	usualFields     = header.SampleIP | header.SampleTID | header.SampleTime
	otherTailFields = header.SampleWeight | header.SampleWeightStruct | header.SampleTransaction |
		header.SamplePhysAddr | header.SampleCgroup | header.SampleDataPageSize | header.SampleCodePageSize
	wholeCount = 24 // bytes of a value with id and lost count, which is what perf asks for since 6.0
)

// A slot finds a word without a branch. For an absent field it reads the first word and masks all of it away.
type slot struct {
	mask uint64
	at   int
}

func slotAt(at uint8) slot {
	if at == 0 {
		return slot{}
	}
	return slot{math.MaxUint64, int(at)}
}

func (s *slot) read(b []byte, base int) uint64 { return wire.Word(b, base+s.at) & s.mask }

// A tuned is an eventLayout in the form that Sample.Decode wants.
type tuned struct {
	ip, task, time, addr, id, streamID, cpu, period slot
	// The offsets in the tail count from one word before it.
	weight, dataSrc, transaction, physAddr, cgroup, dataPageSize, codePageSize slot

	tailSize             int // or -1 if the tail is more than single words
	readTimes, readCount int // sizes
	readID, readLost     slot
	// lists are the event's fields of variable size, or all of them if the tail or the read format needs more care.
	lists header.SampleType
}

func (l *eventLayout) tune() {
	t, at := &l.tuned, &l.sample
	t.ip, t.task, t.time, t.addr = slotAt(at[fieldIP]), slotAt(at[fieldTID]), slotAt(at[fieldTime]), slotAt(at[fieldAddr])
	t.id, t.streamID, t.cpu, t.period = slotAt(l.id), slotAt(at[fieldStreamID]), slotAt(at[fieldCPU]), slotAt(at[fieldPeriod])
	t.readTimes, t.readCount = readSizes(l.readFormat)
	if l.readFormat&header.ReadID != 0 {
		t.readID = slotAt(8)
	}
	if l.readFormat&header.ReadLost != 0 {
		t.readLost = slotAt(uint8(t.readCount - 8))
	}
	next := func(bit header.SampleType) slot {
		if !l.has(bit) {
			return slot{}
		}
		t.tailSize += 8
		return slotAt(uint8(t.tailSize))
	}
	t.weight, t.dataSrc, t.transaction = next(header.SampleWeight|header.SampleWeightStruct), next(header.SampleDataSrc), next(header.SampleTransaction)
	t.physAddr, t.cgroup = next(header.SamplePhysAddr), next(header.SampleCgroup)
	t.dataPageSize, t.codePageSize = next(header.SampleDataPageSize), next(header.SampleCodePageSize)
	if l.has(header.SampleRegsUser | header.SampleStackUser | header.SampleRegsIntr | header.SampleAux | header.SampleArch1) {
		t.tailSize = -1
	}
	t.lists = l.sampleType & listFields
	if t.tailSize < 0 || l.has(header.SampleRead) && l.readFormat != header.ReadGroup|header.ReadID|header.ReadLost {
		t.lists = listFields
	}
}

// Decode implements [Body]. It reuses the slices of s. See also [ErrUnknownEvent].
func (s *Sample) Decode(r *Record) error {
	b, schema := r.Bytes, r.Schema
	if len(b) < HeaderSize || Type(binary.LittleEndian.Uint32(b)) != TypeSample {
		return s.decodeByLayout(r)
	}
	// The CPU runs ahead of a branch, but would wait for a lookup; and most samples are of the first event.
	l := schema.firstLittle
	if l == nil || len(schema.layouts) > 1 && !schema.hasFirstID(b) {
		if l = schema.littleLayout(b); l == nil {
			return s.decodeByLayout(r)
		}
	}
	left := len(b) - l.fixedSize
	if left < 0 {
		return s.decodeByLayout(r)
	}
	t := &l.tuned
	s.Misc, s.Event = Misc(binary.LittleEndian.Uint16(b[4:])), l.index
	fields := l.sampleType
	if fields&usualFields == usualFields {
		task := wire.Word(b, t.ip.at+8)
		s.IP, s.PID, s.TID, s.Time = wire.Word(b, t.ip.at), int32(task), int32(task>>32), wire.Word(b, t.ip.at+16)
	} else {
		task := t.task.read(b, 0)
		s.IP, s.PID, s.TID, s.Time = t.ip.read(b, 0), int32(task), int32(task>>32), t.time.read(b, 0)
	}
	s.Addr, s.ID, s.StreamID, s.CPU, s.Period = 0, 0, 0, 0, 0
	if fields&header.SampleAddr != 0 {
		s.Addr = wire.Word(b, t.addr.at)
	}
	if fields&(header.SampleID|header.SampleIdentifier|header.SampleStreamID) != 0 {
		s.ID, s.StreamID = t.id.read(b, 0), t.streamID.read(b, 0)
	}
	if fields&header.SampleCPU != 0 {
		s.CPU = int32(wire.Word(b, t.cpu.at))
	}
	if fields&header.SamplePeriod != 0 {
		s.Period = wire.Word(b, t.period.at)
	}
	s.Read.TimeEnabled, s.Read.TimeRunning, s.Read.Values = 0, 0, s.Read.Values[:0]
	s.Callchain, s.BranchStack = s.Callchain[:0], s.BranchStack[:0]
	s.HWIndex, s.Weight, s.DataSrc, s.Transaction = 0, 0, 0, 0
	s.PhysAddr, s.Cgroup, s.DataPageSize, s.CodePageSize = 0, 0, 0, 0
	s.PointerAuth, s.StackUser.Size = PointerAuth{}, 0
	// Testing is cheaper than clearing, and these are nearly always clear.
	if uint64(s.RegsUser.ABI|s.RegsIntr.ABI)|uint64(len(s.RegsUser.Values)|len(s.RegsIntr.Values)|len(s.Raw)|len(s.StackUser.Data)|len(s.Aux)|len(s.Extra)) != 0 {
		return s.decodeDirty(r)
	}

	// The tail is read from the record's end, before the lists confirm that it is there.
	if tail := len(b) - t.tailSize - 8; t.tailSize > 0 && t.tailSize <= left {
		s.DataSrc = DataSrc(t.dataSrc.read(b, tail))
		if fields&otherTailFields != 0 {
			s.Weight, s.Transaction = Weight(t.weight.read(b, tail)), Transaction(t.transaction.read(b, tail))
			s.PhysAddr, s.Cgroup = t.physAddr.read(b, tail), t.cgroup.read(b, tail)
			s.DataPageSize, s.CodePageSize = t.dataPageSize.read(b, tail), t.codePageSize.read(b, tail)
		}
	}
	// The common layouts have at most one list, and s has room for it already.
	switch size := left - t.tailSize; t.lists {
	case 0:
		if size == 0 {
			return nil
		}
	case header.SampleCallchain:
		if n := size>>3 - 1; size&7 == 0 && uint(n) <= uint(cap(s.Callchain)) && wire.Word(b, l.fixedSize) == uint64(n) {
			s.Callchain = s.Callchain[:n]
			wire.CopyWords(s.Callchain, b[l.fixedSize+8:])
			return nil
		}
	case header.SampleRead:
		if size < 8 {
			break
		}
		if n := wire.Word(b, l.fixedSize); n <= uint64(cap(s.Read.Values)) && uint64(size) == 8+n*wholeCount {
			s.Read.Values = s.Read.Values[:n]
			for i, at, values := 0, l.fixedSize+8, s.Read.Values; i < len(values); i, at = i+1, at+wholeCount {
				v := &values[i]
				v.Value, v.ID, v.Lost = wire.Word(b, at), wire.Word(b, at+8), wire.Word(b, at+16)
			}
			return nil
		}
	}
	switch left = s.decodeLists(b, l); {
	case left < 0:
		return s.decodeByLayout(r)
	case left != t.tailSize:
		return s.decodeTail(r, l, len(b)-left)
	}
	return nil
}

func (s *Schema) hasFirstID(b []byte) bool {
	if s.sampleID == 0 || s.sampleID+8 > len(b) {
		return false
	}
	i := wire.Word(b, s.sampleID) - s.ids.base
	return i < uint64(len(s.ids.dense)) && s.ids.dense[i] == 1
}

// littleLayout returns the layout of a little-endian sample whose id is known, or else nil.
func (s *Schema) littleLayout(b []byte) *eventLayout {
	if s.order != header.LittleEndian || s.sampleID == 0 || s.sampleID+8 > len(b) {
		return nil
	}
	id := wire.Word(b, s.sampleID)
	if i := id - s.ids.base; i < uint64(len(s.ids.dense)) && s.ids.dense[i] > 0 && id != 0 {
		return &s.layouts[s.ids.dense[i]-1]
	}
	if l, known := s.byID(id); known {
		return l
	}
	return nil
}

func (s *Sample) decodeDirty(r *Record) error {
	s.Raw, s.Aux, s.Extra, s.StackUser = nil, nil, nil, Stack{}
	s.RegsUser, s.RegsIntr = s.RegsUser.emptied(), s.RegsIntr.emptied()
	return s.Decode(r)
}

// decodeLists returns how many bytes of the record b are left after its lists, or -1 to leave it to the layout.
func (s *Sample) decodeLists(b []byte, l *eventLayout) int {
	left := len(b) - l.fixedSize
	if l.has(header.SampleRead) {
		if left = s.Read.decode(b, l); left < 0 {
			return -1
		}
	}
	b = b[len(b)-left:]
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
		var ok bool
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

// decode is decodeLists for the counts alone. The layout gets a lone
// value, which is not worth a second copy, and a group that c has no room for yet.
func (c *Counts) decode(b []byte, l *eventLayout) int {
	f, t := l.readFormat, &l.tuned
	at := l.fixedSize + 8 + t.readTimes
	if f&header.ReadGroup == 0 || at > len(b) {
		return -1
	}
	n := wire.Word(b, l.fixedSize)
	if n > MaxSize || int(n) > cap(c.Values) || int(n)*t.readCount > len(b)-at {
		return -1
	}
	if f&header.ReadTotalTimeEnabled != 0 {
		c.TimeEnabled = wire.Word(b, l.fixedSize+8)
	}
	if f&header.ReadTotalTimeRunning != 0 {
		c.TimeRunning = wire.Word(b, at-8)
	}
	c.Values = c.Values[:n]
	for i, values := 0, c.Values; i < len(values); i++ {
		v := &values[i]
		v.Value, v.ID, v.Lost = wire.Word(b, at), t.readID.read(b, at), t.readLost.read(b, at)
		at += t.readCount
	}
	return len(b) - at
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
