package objfile_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
)

const (
	remoteID      = "0123456789abcdef0123456789abcdef01234567"
	otherRemoteID = "ffeeddccbbaa99887766554433221100ffeeddcc"
)

var remoteBinary = objfile.Ref{Kind: objfile.Binary, Path: "/opt/app", BuildID: remoteID}

// noteOnlyELF returns an ELF file that has nothing but a build id.
func noteOnlyELF(id string) string {
	raw, _ := hex.DecodeString(id)
	headerSize := binary.Size(elf.Header64{})
	progSize := binary.Size(elf.Prog64{})

	header := elf.Header64{
		Type:      uint16(elf.ET_DYN),
		Version:   1,
		Phoff:     uint64(headerSize),
		Phentsize: uint16(progSize),
		Phnum:     1,
	}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	note := elf.Prog64{Type: uint32(elf.PT_NOTE), Off: uint64(headerSize + progSize), Filesz: uint64(16 + len(raw))}

	var out []byte
	for _, part := range []any{header, note, []uint32{4, uint32(len(raw)), 3}, []byte("GNU\x00"), raw} {
		out, _ = binary.Append(out, binary.LittleEndian, part)
	}
	return string(out)
}

// A tarEntry is a regular file, unless it has a kind. Then its content is the target of the link.
type tarEntry struct {
	name, content string
	kind          byte
}

func tarOf(t testing.TB, entries ...tarEntry) []byte {
	t.Helper()
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, e := range entries {
		h := &tar.Header{Name: e.name, Size: int64(len(e.content))}
		if e.kind != 0 {
			h = &tar.Header{Name: e.name, Typeflag: e.kind, Linkname: e.content}
		}
		noRemoteError(t, w.WriteHeader(h))
		_, err := io.WriteString(w, e.content[:h.Size])
		noRemoteError(t, err)
	}
	noRemoteError(t, w.Close())
	return out.Bytes()
}

func gzippedTar(t testing.TB, plain []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write(plain)
	noRemoteError(t, errors.Join(err, w.Close()))
	return out.Bytes()
}

func noRemoteError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openTarball(t *testing.T, data []byte, opts *objfile.ArchiveOptions) (*objfile.Archive, error) {
	t.Helper()
	name := filepath.Join(t.TempDir(), "symbols")
	noRemoteError(t, os.WriteFile(name, data, 0o600))

	a, err := objfile.OpenArchive(t.Context(), name, opts)
	if err == nil {
		t.Cleanup(func() { noRemoteError(t, a.Close()) })
	}
	return a, err
}

// sourceGives checks the content that a source has for ref.
func sourceGives(t *testing.T, source objfile.Source, ref objfile.Ref, want string) {
	t.Helper()
	b, err := source.Open(t.Context(), ref)
	if err != nil {
		t.Fatalf("%+v: %v", ref, err)
	}
	if string(b.Bytes()) != want {
		t.Errorf("%+v is %.80q, want %.80q", ref, b.Bytes(), want)
	}
	noRemoteError(t, b.Close())
}

// sourceRefuses checks why a source has nothing for ref.
func sourceRefuses(t *testing.T, source objfile.Source, ref objfile.Ref, want error) {
	t.Helper()
	if _, err := source.Open(t.Context(), ref); !errors.Is(err, want) {
		t.Errorf("%+v: got %v, want %v", ref, err, want)
	}
}

func TestAnArchiveFindsABinaryInAnyLayout(t *testing.T) {
	for _, name := range []string{
		"opt/app/" + remoteID + "/elf",
		"./.debug/opt/app/" + remoteID,
		".build-id/01/" + remoteID[2:],
		remoteID + "/executable",
		"renamed",
	} {
		a, err := openTarball(t, tarOf(t,
			tarEntry{name: "opt/app", content: noteOnlyELF(otherRemoteID)},
			tarEntry{name: name, content: noteOnlyELF(remoteID)},
		), nil)
		noRemoteError(t, err)
		sourceGives(t, a, remoteBinary, noteOnlyELF(remoteID))
	}
}

