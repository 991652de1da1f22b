package edit

import (
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/counters"
	"github.com/goperfdata/go-perfdata/records"
)

// A counterMender mends the read values of samples whose id no event has, as those give no samples.
//
// The values of a group come in the order of its events, so the place of such a value tells its
// event. If that event has only one id, the value gets it. With one id for each CPU or thread, a
// guess would spoil the totals of another counter, so the value goes. The next value of its
// counter makes up for it, because each is a running total.
type counterMender struct {
	*job
	withoutIDs []header.Event // the job's events, for finding a value's event by its place

	sample records.Sample
	out    encoder
}

func readsCounters(event header.Event) bool { return event.Attr.SampleType&header.SampleRead != 0 }

func newCounterMender(j *job) *counterMender {
	m := &counterMender{job: j, withoutIDs: slices.Clone(j.meta.Events)}
	for i := range m.withoutIDs {
		m.withoutIDs[i].IDs = nil
	}
	return m
}

func (m *counterMender) record(rec *records.Record, next emit) error {
	if rec.Type() != records.TypeSample || m.sample.Decode(rec) != nil {
		return next(rec)
	}

	values := m.sample.Read.Values
	kept := values[:0]
	changed := false
	for place, value := range values {
		if counters.Event(rec.Schema, m.meta.Events, m.sample.Event, place, value.ID) >= 0 {
			kept = append(kept, value)
			continue
		}

		changed = true
		id, found := m.onlyIDAt(rec.Schema, place)
		if !found {
			m.tally("read values of no event that were dropped")
			continue
		}
		m.tally("read values that got the id of their event")
		value.ID = id
		kept = append(kept, value)
	}

	switch {
	case !changed:
		return next(rec)
	case len(kept) == 0:
		return m.drop(rec)
	}
	m.sample.Read.Values = kept
	return m.out.emit(rec, &m.sample, next)
}

// onlyIDAt returns the id that the value at a place in the current sample must have, if there is just one.
func (m *counterMender) onlyIDAt(schema *records.Schema, place int) (id uint64, found bool) {
	sampled := m.sample.Event
	index := counters.Event(schema, m.withoutIDs, sampled, place, 0)
	if index < 0 {
		return 0, false
	}

	event := &m.meta.Events[index]
	inSameGroup := event.Group != 0 && event.Group == m.meta.Events[sampled].Group
	if (index != sampled && !inSameGroup) || len(event.IDs) != 1 {
		return 0, false
	}
	_, known := schema.EventByID(event.IDs[0])
	return event.IDs[0], known
}

func (*counterMender) finish(emit) error { return nil }
