package edit_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

const (
	codeBase   = 0x7f0000000000
	jitBase    = 0x7e0000000000
	kernelText = 0xffffffff9a000000
	moduleText = 0xffffffffc0123000
	bpfText    = 0xffffffffc0456000
)

// hermetic finds no names but the stored ones.
var hermetic = symbolize.Options{Hermetic: true}

// frameNames returns the frames of all samples as "function+offset", or "?" for one without a name.
func frameNames(t *testing.T, f *perfdata.File, opts symbolize.Options) []string {
	t.Helper()
	s := session.New(f, nil)
	defer s.Close()
	z := symbolize.New(s, &opts)
	defer z.Close()

	var names []string
	for s.Next() {
		for _, frame := range s.Sample().AppendStack(nil) {
			name := "?"
			if found := z.Lookup(frame); len(found) > 0 {
				name = fmt.Sprintf("%s+%#x", found[len(found)-1].Function, found[len(found)-1].Offset)
			}
			names = append(names, name)
		}
	}
	if err := s.Err(); err != nil {
		t.Fatal(err)
	}
	return names
}

func storedNames(t *testing.T, f *perfdata.File) []string {
	t.Helper()
	files, err := f.Meta().Features.EmbeddedFiles()
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, file := range files {
		for _, symbol := range file.Symbols {
			names = append(names, symbol.Name)
		}
	}
	slices.Sort(names)
	return names
}

