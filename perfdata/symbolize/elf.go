package symbolize

import (
	"bytes"
	"debug/elf"
	"io"
	"slices"
	"strings"
)

// read adds what an ELF file has to the binary, if the file matches.
func (b *binary) read(r io.ReaderAt, matches matcher) error {
	return recoverParse(func() error {
		f, err := elf.NewFile(r)
		if err != nil {
			return errBroken
		}
		id := elfBuildID(f)
		if !matches(id, r) {
			return errMismatch
		}

		b.buildID = id
		if b.segments == nil {
			b.segments = loadSegments(f)
		}
		b.readDebugLink(f)
		hasSymtab := b.readSymbols(f)
		if b.lacksLines() {
			b.dwarf = readDebugInfo(f)
		}

		// Go's own table makes up for either.
		if !hasSymtab || b.lacksLines() {
			b.readGo(f)
		}
		return nil
	})
}

func loadSegments(f *elf.File) []elf.ProgHeader {
	var segments []elf.ProgHeader
	for _, p := range f.Progs {
		if p.Type == elf.PT_LOAD {
			segments = append(segments, p.ProgHeader)
		}
	}
	return segments
}

// readDebugLink reads .gnu_debuglink: the name of the debug file, a NUL, padding, and that file's CRC-32.
func (b *binary) readDebugLink(f *elf.File) {
	const crcSize = 4
	name, rest, _ := bytes.Cut(sectionData(f, ".gnu_debuglink"), []byte{0})
	if len(rest) < crcSize {
		return
	}
	b.debugLink = string(name)
	b.debugCRC = f.ByteOrder.Uint32(rest[len(rest)-crcSize:])
}

// readSymbols adds both symbol tables and the stubs of the PLT. It reports whether this file has .symtab.
func (b *binary) readSymbols(f *elf.File) bool {
	static, _ := f.Symbols() // a file may lack either table
	dynamic, _ := f.DynamicSymbols()

	for _, s := range static {
		if s.Name == "_text" || s.Name == "_stext" {
			b.kernelMarks[s.Name] = s.Value
		}
	}
	if len(static) > 0 {
		b.hasSymtab = true
	}

	// Of aliases that are equally good, the first stays. A debug file is read second, and its names come first.
	b.symbols = slices.Concat(symbolsOf(f, static), symbolsOf(f, dynamic), pltSymbols(f, dynamic), b.symbols)
	return len(static) > 0
}

// symbolsOf converts the symbols that can name an address.
func symbolsOf(f *elf.File, all []elf.Symbol) table {
	const thumbBit = 1 // marks a function as Thumb code, and is no part of its address

	t := make(table, 0, len(all))
	for _, s := range all {
		if !namesAddress(f, s) {
			continue
		}
		start := s.Value
		if f.Machine == elf.EM_ARM && elf.ST_TYPE(s.Info) == elf.STT_FUNC {
			start &^= thumbBit
		}
		t = append(t, symbol{start: start, end: start + s.Size, name: s.Name, binding: elfBinding(s)})
	}
	return t
}

// namesAddress keeps what perf does: functions, objects, and labels in code or data.
func namesAddress(f *elf.File, s elf.Symbol) bool {
	inSection := s.Section != elf.SHN_UNDEF && int(s.Section) < len(f.Sections)
	if s.Name == "" || !inSection {
		return false
	}

	section := f.Sections[s.Section]
	if section.Flags&elf.SHF_ALLOC == 0 {
		return false // it is not in memory at run time
	}
	if f.Type == elf.ET_REL && section.Name != ".text" {
		return false // each section of a kernel module counts from 0, and the map starts with .text
	}

	switch elf.ST_TYPE(s.Info) {
	case elf.STT_FUNC, elf.STT_GNU_IFUNC, elf.STT_OBJECT:
		return true
	case elf.STT_NOTYPE:
		return isVisibleLabel(s, section)
	default:
		return false
	}
}

func isVisibleLabel(s elf.Symbol, section *elf.Section) bool {
	visibility := elf.ST_VISIBILITY(s.Other)
	hidden := visibility == elf.STV_HIDDEN || visibility == elf.STV_INTERNAL
	inCodeOrData := strings.Contains(section.Name, "text") || strings.Contains(section.Name, "data")
	return inCodeOrData && !hidden && !isMappingSymbol(s.Name)
}

func elfBinding(s elf.Symbol) binding {
	switch elf.ST_BIND(s.Info) {
	case elf.STB_WEAK:
		return weak
	case elf.STB_GLOBAL:
		return global
	default:
		return local
	}
}

// sectionData returns a section's bytes, or nil if it is missing or broken.
func sectionData(f *elf.File, name string) []byte {
	s := f.Section(name)
	if s == nil || s.Type == elf.SHT_NOBITS {
		return nil
	}
	b, _ := s.Data()
	return b
}
