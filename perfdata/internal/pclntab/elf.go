package pclntab

import (
	"debug/elf"
	"errors"
	"fmt"

	"github.com/goperfdata/go-perfdata/perfdata/objfile"
)

// Read returns the table of an ELF file. Both results are nil if it has none.
func Read(f *objfile.File) (*Table, error) {
	if f.ELF() == nil {
		return nil, nil
	}

	// The second name is that in a position-independent program, up to Go 1.25.
	for _, name := range []string{".gopclntab", ".data.rel.ro.gopclntab"} {
		data, err := f.Section(name)
		if err != nil {
			return nil, err
		}
		section := f.ELF().Section(name)
		if len(data) == 0 || section == nil {
			continue
		}

		t, err := readAt(f, data, section.Addr)
		if err != nil {
			return nil, fmt.Errorf("%s at offset %#x: %w", name, section.Offset, err)
		}
		return t, nil
	}
	return search(f), nil
}

// search finds a table that an external linker has merged with other data.
func search(f *objfile.File) *Table {
	const (
		maxTries  = 16
		alignment = 4
		magicMask = 0xfffffff0 // the bits that all versions have set
	)

	section := f.ELF().Section(".data.rel.ro")
	isGo := f.ELF().Section(".go.buildinfo") != nil || f.ELF().Section(".note.go.buildid") != nil
	if section == nil || !isGo {
		return nil
	}

	data, _ := f.SectionData(section) // if it is damaged, there is nothing to find
	order := f.ELF().ByteOrder
	tries := 0
	for offset := 0; offset+wordsAt <= len(data) && tries < maxTries; offset += alignment {
		magic := order.Uint32(data[offset:])
		if magic&magicMask != magicMask {
			continue
		}
		t, err := parseHeader(data[offset:], order)
		if err != nil {
			continue
		}

		// The program may hold another as data. Only its own table has a module.
		tries++
		m, ok := t.findModule(f, section.Addr+uint64(offset), data[offset:])
		if ok && t.useModule(f, m) == nil {
			return t
		}
	}
	return nil
}

// readAt reads a table that has a section of its own, at addr.
func readAt(f *objfile.File, data []byte, addr uint64) (*Table, error) {
	t, err := parseHeader(data, f.ELF().ByteOrder)
	if err != nil {
		return nil, err
	}
	if t.version < go118 {
		return t, nil // its addresses are absolute
	}

	m, ok := t.findModule(f, addr, data)
	if ok {
		return t, t.useModule(f, m)
	}
	// With cgo, Go's code does not start where .text does, so that is no substitute.
	if t.text == 0 {
		return nil, errors.New("the start of Go's code is not stated")
	}
	return t, nil
}

// A module has the first words of the runtime's moduledata, which points at the table and at what it refers to.
type module [moduleWords]uint64

// The positions of words in a module.
const (
	headerWord      = 0
	namesWord       = 1
	endOfCodeWord   = 21
	textWord        = 22
	oldFuncDataWord = 38 // before Go 1.20
	funcDataWord    = 40
	moduleWords     = 41
)

// useModule takes from a module where the code and the inline trees are.
func (t *Table) useModule(f *objfile.File, m module) error {
	if t.version < go118 {
		return nil
	}

	t.text = m[textWord]
	if t.entry(t.count) != m[endOfCodeWord] {
		return errors.New("the functions do not end where the code does: it is damaged, or the linker has split it")
	}

	funcData := m[funcDataWord]
	if t.version < go120 {
		funcData = m[oldFuncDataWord]
	}
	t.funcData = bytesAt(f, funcData)
	return nil
}

// findModule looks for the words that point at the table, which is at addr, and at its names.
func (t *Table) findModule(f *objfile.File, addr uint64, table []byte) (module, bool) {
	namesAddr := addr + uint64(len(table)-len(t.names))
	isOurs := func(m module) bool { return m[headerWord] == addr && m[namesWord] == namesAddr }

	// The module has its own section from Go 1.26 on.
	for _, name := range []string{".go.module", ".noptrdata", ".data"} {
		data, _ := f.Section(name) // if it is damaged, there is nothing to find
		for ; uint64(len(data)) >= moduleWords*t.wordSize; data = data[t.wordSize:] {
			c := t.cursor(data, 0)
			if c.number(t.wordSize) != addr {
				continue
			}

			m := module{headerWord: addr}
			for i := namesWord; i < moduleWords; i++ {
				m[i] = c.number(t.wordSize)
			}
			if isOurs(m) {
				return m, true
			}
		}
	}

	m := t.relocatedModule(f, addr)
	return m, isOurs(m)
}

// relocatedModule assembles a module from relocations. In a position-independent
// program, lld leaves pointers at 0 and has their values only there.
func (t *Table) relocatedModule(f *objfile.File, addr uint64) module {
	const maxTries = 4 // few words point at the table

	data, _ := f.Section(".rela.dyn") // if it is damaged, there is nothing to find
	relocations := func(yield func(place, value uint64) bool) {
		c := t.cursor(data, 0)
		for {
			place := c.number(t.wordSize)
			c.number(t.wordSize) // the type
			value := c.number(t.wordSize)
			if c.failed || !yield(place, value) {
				return
			}
		}
	}

	tries := 0
	for start, value := range relocations {
		if value != addr || tries == maxTries {
			continue
		}
		tries++

		var m module
		for place, value := range relocations {
			if i := (place - start) / t.wordSize; i < moduleWords {
				m[i] = value
			}
		}
		if m[namesWord] > addr && m[textWord] != 0 {
			return m
		}
	}
	return module{}
}

// bytesAt returns the rest of the section that holds a virtual address, or nil.
func bytesAt(f *objfile.File, addr uint64) []byte {
	for _, s := range f.ELF().Sections {
		isLoaded := s.Flags&elf.SHF_ALLOC != 0 && s.Type != elf.SHT_NOBITS
		if isLoaded && addr >= s.Addr && addr-s.Addr < s.Size {
			data, _ := f.SectionData(s) // if it is damaged, only the inlined calls are lost
			return from(data, addr-s.Addr)
		}
	}
	return nil
}
