package records

import (
	"cmp"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
)

// An idTable finds an event by id. The kernel hands out ids from a counter, so
// those of one recording nearly always fit a small array. Others are searched.
// A table has either dense or sparse, never both.
type idTable struct {
	base   uint64    // the lowest id
	dense  []int32   // by id minus base: the event plus denseFirstEvent, or 0 if no event has the id
	sparse []idEntry // sorted by id
}

const (
	// denseFirstEvent is the entry of the first event in a dense table.
	denseFirstEvent = 1

	// A dense table may have denseSlotsPerID entries for each id, and denseSpareSlots more.
	denseSlotsPerID = 4
	denseSpareSlots = 1024
)

type idEntry struct {
	id    uint64
	event int32
}

func newIDTable(events []header.Event) idTable {
	entries := sortedIDs(events)
	if len(entries) == 0 {
		return idTable{}
	}

	lowest := entries[0].id
	span := entries[len(entries)-1].id - lowest
	if span > denseSlotsPerID*uint64(len(entries))+denseSpareSlots {
		return idTable{sparse: entries}
	}

	dense := make([]int32, span+1)
	for _, e := range entries {
		dense[e.id-lowest] = e.event + denseFirstEvent
	}
	return idTable{base: lowest, dense: dense}
}

// sortedIDs lists each id once, in rising order. An id that several events claim goes to the first of them.
func sortedIDs(events []header.Event) []idEntry {
	var entries []idEntry
	for i := range events {
		for _, id := range events[i].IDs {
			entries = append(entries, idEntry{id: id, event: int32(i)})
		}
	}

	slices.SortFunc(entries, func(a, b idEntry) int {
		if a.id != b.id {
			return cmp.Compare(a.id, b.id)
		}
		return cmp.Compare(a.event, b.event)
	})
	return slices.CompactFunc(entries, func(a, b idEntry) bool { return a.id == b.id })
}

// find returns the index of the event that has the id, or 0 and false.
func (t *idTable) find(id uint64) (int, bool) {
	// An id below base wraps around, and so is out of range too.
	if i := id - t.base; i < uint64(len(t.dense)) {
		entry := t.dense[i]
		if entry == 0 {
			return 0, false
		}
		return int(entry) - denseFirstEvent, true
	}

	i, ok := slices.BinarySearchFunc(t.sparse, id, func(e idEntry, id uint64) int {
		return cmp.Compare(e.id, id)
	})
	if !ok {
		return 0, false
	}
	return int(t.sparse[i].event), true
}
