package symbolize_test

import (
	"fmt"
	"math"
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

func storedSet(files ...features.EmbeddedFile) features.Set {
	var set features.Set
	must(0, set.Put(&features.SimpleperfFile{Files: files}))
	return set
}

func TestCompiledMethodsWithEqualOffsetsGoByAddress(t *testing.T) {
	const protJITSymfile = 0x4000
	var files []features.EmbeddedFile
	var maps []records.Body
	methods := []string{"first", "second", "third", "fourth"}
	for i, name := range methods {
		// Each batch has two methods.
		if i%2 == 0 {
			path := fmt.Sprintf("perf.data_jit_app_cache:%d-%d", i, i+2)
			files = append(files, features.EmbeddedFile{Path: path, Kind: features.FileELF, HasOffset: true})
		}
		batch := &files[len(files)-1]

		m := mapping(records.ModeUser, base+uint64(i)<<12, batch.Path, "")
		m.Len = 0x100
		m.Pgoff = 0x3c78
		m.Prot = protJITSymfile
		maps = append(maps, m)
		batch.Symbols = append(batch.Symbols, features.EmbeddedSymbol{Vaddr: m.Addr, Len: 0x100, Name: name})
	}

	r := resolveWithFeatures(symbolize.Options{}, storedSet(files...), maps...)
	for i, name := range methods {
		addr := base + uint64(i)<<12 + 8
		r.expect(t, addr, name)

		// Exports tell frames apart by their object and offset.
		frame := r.frame(addr)
		if frame.ObjectName() != "[JIT app cache]" || frame.Map.FileOffset(addr) != addr {
			t.Errorf("%s is in %s at %#x", name, frame.ObjectName(), frame.Map.FileOffset(addr))
		}
	}
}

func TestAStoredPerfMapNamesCodeWithOrWithoutAMapRecord(t *testing.T) {
	const code = 0x10000
	set := storedSet(features.EmbeddedFile{
		Path: "perf-7.map", Kind: features.FileSymbolMap,
		Symbols: []features.EmbeddedSymbol{{Vaddr: code, Len: 0x10, Name: "generated"}},
	})
	for _, m := range []*records.Mmap2{
		mapping(records.ModeUser, base, "/missing/app", ""),
		mapping(records.ModeUser, code, "//anon", ""),
	} {
		r := resolveWithFeatures(symbolize.Options{Hermetic: true}, set, m)
		r.expect(t, code+0xf, "generated")
		r.expect(t, code+0x10, "")
	}
}

func TestTheKernelsStoredSymbolsNameModulesAndBPFCode(t *testing.T) {
	const module, bpf = 0xffffffffc0000000, 0xffffffff10000000
	set := storedSet(features.EmbeddedFile{Path: "[kernel.kallsyms]", Symbols: []features.EmbeddedSymbol{
		{Vaddr: kernelText, Len: 0x10, Name: "do_syscall"},
		{Vaddr: module, Len: 0x10, Name: "wlan_rx"},
		{Vaddr: bpf, Len: 0x10, Name: "bpf_prog_filter"},
	}})
	everything := mapping(records.ModeKernel, 0, "[bpf]", "")
	everything.Len = math.MaxUint64

	r := resolveWithFeatures(symbolize.Options{Hermetic: true}, set, everything,
		mapping(records.ModeKernel, kernelText, "[kernel.kallsyms]", ""), mapping(records.ModeKernel, module, "[wlan]", ""))
	r.expect(t, kernelText+1, "do_syscall")
	r.expect(t, module+1, "wlan_rx")
	r.expect(t, bpf+1, "bpf_prog_filter")
	r.expectSummary(t, "")
}
