package shrink

import (
	"slices"

	"github.com/goperfdata/go-perfdata/internal/counters"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/records"
)

// newIndex returns the index that an event of the input has in the candidate. It is 0 for one that is gone.
func (c *cutter) newIndex(event int) (index int, kept bool) {
	index, kept = slices.BinarySearch(c.candidate.events, event)
	if !kept {
		return 0, false
	}
	return index, true
}

func (c *cutter) isRemoved(event int) bool {
	_, kept := c.newIndex(event)
	return !kept
}

func (c *cutter) isRemovedID(rec *records.Record, id uint64) bool {
	event, known := rec.Schema.EventByID(id)
	return known && c.isRemoved(event)
}

// isOfRemovedEvent reports whether a record is about an event that is gone, and so must go with it.
func (c *cutter) isOfRemovedEvent(rec *records.Record, body records.Body) bool {
	switch b := body.(type) {
	case *records.Sample:
		return c.isRemoved(b.Event)
	case *records.Read:
		return c.isRemoved(b.SampleID.Event)
	case *records.LostSamples:
		return c.isRemoved(b.SampleID.Event)
	case *records.Lost:
		return c.isRemovedID(rec, b.ID)
	case *records.Throttle:
		return c.isRemovedID(rec, b.ID)
	case *records.Unthrottle:
		return c.isRemovedID(rec, b.ID)
	case *records.Stat:
		return c.isRemovedID(rec, b.ID)
	case *records.EventUpdate:
		return c.isRemovedID(rec, b.ID)
	}
	return false
}

// renumber makes a record refer only to the candidate's events, and reports whether it has to be encoded anew.
// A name or a map does not depend on the event that reported it, so it moves to the first one that is left.
func (c *cutter) renumber(rec *records.Record, body records.Body) bool {
	switch b := body.(type) {
	case *records.Sample:
		c.removeCounts(rec, b.Event, &b.Read)
		b.Event, _ = c.newIndex(b.Event)
		return true
	case *records.IDIndex:
		c.removeIDs(rec, b)
		return true
	case *records.Read:
		c.removeCounts(rec, b.SampleID.Event, &b.Counts)
	}

	trailer := replay.TrailerOf(body)
	if trailer == nil {
		return false
	}
	index, kept := c.newIndex(trailer.Event)
	trailer.Event = index
	if !kept {
		trailer.ID = 0 // as in a record that perf synthesizes, which has the first event
	}
	return true
}

// removeCounts takes the members that are gone out of what a group has read through one of its events.
func (c *cutter) removeCounts(rec *records.Record, event int, counts *records.Counts) {
	kept := counts.Values[:0]
	for place, value := range counts.Values {
		member := counters.Event(rec.Schema, c.source.meta.Events, event, place, value.ID)
		if member < 0 || !c.isRemoved(member) {
			kept = append(kept, value)
		}
	}
	counts.Values = kept
}

// removeIDs takes the events that are gone out of an index, since perf stops at an id of no event.
func (c *cutter) removeIDs(rec *records.Record, index *records.IDIndex) {
	var entries []records.IDIndexEntry
	var guests []records.IDIndexGuest
	for i, entry := range index.Entries {
		if c.isRemovedID(rec, entry.ID) {
			continue
		}
		entries = append(entries, entry)
		if i < len(index.Guests) {
			guests = append(guests, index.Guests[i])
		}
	}
	index.Entries = entries
	index.Guests = guests
}
