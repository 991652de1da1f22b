package objfile_test

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"debug/elf"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
)

func packWith(t testing.TB, method string, data []byte) []byte {
	var b bytes.Buffer
	var w io.WriteCloser
	var err error
	switch method {
	case "zlib":
		w = zlib.NewWriter(&b)
	case "gz":
		w = gzip.NewWriter(&b)
	case "xz":
		w, err = xz.WriterConfig{DictCap: 4096}.NewWriter(&b)
	case "zst":
		w, err = zstd.NewWriter(&b)
	}
	noError(t, err)
	_, err = w.Write(data)
	noError(t, err)
	noError(t, w.Close())
	return b.Bytes()
}

// packedSection returns a .debug_line that claims a size.
func packedSection(method elf.CompressionType, size uint64, packed []byte) imageSection {
	data := littleEndian(elf.Chdr64{Type: uint32(method), Size: size}, packed)
	return imageSection{name: ".debug_line", kind: elf.SHT_PROGBITS, flags: elf.SHF_COMPRESSED, data: data}
}

func TestPackedSections(t *testing.T) {
	text := bytes.Repeat([]byte("line "), 5000)
	size := uint64(len(text))
	deflated := packWith(t, "zlib", text)
	zdebug := append(binary.BigEndian.AppendUint64([]byte("ZLIB"), size), deflated...)

	for name, test := range map[string]struct {
		section imageSection
		want    error
	}{
		"zlib":      {section: packedSection(elf.COMPRESS_ZLIB, size, deflated)},
		"zstd":      {section: packedSection(elf.COMPRESS_ZSTD, size, packWith(t, "zst", text))},
		"zdebug":    {section: imageSection{name: ".zdebug_line", kind: elf.SHT_PROGBITS, data: zdebug}},
		"longer":    {section: packedSection(elf.COMPRESS_ZLIB, size-1, deflated), want: objfile.ErrDamaged},
		"shorter":   {section: packedSection(elf.COMPRESS_ZLIB, size+1, deflated), want: objfile.ErrDamaged},
		"cut":       {section: packedSection(elf.COMPRESS_ZLIB, size, deflated[:len(deflated)-2]), want: objfile.ErrDamaged},
		"unknown":   {section: packedSection(9, size, deflated), want: objfile.ErrDamaged},
		"too large": {section: packedSection(elf.COMPRESS_ZLIB, 204<<30, deflated), want: objfile.ErrTooLarge},
	} {
		f, err := objfile.NewFile(name, image{extra: []imageSection{test.section}}.bytes())
		noError(t, err)
		got, err := f.Section(".debug_line")
		if !errors.Is(err, test.want) || (err == nil && !bytes.Equal(got, text)) {
			t.Errorf("%s: got %d bytes and %v, want %v", name, len(got), err, test.want)
		}
	}
}

func TestPackedModules(t *testing.T) {
	data := image{id: firstID, symbols: true}.bytes()
	for _, method := range []string{"gz", "xz", "zst"} {
		dir := t.TempDir()
		packed := packWith(t, method, data)
		putFile(t, dir, "lib/m.ko."+method, packed)
		putFile(t, dir, "lib/cut.ko."+method, packed[:len(packed)/2])

		for _, source := range []objfile.Source{objfile.Root(dir), objfile.Dir(dir)} {
			ref := objfile.Ref{Kind: objfile.Module, Path: "/lib/m.ko." + method, BuildID: firstID}
			expectContent(t, cacheOf(t, source), ref, data)
			ref.Path = "/lib/cut.ko." + method
			expectRefusal(t, cacheOf(t, source), ref, objfile.ErrDamaged)
		}
	}
}

func TestModuleThatAsksForAHugeDictionaryIsRefused(t *testing.T) {
	// After the 12 bytes of the stream's header: size, flags, filter, length of its properties, dictionary.
	packed := packWith(t, "xz", image{}.bytes())
	header := packed[12:24]
	header[4] = 40
	binary.LittleEndian.PutUint32(header[8:], crc32.ChecksumIEEE(header[:8]))

	dir := t.TempDir()
	putFile(t, dir, "m.ko.xz", packed)
	expectRefusal(t, cacheOf(t, objfile.Root(dir)), objfile.Ref{Kind: objfile.Module, Path: "/m.ko.xz"}, objfile.ErrTooLarge)
}

