package objfile

import (
	"bytes"
	"debug/elf"
	"fmt"
	"strings"
)

// readHeaders fills in what c knows of an ELF file.
func (c *content) readHeaders() error {
	if !isELF(c.data) {
		return ErrDamaged
	}
	f, err := parseELF(c.data)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	c.elf = f
	c.buildID = c.findBuildID()

	var hasCode, lacksCode bool
	for _, s := range f.Sections {
		present := s.Type != elf.SHT_NOBITS
		if s.Flags&elf.SHF_EXECINSTR != 0 && s.Size > 0 {
			hasCode = hasCode || present
			lacksCode = lacksCode || !present
		}
		if s.Type == elf.SHT_SYMTAB {
			c.hasSymtab = true
		}
		if present && isDWARFSection(s.Name) {
			c.hasDWARF = true
		}
	}
	c.debugOnly = lacksCode && !hasCode
	c.segments = loadSegments(f, c.debugOnly)
	return nil
}

func isELF(data []byte) bool {
	return hasMagic(data, elf.ELFMAG)
}

func parseELF(data []byte) (*elf.File, error) {
	if err := checkSectionNames(data); err != nil {
		return nil, err
	}
	return elf.NewFile(bytes.NewReader(data))
}

// isDWARFSection reports whether a section shows that a file has DWARF. A dwz file may have only strings.
func isDWARFSection(name string) bool {
	return strings.HasSuffix(name, "debug_info") || strings.HasSuffix(name, "debug_str")
}

// findBuildID reads the build id from the note sections or, failing that, the note segments.
func (c *content) findBuildID() string {
	// A file has a handful of notes. The limit keeps one with thousands, all of the same bytes, from taking minutes.
	budget := 16 << 20
	search := func(offset, size uint64) string {
		notes, _ := c.slice(offset, size)
		notes = notes[:min(len(notes), budget)]
		budget -= len(notes)
		return noteBuildID(notes, c.elf.ByteOrder)
	}

	for _, s := range c.elf.Sections {
		if s.Type != elf.SHT_NOTE {
			continue
		}
		if id := search(s.Offset, s.FileSize); id != "" {
			return id
		}
	}
	for _, p := range c.elf.Progs {
		if p.Type != elf.PT_NOTE {
			continue
		}
		if id := search(p.Off, p.Filesz); id != "" {
			return id
		}
	}
	return ""
}

// slice returns a range of the file, if all of it is there.
func (c *content) slice(offset, size uint64) ([]byte, bool) {
	total := uint64(len(c.data))
	if offset > total || size > total-offset {
		return nil, false
	}
	return c.data[offset : offset+size : offset+size], true
}

// DebugLink returns the name and the checksum of the file's separate debug file, as its .gnu_debuglink
// states them. They are the Link and the CRC of a [Ref] of the kind [Debug]. The name is "" if there is no link.
func (f *File) DebugLink() (name string, crc uint32) {
	const crcSize = 4
	_ = guard(func() error { // a broken link is as good as none
		data, err := f.Section(".gnu_debuglink")
		link, rest, _ := bytes.Cut(data, []byte{0})
		if len(rest) >= crcSize {
			name = string(link)
			crc = f.c.elf.ByteOrder.Uint32(rest[len(rest)-crcSize:])
		}
		return err
	})
	return name, crc
}
