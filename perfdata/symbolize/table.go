package symbolize

import (
	"cmp"
	"slices"
	"sort"
	"strings"
)

// pageSize is the smallest page of any architecture.
const pageSize = 4096

func alignDown(n, unit uint64) uint64 { return n - n%unit }

func alignUp(n, unit uint64) uint64 { return alignDown(n+unit-1, unit) }

// A binding ranks the aliases of one address. The highest wins.
type binding uint8

const (
	weak binding = iota
	local
	global
)

// A symbol names the addresses from start up to, and not including, end.
type symbol struct {
	start, end uint64
	name       string
	binding    binding
}

func (s symbol) hasSize() bool { return s.end != s.start }

// isMappingSymbol recognizes $x, $d and the like, which tell a disassembler what follows and name nothing.
func isMappingSymbol(name string) bool { return strings.HasPrefix(name, "$") }

// A table is a list of symbols, sorted by address once it is finished.
type table []symbol

// finish prepares the table for searches, in place. It follows perf: a symbol without a size reaches
// to the next, and of several aliases the best stays.
func (t table) finish() table {
	slices.SortStableFunc(t, func(a, b symbol) int { return cmp.Compare(a.start, b.start) })
	t.fillSizes()
	return t.dropAliases()
}

// fillSizes extends each symbol without a size to the next one. If that is an alias, it stays without.
func (t table) fillSizes() {
	for i := range t {
		s := &t[i]
		if s.hasSize() {
			continue
		}
		if i+1 < len(t) {
			s.end = t[i+1].start
		} else {
			s.end = alignUp(s.start, pageSize) + pageSize
		}
	}
}

// dropAliases keeps one symbol for each start address.
func (t table) dropAliases() table {
	kept := t[:0]
	for _, s := range t {
		last := len(kept) - 1
		isAlias := last >= 0 && kept[last].start == s.start
		if !isAlias {
			kept = append(kept, s)
		} else if isBetterAlias(s, kept[last]) {
			kept[last] = s
		}
	}
	return kept
}

// isBetterAlias reports whether perf prefers a to b.
func isBetterAlias(a, b symbol) bool {
	if a.hasSize() != b.hasSize() {
		return a.hasSize()
	}
	if a.binding != b.binding {
		return a.binding > b.binding
	}
	if a.name == b.name {
		return false // common, since both tables of a file list it, and demangling is slow
	}

	// The names are compared as they are printed.
	nameA := cmp.Or(demangled(a.name), a.name)
	nameB := cmp.Or(demangled(b.name), b.name)
	if leadingUnderscores(nameA) != leadingUnderscores(nameB) {
		return leadingUnderscores(nameA) < leadingUnderscores(nameB)
	}
	return len(nameA) > len(nameB)
}

func leadingUnderscores(name string) int {
	return len(name) - len(strings.TrimLeft(name, "_"))
}

// find returns the innermost symbol that holds an address, or nil.
//
// That is usually the last one that starts at or before the address. But small
// symbols may lie inside a large one, so a few earlier ones are tried too.
func (t table) find(addr uint64) *symbol {
	const maxTried = 8
	firstAbove := sort.Search(len(t), func(i int) bool { return t[i].start > addr })
	lowest := max(firstAbove-maxTried, 0)
	for i := firstAbove - 1; i >= lowest; i-- {
		if addr < t[i].end {
			return &t[i]
		}
	}
	return nil
}

// locate returns the one location of an address, or nil.
func (t table) locate(addr uint64) []Location {
	s := t.find(addr)
	if s == nil {
		return nil
	}
	return []Location{{Linkage: s.name, Offset: addr - s.start, Start: s.start, Size: s.end - s.start}}
}
