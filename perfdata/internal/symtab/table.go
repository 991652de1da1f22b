// Package symtab finds the symbol that holds an address.
//
// [Read] indexes the symbol tables of an ELF file where they are mapped. A name is read, and one of
// several aliases is chosen, only when an address hits them: a profile touches few of a large program's symbols.
package symtab

import (
	"errors"
	"math"
	"slices"
	"sync"
)

// A Symbol names the addresses from Start up to, and not including, End.
type Symbol struct {
	Start, End uint64
	Name       string // as the linker has it; a stub of the PLT is "name@plt"
}

// A Table has the symbols of one program or library. It is safe for concurrent use.
// It reads the files that it was made from, which must stay open. A nil Table is empty.
type Table struct {
	indexes []*index  // of aliases that are equally good, that of the earlier index wins
	sources []*source // the ELF files behind the indexes

	// complete is set if local functions are listed too, so that no function hides between two symbols.
	complete bool
	err      error

	chosen sync.Map // from an aliasGroup to the best of its names, since choosing may demangle them all
}

// Merge joins the tables of a binary and of its debug file, without copying them. Either may be nil.
func Merge(binary, debug *Table) *Table {
	if binary == nil {
		return debug
	}
	if debug == nil {
		return binary
	}

	return &Table{
		indexes:  slices.Concat(debug.indexes, describedFunctions(binary, debug), binary.indexes),
		sources:  slices.Concat(binary.sources, debug.sources),
		complete: binary.complete || debug.complete,
		err:      errors.Join(binary.err, debug.err),
	}
}

// Stripped reports whether the table has at most the exported symbols, so that local functions have no names.
func (t *Table) Stripped() bool { return t == nil || !t.complete }

// Err says which symbols could not be read, or is nil. The rest of the table is good.
func (t *Table) Err() error {
	if t == nil {
		return nil
	}
	return t.err
}

// Address returns the address of a symbol such as "_text", whether or not an alias displaces it.
// It searches all symbols, and so is for a few calls only.
func (t *Table) Address(name string) (uint64, bool) {
	if t == nil {
		return 0, false
	}

	for _, x := range t.indexes {
		for i := range x.entries {
			if e := &x.entries[i]; x.isNamed(e, name) {
				return e.start, true
			}
		}
	}
	return 0, false
}

// Find returns the innermost symbol that holds an address.
//
// A symbol with a size holds just that many bytes. One without, a label, reaches to the next
// symbol, but not past its section or the function that it is in. In a stripped file it holds only
// its first byte, because any local function may follow. Only a typed label can displace a sized alias.
func (t *Table) Find(addr uint64) (Symbol, bool) {
	if t == nil {
		return Symbol{}, false
	}

	around := t.surroundings(addr)
	if !around.enclosed {
		if stub, ok := t.findStub(addr); ok {
			return stub, true
		}
	}
	if label, ok := t.findLabel(addr, around); ok {
		return label, true
	}
	if !around.enclosed {
		return Symbol{}, false
	}
	return t.bestSized(around.enclosingStart, addr)
}

// The surroundings of an address are what all indexes together have next to it.
type surroundings struct {
	previous uint64 // the last start at or before the address
	next     uint64 // the first start after it

	// The innermost sized symbol that holds the address, if enclosed is set.
	enclosed                     bool
	enclosingStart, enclosingEnd uint64
}

func (t *Table) surroundings(addr uint64) surroundings {
	around := surroundings{next: math.MaxUint64}
	for _, x := range t.indexes {
		above := x.firstAbove(addr)
		if above < len(x.entries) {
			around.next = min(around.next, x.entries[above].start)
		}
		if above == 0 {
			continue
		}
		around.previous = max(around.previous, x.entries[above-1].start)

		e := x.enclosing(above-1, addr)
		if e != nil && (!around.enclosed || e.start > around.enclosingStart) {
			around.enclosed = true
			around.enclosingStart = e.start
			around.enclosingEnd = e.end()
		}
	}
	return around
}

// findLabel returns the label that the address follows, if that reaches so far.
func (t *Table) findLabel(addr uint64, around surroundings) (Symbol, bool) {
	start := around.previous
	if around.enclosed && around.enclosingStart == start {
		return Symbol{}, false
	}
	label, ok := t.bestLabel(start)
	if !ok {
		return Symbol{}, false
	}

	label.End = min(label.End, around.next)
	if !t.complete {
		label.End = min(label.End, start+1)
	}
	if host := t.surroundings(start); host.enclosed {
		label.End = min(label.End, host.enclosingEnd)
	}

	if addr >= label.End {
		return Symbol{}, false
	}
	return label, true
}
