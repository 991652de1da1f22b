package symbolize

import (
	"cmp"
	"container/heap"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/goperfdata/go-perfdata/internal/fault"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
)

// A perfMap has the functions that a JIT compiler wrote to /tmp/perf-PID.map, at their run-time
// addresses. Where lines overlap, the later one describes newer code and wins. It keeps nothing of its file.
type perfMap struct {
	entries []perfMapEntry // in the order of the lines
	pieces  []perfMapPiece // by address
	err     error          // why there are no entries
}

type perfMapEntry struct {
	start, end uint64
	name       string
}

// A perfMapPiece says which entry wins from an address up to the next piece, or to the entry's end.
type perfMapPiece struct {
	start uint64
	entry int
}

// find returns the entry that holds an address, or nil.
func (m *perfMap) find(addr uint64) *perfMapEntry {
	firstAbove := sort.Search(len(m.pieces), func(i int) bool { return m.pieces[i].start > addr })
	if firstAbove == 0 {
		return nil
	}

	entry := &m.entries[m.pieces[firstAbove-1].entry]
	if addr >= entry.end {
		return nil
	}
	return entry
}

func parsePerfMap(f *objfile.File) *perfMap {
	var text string
	err := fault.Guard(func() error {
		text = string(utf8Text(f.Bytes()))
		return nil
	})
	if err != nil {
		return &perfMap{err: err}
	}

	var m perfMap
	for line := range strings.Lines(text) {
		if entry, ok := parsePerfMapLine(line); ok {
			m.entries = append(m.entries, entry)
		}
	}
	if len(m.entries) == 0 {
		m.err = errNoEntries
	}
	m.pieces = flatten(m.entries)
	return &m
}

// parsePerfMapLine reads "START SIZE NAME". The name may have spaces in it.
func parsePerfMapLine(line string) (perfMapEntry, bool) {
	start, rest, ok := cutHex(line)
	if !ok {
		return perfMapEntry{}, false
	}
	size, name, ok := cutHex(rest)
	if !ok || size == 0 || size > math.MaxUint64-start || name == "" {
		return perfMapEntry{}, false
	}
	return perfMapEntry{start: start, end: start + size, name: name}, true
}

// flatten sweeps over the addresses from low to high. It keeps the entries that have begun in a heap with the
// latest line on top, and that one wins. The winner changes only where an entry begins, or where it ends itself.
func flatten(entries []perfMapEntry) []perfMapPiece {
	waiting := make([]perfMapPiece, len(entries))
	for i, entry := range entries {
		waiting[i] = perfMapPiece{start: entry.start, entry: i}
	}
	slices.SortFunc(waiting, func(a, b perfMapPiece) int { return cmp.Compare(a.start, b.start) })

	pieces := make([]perfMapPiece, 0, len(entries))
	var begun latestFirst
	for len(waiting) > 0 || len(begun) > 0 {
		addr := uint64(math.MaxUint64)
		if len(waiting) > 0 {
			addr = waiting[0].start
		}
		if len(begun) > 0 {
			addr = min(addr, entries[begun[0].entry].end)
		}

		for len(begun) > 0 && entries[begun[0].entry].end <= addr {
			heap.Pop(&begun)
		}
		for len(waiting) > 0 && waiting[0].start == addr {
			heap.Push(&begun, &waiting[0])
			waiting = waiting[1:]
		}
		if len(begun) > 0 {
			pieces = append(pieces, perfMapPiece{start: addr, entry: begun[0].entry})
		}
	}
	return pieces
}

// latestFirst is a [heap.Interface].
type latestFirst []*perfMapPiece

func (h latestFirst) Len() int           { return len(h) }
func (h latestFirst) Less(i, j int) bool { return h[i].entry > h[j].entry }
func (h latestFirst) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *latestFirst) Push(x any)        { *h = append(*h, x.(*perfMapPiece)) }

func (h *latestFirst) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// cutHex reads a hex number, with or without 0x, that a space or a tab follows.
func cutHex(s string) (n uint64, rest string, ok bool) {
	s = strings.TrimSpace(s)
	end := strings.IndexAny(s, " \t")
	if end < 0 {
		return 0, "", false
	}
	digits := strings.TrimPrefix(strings.TrimPrefix(s[:end], "0x"), "0X")
	n, err := strconv.ParseUint(digits, 16, 64)
	return n, strings.TrimSpace(s[end:]), err == nil
}
