package records

import (
	"bytes"
	"cmp"
	"math/bits"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
)

// A field is one of the fixed-size words that samples start with and trailers consist of.
type field uint8

const (
	fieldIdentifier field = iota
	fieldIP
	fieldTID
	fieldTime
	fieldAddr
	fieldID
	fieldStreamID
	fieldCPU
	fieldPeriod
	numFields
)

var (
	fieldBits = [numFields]header.SampleType{
		header.SampleIdentifier, header.SampleIP, header.SampleTID, header.SampleTime, header.SampleAddr,
		header.SampleID, header.SampleStreamID, header.SampleCPU, header.SamplePeriod,
	}
	trailerFields = [...]field{fieldTID, fieldTime, fieldID, fieldStreamID, fieldCPU, fieldIdentifier}
)

// An eventLayout is what one event's attr means for the bytes of its records.
type eventLayout struct {
	// sample and trailer are offsets of the fixed fields, or 0 for absent ones.
	// A trailer's count from HeaderSize bytes before its start.
	sample, trailer        [numFields]uint8
	id                     uint8 // the offset of the id that counts in a sample
	fixedSize, trailerSize int
	tuned                  tuned

	index              int
	name               string
	firstID            uint64
	period             uint64
	sampleType         header.SampleType
	readFormat         header.ReadFormat
	regsUser, regsIntr int
	hwIndex, counters  bool
}

// noEvent stands in where a record has no event.
var noEvent = eventLayout{fixedSize: HeaderSize}

// A Schema is the compiled form of a recording's events: it matches a record
// to its event and knows that event's layout. It is immutable and safe for
// concurrent use.
type Schema struct {
	order   header.ByteOrder
	layouts []eventLayout
	first   *eventLayout
	// firstLittle is first, if there is an event and the byte order is little-endian.
	firstLittle *eventLayout
	ids         idTable

	// With several events, a sample has its id at this offset,
	// and a trailer this far before its end. 0 means nowhere.
	sampleID, trailerID int
	trailerSizes        []int
	sampleTime          int // the offset of the time, if it is the same in all samples
}

// NewSchema compiles the events of a recording. It needs all of them, because a record is matched by
// id and branch counters depend on the whole group. It keeps no reference to the slice.
func NewSchema(order header.ByteOrder, events []header.Event) *Schema {
	s := &Schema{order: order, layouts: make([]eventLayout, len(events)), first: &noEvent, ids: newIDTable(events)}
	var counters bool
	for i := range events {
		if i == 0 || events[i].Group == 0 || events[i].Group != events[i-1].Group {
			counters = groupHasCounters(events[i:])
		}
		l := &s.layouts[i]
		l.compile(i, &events[i])
		l.counters = l.counters || counters
		if !slices.Contains(s.trailerSizes, l.trailerSize) {
			s.trailerSizes = append(s.trailerSizes, l.trailerSize)
		}
	}
	if len(events) > 0 {
		s.first = &s.layouts[0]
		if at := s.first.sample[fieldTime]; !slices.ContainsFunc(s.layouts, func(l eventLayout) bool { return l.sample[fieldTime] != at }) {
			s.sampleTime = int(at)
		}
	}
	if len(events) > 0 && order == header.LittleEndian {
		s.firstLittle = s.first
	}
	if len(events) > 1 {
		s.sampleID, s.trailerID = s.first.idPositions()
	}
	return s
}

// groupHasCounters reports whether a member of the group that events start with asks for branch counters.
func groupHasCounters(events []header.Event) bool {
	for i := 0; i < len(events) && events[i].Group != 0 && events[i].Group == events[0].Group; i++ {
		if events[i].Attr.BranchSampleType&header.BranchCounters != 0 {
			return true
		}
	}
	return false
}

func (l *eventLayout) compile(index int, e *header.Event) {
	a := &e.Attr
	*l = eventLayout{
		index: index, name: e.Name, period: a.SamplePeriod, sampleType: a.SampleType, readFormat: a.ReadFormat,
		regsUser: bits.OnesCount64(a.SampleRegsUser), regsIntr: bits.OnesCount64(a.SampleRegsIntr),
		hwIndex: a.BranchSampleType&header.BranchHWIndex != 0, counters: a.BranchSampleType&header.BranchCounters != 0,
		fixedSize: HeaderSize,
	}
	if !e.PointerAuth {
		l.sampleType &^= header.SampleArch1
	}
	if len(e.IDs) > 0 {
		l.firstID = e.IDs[0]
	}
	for f, bit := range fieldBits {
		if l.has(bit) {
			l.sample[f] = uint8(l.fixedSize)
			l.fixedSize += 8
		}
	}
	for _, f := range trailerFields {
		if a.Flags&header.FlagSampleIDAll != 0 && l.has(fieldBits[f]) {
			l.trailer[f] = uint8(HeaderSize + l.trailerSize)
			l.trailerSize += 8
		}
	}
	l.id = cmp.Or(l.sample[fieldIdentifier], l.sample[fieldID])
	l.tune()
}

