package symbolize

import (
	"debug/elf"
	"debug/gosym"

	"github.com/goperfdata/go-perfdata/internal/wire"
)

// readGo reads the pclntab, which a Go binary keeps even when it is stripped.
func (b *binary) readGo(f *elf.File) {
	pclntab, text := sectionData(f, ".gopclntab"), f.Section(".text")
	if pclntab == nil {
		pclntab = sectionData(f, ".data.rel.ro.gopclntab")
	}
	if len(pclntab) < 32 || text == nil {
		return
	}
	// With cgo, Go's code does not start where the section does. Its address is
	// in the table's header up to Go 1.25, and after that in the module data.
	const headerWord, moduleWord = 2, 22
	start, size := text.Addr, 4*int(f.Class)
	for _, place := range [][]byte{pclntab[8+headerWord*size:], skip(sectionData(f, ".go.module"), moduleWord*size)} {
		if len(place) >= size {
			if addr := wire.Load(place[:size], f.Data == elf.ELFDATA2MSB); addr >= text.Addr && addr-text.Addr < text.Size {
				start = addr
			}
		}
	}
	t, err := gosym.NewTable(nil, gosym.NewLineTable(pclntab, start))
	if err != nil {
		return
	}
	b.goTable = t
	for i := 0; i < len(t.Funcs) && !b.hasSymtab; i++ {
		b.symbols = append(b.symbols, symbol{t.Funcs[i].Entry, t.Funcs[i].End, t.Funcs[i].Name, global})
	}
}

func skip(b []byte, n int) []byte { return b[min(n, len(b)):] }

func (b *binary) goLines(addr uint64) []Location {
	if b.goTable == nil {
		return nil
	}
	file, line, fn := b.goTable.PCToLine(addr)
	if fn == nil {
		return nil
	}
	_, start, _ := b.goTable.PCToLine(fn.Entry)
	return []Location{{Linkage: fn.Name, File: file, Line: line, StartLine: start}}
}
