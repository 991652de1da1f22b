package symtab

import (
	"math"
	"strings"
)

// An Entry is a symbol from a plain list, such as kallsyms or what a recording stores.
type Entry struct {
	Start   uint64
	Size    uint64 // or 0, and then it reaches to the next symbol
	Name    string
	Binding Binding
}

// FromList makes a table of entries in any order. It does not keep the slice.
//
// As in perf, the last of several aliases without a size wins, and the
// last symbol of all, if it has no size, ends one to two pages after its start.
func FromList(list []Entry) *Table {
	const pageSize = 4096

	x := &index{entries: make([]entry, len(list)), names: make([]string, len(list))}
	var lastStart uint64
	for _, s := range list {
		lastStart = max(lastStart, s.Start)
	}

	for i, s := range list {
		size := s.Size
		if size == 0 && s.Start == lastStart {
			toNextPage := -s.Start % pageSize
			size = toNextPage + pageSize
		} else if size == 0 {
			size = math.MaxUint64
		}

		x.names[i] = s.Name
		x.entries[i] = entry{
			start:   s.Start,
			size:    clampSize(s.Start, size),
			name:    uint32(i),
			binding: s.Binding,
			label:   s.Size == 0,
		}
	}
	return &Table{indexes: []*index{x.finish()}, complete: true}
}

// IsMarker recognizes the labels that name no function: an assembler's local ones, such as ".L12",
// and mapping symbols such as "$x" and "$d", which tell a disassembler what follows.
func IsMarker(name string) bool {
	return strings.HasPrefix(name, "$") || strings.HasPrefix(name, ".L") || strings.HasPrefix(name, "L0\x01")
}
