package symbolize

import (
	"cmp"
	"debug/dwarf"
	"slices"
	"sort"
)

// An extent is a range of addresses, without high, that belongs to a unit or a scope of DWARF.
type extent[T any] struct {
	low, high uint64
	owner     *T
}

// extents finds the owner of an address, once it is sorted. An owner may have several ranges.
type extents[T any] []extent[T]

// add gives the owner all the ranges of an entry.
func (e *extents[T]) add(d *dwarf.Data, entry *dwarf.Entry, owner *T) {
	ranges, _ := d.Ranges(entry) // what was read before an error is still good
	for _, r := range ranges {
		x := extent[T]{low: r[0], high: r[1], owner: owner}
		discarded := x.low == 0 // that is where the linker leaves such code
		if !discarded && x.low < x.high {
			*e = append(*e, x)
		}
	}
}

func (e extents[T]) sort() {
	slices.SortStableFunc(e, func(a, b extent[T]) int { return cmp.Compare(a.low, b.low) })
}

// find returns the owner of an address, or nil.
func (e extents[T]) find(addr uint64) *T {
	firstAbove := sort.Search(len(e), func(i int) bool { return e[i].low > addr })
	if firstAbove == 0 {
		return nil
	}

	candidate := e[firstAbove-1]
	if addr >= candidate.high {
		return nil
	}
	return candidate.owner
}
