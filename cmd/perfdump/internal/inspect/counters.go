package inspect

import (
	"fmt"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/counters"
	"github.com/goperfdata/go-perfdata/records"
)

// strayCounter returns the fault of a sample that has read a counter of no event, or nil.
// Such a value gives no sample, here or in perf. It is what a group without ids looks like.
func strayCounter(rec *records.Record, s *records.Sample, events []header.Event) *header.FormatError {
	for place, value := range s.Read.Values {
		if counters.Event(rec.Schema, events, s.Event, place, value.ID) >= 0 {
			continue
		}

		cause := fmt.Errorf("%w: value %d, with the id %d, is of no event", header.ErrCorrupt, place, value.ID)
		return &header.FormatError{Pos: rec.Pos, Field: "SAMPLE.read", Err: cause}
	}
	return nil
}

// trustedAfter is the number of sound samples after which a CounterWatch stops looking.
const trustedAfter = 1000

// A CounterWatch finds out why a session drops the counters of a group.
//
// It has to decode each sample a second time. Ids are wrong from the start if
// the program that wrote them is, so it stops if the first samples are sound.
// Examine looks at them all.
type CounterWatch struct {
	events func() []header.Event
	sample records.Sample

	sound      int
	stray      int
	firstStray error
}

// NewCounterWatch returns a watch on the events of a session.
func NewCounterWatch(events func() []header.Event) *CounterWatch {
	return &CounterWatch{events: events}
}

// ReadsCounters reports whether the samples of any event have read values, and so need a CounterWatch.
func ReadsCounters(events []header.Event) bool {
	return slices.ContainsFunc(events, func(e header.Event) bool {
		return e.Attr.SampleType&header.SampleRead != 0
	})
}

// Record looks at the next record of the session.
func (w *CounterWatch) Record(rec *records.Record) {
	trusted := w.stray == 0 && w.sound >= trustedAfter
	if trusted || rec.Type() != records.TypeSample {
		return
	}

	// The session reports a sample that does not decode.
	events := w.events()
	if w.sample.Decode(rec) != nil || w.sample.Event >= len(events) {
		return
	}

	fault := strayCounter(rec, &w.sample, events)
	if fault == nil {
		w.sound++
		return
	}
	if w.stray == 0 {
		w.firstStray = fault
	}
	w.stray++
}

// Summary says what was dropped, or returns "".
func (w *CounterWatch) Summary() string {
	if w.stray == 0 {
		return ""
	}
	return fmt.Sprintf("%d SAMPLE records have counters whose id no event has, and those give no samples\nthe first: %v",
		w.stray, w.firstStray)
}