func putFile(t *testing.T, root, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(root, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func expectNote(t *testing.T, report *edit.Report, want string) {
	t.Helper()
	if !strings.Contains(strings.Join(report.Notes, "\n"), want) {
		t.Errorf("no note has %q: %q", want, report.Notes)
	}
}

func mapAt(pid int32, time, addr uint64, name string) *records.Mmap2 {
	return &records.Mmap2{
		Misc: records.ModeUser, PID: pid, TID: pid, Addr: addr, Len: 1 << 20, Prot: 5, Filename: []byte(name),
		SampleID: records.SampleID{PID: pid, TID: pid, Time: time},
	}
}

func sampleAt(pid int32, time uint64, stack ...uint64) *records.Sample {
	mode := records.ModeUser
	if stack[0] >= kernelText {
		mode = records.ModeKernel
	}
	return &records.Sample{Misc: mode, PID: pid, TID: pid, Time: time, IP: stack[0], Callchain: stack}
}

// withStored returns metadata whose stored symbols stand in for the files of a machine.
func withStored(t *testing.T, files ...features.EmbeddedFile) perfdata.Meta {
	t.Helper()
	meta := clockEvent(header.SampleCallchain, 0)
	if err := meta.Features.PutEmbeddedFiles(files); err != nil {
		t.Fatal(err)
	}
	return meta
}

// oneFunction returns a file that has one function, at offset 0x100.
func oneFunction(path, name string) features.EmbeddedFile {
	return features.EmbeddedFile{
		Path: path, Kind: features.FileELF, HasOffset: true,
		Symbols: []features.EmbeddedSymbol{{Vaddr: 0x100, Len: 0x100, Name: name}},
	}
}

// machineRecording returns a recording with code of each kind, the options that find its files, and its frames' names.
func machineRecording(t *testing.T) (*perfdata.File, symbolize.Options, []string) {
	t.Helper()
	root := t.TempDir()
	library := content(t, filepath.Join(testenv.Root(t), "perfdata/symbolize/testdata/elf/dwarf4/lib.so"))
	putFile(t, root, "home/secret/lib.so", library) // nm: private at 0x400, public at 0x42b
	putFile(t, root, "tmp/perf-7.map", fmt.Appendf(nil, "%x 20 _ZN2ns3jitEi\n%x 20 unsampled\n", jitBase, jitBase+0x20))
	kallsyms := putFile(t, root, "kallsyms", []byte("ffffffff9a000000 T _text\nffffffff9a001000 T do_read\n"+
		"ffffffff9a002000 T unsampled\nffffffff9a003000 T last_in_image\n"+
		"ffffffffc0123000 t wlan_rx\t[wlan]\nffffffffc0123100 t unsampled\t[wlan]\n"))

	const kernel = records.ModeKernel
	path := fixture(t, clockEvent(header.SampleCallchain, 0),
		&records.Mmap{
			Misc: kernel, PID: -1, Addr: kernelText, Len: 1 << 24, Pgoff: kernelText,
			Filename: []byte("[kernel.kallsyms]_text"),
		},
		&records.Mmap{Misc: kernel, PID: -1, Addr: moduleText, Len: 0x1000, Filename: []byte("/secret/wlan.ko")},
		&records.Ksymbol{Addr: bpfText, Len: 0x80, Name: []byte("bpf_prog_filter")},
		&records.Comm{PID: 7, TID: 7, Comm: []byte("app")},
		mapAt(7, 0, codeBase, "/home/secret/lib.so"),
		mapAt(7, 0, jitBase, "//anon"),
		mapAt(7, 0, codeBase+1<<20, "/home/secret/gone.so"),
		sampleAt(7, 1, bpfText+4, moduleText+8, kernelText+0x3004, kernelText+0x1010),
		// The call is the last instruction of private, so that it returns to the start of public.
		sampleAt(7, 2, codeBase+0x42b, codeBase+0x42b, jitBase+3, codeBase+1<<20+5),
	)
	return open(t, path), symbolize.Options{Symfs: root, Kallsyms: kallsyms, BuildIDCache: root}, []string{
		"bpf_prog_filter+0x4", "wlan_rx+0x8", "last_in_image+0x4", "do_read+0x10",
		"public+0x0", "private+0x2b", "ns::jit(int)+0x3", "?",
	}
}

func TestStoredNamesNeedNoFiles(t *testing.T) {
	f, opts, want := machineRecording(t)
	for _, steps := range [][]edit.Step{
		nil, {edit.Filter{}}, {edit.Repair{}}, {edit.Retarget{Version: "6.1"}}, {edit.Scrub{}},
		{&edit.Scrub{Names: true, BuildIDs: true}}, {edit.Scrub{}, edit.Filter{}, edit.Scrub{Names: true}},
	} {
		for _, mode := range []edit.Mode{edit.FileMode, edit.PipeMode} {
			out, report := copied(t, f, &edit.Options{Mode: mode, Symbols: &opts}, steps...)
			equal(t, want, frameNames(t, out, hermetic))
			equal(t, []string{
				"_ZN2ns3jitEi", "bpf_prog_filter", "do_read", "last_in_image", "private", "public", "wlan_rx",
			}, storedNames(t, out))
			expectNote(t, report, "1 of 8 frames have no name")
			expectNote(t, report, "gone.so")
		}
	}
}

func TestScrubbedSymbolsGiveAwayNoPathOrKernelAddress(t *testing.T) {
	f, opts, _ := machineRecording(t)
	out, _ := copied(t, f, &edit.Options{Symbols: &opts}, edit.Scrub{})

	section, _ := out.Meta().Features.Section(features.IDSimpleperfFile2)
	if bytes.Contains(section.Data, []byte("secret")) {
		t.Errorf("a folder is left in %q", section.Data)
	}
	files, err := out.Meta().Features.EmbeddedFiles()
	if err != nil || len(files) == 0 {
		t.Fatal(files, err)
	}
	for _, file := range files {
		for _, symbol := range file.Symbols {
			reachesModule := symbol.Len == moduleText-kernelText-0x3000
			if symbol.Vaddr >= kernelText || reachesModule {
				t.Errorf("%s has %+v", file.Path, symbol)
			}
		}
	}

	// Only a scrub that is asked for names keeps them.
	again, report := copied(t, out, nil, edit.Scrub{})
	equal(t, nil, storedNames(t, again))
	expectNote(t, report, "dropped the stored names")
}

func TestABinaryAtHandAddsToStoredNames(t *testing.T) {
	_, opts, _ := machineRecording(t)
	opts.Lines = true

	for stored, wantLine := range map[string]bool{"private": true, "of_another_build": false} {
		file := oneFunction("/home/secret/lib.so", stored)
		file.Symbols[0].Vaddr = 0x400
		file.Symbols[0].Len = 0x2b
		f := open(t, fixture(t, withStored(t, file),
			mapAt(7, 0, codeBase, file.Path), sampleAt(7, 1, codeBase+0x400, codeBase+0x430)))
		equal(t, []string{stored + "+0x0", "public+0x5"}, frameNames(t, f, opts))

		s := session.New(f, nil)
		z := symbolize.New(s, &opts)
		s.Next()
		if found := z.Lookup(s.Sample().IP()); (found[0].Line != 0) != wantLine {
			t.Errorf("with %s stored: %+v", stored, found)
		}
	}
}

func TestBranchesAndAnIPOutsideTheCallchainAreStored(t *testing.T) {
	meta := withStored(t, oneFunction("/a", "from"), oneFunction("/b", "to"), oneFunction("/c", "ip"))
	meta.Events[0].Attr.SampleType |= header.SampleBranchStack
	sample := sampleAt(7, 1, 0x10)
	sample.IP = 0x300100
	sample.BranchStack = []records.Branch{{From: 0x100100, To: 0x200100}}

	f := open(t, fixture(t, meta, mapAt(7, 0, 1<<20, "/a"), mapAt(7, 0, 2<<20, "/b"), mapAt(7, 0, 3<<20, "/c"), sample))
	out, _ := copied(t, f, &edit.Options{Symbols: &hermetic})
	equal(t, []string{"from", "ip", "to"}, storedNames(t, out))
}

func TestFilesOfOnePathKeepTheirOwnNames(t *testing.T) {
	for kind, identify := range map[string]func(*records.Mmap2, *features.EmbeddedFile, byte){
		"builds": func(m *records.Mmap2, file *features.EmbeddedFile, n byte) {
			m.Misc |= records.MiscMmapBuildID
			m.BuildID = bytes.Repeat([]byte{n}, 20)
			file.BuildID = fmt.Sprintf("%x", m.BuildID)
		},
		"containers": func(m *records.Mmap2, file *features.EmbeddedFile, n byte) {
			m.Ino = 5000 + uint64(n)
			file.Inode = m.Ino
		},
	} {
		t.Run(kind, func(t *testing.T) {
			var files []features.EmbeddedFile
			var bodies []records.Body
			for n := range byte(3) {
				pid := int32(n + 1)
				m := mapAt(pid, 0, codeBase, "/opt/app")
				file := oneFunction("/opt/app", fmt.Sprint("work", pid))
				identify(m, &file, n+1)
				files = append(files, file)
				bodies = append(bodies, m, sampleAt(pid, uint64(pid), codeBase+0x110))
			}

			// The third file is not to be found.
			f := open(t, fixture(t, withStored(t, files[:2]...), bodies...))
			for _, scrub := range []edit.Scrub{{}, {Names: true, BuildIDs: true}} {
				out, _ := copied(t, f, &edit.Options{Symbols: &hermetic}, scrub)
				equal(t, []string{"work1+0x10", "work2+0x10", "?"}, frameNames(t, out, hermetic))
			}
		})
	}
}

func TestMergedRecordingsKeepTheirOwnNames(t *testing.T) {
	recording := func(pid int32, buildID byte, offset uint64, files ...features.EmbeddedFile) *perfdata.File {
		meta := withStored(t, files...)
		if buildID != 0 {
			entry := features.BuildIDEntry{Misc: records.ModeUser, Filename: "/app", BuildID: bytes.Repeat([]byte{buildID}, 20)}
			if err := meta.Features.Put(&features.BuildID{Entries: []features.BuildIDEntry{entry}}); err != nil {
				t.Fatal(err)
			}
		}
		time := uint64(pid) * 100
		return open(t, fixture(t, meta, mapAt(pid, time, codeBase, "/app"), sampleAt(pid, time+1, codeBase+offset)))
	}
	old := oneFunction("/app", "old")
	rebuilt := oneFunction("/app", "new")

	for name, c := range map[string]struct {
		a, b *perfdata.File
		want []string
		note string
	}{
		"two builds": {
			a: recording(1, 1, 0x110, old), b: recording(2, 2, 0x110, rebuilt), want: []string{"old+0x10", "new+0x10"},
		},
		"one build, with names in one": {
			a: recording(1, 1, 0x110), b: recording(2, 1, 0x110, old), want: []string{"old+0x10", "old+0x10"},
		},
		"no build ids, other addresses": {
			a: recording(1, 0, 0x120, old), b: recording(2, 0, 0x110, rebuilt), want: []string{"old+0x20", "new+0x10"},
		},
		"no build ids, with names in one": {
			a: recording(1, 0, 0x110, old), b: recording(2, 0, 0x120), want: []string{"old+0x10", "?"},
		},
		"one build id, one address": {
			a: recording(1, 0, 0x110, old), b: recording(2, 2, 0x110, rebuilt), want: []string{"?", "?"},
			note: "1 addresses in /app have no stored name",
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, opts := range []*edit.Options{nil, {Symbols: &hermetic}} {
				out := filepath.Join(t.TempDir(), "both.data")
				report, err := edit.Merge([]*perfdata.File{c.a, c.b}, edit.Output{Path: out}, opts)
				if err != nil {
					t.Fatal(err)
				}
				equal(t, c.want, frameNames(t, open(t, out), hermetic))
				expectNote(t, report, c.note)
			}
		})
	}
}

// appendFields appends the fields of a jitdump, which all have a fixed size.
func appendFields(t *testing.T, dump []byte, fields ...any) []byte {
	t.Helper()
	for _, field := range fields {
		var err error
		dump, err = binary.Append(dump, binary.LittleEndian, field)
		if err != nil {
			t.Fatal(err)
		}
	}
	return dump
}

func TestAReusedJITAddressKeepsTheNameOfItsTime(t *testing.T) {
	const pid, codeSize = 7, 0x20

	// The header, two loads at one address, and a move of the second.
	dump := appendFields(t, nil, []uint32{0x4a695444, 1, 40, 62, 0, pid}, []uint64{10, 0})
	for i, name := range []string{"one\x00", "two\x00"} {
		index := uint64(i + 1)
		dump = appendFields(t, dump, []uint32{0, 56 + 4 + codeSize}, 100*index, []uint32{pid, pid},
			[]uint64{jitBase, jitBase, codeSize, index}, []byte(name), make([]byte, codeSize))
	}
	dump = appendFields(t, dump, []uint32{1, 64}, uint64(300), []uint32{pid, pid},
		[]uint64{jitBase + 0x100, jitBase, jitBase + 0x100, codeSize, 2})
	root := t.TempDir()
	putFile(t, root, "secret/jit-7.dump", dump)

	meta := clockEvent(header.SampleCallchain, header.FlagUseClockID)
	meta.Events[0].Attr.ClockID = 1 // CLOCK_MONOTONIC
	f := open(t, fixture(t, meta,
		mapAt(pid, 10, codeBase, "/secret/jit-7.dump"), mapAt(pid, 20, jitBase, "//anon"),
		sampleAt(pid, 110, jitBase+1),
		mapAt(pid, 120, jitBase, "//anon"), // the region's protection has changed, and the code stays
		sampleAt(pid, 130, jitBase+2),
		sampleAt(pid, 210, jitBase+3),
		sampleAt(pid, 310, jitBase+0x104, jitBase+5),
	))
	want := []string{"one+0x1", "one+0x2", "two+0x3", "two+0x4", "?"}

	opts := symbolize.Options{Symfs: root}
	for _, steps := range [][]edit.Step{nil, {edit.Filter{}}, {edit.Scrub{}}, {edit.Scrub{Names: true}, edit.Filter{}}} {
		out, _ := copied(t, f, &edit.Options{Symbols: &opts}, steps...)
		equal(t, want, frameNames(t, out, hermetic))
		equal(t, want, frameNames(t, out, opts))
	}
}

func TestReturnAddressesThatFollowNoCallKeepTheirNames(t *testing.T) {
	kallsyms := putFile(t, t.TempDir(), "kallsyms", []byte("ffffffff9a000000 T _text\n"+
		"ffffffff9a001000 T __pfx_interrupted\nffffffff9a001010 T interrupted\n"+
		"ffffffff9a002000 T neighbour\nffffffff9a002010 T ret_from_fork\nffffffff9a003000 T _etext\n"))
	image := &records.Mmap{
		Misc: records.ModeKernel, PID: -1, Addr: kernelText, Len: 1 << 24, Pgoff: kernelText,
		Filename: []byte("[kernel.kallsyms]_text"),
	}
	f := open(t, fixture(t, clockEvent(header.SampleCallchain, 0), image,
		sampleAt(7, 1, kernelText+0x200f, kernelText+0x1010, kernelText+0x2010)))

	out, _ := copied(t, f, &edit.Options{Symbols: &symbolize.Options{Kallsyms: kallsyms}}, edit.Scrub{})
	equal(t, []string{"neighbour+0xf", "interrupted+0x0", "ret_from_fork+0x0"}, frameNames(t, out, hermetic))
}

func TestSimpleperfsCallersAreLookedUpAsTheyAre(t *testing.T) {
	file := oneFunction("/core.jar", "Interpreted.method")
	file.Kind = features.FileDEX
	meta := withStored(t, file)
	info := features.SimpleperfMetaInfo{Entries: []features.MetaInfoEntry{{Key: "simpleperf_version", Value: "1"}}}
	if err := meta.Features.Put(&info); err != nil {
		t.Fatal(err)
	}
	f := open(t, fixture(t, meta, mapAt(7, 0, codeBase, file.Path), sampleAt(7, 1, codeBase+0x104, codeBase+0x100)))
	scrubbed, _ := copied(t, f, &edit.Options{Symbols: &hermetic}, edit.Scrub{})

	for _, recording := range []*perfdata.File{f, scrubbed} {
		equal(t, []string{"Interpreted.method+0x4", "Interpreted.method+0x0"}, frameNames(t, recording, hermetic))
	}
}
