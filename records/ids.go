package records

import (
	"cmp"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
)

// An idTable finds an event by id. The kernel hands out ids from a counter, so
// those of one recording nearly always fit a small array. Others are searched.
type idTable struct {
	base   uint64
	dense  []int32 // the event plus one, by id minus base
	sparse []idEntry
}

type idEntry struct {
	id    uint64
	event int32
}

func newIDTable(events []header.Event) idTable {
	var all []idEntry
	for i := range events {
		for _, id := range events[i].IDs {
			all = append(all, idEntry{id, int32(i)})
		}
	}
	if len(all) == 0 {
		return idTable{}
	}
	slices.SortFunc(all, func(a, b idEntry) int { return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.event, b.event)) })
	all = slices.CompactFunc(all, func(a, b idEntry) bool { return a.id == b.id })
	span := all[len(all)-1].id - all[0].id
	if span > 4*uint64(len(all))+1024 {
		return idTable{sparse: all}
	}
	t := idTable{base: all[0].id, dense: make([]int32, span+1)}
	for _, e := range all {
		t.dense[e.id-t.base] = e.event + 1
	}
	return t
}

func (t *idTable) find(id uint64) (int, bool) {
	if i := id - t.base; i < uint64(len(t.dense)) {
		return max(int(t.dense[i])-1, 0), t.dense[i] != 0
	}
	i, ok := slices.BinarySearchFunc(t.sparse, id, func(e idEntry, id uint64) int { return cmp.Compare(e.id, id) })
	if !ok {
		return 0, false
	}
	return int(t.sparse[i].event), true
}
