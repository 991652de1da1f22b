package symtab

import "debug/elf"

// On big-endian ppc64 (ELFv1), a function's symbol is at its descriptor in
// this section. The first word of the descriptor is the address of the code.
const descriptorSection = ".opd"

// describedFunctions moves the descriptor symbols of one table to their code. The
// descriptors are read from the binary, since a debug file has only their symbols.
func describedFunctions(binary, symbols *Table) []*index {
	if len(binary.sources) == 0 {
		return nil
	}

	var moved []*index
	for _, src := range symbols.sources {
		for _, descriptors := range src.descriptors {
			moved = append(moved, binary.sources[0].moveToCode(descriptors))
		}
	}
	return moved
}

func (src *source) moveToCode(descriptors *index) *index {
	opd := src.elf.Section(descriptorSection)
	code := src.codeSections()

	x := &index{strings: descriptors.strings}
	for _, e := range descriptors.entries {
		start, ok := src.wordIn(opd, e.start)
		if !ok {
			continue
		}
		section := sectionAt(code, start)
		if section == nil {
			continue
		}

		size := section.Size - (start - section.Addr)
		if !e.label {
			size = min(size, uint64(e.size))
		}
		e.start = start
		e.size = clampSize(start, size)
		x.entries = append(x.entries, e)
	}
	return x.finish()
}

// codeSections returns the sections of code, of which a linked file has a handful.
func (src *source) codeSections() []*elf.Section {
	const maxSections = 64

	var code []*elf.Section
	for _, s := range src.elf.Sections {
		if isCode(s) && len(code) < maxSections {
			code = append(code, s)
		}
	}
	return code
}

func sectionAt(sections []*elf.Section, addr uint64) *elf.Section {
	for _, s := range sections {
		if addr >= s.Addr && addr-s.Addr < s.Size {
			return s
		}
	}
	return nil
}
