package symtab

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/goperfdata/go-perfdata/perfdata/objfile"
)

// Read indexes the symbols of an ELF file: .symtab or else .gnu_debugdata, .dynsym, and the stubs of the PLT.
// What is damaged is left out, and [Table.Err] says so.
//
// The addresses are virtual ones. In a kernel module they are offsets from the start of its loaded code.
func Read(f *objfile.File) *Table {
	t := readTables(f)
	if t.complete || f.ELF() == nil {
		return t
	}

	mini, err := readMiniDebugInfo(f)
	if err != nil {
		t.err = errors.Join(t.err, fmt.Errorf("%s: %w", miniDebugSection, err))
	}
	return Merge(t, mini)
}

func readTables(f *objfile.File) *Table {
	if f.ELF() == nil {
		return &Table{}
	}

	src := newSource(f)
	t := &Table{sources: []*source{src}}
	for _, kind := range []elf.SectionType{elf.SHT_SYMTAB, elf.SHT_DYNSYM} {
		section := src.elf.SectionByType(kind)
		if section == nil {
			continue
		}
		symbols, err := src.symbolsIn(section)
		if err != nil {
			t.err = errors.Join(t.err, fmt.Errorf("%s at offset %#x: %w", section.Name, section.Offset, err))
			continue
		}

		x := src.index(symbols)
		t.indexes = append(t.indexes, x)
		if kind == elf.SHT_SYMTAB && len(x.entries)+len(src.descriptors) > 0 {
			t.complete = true
		}
	}

	t.indexes = append(t.indexes, describedFunctions(t, t)...)
	return t
}

// A source is an ELF file that symbols come from.
type source struct {
	file   *objfile.File
	elf    *elf.File
	places []place // by section number

	descriptors []*index // the symbols in .opd, which are not yet at their code

	stubSections []*elf.Section
	stubs        func() []stub // decodes them on the first call
}

// A place says where the symbols of a section are at run time.
type place struct {
	loaded      bool
	base        uint64 // what is added to a symbol's value
	start, end  uint64
	takesLabels bool // it is code or data, in which a symbol without a type counts
	descriptors bool // it is .opd
}

func newSource(f *objfile.File) *source {
	src := &source{file: f, elf: f.ELF()}
	src.stubSections = src.findStubSections()
	src.stubs = sync.OnceValue(src.decodeStubs)
	if src.elf.Type == elf.ET_REL {
		src.places = layOutModule(src.elf)
		return src
	}

	src.places = make([]place, len(src.elf.Sections))
	for i, s := range src.elf.Sections {
		src.places[i] = place{
			loaded:      s.Flags&elf.SHF_ALLOC != 0,
			start:       s.Addr,
			end:         s.Addr + s.Size,
			takesLabels: isCode(s) || strings.Contains(s.Name, "text") || strings.Contains(s.Name, "data"),
			descriptors: src.elf.Machine == elf.EM_PPC64 && s.Name == descriptorSection,
		}
	}
	return src
}

func isCode(s *elf.Section) bool {
	const loadedCode = elf.SHF_ALLOC | elf.SHF_EXECINSTR
	return s.Flags&loadedCode == loadedCode
}

// data returns a section's bytes, or nil if it is missing or damaged.
func (src *source) data(s *elf.Section) []byte {
	if s == nil || s.Type == elf.SHT_NOBITS {
		return nil
	}
	data, err := src.file.SectionData(s)
	if err != nil {
		return nil
	}
	return data
}

// wordSize is the size of the file's pointers.
func (src *source) wordSize() int {
	if src.elf.Class == elf.ELFCLASS32 {
		return 4
	}
	return 8
}

// word reads a pointer from the start of b.
func (src *source) word(b []byte) uint64 {
	if src.elf.Class == elf.ELFCLASS32 {
		return uint64(src.elf.ByteOrder.Uint32(b))
	}
	return src.elf.ByteOrder.Uint64(b)
}

// wordIn reads the pointer at an address of a section.
func (src *source) wordIn(s *elf.Section, addr uint64) (uint64, bool) {
	if s == nil || addr < s.Addr || addr-s.Addr >= s.Size {
		return 0, false
	}
	data := src.data(s)
	offset := addr - s.Addr
	if offset >= uint64(len(data)) || len(data[offset:]) < src.wordSize() {
		return 0, false
	}
	return src.word(data[offset:]), true
}

// A symbolSection is .symtab or .dynsym, with the sections that belong to it.
type symbolSection struct {
	data       []byte
	strings    []byte
	extended   []byte // section numbers that do not fit in a symbol
	order      binary.ByteOrder
	symbolSize int
}

// A rawSymbol is an Elf32_Sym or an Elf64_Sym.
type rawSymbol struct {
	value, size uint64
	name        uint32
	section     uint32 // 0 if it is in none
	info, other uint8
}