func (l *eventLayout) has(bit header.SampleType) bool { return l.sampleType&bit != 0 }

// idOr returns the id to write for a record that was given this one. Zero would mean the first event.
func (l *eventLayout) idOr(id uint64) uint64 {
	if id == 0 && l.index != 0 {
		return l.firstID
	}
	return id
}

func (l *eventLayout) idPositions() (sample, trailer int) {
	f := fieldID
	if l.has(header.SampleIdentifier) {
		f = fieldIdentifier
	}
	if l.trailer[f] != 0 {
		trailer = HeaderSize + l.trailerSize - int(l.trailer[f])
	}
	return int(l.id), trailer
}

// ByteOrder returns the byte order of the records.
func (s *Schema) ByteOrder() header.ByteOrder { return s.order }

// EventByID returns the index of the event that has the id.
func (s *Schema) EventByID(id uint64) (event int, ok bool) { return s.ids.find(id) }

// Ambiguous reports whether there are several events that do not all keep
// their id in the same place, so that records cannot be told apart. perf
// refuses such a recording unless perf stat made it.
func (s *Schema) Ambiguous() bool {
	for i := 1; i < len(s.layouts); i++ {
		if sample, trailer := s.layouts[i].idPositions(); sample == 0 || sample != s.sampleID || trailer != s.trailerID {
			return true
		}
	}
	return false
}

// Fits reports whether a record of another Schema has the layout that s gives
// it, so that its bytes mean the same here.
func (s *Schema) Fits(r *Record) bool {
	if r.Schema == s {
		return true
	}
	theirs, _, _ := r.locate()
	ours, _, _ := (&Record{Bytes: r.Bytes, Schema: s}).locate()
	if r.Schema.order != s.order || r.Type() != TypeSample {
		return r.Schema.order == s.order && ours.trailer == theirs.trailer
	}
	return (ours.sampleType^theirs.sampleType)&(header.SampleArch1-1) == 0 &&
		(!ours.has(header.SampleRead) || ours.readFormat == theirs.readFormat) &&
		ours.regsUser == theirs.regsUser && ours.regsIntr == theirs.regsIntr && ours.hwIndex == theirs.hwIndex && ours.counters == theirs.counters
}

// byID follows perf: id 0 marks a synthesized record, which has the first event's layout.
func (s *Schema) byID(id uint64) (*eventLayout, bool) {
	if i, ok := s.ids.find(id); ok && id != 0 {
		return &s.layouts[i], true
	}
	return s.first, id == 0
}

func (s *Schema) sampleLayout(b []byte) (*eventLayout, bool) {
	if s.sampleID == 0 || s.sampleID+8 > len(b) {
		return s.first, len(s.layouts) == 1
	}
	return s.byID(s.order.Uint64(b[s.sampleID:]))
}

// trailerEndingAt returns the event of a trailer that ends at offset end of b.
func (s *Schema) trailerEndingAt(b []byte, end int) (*eventLayout, bool) {
	if s.trailerID == 0 || end-s.trailerID < HeaderSize {
		return s.first, len(s.layouts) > 0
	}
	return s.byID(s.order.Uint64(b[end-s.trailerID:]))
}

// trailerLayout is Record.locate for kernel records other than samples.
func (s *Schema) trailerLayout(t Type, b []byte) (l *eventLayout, start int, known bool) {
	l, known = s.trailerEndingAt(b, len(b))
	start = len(b) - l.trailerSize
	if body := overstatedBody(t, b, s.order); body != 0 && body < start {
		for _, size := range s.trailerSizes {
			if body+size > len(b) {
				continue
			}
			if l, ok := s.trailerEndingAt(b, body+size); ok && l.trailerSize == size {
				return l, body, true
			}
		}
	}
	if start < HeaderSize {
		start = -1
	}
	return l, start, known
}

// overstatedBody returns the end of the body for the three types whose size
// some kernels overstate, leaving junk after the trailer. Otherwise it returns 0.
func overstatedBody(t Type, b []byte, order header.ByteOrder) int {
	const fixed = 24
	switch {
	case len(b) < fixed:
	case t == TypeBPFEvent:
		return fixed
	case t == TypeKsymbol:
		return (fixed + bytes.IndexByte(b[fixed:], 0) + 8) &^ 7
	case t == TypeTextPoke:
		return (20 + int(order.Uint16(b[16:])) + int(order.Uint16(b[18:])) + 7) &^ 7
	}
	return 0
}
