package symbolize

import (
	"cmp"
	"slices"
	"sort"
	"strings"
)

// A binding ranks the aliases of one address.
type binding uint8

const (
	weak binding = iota
	local
	global
)

type symbol struct {
	start, end uint64
	name       string
	binding    binding
}

// A table is a list of symbols, sorted by address once it is finished.
type table []symbol

// finish follows perf: a symbol without a size reaches to the next, and one of several aliases stays.
func (t table) finish() table {
	slices.SortStableFunc(t, func(a, b symbol) int { return cmp.Compare(a.start, b.start) })
	out := t[:0]
	for i, s := range t {
		switch {
		case s.end != s.start:
		case i+1 < len(t):
			s.end = t[i+1].start
		default:
			s.end = (s.start+4095)&^4095 + 4096
		}
		if last := len(out) - 1; last < 0 || out[last].start != s.start {
			out = append(out, s)
		} else if better(s, out[last]) {
			out[last] = s
		}
	}
	return out
}

// better prefers a symbol with a size, then a stronger one, then fewer leading underscores, then a longer name, as printed.
func better(a, b symbol) bool {
	if c := cmp.Or(cmp.Compare(min(a.end-a.start, 1), min(b.end-b.start, 1)), cmp.Compare(a.binding, b.binding)); c != 0 || a.name == b.name {
		return c > 0
	}
	x, y := cmp.Or(demangled(a.name), a.name), cmp.Or(demangled(b.name), b.name)
	underscores := func(name string) int { return len(name) - len(strings.TrimLeft(name, "_")) }
	return cmp.Or(cmp.Compare(underscores(y), underscores(x)), cmp.Compare(len(x), len(y))) > 0
}

func (t table) find(addr uint64) *symbol {
	const nesting = 8 // a small symbol inside a large one hides it from the search
	above := sort.Search(len(t), func(i int) bool { return t[i].start > addr })
	for i := above - 1; i >= max(above-nesting, 0); i-- {
		if addr < t[i].end {
			return &t[i]
		}
	}
	return nil
}

func (t table) locate(addr uint64) []Location {
	if s := t.find(addr); s != nil {
		return []Location{{Linkage: s.name, Offset: addr - s.start}}
	}
	return nil
}
