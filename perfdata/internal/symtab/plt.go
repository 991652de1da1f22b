package symtab

import (
	"cmp"
	"debug/elf"
	"fmt"
	"slices"
	"sort"
)

// A call into a library goes to a stub in the procedure linkage table (PLT). The stub jumps
// through a slot of the global offset table (GOT), which the loader fills with the function's address.
// Stubs have no symbols, but the relocation of each slot names its function. Linkers arrange
// stubs in many ways, so each one is decoded to find its slot, and none is named by its position.

const stubSuffix = "@plt"

// A stub is a piece of code that jumps through a slot.
type stub struct {
	start, end uint64
	slot       uint64

	// What the slot's relocation says: the function's name or, for an
	// indirect function of the same file, only the address of its resolver.
	name     []byte
	resolver uint64
}

// findStub names an address in a stub as "name@plt", and the rest of .plt as ".plt".
func (t *Table) findStub(addr uint64) (Symbol, bool) {
	for _, src := range t.sources {
		section := sectionAt(src.stubSections, addr)
		if section == nil {
			continue
		}

		stubs := src.stubs()
		above := sort.Search(len(stubs), func(i int) bool { return stubs[i].start > addr })
		if above > 0 && addr < stubs[above-1].end {
			s := stubs[above-1]
			return Symbol{Start: s.start, End: s.end, Name: t.targetOf(s) + stubSuffix}, true
		}

		if section.Name == ".plt" {
			return Symbol{Start: section.Addr, End: section.Addr + section.Size, Name: section.Name}, true
		}
	}
	return Symbol{}, false
}

// targetOf names a stub's function. It asks the whole table, since only a debug file may list a resolver.
func (t *Table) targetOf(s stub) string {
	if len(s.name) > 0 {
		return string(s.name)
	}
	if resolver, ok := t.bestSized(s.resolver, s.resolver); ok {
		return resolver.Name
	}
	return fmt.Sprintf("*ABS*+%#x", s.resolver)
}

// findStubSections returns the sections in which linkers put stubs.
func (src *source) findStubSections() []*elf.Section {
	if src.elf.Type == elf.ET_REL {
		return nil
	}

	var found []*elf.Section
	for _, s := range src.codeSections() {
		isPLT := slices.Contains([]string{".plt", ".plt.sec", ".plt.got", ".iplt"}, s.Name)
		amongFunctions := src.elf.Machine == elf.EM_PPC64 && slices.Contains([]string{".init", ".text"}, s.Name)
		if s.Type != elf.SHT_NOBITS && (isPLT || amongFunctions) {
			found = append(found, s)
		}
	}
	return found
}

// decodeStubs returns the stubs whose function is known, by address.
func (src *source) decodeStubs() []stub {
	var stubs []stub
	for _, section := range src.stubSections {
		stubs = append(stubs, src.stubsIn(section)...)
	}

	src.readRelocations(stubs)
	stubs = slices.DeleteFunc(stubs, func(s stub) bool { return len(s.name) == 0 && s.resolver == 0 })
	slices.SortFunc(stubs, func(a, b stub) int { return cmp.Compare(a.start, b.start) })
	return stubs
}

// A stubDecoder reads the stub at the start of code, which is at addr. Its size is 0 if there is none.
type stubDecoder func(code []byte, addr uint64) (slot uint64, size int)

// stubsIn tries each place in a section at which a stub can start.
func (src *source) stubsIn(section *elf.Section) []stub {
	const maxStubs = 1 << 20

	decode, step := src.stubDecoder()
	if decode == nil {
		return nil
	}

	var stubs []stub
	code := src.data(section)
	for offset := 0; offset < len(code) && len(stubs) < maxStubs; {
		start := section.Addr + uint64(offset)
		slot, size := decode(code[offset:], start)
		if size == 0 {
			offset += step
			continue
		}

		size = min(size, len(code)-offset)
		stubs = append(stubs, stub{start: start, end: start + uint64(size), slot: slot})
		offset += size
	}
	return stubs
}

