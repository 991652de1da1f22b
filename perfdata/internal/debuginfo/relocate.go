package debuginfo

import (
	"debug/elf"
	"fmt"
	"slices"

	"github.com/goperfdata/go-perfdata/perfdata/internal/symtab"
)

// A kernel module is not linked yet: each of its sections counts from 0, and its DWARF has
// blanks for addresses and offsets. They are filled in here as by a linker that puts the code at
// moduleAddress, in the layout of the kernel's loader, and drops the sections whose place is unknown.
const (
	moduleAddress  = 1 << 32
	droppedAddress = 1 // 0 would end a list of ranges
)

// relocationSize is that of an Elf64_Rela.
const relocationSize = 24

// absoluteRelocations has, for each machine, the types that store a symbol's value in
// 4 and in 8 bytes. The only others in DWARF are for the locations of variables.
var absoluteRelocations = map[elf.Machine]map[uint32]int{
	elf.EM_X86_64:  {uint32(elf.R_X86_64_32): 4, uint32(elf.R_X86_64_64): 8},
	elf.EM_AARCH64: {uint32(elf.R_AARCH64_ABS32): 4, uint32(elf.R_AARCH64_ABS64): 8},
	elf.EM_PPC64:   {uint32(elf.R_PPC64_ADDR32): 4, uint32(elf.R_PPC64_ADDR64): 8},
	elf.EM_S390:    {uint32(elf.R_390_32): 4, uint32(elf.R_390_64): 8},
}

// relocate replaces the sections that have relocations with copies to which they are applied.
func (f *file) relocate() error {
	headers := f.object.ELF()
	sizes := absoluteRelocations[headers.Machine]
	if sizes == nil || headers.Class != elf.ELFCLASS64 {
		return fmt.Errorf("%s: no lines for a relocatable %v file of %v", f.object.Name(), headers.Class, headers.Machine)
	}

	offsets := symtab.ModuleOffsets(headers)
	f.code = codeSections{}
	for number, offset := range offsets {
		start := moduleAddress + offset
		f.code.add(extent{start: start, end: start + headers.Sections[number].Size}, struct{}{})
	}
	f.code.sort()

	symbols, err := readSection(f.object, ".symtab")
	if err != nil {
		return err
	}
	l := linker{headers: headers, offsets: offsets, symbols: symbols, sizes: sizes}
	for _, s := range f.byName() {
		relocations, err := readSection(f.object, ".rela"+s.name)
		if err != nil {
			return err
		}
		if err := l.apply(s.section, &relocations); err != nil {
			return err
		}
	}
	return nil
}

// A linker applies the relocations of one file.
type linker struct {
	headers *elf.File
	offsets map[int]uint64 // of the sections of code that are kept
	symbols section
	sizes   map[uint32]int
}

func (l *linker) apply(target, relocations *section) error {
	if len(relocations.data) == 0 {
		return nil
	}
	target.data = slices.Clone(target.data)

	c := relocations.at(0)
	for c.left() >= relocationSize {
		blank := target.at(c.uint(8))
		info := c.uint(8)
		addend := c.uint(8)
		size := l.sizes[elf.R_TYPE64(info)]
		if size == 0 {
			continue
		}

		value, err := l.resolve(elf.R_SYM64(info), addend)
		if err != nil {
			return err
		}
		place := blank.bytes(uint64(size))
		switch {
		case blank.err != nil:
			return blank.err
		case size == 4:
			l.headers.ByteOrder.PutUint32(place, uint32(value))
		default:
			l.headers.ByteOrder.PutUint64(place, value)
		}
	}
	return nil
}

func (l *linker) resolve(symbol uint32, addend uint64) (uint64, error) {
	const sectionField = 6 // after the name, the type and the visibility

	c := l.symbols.at(uint64(symbol)*elf.Sym64Size + sectionField)
	number := int(c.uint(2))
	value := c.uint(8) + addend
	if c.err != nil || number == int(elf.SHN_UNDEF) || number >= len(l.headers.Sections) {
		return droppedAddress, c.err
	}

	offset, kept := l.offsets[number]
	switch {
	case kept:
		return moduleAddress + offset + value, nil
	case l.headers.Sections[number].Flags&elf.SHF_ALLOC == 0:
		return value, nil // an offset in another section of the DWARF
	default:
		return droppedAddress, nil
	}
}
