package symbolize

import (
	"bytes"
	"cmp"
	"debug/elf"
	"debug/gosym"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// A binary has the symbols of an ELF file and of its separate debug file.
type binary struct {
	segments  []elf.ProgHeader
	debugOnly bool // the segments' file offsets are not those of the mapped file
	symbols   table
	hasSymtab bool
	goTable   *gosym.Table
	dwarf     *debugInfo
	lines     bool

	buildID, debugLink string
	debugCRC           uint32
	kernelMarks        map[string]uint64 // _text and _stext, which other aliases displace from symbols
}

// survive runs a parser of package debug/..., which may panic on a broken file.
func survive(parse func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = errBroken
		}
	}()
	return parse()
}

func (z *Symbolizer) loadBinary(obj *session.Object, paths []string) (*binary, error) {
	if z.foreign(obj) {
		return nil, errForeign
	}
	b := &binary{lines: z.opts.Lines, kernelMarks: map[string]uint64{}}
	matches := func(id string, _ io.ReaderAt) bool { return obj.BuildID == "" || sameBuildID(obj.BuildID, id) }
	err := b.readFirst(paths, matches)
	if err != nil && obj.Name == "[vdso]" && (obj.BuildID != "" || z.sameKernel()) {
		if image, closer, openErr := ownVDSO(); openErr == nil {
			err = errors.Join(b.read(image, matches), closer.Close())
		}
	}
	b.debugOnly = err != nil
	if id := cmp.Or(b.buildID, obj.BuildID); !b.hasSymtab || b.lines && b.dwarf == nil {
		crc := b.debugCRC
		debugErr := b.readFirst(z.debugPaths(obj.Path, id, b.debugLink), func(found string, r io.ReaderAt) bool {
			if id != "" {
				return sameBuildID(id, found) || id == found
			}
			sum := crc32.NewIEEE()
			_, err := io.Copy(sum, io.NewSectionReader(r, 0, math.MaxInt64))
			return err == nil && sum.Sum32() == crc
		})
		if debugErr == nil {
			err = nil
		}
	}
	if err == nil && len(b.symbols) == 0 {
		err = errStripped
	}
	b.symbols = b.symbols.finish()
	b.symbols.nameIndirectStubs()
	return b, err
}

// readFirst reads the first of the files that matches.
func (b *binary) readFirst(paths []string, matches func(buildID string, content io.ReaderAt) bool) error {
	reason := errNotFound
	for _, path := range paths {
		f, err := openRegular(path)
		if err == nil {
			err = b.read(f, matches)
			_ = f.Close() // it was only read
		}
		if err == nil {
			return nil
		}
		reason = worse(reason, err)
	}
	return reason
}

