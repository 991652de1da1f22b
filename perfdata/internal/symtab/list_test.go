package symtab

import "math"

// An Entry is a symbol of a table that a test makes without an ELF file.
type Entry struct {
	Start   uint64
	Size    uint64 // or 0 for a label
	Name    string
	Binding binding
}

// The bindings, for the tests outside the package.
const (
	Weak   = weak
	Local  = local
	Global = global
)

// FromList makes a table of entries in any order, all in one endless section.
func FromList(list []Entry) *Table {
	x := &index{}
	for _, s := range list {
		e := entry{start: s.Start, size: uint32(s.Size), name: uint32(len(x.strings)), binding: s.Binding}
		if s.Size == 0 {
			e.label = true
			e.size = math.MaxUint32
		}
		x.entries = append(x.entries, e)
		x.strings = append(x.strings, s.Name+"\x00"...)
	}
	return &Table{indexes: []*index{x.finish()}, complete: true}
}
