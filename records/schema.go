package records

import (
	"bytes"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

// A Schema is the compiled form of a recording's events: it matches a record
// to its event and knows that event's layout. It is immutable and safe for
// concurrent use.
type Schema struct {
	order   header.ByteOrder
	layouts []eventLayout // one for each event
	first   *eventLayout  // the first of them, or noEvent
	// firstLittle is first, if there is an event and the byte order is little-endian.
	firstLittle *eventLayout
	ids         idTable

	// With several events, a record's id must be read before its event is known. Like perf, the Schema looks
	// where the first event has it: a sample has it at the offset sampleID, and a trailer trailerID bytes
	// before its end. 0 means nowhere.
	sampleID, trailerID int

	trailerSizes []int // the different sizes that the events' trailers have
	sampleTime   int   // the offset of the time, if it is the same in all samples
}

// NewSchema compiles the events of a recording. It needs all of them, because a record is matched by
// id and branch counters depend on the whole group. It keeps no reference to the slice.
func NewSchema(order header.ByteOrder, events []header.Event) *Schema {
	s := &Schema{
		order:   order,
		layouts: compileLayouts(events),
		first:   &noEvent,
		ids:     newIDTable(events),
	}
	if len(events) == 0 {
		return s
	}

	s.first = &s.layouts[0]
	if order == header.LittleEndian {
		s.firstLittle = s.first
	}
	if len(events) > 1 {
		s.sampleID, s.trailerID = s.first.idPositions()
	}

	s.sampleTime = int(s.first.sample[fieldTime])
	for i := range s.layouts {
		l := &s.layouts[i]
		if l.sample[fieldTime] != s.first.sample[fieldTime] {
			s.sampleTime = 0
		}
		if !slices.Contains(s.trailerSizes, l.trailerSize) {
			s.trailerSizes = append(s.trailerSizes, l.trailerSize)
		}
	}
	return s
}

func compileLayouts(events []header.Event) []eventLayout {
	layouts := make([]eventLayout, len(events))
	var groupCounters bool
	for i := range events {
		layouts[i].compile(i, &events[i])

		// If one member of a group asks for branch counters, the samples of all have them.
		startsGroup := i == 0 || !sameGroup(&events[i-1], &events[i])
		if startsGroup {
			groupCounters = groupHasCounters(events[i:])
		}
		if groupCounters {
			layouts[i].counters = true
		}
	}
	return layouts
}

func sameGroup(a, b *header.Event) bool { return a.Group != 0 && a.Group == b.Group }

// groupHasCounters reports whether a member of the group that events start with asks for branch counters.
func groupHasCounters(events []header.Event) bool {
	for i := range events {
		if !sameGroup(&events[0], &events[i]) {
			break
		}
		if events[i].Attr.BranchSampleType&header.BranchCounters != 0 {
			return true
		}
	}
	return false
}

// ByteOrder returns the byte order of the records.
func (s *Schema) ByteOrder() header.ByteOrder { return s.order }

func (s *Schema) bigEndian() bool { return s.order == header.BigEndian }

// layoutOf returns the layout of the event with an index, or noEvent and false.
func (s *Schema) layoutOf(event int) (*eventLayout, bool) {
	if event < 0 || event >= len(s.layouts) {
		return &noEvent, false
	}
	return &s.layouts[event], true
}

// EventByID returns the index of the event that has the id.
func (s *Schema) EventByID(id uint64) (event int, ok bool) { return s.ids.find(id) }

// Ambiguous reports whether there are several events that do not all keep
// their id in the same place, so that records cannot be told apart. perf
// refuses such a recording unless perf stat made it.
func (s *Schema) Ambiguous() bool {
	for i := 1; i < len(s.layouts); i++ {
		l := &s.layouts[i]
		_, trailerID := l.idPositions()
		if !s.findsSampleID(l) || trailerID != s.trailerID {
			return true
		}
	}
	return false
}

// findsSampleID reports whether the samples of an event have an id where s looks for it.
func (s *Schema) findsSampleID(l *eventLayout) bool { return l.id != 0 && int(l.id) == s.sampleID }

// Fits reports whether a record of another Schema has the layout that s gives
// it, so that its bytes mean the same here.
func (s *Schema) Fits(r *Record) bool {
	if r.Schema == s {
		return true
	}
	if r.Schema.order != s.order {
		return false
	}

	here := Record{Bytes: r.Bytes, Schema: s}
	ours, _, _ := here.locate()
	theirs, _, _ := r.locate()
	if r.Type() == TypeSample {
		return ours.sameSamples(theirs)
	}
	return ours.trailer == theirs.trailer
}

// byID follows perf: id 0 marks a synthesized record, which has the first event's layout.
func (s *Schema) byID(id uint64) (*eventLayout, bool) {
	if i, ok := s.ids.find(id); ok && id != 0 {
		return &s.layouts[i], true
	}
	return s.first, id == 0
}

// sampleLayout returns the event of the sample b, and whether that is known or only the first event.
func (s *Schema) sampleLayout(b []byte) (*eventLayout, bool) {
	if s.sampleID == 0 || s.sampleID+wordSize > len(b) {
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

	// A gap between the body and that trailer suggests that the real one follows the body, and then junk.
	bodyEnd := overstatedBodyEnd(t, b, s.order)
	if bodyEnd != 0 && bodyEnd < start {
		if earlier, ok := s.trailerStartingAt(b, bodyEnd); ok {
			return earlier, bodyEnd, true
		}
	}

	if start < HeaderSize {
		start = noRoomForTrailer
	}
	return l, start, known
}

// trailerStartingAt returns the event of a trailer that starts at an offset of b. The id is found from a
// trailer's end, so it tries each size that a trailer can have until the id names an event with that size.
func (s *Schema) trailerStartingAt(b []byte, start int) (*eventLayout, bool) {
	for _, size := range s.trailerSizes {
		if start+size > len(b) {
			continue
		}
		l, known := s.trailerEndingAt(b, start+size)
		if known && l.trailerSize == size {
			return l, true
		}
	}
	return nil, false
}

// overstatedBodyEnd returns the end of the body for the three types whose size
// some kernels overstate, leaving junk after the trailer. Otherwise it returns 0.
func overstatedBodyEnd(t Type, b []byte, order header.ByteOrder) int {
	const (
		fixedSize = 24 // all of a BPF_EVENT, a KSYMBOL up to its name, and the least of a TEXT_POKE

		// A TEXT_POKE has an address, two lengths and then that many bytes.
		oldLenOffset = 16
		newLenOffset = 18
		bytesOffset  = 20
	)
	if len(b) < fixedSize {
		return 0
	}

	switch t {
	case TypeBPFEvent:
		return fixedSize
	case TypeKsymbol:
		nameSize := bytes.IndexByte(b[fixedSize:], 0) + 1
		return wire.AlignUp(fixedSize+nameSize, wordSize)
	case TypeTextPoke:
		oldLen := int(order.Uint16(b[oldLenOffset:]))
		newLen := int(order.Uint16(b[newLenOffset:]))
		return wire.AlignUp(bytesOffset+oldLen+newLen, wordSize)
	}
	return 0
}
