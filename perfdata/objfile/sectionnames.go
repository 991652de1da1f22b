package objfile

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
)

// A sectionTable reads section headers of either class straight from a file.
type sectionTable struct {
	data      []byte // from the first header on
	order     binary.ByteOrder
	is32      bool
	entrySize uint64
	count     uint64
	names     uint64 // the index of the section that has the names
}

// checkSectionNames refuses the section names on which debug/elf would spend
// memory without bound: a packed table of them, or one long name for thousands
// of sections. All other damage is left for debug/elf to report.
func checkSectionNames(data []byte) error {
	table := readSectionTable(data)
	names, ok := table.header(table.names)
	if !ok || table.names == 0 {
		return nil
	}
	if elf.SectionFlag(names.Flags)&elf.SHF_COMPRESSED != 0 {
		return errors.New("the section names are packed")
	}

	// Names may share their ends, so together they can be somewhat longer than their table.
	const maxRatio = 4
	budget := maxRatio * int64(len(data))
	text := data[min(names.Off, uint64(len(data))):]
	for i := range table.count {
		header, ok := table.header(i)
		if !ok || uint64(header.Name) > uint64(len(text)) {
			break
		}
		name, _, _ := bytes.Cut(text[header.Name:], []byte{0})
		budget -= int64(len(name))
		if budget < 0 {
			return errors.New("the section names are longer than the file")
		}
	}
	return nil
}

// readSectionTable returns an empty table if the file header is cut short.
func readSectionTable(data []byte) sectionTable {
	if len(data) < elf.EI_NIDENT {
		return sectionTable{}
	}
	t := sectionTable{order: binary.LittleEndian, is32: elf.Class(data[elf.EI_CLASS]) == elf.ELFCLASS32}
	if elf.Data(data[elf.EI_DATA]) == elf.ELFDATA2MSB {
		t.order = binary.BigEndian
	}

	var h elf.Header64
	var err error
	if t.is32 {
		var short elf.Header32
		_, err = binary.Decode(data, t.order, &short)
		h = elf.Header64{
			Shoff:     uint64(short.Shoff),
			Shentsize: short.Shentsize,
			Shnum:     short.Shnum,
			Shstrndx:  short.Shstrndx,
		}
	} else {
		_, err = binary.Decode(data, t.order, &h)
	}
	if err != nil || h.Shoff == 0 || h.Shoff > uint64(len(data)) || h.Shentsize == 0 {
		return sectionTable{}
	}
	t.data = data[h.Shoff:]
	t.entrySize = uint64(h.Shentsize)
	t.count = uint64(h.Shnum)
	t.names = uint64(h.Shstrndx)

	// Numbers that do not fit the file header are in the first section's.
	if first, ok := t.header(0); ok && t.count == 0 {
		t.count = first.Size
		if elf.SectionIndex(h.Shstrndx) == elf.SHN_XINDEX {
			t.names = uint64(first.Link)
		}
	}
	return t
}

func (t sectionTable) header(index uint64) (h elf.Section64, ok bool) {
	offset := index * t.entrySize
	if offset >= uint64(len(t.data)) {
		return h, false
	}
	if !t.is32 {
		_, err := binary.Decode(t.data[offset:], t.order, &h)
		return h, err == nil
	}

	var short elf.Section32
	_, err := binary.Decode(t.data[offset:], t.order, &short)
	return elf.Section64{
		Name:  short.Name,
		Flags: uint64(short.Flags),
		Off:   uint64(short.Off),
		Size:  uint64(short.Size),
		Link:  short.Link,
	}, err == nil
}
