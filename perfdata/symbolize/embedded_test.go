package symbolize_test

import (
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
)

// Each kind of file counts the addresses of its symbols from another place.
func TestEmbeddedSymbolsOfEachKindOfFile(t *testing.T) {
	const (
		mapOffset = 0x3000 // where in the file the map starts
		inMap     = 0x120  // where in the map the function starts
		size      = 0x10
	)
	for _, c := range []struct {
		file  features.EmbeddedFile
		vaddr uint64 // of the function
	}{
		{
			// The code starts 0x100 bytes into the map, at the virtual address 0x8100.
			file: features.EmbeddedFile{
				Path: "/missing/lib.so", Kind: features.FileELF,
				MinVaddr: 0x8100, Offset: mapOffset + 0x100, HasOffset: true,
			},
			vaddr: 0x8120,
		},
		{
			file:  features.EmbeddedFile{Path: "/missing/old.so", Kind: features.FileELF, MinVaddr: 0x8000},
			vaddr: 0x8120,
		},
		{
			file:  features.EmbeddedFile{Path: "/missing/base.vdex", Kind: features.FileDEX},
			vaddr: mapOffset + inMap,
		},
		{
			file:  features.EmbeddedFile{Path: "[JIT app cache]", Kind: features.FileELF},
			vaddr: base + inMap,
		},
	} {
		t.Run(c.file.Path, func(t *testing.T) {
			c.file.Symbols = []features.EmbeddedSymbol{{Vaddr: c.vaddr, Len: size, Name: "work"}}
			var set features.Set
			must(0, set.Put(&features.SimpleperfFile{Files: []features.EmbeddedFile{c.file}}))
			m := mapping(records.ModeUser, base, c.file.Path, "")
			m.Pgoff = mapOffset

			r := resolveWithFeatures(symbolize.Options{}, set, m)
			r.expect(t, base+inMap-1, "")
			r.expect(t, base+inMap, "work")
			r.expect(t, base+inMap+size-1, "work")
			r.expect(t, base+inMap+size, "")
		})
	}
}