func (src *source) symbolsIn(section *elf.Section) (*symbolSection, error) {
	sections := src.elf.Sections
	if uint64(section.Link) >= uint64(len(sections)) || sections[section.Link].Type != elf.SHT_STRTAB {
		return nil, errors.New("it has no string table")
	}

	data, err := src.file.SectionData(section)
	if err != nil {
		return nil, err
	}
	names, err := src.file.SectionData(sections[section.Link])
	if err != nil {
		return nil, err
	}

	symbols := &symbolSection{data: data, strings: names, order: src.elf.ByteOrder, symbolSize: elf.Sym64Size}
	if src.elf.Class == elf.ELFCLASS32 {
		symbols.symbolSize = elf.Sym32Size
	}
	if section.Type == elf.SHT_SYMTAB {
		symbols.extended = src.data(src.elf.SectionByType(elf.SHT_SYMTAB_SHNDX))
	}
	return symbols, nil
}

func (s *symbolSection) len() int { return len(s.data) / s.symbolSize }

func (s *symbolSection) at(i int) rawSymbol {
	const extendedSize = 4

	b := s.data[i*s.symbolSize:]
	sym := rawSymbol{name: s.order.Uint32(b)}
	var section elf.SectionIndex
	if s.symbolSize == elf.Sym64Size {
		sym.info = b[4]
		sym.other = b[5]
		section = elf.SectionIndex(s.order.Uint16(b[6:]))
		sym.value = s.order.Uint64(b[8:])
		sym.size = s.order.Uint64(b[16:])
	} else {
		sym.value = uint64(s.order.Uint32(b[4:]))
		sym.size = uint64(s.order.Uint32(b[8:]))
		sym.info = b[12]
		sym.other = b[13]
		section = elf.SectionIndex(s.order.Uint16(b[14:]))
	}

	if section < elf.SHN_LORESERVE {
		sym.section = uint32(section)
	} else if section == elf.SHN_XINDEX && i < len(s.extended)/extendedSize {
		sym.section = s.order.Uint32(s.extended[i*extendedSize:])
	}
	return sym
}

// index lists the symbols that can name an address. It sets those in .opd aside.
func (src *source) index(symbols *symbolSection) *index {
	x := &index{entries: make([]entry, 0, symbols.len()), strings: symbols.strings}
	descriptors := &index{strings: symbols.strings}
	for i := range symbols.len() {
		sym := symbols.at(i)
		if sym.section == 0 || uint64(sym.section) >= uint64(len(src.places)) {
			continue
		}
		at := &src.places[sym.section]
		if !at.loaded || !namesAddress(sym, at, symbols.strings) {
			continue
		}

		if at.descriptors {
			descriptors.entries = append(descriptors.entries, src.entry(sym, at))
		} else {
			x.entries = append(x.entries, src.entry(sym, at))
		}
	}

	if len(descriptors.entries) > 0 {
		src.descriptors = append(src.descriptors, descriptors)
	}
	return x.finish()
}

// namesAddress keeps what perf does: functions, objects, and visible labels in code or data.
// It reads the names of labels only, so that most of the string table is never paged in.
func namesAddress(sym rawSymbol, at *place, names []byte) bool {
	const markerPrefixLength = 3

	if sym.name == 0 || uint64(sym.name) >= uint64(len(names)) {
		return false
	}

	switch elf.ST_TYPE(sym.info) {
	case elf.STT_FUNC, elf.STT_GNU_IFUNC, elf.STT_OBJECT:
		return true
	case elf.STT_NOTYPE:
		visibility := elf.ST_VISIBILITY(sym.other)
		hidden := visibility == elf.STV_HIDDEN || visibility == elf.STV_INTERNAL
		name := names[sym.name:]
		prefix := name[:min(len(name), markerPrefixLength)]
		return at.takesLabels && !hidden && !IsMarker(string(prefix))
	default:
		return false
	}
}

// IsMarker recognizes the labels that name no function: an assembler's local ones, such as ".L12",
// and mapping symbols such as "$x" and "$d", which tell a disassembler what follows.
func IsMarker(name string) bool {
	return strings.HasPrefix(name, "$") || strings.HasPrefix(name, ".L") || strings.HasPrefix(name, "L0\x01")
}

// thumbBit marks a function of 32-bit Arm as Thumb code, and is no part of its address.
const thumbBit = 1

func (src *source) entry(sym rawSymbol, at *place) entry {
	kind := elf.ST_TYPE(sym.info)
	start := at.base + sym.value
	isFunction := kind == elf.STT_FUNC || kind == elf.STT_GNU_IFUNC
	if src.elf.Machine == elf.EM_ARM && isFunction {
		start &^= thumbBit
	}

	// A label outside its section, such as _etext, marks an address and holds none.
	size := sym.size
	if size == 0 && at.start <= start && start < at.end {
		size = at.end - start
	}

	return entry{
		start:   start,
		size:    clampSize(start, size),
		name:    sym.name,
		binding: bindingOf(sym),
		label:   sym.size == 0,
		untyped: kind == elf.STT_NOTYPE,
	}
}

func bindingOf(sym rawSymbol) binding {
	switch elf.ST_BIND(sym.info) {
	case elf.STB_WEAK:
		return weak
	case elf.STB_GLOBAL:
		return global
	default:
		return local
	}
}
