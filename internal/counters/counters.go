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
	// CPU stands in for the id where a sample has none.
	Owner, CPU int32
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

// A Delta is what one counter gained since its previous sample.
type Delta struct {
	Reading
	Key   Key
	Event int // -1 for an id that no event has
}

// A Tracker remembers the previous totals. The zero Tracker is ready to use.
type Tracker struct {
	previous map[Key]*Reading
	recent   []entry // by place in the group: the next sample is often of the same counters
	deltas   []Delta
}

type entry struct {
	key   Key
	total *Reading
}

// MaxKeys is the number of totals that a caller should let a Tracker hold.
const MaxKeys = 1 << 22

// Len returns the number of totals that t holds.
func (t *Tracker) Len() int { return len(t.previous) }

// Event returns the event of value i of counts that were read through event leader, or -1.
func Event(schema *records.Schema, events []header.Event, leader, i int, id uint64) int {
	if events[leader].Attr.ReadFormat&header.ReadID == 0 || len(events[leader].IDs) == 0 {
		// Values come in the order of the group, whichever member sampled.
		for group := events[leader].Group; events[leader].Attr.ReadFormat&header.ReadGroup != 0 && group != 0 && leader > 0 && events[leader-1].Group == group; {
			leader--
		}
		if leader+i < len(events) {
			return leader + i
		}
	} else if event, ok := schema.EventByID(id); ok && event < len(events) {
		return event
	}
	return -1
}

// Deltas returns a difference for each of the sample's read values. The next call overwrites them.
func (t *Tracker) Deltas(schema *records.Schema, events []header.Event, s *records.Sample) []Delta {
	attr := &events[s.Event].Attr
	t.deltas = slices.Grow(t.deltas[:0], len(s.Read.Values))[:len(s.Read.Values)]
	for i := range t.deltas {
		v, d := &s.Read.Values[i], &t.deltas[i]
		event := Event(schema, events, s.Event, i, v.ID)
		key := Key{ID: v.ID, Event: int32(event)}
		switch {
		case attr.ReadFormat&header.ReadID == 0 && s.ID != 0:
			key.ID = s.ID
		case attr.ReadFormat&header.ReadID == 0 && attr.SampleType&header.SampleCPU != 0:
			key.CPU = s.CPU
		}
		if attr.Flags&header.FlagInherit != 0 {
			key.Owner = s.TID
		}
		last := t.total(i, key)
		now := Reading{v.Value, s.Read.TimeEnabled, s.Read.TimeRunning}
		if now.Value < last.Value {
			// A total never falls, so this is a new counter: its tid was reused.
			*last = Reading{}
		}
		gain := Reading{now.Value - last.Value, now.Enabled - last.Enabled, now.Running - last.Running}
		if now.Enabled < last.Enabled || now.Running < last.Running {
			gain.Enabled, gain.Running = now.Enabled, now.Running
		}
		d.Reading, d.Key, d.Event = gain, key, event
		*last = now
	}
	return t.deltas
}

// total returns the previous total of value i of a sample, whose earlier values were looked up already.
func (t *Tracker) total(i int, key Key) *Reading {
	if i == len(t.recent) {
		t.recent = append(t.recent, entry{})
	}
	e := &t.recent[i]
	if e.total != nil && e.key == key {
		return e.total
	}
	e.key, e.total = key, t.previous[key]
	if e.total == nil {
		if t.previous == nil {
			t.previous = map[Key]*Reading{}
		}
		e.total = new(Reading)
		t.previous[key] = e.total
	}
	return e.total
}