func (b *binary) read(r io.ReaderAt, matches func(string, io.ReaderAt) bool) error {
	return survive(func() error {
		f, err := elf.NewFile(r)
		if err != nil {
			return errBroken
		}
		id := buildID(f)
		if !matches(id, r) {
			return errMismatch
		}
		b.buildID = id
		if b.segments == nil {
			for _, p := range f.Progs {
				if p.Type == elf.PT_LOAD {
					b.segments = append(b.segments, p.ProgHeader)
				}
			}
		}
		if link, rest, _ := bytes.Cut(sectionData(f, ".gnu_debuglink"), []byte{0}); len(rest) >= 4 {
			b.debugLink, b.debugCRC = string(link), f.ByteOrder.Uint32(rest[len(rest)-4:])
		}
		static, _ := f.Symbols() // a file may lack either table
		dynamic, _ := f.DynamicSymbols()
		for _, s := range static {
			if s.Name == "_text" || s.Name == "_stext" {
				b.kernelMarks[s.Name] = s.Value
			}
		}
		b.hasSymtab = b.hasSymtab || len(static) > 0
		// A debug file is read second, and its names come first.
		b.symbols = slices.Concat(symbolsOf(f, static), symbolsOf(f, dynamic), pltSymbols(f, dynamic), b.symbols)
		if b.lines && b.dwarf == nil {
			b.dwarf = readDebugInfo(f)
		}
		if len(static) == 0 || b.lines && b.dwarf == nil {
			b.readGo(f)
		}
		return nil
	})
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

func buildID(f *elf.File) string {
	for _, s := range f.Sections {
		if s.Type == elf.SHT_NOTE {
			if notes, _ := s.Data(); noteBuildID(notes, f.ByteOrder.Uint32) != "" {
				return noteBuildID(notes, f.ByteOrder.Uint32)
			}
		}
	}
	return ""
}

func noteBuildID(notes []byte, word func([]byte) uint32) string {
	const gnuBuildID = 3
	for len(notes) >= 12 {
		nameSize, size := uint64(word(notes)), uint64(word(notes[4:]))
		start := 12 + (nameSize+3)&^3
		if start+size > uint64(len(notes)) {
			break
		}
		if word(notes[8:]) == gnuBuildID && string(notes[12:12+nameSize]) == "GNU\x00" {
			return hex.EncodeToString(notes[start : start+size])
		}
		notes = notes[min(start+(size+3)&^3, uint64(len(notes))):]
	}
	return ""
}

// symbolsOf keeps what perf does: functions, objects, and labels in code or data.
func symbolsOf(f *elf.File, all []elf.Symbol) table {
	t := make(table, 0, len(all))
	for _, s := range all {
		if s.Name == "" || s.Section == elf.SHN_UNDEF || int(s.Section) >= len(f.Sections) {
			continue
		}
		section := f.Sections[s.Section]
		if section.Flags&elf.SHF_ALLOC == 0 || f.Type == elf.ET_REL && section.Name != ".text" {
			continue
		}
		switch kind, visibility := elf.ST_TYPE(s.Info), elf.ST_VISIBILITY(s.Other); {
		case kind == elf.STT_FUNC && f.Machine == elf.EM_ARM:
			s.Value &^= 1 // the bit that marks Thumb code
		case kind == elf.STT_FUNC || kind == elf.STT_GNU_IFUNC || kind == elf.STT_OBJECT:
		case kind != elf.STT_NOTYPE || visibility == elf.STV_HIDDEN || visibility == elf.STV_INTERNAL || s.Name[0] == '$' ||
			!strings.Contains(section.Name, "text") && !strings.Contains(section.Name, "data"):
			continue
		}
		sym := symbol{s.Value, s.Value + s.Size, s.Name, local}
		switch elf.ST_BIND(s.Info) {
		case elf.STB_WEAK:
			sym.binding = weak
		case elf.STB_GLOBAL:
			sym.binding = global
		}
		t = append(t, sym)
	}
	return t
}

// address returns the virtual address in the file of an address in a map.
func (b *binary) address(f session.Frame) (uint64, bool) {
	offset := f.Map.FileOffset(f.Address)
	for _, s := range b.segments {
		if b.debugOnly && s.Flags&elf.PF_X != 0 {
			return f.Address - f.Map.Start + s.Vaddr&^4095, true
		}
		if !b.debugOnly && offset >= s.Off && offset-s.Off < s.Filesz {
			return offset - s.Off + s.Vaddr, true
		}
	}
	return offset, len(b.segments) == 0 // a kernel module has none, and starts with its code
}

func (b *binary) lookup(f session.Frame) []Location {
	addr, ok := b.address(f)
	if !ok {
		return nil
	}
	return b.locate(addr, f.Return)
}

func (b *binary) locate(addr uint64, returnAddress bool) []Location {
	if !b.lines {
		return b.symbols.locate(addr)
	}
	if returnAddress {
		addr-- // the line is that of the call
	}
	outer := b.symbols.locate(addr)
	if outer != nil && returnAddress {
		outer[0].Offset++
	}
	var calls []Location
	_ = survive(func() error { // broken debug information costs only the lines
		if calls = b.dwarf.lookup(addr); calls == nil {
			calls = b.goLines(addr)
		}
		return nil
	})
	if len(calls) == 0 {
		return outer
	}
	if last := &calls[len(calls)-1]; outer != nil {
		last.Function, last.Linkage, last.Offset = "", outer[0].Linkage, outer[0].Offset
	} else if last.Linkage == "" {
		return nil
	}
	return calls
}
