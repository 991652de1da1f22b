package symbolize

import (
	"debug/elf"
	"debug/gosym"

	"github.com/goperfdata/go-perfdata/internal/wire"
)

// readGo reads the pclntab, the table of functions and lines that a Go binary keeps even when it is stripped.
func (b *binary) readGo(f *elf.File) {
	const minSize = 32 // holds the part of the header that goTextStart reads

	pclntab := sectionData(f, ".gopclntab")
	if pclntab == nil {
		pclntab = sectionData(f, ".data.rel.ro.gopclntab") // in a position-independent binary
	}
	text := f.Section(".text")
	if len(pclntab) < minSize || text == nil {
		return
	}

	lines := gosym.NewLineTable(pclntab, goTextStart(f, pclntab, text))
	goTable, err := gosym.NewTable(nil, lines)
	if err != nil {
		return
	}
	b.goTable = goTable

	if b.hasSymtab {
		return
	}
	for _, fn := range goTable.Funcs {
		b.symbols = append(b.symbols, symbol{start: fn.Entry, end: fn.End, name: fn.Name, binding: global})
	}
}

// goTextStart returns the address that the pclntab counts from.
//
// With cgo, Go's code does not start where the section does. Its address is in
// the table's header up to Go 1.25, and after that in the module data.
func goTextStart(f *elf.File, pclntab []byte, text *elf.Section) uint64 {
	const (
		magicSize  = 8  // the bytes before the header's first word
		headerWord = 2  // pcHeader.textStart
		moduleWord = 22 // moduledata.text
	)
	inText := func(addr uint64) bool { return addr >= text.Addr && addr-text.Addr < text.Size }

	if addr, ok := wordAt(f, sectionData(f, ".go.module"), moduleWord); ok && inText(addr) {
		return addr
	}
	if addr, ok := wordAt(f, pclntab[magicSize:], headerWord); ok && inText(addr) {
		return addr
	}
	return text.Addr
}

// wordAt reads data as an array of the file's pointers, and returns one of them.
func wordAt(f *elf.File, data []byte, index int) (uint64, bool) {
	size := 8
	if f.Class == elf.ELFCLASS32 {
		size = 4
	}

	start := index * size
	if start+size > len(data) {
		return 0, false
	}
	return wire.Load(data[start:start+size], f.Data == elf.ELFDATA2MSB), true
}

// goLines returns the function and line that the pclntab has for an address, or nil.
func (b *binary) goLines(addr uint64) []Location {
	if b.goTable == nil {
		return nil
	}
	file, line, fn := b.goTable.PCToLine(addr)
	if fn == nil {
		return nil
	}

	_, startLine, _ := b.goTable.PCToLine(fn.Entry)
	return []Location{{Linkage: fn.Name, File: file, Line: line, StartLine: startLine}}
}