func TestAnArchiveFindsFilesThatHaveNoNote(t *testing.T) {
	const kallsyms = "ffffffff81000000 T _text\n"
	kernel := objfile.Ref{Kind: objfile.Kallsyms, BuildID: remoteID}

	for _, entries := range [][]tarEntry{
		{{name: "[kernel.kallsyms]/" + remoteID + "/kallsyms", content: kallsyms}},
		{{name: "[kernel.kallsyms]/" + remoteID, content: kallsyms}},
		{
			{name: ".build-id/01/" + remoteID[2:], content: "../../saved", kind: tar.TypeSymlink},
			{name: "tmp/perf-7.map", content: kallsyms},
			{name: "saved/kallsyms", content: "tmp/perf-7.map", kind: tar.TypeLink},
		},
	} {
		a, err := openTarball(t, tarOf(t, entries...), nil)
		noRemoteError(t, err)
		sourceGives(t, a, kernel, kallsyms)
		sourceRefuses(t, a, objfile.Ref{Kind: objfile.Kallsyms, BuildID: otherRemoteID}, objfile.ErrNotFound)
		sourceRefuses(t, a, objfile.Ref{Kind: objfile.Kernel, BuildID: remoteID}, objfile.ErrNotFound)
	}
}

func TestAnArchiveGoesByPathOnlyWithoutABuildID(t *testing.T) {
	other := noteOnlyELF(otherRemoteID)
	a, err := openTarball(t, tarOf(t, tarEntry{name: "opt/app", content: other}), nil)
	noRemoteError(t, err)

	sourceGives(t, a, objfile.Ref{Path: "/opt/app"}, other)
	sourceRefuses(t, a, objfile.Ref{Path: "/opt/app (deleted)"}, objfile.ErrNotFound)
	sourceRefuses(t, a, remoteBinary, objfile.ErrNotFound)
}

func TestAnArchiveIsReadHoweverItIsPacked(t *testing.T) {
	plain := tarOf(t, tarEntry{name: "app", content: noteOnlyELF(remoteID)})
	for _, tool := range []string{"gzip", "bzip2", "xz", "zstd"} {
		cmd := exec.CommandContext(t.Context(), testenv.Tool(t, tool), "-c")
		cmd.Stdin = bytes.NewReader(plain)

		a, err := openTarball(t, []byte(testenv.Output(t, cmd)), nil)
		noRemoteError(t, err)
		sourceGives(t, a, remoteBinary, noteOnlyELF(remoteID))
	}
}

func TestAnArchiveNestsOnlyOnce(t *testing.T) {
	wrap := func(inner []byte) []byte {
		return gzippedTar(t, tarOf(t, tarEntry{name: "perf.symbols.tar.bz2", content: string(inner)}))
	}
	once := wrap(tarOf(t, tarEntry{name: "app", content: noteOnlyELF(remoteID)}))

	a, err := openTarball(t, once, nil)
	noRemoteError(t, err)
	sourceGives(t, a, remoteBinary, noteOnlyELF(remoteID))

	a, err = openTarball(t, wrap(once), nil)
	noRemoteError(t, err)
	sourceRefuses(t, a, remoteBinary, objfile.ErrNotFound)
}

func TestAnArchiveNeitherReadsNorWritesOutsideItself(t *testing.T) {
	outside := t.TempDir()
	present := filepath.Join(outside, "present")
	noRemoteError(t, os.WriteFile(present, []byte(noteOnlyELF(remoteID)), 0o600))
	temp := filepath.Join(outside, "temp")
	noRemoteError(t, os.Mkdir(temp, 0o700))

	a, err := openTarball(t, tarOf(t,
		tarEntry{name: "../up", content: "x"},
		tarEntry{name: filepath.Join(outside, "absolute"), content: "x"},
		tarEntry{name: "door", content: outside, kind: tar.TypeSymlink},
		tarEntry{name: "door/through", content: "x"},
		tarEntry{name: ".build-id/01/" + remoteID[2:], content: present, kind: tar.TypeSymlink},
		tarEntry{name: "opt/app", content: present, kind: tar.TypeLink},
		tarEntry{name: "loop", content: "loop", kind: tar.TypeSymlink},
		tarEntry{name: "fifo", kind: tar.TypeFifo},
	), &objfile.ArchiveOptions{TempDir: temp})
	noRemoteError(t, err)

	sourceRefuses(t, a, remoteBinary, objfile.ErrNotFound)
	for _, name := range []string{"/opt/app", "/door/present", "/loop", "/fifo"} {
		sourceRefuses(t, a, objfile.Ref{Path: name}, objfile.ErrNotFound)
	}
	for dir, want := range map[string]int{outside: 2, temp: 0} {
		if entries, _ := os.ReadDir(dir); len(entries) != want {
			t.Errorf("%s has %v", dir, entries)
		}
	}
}