// stubDecoder returns the decoder for the file's architecture, or nil, and the alignment of its stubs.
func (src *source) stubDecoder() (stubDecoder, int) {
	switch src.elf.Machine {
	case elf.EM_X86_64:
		return decodeAMD64, shortX86StubSize
	case elf.EM_386:
		return src.i386Decoder(), shortX86StubSize
	case elf.EM_AARCH64:
		return decodeARM64, instructionSize
	case elf.EM_ARM:
		return decodeARM, instructionSize
	case elf.EM_RISCV:
		return decodeRISCV, instructionSize
	case elf.EM_S390:
		return decodeS390X, instructionSize
	case elf.EM_PPC64:
		return src.ppc64Decoder(), instructionSize
	default:
		return nil, 0
	}
}

// readRelocations gives each stub the function that the loader puts in its slot.
func (src *source) readRelocations(stubs []stub) {
	const maxSections = 8 // a file has one for the PLT, one for the rest, and perhaps one for indirect functions

	bySlot := make(map[uint64]*stub, len(stubs))
	for i := range stubs {
		bySlot[stubs[i].slot] = &stub{}
	}

	var dynamic *symbolSection
	if section := src.elf.SectionByType(elf.SHT_DYNSYM); section != nil {
		dynamic, _ = src.symbolsIn(section) // Read has reported any damage
	}

	read := 0
	for _, section := range src.elf.Sections {
		isRelocations := section.Type == elf.SHT_RELA || section.Type == elf.SHT_REL
		if isRelocations && section.Flags&elf.SHF_ALLOC != 0 && read < maxSections {
			src.readRelocationSection(section, dynamic, bySlot)
			read++
		}
	}

	for i := range stubs {
		target := bySlot[stubs[i].slot]
		stubs[i].name = target.name
		stubs[i].resolver = target.resolver
	}
}

// readRelocationSection reads entries of two or three words: the slot, the symbol and type, and the addend.
func (src *source) readRelocationSection(section *elf.Section, dynamic *symbolSection, bySlot map[uint64]*stub) {
	word := src.wordSize()
	hasAddend := section.Type == elf.SHT_RELA
	entrySize := 2 * word
	if hasAddend {
		entrySize += word
	}
	slotSections := []*elf.Section{src.elf.Section(".got.plt"), src.elf.Section(".got")}
	slotSections = slices.DeleteFunc(slotSections, func(s *elf.Section) bool { return s == nil })

	for b := src.data(section); len(b) >= entrySize; b = b[entrySize:] {
		slot := src.word(b)
		target := bySlot[slot]
		if target == nil {
			continue
		}

		info := src.word(b[word:])
		symbol := elf.R_SYM64(info)
		if src.elf.Class == elf.ELFCLASS32 {
			symbol = elf.R_SYM32(uint32(info))
		}

		switch {
		case symbol == 0 && hasAddend:
			target.resolver = src.word(b[2*word:])
		case symbol == 0:
			// The slot itself holds the addend.
			target.resolver, _ = src.wordIn(sectionAt(slotSections, slot), slot)
			if src.elf.Machine == elf.EM_ARM {
				target.resolver &^= thumbBit
			}
		case dynamic != nil && uint64(symbol) < uint64(dynamic.len()):
			target.name = stringAt(dynamic.strings, dynamic.at(int(symbol)).name)
		}
	}
}

// dynamicValue returns the value of a tag in the dynamic section, or 0.
func (src *source) dynamicValue(tag elf.DynTag) uint64 {
	word := src.wordSize()
	for b := src.data(src.elf.SectionByType(elf.SHT_DYNAMIC)); len(b) >= 2*word; b = b[2*word:] {
		if src.word(b) == uint64(tag) {
			return src.word(b[word:])
		}
	}
	return 0
}
