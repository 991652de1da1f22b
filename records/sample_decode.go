package records

import (
	"encoding/binary"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

// Sample.Decode is the one second copy of a layout: a decoder tuned for sound little-endian samples.
// A property test holds it equal to Sample.layout, which gets whatever is unusual, and reports all errors.
//
// A sample has three parts:
//
//	fixed fields  ip to period: single words, at offsets that depend only on the event
//	lists         read values, callchain, raw data, branch stack: each starts with its length
//	tail          all that follows: single words again, unless it has registers, a stack or AUX data
//
// The event's samplePlan has the offsets of the words. Decode reads the fixed fields from the start of the
// record and a tail of words from its end, and then checks that the lists fill exactly what lies between.
// sample_lists.go has the lists in general.
//
// This is the hottest code of the module, and Decode is one long function on purpose. The common layouts
// pass through it without a call. Most of its parts are too large for the compiler to inline, and even
// an inlined one can cost an instruction.
// wire.Word checks no bounds, so a test of the length must come before each use of it.

// Decode implements [Body]. It reuses the slices of s. See also [ErrUnknownEvent].
func (s *Sample) Decode(r *Record) error {
	b := r.Bytes
	schema := r.Schema
	if len(b) < HeaderSize || Type(binary.LittleEndian.Uint32(b)) != TypeSample {
		return s.decodeByLayout(r)
	}

	// Find the event. Most samples are of the first one, so that is tested for before the id is looked up:
	// the CPU runs ahead of a branch, but would wait for a lookup.
	l := schema.firstLittle
	if l == nil || (len(schema.layouts) > 1 && !schema.hasFirstID(b)) {
		l = schema.littleLayout(b)
		if l == nil {
			return s.decodeByLayout(r)
		}
	}

	afterFixed := len(b) - l.fixedSize
	if afterFixed < 0 {
		return s.decodeByLayout(r)
	}

	// The fixed fields. Nearly every event has ip, task and time, and then they are neighbours.
	plan := &l.plan
	s.Misc = Misc(binary.LittleEndian.Uint16(b[miscOffset:]))
	s.Event = l.index
	fields := l.sampleType
	if fields&usualFields == usualFields {
		at := plan.ip.offset
		s.IP = wire.Word(b, at)
		s.PID, s.TID = splitTask(wire.Word(b, at+wordSize))
		s.Time = wire.Word(b, at+2*wordSize)
	} else {
		s.IP = plan.ip.read(b, 0)
		s.PID, s.TID = splitTask(plan.task.read(b, 0))
		s.Time = plan.time.read(b, 0)
	}

	s.Addr = 0
	s.ID = 0
	s.StreamID = 0
	s.CPU = 0
	s.Period = 0
	if fields&header.SampleAddr != 0 {
		s.Addr = wire.Word(b, plan.addr.offset)
	}
	if fields&idFields != 0 {
		s.ID = plan.id.read(b, 0)
		s.StreamID = plan.streamID.read(b, 0)
	}
	if fields&header.SampleCPU != 0 {
		s.CPU = int32(wire.Word(b, plan.cpu.offset))
	}
	if fields&header.SamplePeriod != 0 {
		s.Period = wire.Word(b, plan.period.offset)
	}

	// Forget the lists of the previous sample, but keep their capacity.
	s.Read.TimeEnabled = 0
	s.Read.TimeRunning = 0
	s.Read.Values = s.Read.Values[:0]
	s.Callchain = s.Callchain[:0]
	s.BranchStack = s.BranchStack[:0]
	s.HWIndex = 0

	// Forget its tail.
	s.StackUser.Size = 0
	s.Weight = 0
	s.DataSrc = 0
	s.Transaction = 0
	s.PhysAddr = 0
	s.Cgroup = 0
	s.DataPageSize = 0
	s.CodePageSize = 0
	s.PointerAuth = PointerAuth{}
	if s.hasRareFields() {
		return s.clearRareFieldsAndDecode(r)
	}

	// A tail of words is read from the record's end, before the lists confirm that it is there.
	if plan.tailSize > 0 && plan.tailSize <= afterFixed {
		base := len(b) - plan.tailSize - wordSize
		s.DataSrc = DataSrc(plan.dataSrc.read(b, base))
		if fields&otherTailFields != 0 {
			s.Weight = Weight(plan.weight.read(b, base))
			s.Transaction = Transaction(plan.transaction.read(b, base))
			s.PhysAddr = plan.physAddr.read(b, base)
			s.Cgroup = plan.cgroup.read(b, base)
			s.DataPageSize = plan.dataPageSize.read(b, base)
			s.CodePageSize = plan.codePageSize.read(b, base)
		}
	}

	// The common layouts have at most one list, and s has room for it already.
	listSize := afterFixed - plan.tailSize
	switch plan.lists {
	case 0:
		if listSize == 0 {
			return nil
		}

	case header.SampleCallchain:
		// The size says how deep the chain must be. If there is no room even
		// for its length, depth is negative, and too large as an unsigned number.
		depth := listSize>>wordShift - 1
		fits := listSize&(wordSize-1) == 0 && uint(depth) <= uint(cap(s.Callchain))
		if fits && wire.Word(b, l.fixedSize) == uint64(depth) {
			s.Callchain = s.Callchain[:depth]
			wire.CopyWords(s.Callchain, b[l.fixedSize+wordSize:])
			return nil
		}

	case header.SampleRead:
		if listSize < wordSize {
			break
		}
		members := wire.Word(b, l.fixedSize)
		if members <= uint64(cap(s.Read.Values)) && uint64(listSize) == wordSize+members*usualCountSize {
			s.Read.Values = s.Read.Values[:members]
			values := s.Read.Values
			at := l.fixedSize + wordSize
			for i := range values {
				count := &values[i]
				count.Value = wire.Word(b, at)
				count.ID = wire.Word(b, at+wordSize)
				count.Lost = wire.Word(b, at+2*wordSize)
				at += usualCountSize
			}
			return nil
		}
	}

	// Any other lists. What they leave must be the tail of words, or else the layout reads the tail.
	afterLists := s.decodeLists(b, l)
	switch {
	case afterLists < 0:
		return s.decodeByLayout(r)
	case afterLists != plan.tailSize:
		return s.decodeTail(r, l, len(b)-afterLists)
	}
	return nil
}

// splitTask splits the little-endian word that holds a process id and a thread id.
func splitTask(word uint64) (pid, tid int32) { return int32(word), int32(word >> 32) }

// hasRareFields reports whether s holds registers or borrowed bytes. It nearly never
// does, and one test of them all, without a branch for each, is cheaper than clearing them.
func (s *Sample) hasRareFields() bool {
	abis := s.RegsUser.ABI | s.RegsIntr.ABI
	registers := len(s.RegsUser.Values) | len(s.RegsIntr.Values)
	borrowed := len(s.Raw) | len(s.StackUser.Data) | len(s.Aux) | len(s.Extra)
	return uint64(abis)|uint64(registers|borrowed) != 0
}

// clearRareFieldsAndDecode starts Decode again, so that Decode need not save its variables around a call.
func (s *Sample) clearRareFieldsAndDecode(r *Record) error {
	s.Raw = nil
	s.Aux = nil
	s.Extra = nil
	s.StackUser = Stack{}
	s.RegsUser = s.RegsUser.emptied()
	s.RegsIntr = s.RegsIntr.emptied()
	return s.Decode(r)
}

// hasFirstID reports whether the dense table gives the id of a little-endian sample to the first event.
func (s *Schema) hasFirstID(b []byte) bool {
	if s.sampleID == 0 || s.sampleID+wordSize > len(b) {
		return false
	}
	i := wire.Word(b, s.sampleID) - s.ids.base
	return i < uint64(len(s.ids.dense)) && s.ids.dense[i] == denseFirstEvent
}

// littleLayout returns the layout of a little-endian sample whose id is known, or else nil.
func (s *Schema) littleLayout(b []byte) *eventLayout {
	if s.order != header.LittleEndian || s.sampleID == 0 || s.sampleID+wordSize > len(b) {
		return nil
	}
	id := wire.Word(b, s.sampleID)

	// This repeats the usual case of byID, which is not inlined.
	i := id - s.ids.base
	if i < uint64(len(s.ids.dense)) && s.ids.dense[i] >= denseFirstEvent && id != 0 {
		return &s.layouts[s.ids.dense[i]-denseFirstEvent]
	}

	if l, known := s.byID(id); known {
		return l
	}
	return nil
}

// decodeTail has the layout read the tail of a little-endian sample, which starts at offset.
func (s *Sample) decodeTail(r *Record, l *eventLayout, offset int) error {
	c := codec{Codec: wire.Decoder(r.Bytes, offset, false, nil), recordType: TypeSample}
	s.layoutTail(&c, l)
	return c.finish(r)
}

// decodeByLayout is Decode for any record, without the tuning.
func (s *Sample) decodeByLayout(r *Record) error {
	c := r.decoder(TypeSample, nil)
	if c.event == &noEvent {
		c.Invalid("id", "the recording has no events")
	}
	if c.Failure() == nil {
		s.layout(&c)
	}

	// This comes last, so that the caller gets the fields along with the error.
	if _, known := r.Event(); !known {
		c.Fail("id", ErrUnknownEvent)
	}
	return c.finish(r)
}
