package objfile_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/goperfdata/go-perfdata/perfdata/objfile"
)

const (
	firstID  = "aabbccddeeff00112233445566778899aabbccdd"
	secondID = "1234567890123456789012345678901234567891"

	imageAddress = 0x400000
)

// An image describes a small ELF file, all of which is one segment at imageAddress.
type image struct {
	id        string
	code      string // the content of .text, by which tests tell files apart
	symbols   bool
	dwarf     bool
	debugOnly bool
	extra     []imageSection
}

type imageSection struct {
	name  string
	kind  elf.SectionType
	flags elf.SectionFlag
	data  []byte
}

func littleEndian(values ...any) []byte {
	var b bytes.Buffer
	for _, v := range values {
		if err := binary.Write(&b, binary.LittleEndian, v); err != nil {
			panic(err)
		}
	}
	return b.Bytes()
}

func (m image) sections() []imageSection {
	id, _ := hex.DecodeString(m.id)
	note := imageSection{name: ".note.gnu.build-id", kind: elf.SHT_NOTE}
	if m.id != "" {
		note.data = littleEndian([]uint32{4, uint32(len(id)), 3}, []byte("GNU\x00"), id)
	}
	text := imageSection{name: ".text", kind: elf.SHT_PROGBITS, flags: elf.SHF_EXECINSTR, data: []byte(m.code + "\xc3")}
	if m.debugOnly {
		text.kind = elf.SHT_NOBITS
	}

	sections := []imageSection{note, text}
	if m.symbols {
		sections = append(sections, imageSection{name: ".symtab", kind: elf.SHT_SYMTAB, data: make([]byte, elf.Sym64Size)})
	}
	if m.dwarf {
		sections = append(sections, imageSection{name: ".debug_info", kind: elf.SHT_PROGBITS, data: []byte("units")})
	}
	return append(sections, m.extra...)
}

func (m image) bytes() []byte {
	const headerSize, progSize, sectionSize = 64, 56, 64
	const bodyStart = headerSize + 2*progSize

	var body []byte
	names := []byte("\x00")
	headers := []elf.Section64{{}}
	for _, s := range m.sections() {
		headers = append(headers, elf.Section64{
			Name: uint32(len(names)), Type: uint32(s.kind), Flags: uint64(s.flags),
			Off: uint64(bodyStart + len(body)), Size: uint64(len(s.data)),
		})
		names = append(names, s.name+"\x00"...)
		body = append(body, s.data...)
	}
	headers = append(headers, elf.Section64{Type: uint32(elf.SHT_STRTAB), Off: uint64(bodyStart + len(body)), Size: uint64(len(names))})
	body = append(body, names...)

	size := uint64(bodyStart + len(body))
	header := elf.Header64{
		Type: uint16(elf.ET_DYN), Machine: uint16(elf.EM_X86_64), Version: 1, Ehsize: headerSize,
		Phoff: headerSize, Phentsize: progSize, Phnum: 2,
		Shoff: size, Shentsize: sectionSize, Shnum: uint16(len(headers)), Shstrndx: uint16(len(headers) - 1),
	}
	copy(header.Ident[:], "\x7fELF\x02\x01\x01")
	progs := []elf.Prog64{
		{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_X), Vaddr: imageAddress, Filesz: size, Memsz: size, Align: 4096},
		{Type: uint32(elf.PT_NOTE), Off: bodyStart, Filesz: headers[1].Size},
	}
	return littleEndian(header, progs, body, headers)
}

// putFile writes a file below dir, and returns its path with slashes.
func putFile(t testing.TB, dir, name string, data []byte) string {
	t.Helper()
	name = filepath.Join(dir, name)
	noError(t, os.MkdirAll(filepath.Dir(name), 0o755))
	noError(t, os.WriteFile(name, data, 0o755))
	return filepath.ToSlash(name)
}

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func cacheOf(t testing.TB, sources ...objfile.Source) *objfile.Cache {
	cache := objfile.NewCache(objfile.Chain(sources...), nil)
	t.Cleanup(func() { noError(t, cache.Close()) })
	return cache
}

func mustOpen(t testing.TB, cache *objfile.Cache, ref objfile.Ref) *objfile.File {
	t.Helper()
	f, err := cache.Open(t.Context(), ref)
	if err != nil {
		t.Fatalf("%+v: %v", ref, err)
	}
	t.Cleanup(func() { noError(t, f.Close()) })
	return f
}

func expectContent(t testing.TB, cache *objfile.Cache, ref objfile.Ref, want []byte) {
	t.Helper()
	if f := mustOpen(t, cache, ref); !slices.Equal(f.Bytes(), want) {
		t.Errorf("%+v: got the wrong file, %s", ref, f.Name())
	}
}

func expectRefusal(t testing.TB, cache *objfile.Cache, ref objfile.Ref, want error) {
	t.Helper()
	if _, err := cache.Open(t.Context(), ref); !errors.Is(err, want) {
		t.Errorf("%+v: got %v, want %v", ref, err, want)
	}
}
