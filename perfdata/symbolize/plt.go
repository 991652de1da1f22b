package symbolize

import (
	"bytes"
	"debug/elf"
	"fmt"
	"strconv"
	"strings"
)

// unnamedSlot and an address stand for an indirect function, whose relocation names only its resolver.
const unnamedSlot = "*ABS*+"

// A slot is a place in the global offset table that the loader fills with a function's address.
type slot struct {
	address uint64
	name    string
}

func slots(f *elf.File, section string, dynamic []elf.Symbol) []slot {
	var all []slot
	for b := sectionData(f, section); len(b) >= 24; b = b[24:] {
		s := slot{f.ByteOrder.Uint64(b), fmt.Sprintf(unnamedSlot+"%#x", f.ByteOrder.Uint64(b[16:]))}
		if i := f.ByteOrder.Uint64(b[8:]) >> 32; i > 0 && i <= uint64(len(dynamic)) {
			s.name = dynamic[i-1].Name
		}
		all = append(all, s)
	}
	return all
}

// pltSymbols names the stubs that calls into libraries go through, as "name@plt", on x86-64 and arm64.
func pltSymbols(f *elf.File, dynamic []elf.Symbol) table {
	plt := f.Section(".plt")
	if plt == nil || plt.Type == elf.SHT_NOBITS || f.Class != elf.ELFCLASS64 {
		return nil
	}
	t := table{{plt.Addr, plt.Addr + plt.Size, ".plt", weak}}
	lazy := slots(f, ".rela.plt", dynamic)
	if f.Machine == elf.EM_AARCH64 {
		for i, s := range lazy {
			start := plt.Addr + 32 + 16*uint64(i)
			t = append(t, symbol{start, start + 16, s.name + "@plt", global})
		}
	}
	if f.Machine != elf.EM_X86_64 {
		return t
	}
	// Linkers arrange these stubs in many ways, but each jumps through its slot.
	names := map[uint64]string{}
	for _, s := range lazy {
		names[s.address] = s.name
	}
	if dyn := f.Section(".rela.dyn"); dyn != nil && dyn.Size < 1<<20 {
		for _, s := range slots(f, dyn.Name, dynamic) {
			names[s.address] = s.name
		}
	}
	for _, name := range []string{".plt", ".plt.sec", ".plt.got"} {
		code, size := sectionData(f, name), 16
		if name == ".plt.got" && bytes.HasPrefix(code, []byte{0xff, 0x25}) {
			size = 8
		}
		for at := 0; at+size <= len(code); at += size {
			start, stub := f.Section(name).Addr+uint64(at), code[at:at+size]
			if jump := bytes.Index(stub, []byte{0xff, 0x25}); jump >= 0 && jump+6 <= size {
				if target := names[start+uint64(jump)+6+uint64(int32(f.ByteOrder.Uint32(stub[jump+2:])))]; target != "" {
					t = append(t, symbol{start, start + uint64(size), target + "@plt", global})
				}
			}
		}
	}
	return t
}

// nameIndirectStubs names such stubs after their resolvers, which a debug file may be the first to list.
func (t table) nameIndirectStubs() {
	for i := range t {
		if rest, ok := strings.CutPrefix(t[i].name, unnamedSlot); ok {
			address, err := strconv.ParseUint(strings.TrimSuffix(rest, "@plt"), 0, 64)
			if resolver := t.find(address); err == nil && resolver != nil && resolver.start == address && !strings.HasSuffix(resolver.name, "@plt") {
				t[i].name = resolver.name + "@plt"
			}
		}
	}
}
