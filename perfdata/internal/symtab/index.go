package symtab

import (
	"bytes"
	"math"
	"sort"
)

// An entry is a symbol without its name. It has no pointer, so the collector skips an index.
type entry struct {
	start uint64
	size  uint32 // for a label, the most that it may reach
	name  uint32 // an offset into index.strings
	outer int32  // the nearest earlier sized entry that ends after this one, or noEntry

	binding binding
	label   bool // it states no size
	untyped bool // it is neither a function nor an object
}

const noEntry = -1

func (e *entry) end() uint64 { return e.start + uint64(e.size) }

// holds reports whether a sized entry has the address.
func (e *entry) holds(addr uint64) bool { return !e.label && e.start <= addr && addr < e.end() }

// clampSize keeps a size within an entry's field, and its end within the address space.
func clampSize(start, size uint64) uint32 {
	return uint32(min(size, math.MaxUint32, math.MaxUint64-start))
}

// An index has the entries of one symbol table, by address. Aliases keep the order of that table.
type index struct {
	entries []entry
	strings []byte // the string table, where it is mapped
}

// finish sorts the entries, and links each to the one around it.
func (x *index) finish() *index {
	x.entries = sortByStart(x.entries)

	// The links from the latest sized entry form a stack of ever later ends.
	top := int32(noEntry)
	for i := range x.entries {
		e := &x.entries[i]
		if e.label {
			e.outer = top
			continue
		}

		for top != noEntry && x.entries[top].end() <= e.end() {
			top = x.entries[top].outer
		}
		e.outer = top
		top = int32(i)
	}
	return x
}

// sortByStart is a stable radix sort over the bits in which the addresses differ.
// Sorting is most of the cost of loading, and a sort by comparison takes several times as long.
func sortByStart(entries []entry) []entry {
	const (
		digitBits = 11
		digitMask = 1<<digitBits - 1
	)

	var differing uint64
	sorted := true
	for i := 1; i < len(entries); i++ {
		differing |= entries[i].start ^ entries[0].start
		sorted = sorted && entries[i-1].start <= entries[i].start
	}
	if sorted {
		return entries
	}

	spare := make([]entry, len(entries))
	for shift := 0; differing>>shift != 0; shift += digitBits {
		if differing>>shift&digitMask == 0 {
			continue
		}

		var position [digitMask + 1]int
		for i := range entries {
			position[entries[i].start>>shift&digitMask]++
		}
		total := 0
		for digit, count := range position {
			position[digit] = total
			total += count
		}

		for i := range entries {
			digit := entries[i].start >> shift & digitMask
			spare[position[digit]] = entries[i]
			position[digit]++
		}
		entries, spare = spare, entries
	}
	return entries
}

// firstAbove returns the position of the first entry that starts after an address.
func (x *index) firstAbove(addr uint64) int {
	return sort.Search(len(x.entries), func(i int) bool { return x.entries[i].start > addr })
}

// enclosing returns the last sized entry up to position i that holds an address, or nil.
func (x *index) enclosing(i int, addr uint64) *entry {
	const maxNesting = 1024 // real symbols nest a few deep

	for range maxNesting {
		e := &x.entries[i]
		if e.holds(addr) {
			return e
		}
		if e.outer == noEntry {
			break
		}
		i = int(e.outer)
	}
	return nil
}

// startingAt returns the aliases of one address.
func (x *index) startingAt(start uint64) []entry {
	const maxAliases = 4096 // a linker that folds identical functions makes hundreds

	end := x.firstAbove(start)
	first := end
	for first > 0 && end-first < maxAliases && x.entries[first-1].start == start {
		first--
	}
	return x.entries[first:end]
}

// name returns an entry's name, or "" if it is damaged.
func (x *index) name(e *entry) string {
	return string(stringAt(x.strings, e.name))
}

// isNamed compares without a copy of the name.
func (x *index) isNamed(e *entry, name string) bool {
	return string(stringAt(x.strings, e.name)) == name
}

// stringAt returns a string of an ELF string table, or nil if it does not end in time.
func stringAt(table []byte, offset uint32) []byte {
	const maxLength = 1 << 20

	if uint64(offset) >= uint64(len(table)) {
		return nil
	}
	rest := table[offset:]
	length := bytes.IndexByte(rest[:min(len(rest), maxLength)], 0)
	if length < 0 {
		return nil
	}
	return rest[:length]
}
