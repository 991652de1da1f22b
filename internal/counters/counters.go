// Package counters turns the running totals in samples into differences.
package counters

import (
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

// A Key names one running total.
type Key struct {
	ID    uint64
	Event int32
	// Owner is the thread of an inherited event, whose copies share their parent's id.
	Owner int32
	// CPU stands in for the id where a sample has none.
	CPU int32
}

// A Reading is a value with its times, or the difference of two.
type Reading struct{ Value, Enabled, Running uint64 }

// Scaled estimates the value had the counter run all the time that it was enabled.
func (r Reading) Scaled() uint64 {
	if r.Running == 0 || r.Running >= r.Enabled {
		return r.Value
	}
	return uint64(float64(r.Value)*float64(r.Enabled)/float64(r.Running) + 0.5)
}

// since returns what a counter gained after an earlier reading.
func (r Reading) since(earlier Reading) Reading {
	if r.Value < earlier.Value {
		// A total never falls, so this is a new counter: its tid was reused.
		return r
	}

	r.Value -= earlier.Value
	if r.Enabled >= earlier.Enabled && r.Running >= earlier.Running {
		r.Enabled -= earlier.Enabled
		r.Running -= earlier.Running
	}
	return r
}

// A Delta is what one counter gained since its previous sample.
type Delta struct {
	Reading
	Key   Key
	Event int // -1 for an id that no event has
}

// A Tracker remembers the previous total of each counter. The zero Tracker is ready to use.
//
// The next sample is often of the same counters as the last, so the total that was
// last used at each place in a group is tried before the map.
type Tracker struct {
	totals map[Key]*Reading
	recent []recentTotal // by place in the group
	deltas []Delta       // reused for the result of Deltas
}

type recentTotal struct {
	key   Key
	total *Reading
}

// MaxKeys is the number of totals that a caller should let a Tracker hold.
const MaxKeys = 1 << 22

// Len returns the number of totals that t holds.
func (t *Tracker) Len() int { return len(t.totals) }

// Event returns the event of the value at a place in the counts that were read through the event sampled, or -1.
func Event(schema *records.Schema, events []header.Event, sampled, place int, id uint64) int {
	var event int
	if e := &events[sampled]; e.Attr.ReadFormat&header.ReadID != 0 && len(e.IDs) > 0 {
		var known bool
		event, known = schema.EventByID(id)
		if !known {
			return -1
		}
	} else {
		// Without ids, values come in the order of the group, whichever member sampled.
		event = firstRead(events, sampled) + place
	}

	if event >= len(events) {
		return -1
	}
	return event
}

// firstRead returns the event whose value comes first in the counts of a sample: its group's leader, or its own.
func firstRead(events []header.Event, event int) int {
	group := events[event].Group
	if group == 0 || events[event].Attr.ReadFormat&header.ReadGroup == 0 {
		return event
	}

	for event > 0 && events[event-1].Group == group {
		event--
	}
	return event
}

// Deltas returns a difference for each of the sample's read values. The next call overwrites them.
func (t *Tracker) Deltas(schema *records.Schema, events []header.Event, s *records.Sample) []Delta {
	attr := &events[s.Event].Attr
	values := s.Read.Values
	t.deltas = slices.Grow(t.deltas[:0], len(values))[:len(values)]

	// What tells the copies of a counter apart is the same for all values of the sample.
	var shared Key
	valuesHaveIDs := attr.ReadFormat&header.ReadID != 0
	if !valuesHaveIDs {
		shared.ID = s.ID
		if s.ID == 0 && attr.SampleType&header.SampleCPU != 0 {
			shared.CPU = s.CPU
		}
	}
	if attr.Flags&header.FlagInherit != 0 {
		shared.Owner = s.TID
	}

	for place := range values {
		value, delta := &values[place], &t.deltas[place]

		delta.Event = Event(schema, events, s.Event, place, value.ID)
		key := shared
		key.Event = int32(delta.Event)
		if valuesHaveIDs {
			key.ID = value.ID
		}
		delta.Key = key

		total := t.total(place, key)
		now := Reading{Value: value.Value, Enabled: s.Read.TimeEnabled, Running: s.Read.TimeRunning}
		delta.Reading = now.since(*total)
		*total = now
	}
	return t.deltas
}

// total returns the previous total of the value at a place in a sample, whose earlier values were looked up already.
func (t *Tracker) total(place int, key Key) *Reading {
	if place == len(t.recent) {
		t.recent = append(t.recent, recentTotal{})
	}
	recent := &t.recent[place]
	if recent.total != nil && recent.key == key {
		return recent.total
	}

	if t.totals == nil {
		t.totals = map[Key]*Reading{}
	}
	total := t.totals[key]
	if total == nil {
		total = new(Reading)
		t.totals[key] = total
	}

	*recent = recentTotal{key: key, total: total}
	return total
}