func TestOneLongNameForManySectionsIsRefused(t *testing.T) {
	extra := make([]imageSection, 1000)
	extra[0].name = strings.Repeat("n", 10000)
	data := image{extra: extra}.bytes()
	_, err := objfile.NewFile("sound", data)
	noError(t, err)

	const sectionSize = 64
	headers := data[len(data)-1001*sectionSize:]
	for i := range 1000 {
		copy(headers[i*sectionSize:], headers[:4])
	}
	if _, err := objfile.NewFile("damaged", data); !errors.Is(err, objfile.ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

func TestFileWithoutSectionHeaders(t *testing.T) {
	data := image{id: firstID}.bytes()
	clear(data[0x28:0x30]) // e_shoff
	clear(data[0x3c:0x40]) // e_shnum and e_shstrndx

	f, err := objfile.NewFile("app", data)
	noError(t, err)
	if address, ok := f.Address(0x10); f.BuildID() != firstID || !ok || address != imageAddress+0x10 {
		t.Errorf("build id %q, address %#x", f.BuildID(), address)
	}
}

// Address takes an offset in the file, so it holds wherever a map starts: after
// mprotect has split one, or where 64 KiB pages make it start before its segment.
func TestDebugFileAloneGivesTheAddressesOfItsBinary(t *testing.T) {
	const source = `const char table[0x2345] = {1}; char zeros[99999];
__attribute__((aligned(4096))) void cold(void) { zeros[0]++; }
__attribute__((aligned(4096))) void hot(void) { zeros[1]++; }
void _start(void) { cold(); hot(); }`

	dir := t.TempDir()
	putFile(t, dir, "a.c", []byte(source))
	run := func(line string) {
		args := strings.Fields(line)
		cmd := exec.Command(testenv.Tool(t, args[0]), args[1:]...)
		cmd.Dir = dir
		testenv.Output(t, cmd)
	}
	load := func(name string) *objfile.File {
		data, err := os.ReadFile(filepath.Join(dir, name))
		noError(t, err)
		f, err := objfile.NewFile(name, data)
		noError(t, err)
		return f
	}

	run("gcc -g -fPIC -c a.c")
	for _, link := range []string{
		"ld", "ld -shared", "ld -shared -z noseparate-code", "ld -shared -z max-page-size=0x10000", "ld -Ttext=0x7654000",
		"ld.lld", "ld.lld -shared", "ld.lld -shared -z max-page-size=0x10000", "ld.lld -shared -z separate-code",
	} {
		run(link + " --build-id a.o -o app")
		for _, split := range []string{"objcopy --only-keep-debug app debug", "eu-strip app -o stripped -f debug"} {
			run(split)
			app := load("app")
			debug := load("debug")
			if app.DebugOnly() || !debug.DebugOnly() {
				t.Errorf("%s, %s: DebugOnly is wrong", link, split)
			}

			text := app.ELF().Section(".text")
			for _, delta := range []uint64{0, text.Size - 1} {
				for _, f := range []*objfile.File{app, debug} {
					if got, ok := f.Address(text.Offset + delta); !ok || got != text.Addr+delta {
						t.Errorf("%s, %s: %s gives %#x, want %#x", link, split, f.Name(), got, text.Addr+delta)
					}
				}
			}
		}
	}
}

func FuzzELF(f *testing.F) {
	text := bytes.Repeat([]byte("line "), 50)
	link := imageSection{name: ".gnu_debuglink", kind: elf.SHT_PROGBITS, data: []byte("app\x00crc.")}
	plain := image{id: firstID, symbols: true, debugOnly: true, extra: []imageSection{link}}.bytes()
	f.Add(plain)
	f.Add(image{extra: []imageSection{packedSection(elf.COMPRESS_ZLIB, 250, packWith(f, "zlib", text))}}.bytes())
	f.Add(image{extra: []imageSection{packedSection(elf.COMPRESS_ZSTD, 250, packWith(f, "zst", text))}}.bytes())
	for _, method := range []string{"gz", "xz", "zst"} {
		f.Add(packWith(f, method, plain))
	}

	f.Fuzz(func(t *testing.T, data []byte) {
		cache := cacheOf(t, memorySource{"": data})
		file, err := cache.Open(t.Context(), objfile.Ref{Kind: objfile.Module})
		if err != nil {
			if !errors.Is(err, objfile.ErrDamaged) && !errors.Is(err, objfile.ErrTooLarge) {
				t.Fatalf("untyped error: %v", err)
			}
			return
		}
		defer file.Close()

		file.DebugLink()
		file.Address(uint64(len(data) / 2))
		for _, s := range file.ELF().Sections {
			got, err := file.SectionData(s)
			whole := uint64(len(got)) == s.Size || s.Type == elf.SHT_NOBITS || strings.HasPrefix(s.Name, ".zdebug_")
			if err == nil && !whole {
				t.Errorf("%s has %d bytes of %d", s.Name, len(got), s.Size)
			}
		}
	})
}
