package symbolize

import (
	"bytes"
	"debug/elf"
	"fmt"
	"strconv"
	"strings"
)

// A call into a library goes to a stub in the procedure linkage table (PLT). The stub jumps
// through a slot of the global offset table, which the loader fills with the function's address.
// Stubs have no symbols, but the relocation of each slot names its function.

const (
	stubSuffix = "@plt"
	stubSize   = 16

	// The relocation of an indirect function has only the address of its resolver.
	// Its stub is named by this prefix and that address, until nameIndirectStubs finds better.
	indirectPrefix = "*ABS*+"
)

// A gotSlot is a place in the global offset table, with the function that it is for.
type gotSlot struct {
	address  uint64
	function string
}

// gotSlots reads a section of Elf64_Rela entries.
func gotSlots(f *elf.File, section string, dynamic []elf.Symbol) []gotSlot {
	const (
		infoAt    = 8
		addendAt  = 16
		entrySize = 24
	)
	var slots []gotSlot
	for entry := sectionData(f, section); len(entry) >= entrySize; entry = entry[entrySize:] {
		slot := gotSlot{address: f.ByteOrder.Uint64(entry)}
		index := uint64(elf.R_SYM64(f.ByteOrder.Uint64(entry[infoAt:])))
		if index > 0 && index <= uint64(len(dynamic)) {
			slot.function = dynamic[index-1].Name // debug/elf leaves out symbol 0
		} else {
			slot.function = fmt.Sprintf("%s%#x", indirectPrefix, f.ByteOrder.Uint64(entry[addendAt:]))
		}
		slots = append(slots, slot)
	}
	return slots
}

// pltSymbols names the stubs as "name@plt", on x86-64 and arm64. The rest of the section is ".plt".
func pltSymbols(f *elf.File, dynamic []elf.Symbol) table {
	plt := f.Section(".plt")
	if plt == nil || plt.Type == elf.SHT_NOBITS || f.Class != elf.ELFCLASS64 {
		return nil
	}

	t := table{{start: plt.Addr, end: plt.Addr + plt.Size, name: ".plt", binding: weak}}
	slots := gotSlots(f, ".rela.plt", dynamic)
	switch f.Machine {
	case elf.EM_AARCH64:
		t = append(t, arm64Stubs(plt, slots)...)
	case elf.EM_X86_64:
		t = append(t, amd64Stubs(f, slots, dynamic)...)
	}
	return t
}

func stubSymbol(start, size uint64, function string) symbol {
	return symbol{start: start, end: start + size, name: function + stubSuffix, binding: global}
}

// arm64Stubs relies on the stubs following a header, in the order of their relocations.
func arm64Stubs(plt *elf.Section, slots []gotSlot) table {
	const headerSize = 32
	var t table
	for i, slot := range slots {
		start := plt.Addr + headerSize + stubSize*uint64(i)
		t = append(t, stubSymbol(start, stubSize, slot.function))
	}
	return t
}

// jumpOpcode starts "jmp *displacement(%rip)". A displacement of 32 bits follows.
var jumpOpcode = []byte{0xff, 0x25}

// amd64Stubs decodes each stub's jump to find its slot, because linkers arrange the stubs in many ways.
func amd64Stubs(f *elf.File, slots []gotSlot, dynamic []elf.Symbol) table {
	const (
		maxRelaDynSize = 1 << 20 // a larger section costs more than its few stubs are worth
		shortStubSize  = 8
	)

	// The slots of the stubs in .plt.got are among the general relocations.
	if rela := f.Section(".rela.dyn"); rela != nil && rela.Size < maxRelaDynSize {
		slots = append(slots, gotSlots(f, rela.Name, dynamic)...)
	}
	functionAt := map[uint64]string{}
	for _, slot := range slots {
		functionAt[slot.address] = slot.function
	}

	var t table
	for _, section := range []string{".plt", ".plt.sec", ".plt.got"} {
		code := sectionData(f, section)
		size := stubSize
		if section == ".plt.got" && bytes.HasPrefix(code, jumpOpcode) {
			size = shortStubSize // there is no endbr64 before the jump
		}

		for offset := 0; offset+size <= len(code); offset += size {
			start := f.Section(section).Addr + uint64(offset)
			slot, ok := jumpSlot(f, code[offset:offset+size], start)
			if ok && functionAt[slot] != "" {
				t = append(t, stubSymbol(start, uint64(size), functionAt[slot]))
			}
		}
	}
	return t
}

// jumpSlot returns the address of the slot that the stub at start jumps through.
func jumpSlot(f *elf.File, stub []byte, start uint64) (uint64, bool) {
	const jumpSize = 6
	jump := bytes.Index(stub, jumpOpcode)
	if jump < 0 || jump+jumpSize > len(stub) {
		return 0, false
	}

	displacement := int32(f.ByteOrder.Uint32(stub[jump+len(jumpOpcode):]))
	nextInstruction := start + uint64(jump+jumpSize)
	return nextInstruction + uint64(displacement), true
}

// nameIndirectStubs names the stubs of indirect functions after their resolvers.
// It runs on the finished table, since a debug file may be the first to list a resolver.
func (t table) nameIndirectStubs() {
	for i := range t {
		rest, ok := strings.CutPrefix(t[i].name, indirectPrefix)
		if !ok {
			continue
		}
		address, err := strconv.ParseUint(strings.TrimSuffix(rest, stubSuffix), 0, 64)
		if err != nil {
			continue
		}

		resolver := t.find(address)
		if resolver == nil || resolver.start != address {
			continue
		}
		if !strings.HasSuffix(resolver.name, stubSuffix) {
			t[i].name = resolver.name + stubSuffix
		}
	}
}