func TestAnArchiveIsBounded(t *testing.T) {
	const limit = 1 << 20
	var claim bytes.Buffer
	noRemoteError(t, tar.NewWriter(&claim).WriteHeader(&tar.Header{Name: "huge", Size: 1 << 50}))
	half := tarEntry{name: "half", content: strings.Repeat("x", limit/2)}
	longName := tarOf(t, tarEntry{name: strings.Repeat("n", 1<<19)})
	longName = gzippedTar(t, longName[:len(longName)-1024]) // without the end marker

	for name, c := range map[string]struct {
		data     []byte
		maxBytes int64
	}{
		"a claimed size":      {data: claim.Bytes()},
		"the sum of files":    {data: gzippedTar(t, tarOf(t, half, half, half)), maxBytes: limit},
		"zeros after the end": {data: gzippedTar(t, make([]byte, 2*limit)), maxBytes: limit},
		"names":               {data: bytes.Repeat(longName, 65)},
	} {
		if _, err := openTarball(t, c.data, &objfile.ArchiveOptions{MaxBytes: c.maxBytes}); !errors.Is(err, objfile.ErrTooLarge) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAnArchiveCannotAskForAHugeDictionary(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "xz"), "-c", "--lzma2=preset=0,dict=96MiB")
	cmd.Stdin = bytes.NewReader(tarOf(t, tarEntry{name: "a", content: "a"}))

	if _, err := openTarball(t, []byte(testenv.Output(t, cmd)), nil); !errors.Is(err, objfile.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestACutArchiveGivesItsWholeFilesAndSaysSo(t *testing.T) {
	data := tarOf(t,
		tarEntry{name: "first", content: noteOnlyELF(remoteID)},
		tarEntry{name: "second", content: noteOnlyELF(otherRemoteID) + strings.Repeat("x", 8000)},
	)
	a, err := openTarball(t, data[:4000], nil)
	noRemoteError(t, err)

	sourceGives(t, a, remoteBinary, noteOnlyELF(remoteID))
	sourceRefuses(t, a, objfile.Ref{BuildID: otherRemoteID}, io.ErrUnexpectedEOF)
}

func TestADamagedArchiveIsRefused(t *testing.T) {
	badChecksum := gzippedTar(t, tarOf(t, tarEntry{name: "app", content: noteOnlyELF(remoteID)}))
	badChecksum[len(badChecksum)-8]++

	for data, want := range map[string]string{
		string(badChecksum):          "checksum",
		"":                           "not a tar archive",
		"short":                      "not a tar archive",
		strings.Repeat("text", 1000): "not a tar archive",
	} {
		if _, err := openTarball(t, []byte(data), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %s", data, err, want)
		}
	}
}

func TestAFileOutlivesItsArchive(t *testing.T) {
	a, err := openTarball(t, tarOf(t, tarEntry{name: "app", content: noteOnlyELF(remoteID)}), nil)
	noRemoteError(t, err)
	b, err := a.Open(t.Context(), remoteBinary)
	noRemoteError(t, errors.Join(err, a.Close()))

	if string(b.Bytes()) != noteOnlyELF(remoteID) {
		t.Errorf("got %q", b.Bytes())
	}
	noRemoteError(t, b.Close())
	sourceRefuses(t, a, remoteBinary, fs.ErrClosed)
}

func TestUnpackingAnArchiveObeysTheContext(t *testing.T) {
	name := filepath.Join(t.TempDir(), "symbols.tar")
	noRemoteError(t, os.WriteFile(name, tarOf(t, tarEntry{name: "a", content: "a"}), 0o600))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()

	if _, err := objfile.OpenArchive(ctx, name, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzArchive(f *testing.F) {
	plain := tarOf(f, tarEntry{name: "app", content: noteOnlyELF(remoteID)})
	f.Add(plain)
	f.Add(gzippedTar(f, tarOf(f, tarEntry{name: "perf.symbols.tar.bz2", content: string(plain)})))

	f.Fuzz(func(t *testing.T, data []byte) {
		a, err := openTarball(t, data, &objfile.ArchiveOptions{MaxBytes: 1 << 20})
		if err != nil {
			return
		}
		b, err := a.Open(t.Context(), remoteBinary)
		if err != nil {
			return
		}
		defer b.Close()

		if raw, _ := hex.DecodeString(remoteID); !bytes.Contains(b.Bytes(), raw) {
			t.Errorf("%q lacks the build id", b.Bytes())
		}
	})
}
