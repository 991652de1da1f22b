package symbolize_test

import (
	"encoding/hex"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
)

const imageText = 0xffffffff81000000

func withKallsyms(t *testing.T, text string, maps ...records.Body) resolver {
	return resolve(symbolize.Options{Hermetic: true, Kallsyms: put(t, t.TempDir(), "kallsyms", []byte(text))}, "", maps...)
}

func TestKallsymsNamesOnlyTheModuleThatALineIsOf(t *testing.T) {
	const text = "ffffffff81000000 T _text\nffffffff81000100 T kernel_fn\nffffffff81000120 t .L12\n" +
		"ffffffffa0000000 t bpf_prog_1\t[bpf]\nffffffffc0000000 t nf_hook\t[nf_tables]\n" +
		"ffffffffd0000000 t pcm_open\t[snd_pcm]\nffffffffe0001000 t moved\t[xfs]\n"
	r := withKallsyms(t, text, kernelAt(imageText, ""),
		mapping(records.ModeKernel, 0xffffffffc0000000, "/lib/ext4.ko", ""),
		mapping(records.ModeKernel, 0xffffffffd0000000, "/lib/snd-pcm.ko.xz", ""),
		mapping(records.ModeKernel, 0xffffffffe0000000, "/lib/xfs.ko", ""),
		mapping(records.ModeKernel, 0xffffffffa0000000, "[bpf]", ""))

	r.expect(t, imageText+0x130, "kernel_fn")
	r.expect(t, imageText+0x100000, "")
	r.expect(t, 0xffffffffa0000010, "bpf_prog_1")
	r.expect(t, 0xffffffffc0000010, "")
	r.expect(t, 0xffffffffd0000010, "pcm_open")
	r.expect(t, 0xffffffffe0001010, "")
	r.expectSummary(t, "no symbols for [ext4], [xfs] (not found)")
}

func TestReturnAddressNamesItsCallerUnlessNoCallPrecedesIt(t *testing.T) {
	const text = "ffffffff81000000 T _text\nffffffff81000100 T dies\nffffffff81000200 T next\n" +
		"ffffffff81000300 T __restore_rt\nffffffff810003f0 T __pfx_interrupted\nffffffff81000400 T interrupted\n"
	r := withKallsyms(t, text, kernelAt(imageText, ""))
	for offset, want := range map[uint64]symbolize.Location{
		0x200: {Function: "dies", Offset: 0x100},
		0x300: {Function: "__restore_rt"},
		0x400: {Function: "interrupted"},
	} {
		frame := r.frame(imageText + offset)
		frame.Return = true
		if got := r.Lookup(frame); len(got) != 1 || got[0].Function != want.Function || got[0].Offset != want.Offset {
			t.Errorf("%#x: got %+v, want %+v", offset, got, want)
		}
	}
	r.expect(t, imageText+0x200, "next")
}

func TestHermeticReadsOnlyWhatTheOptionsName(t *testing.T) {
	path := must(filepath.Abs(filepath.Join(storedDir("known-id"), "lib.so")))
	addr := base + loadLibrary("known-id").public.start
	resolveFile(symbolize.Options{}, path, libraryID).expect(t, addr, "public")
	resolveFile(symbolize.Options{Hermetic: true}, path, libraryID).expect(t, addr, "")
	resolveStored("known-id", symbolize.Options{Hermetic: true}).expect(t, addr, "public")
}

func TestGuestsFileIsNamedOnlyByBuildID(t *testing.T) {
	addr := base + loadLibrary("known-id").public.start
	for id, want := range map[string]int{"": 0, libraryID: 1} {
		obj := &session.Object{Name: "/lib.so", Path: "/lib.so", BuildID: id, Guest: true}
		r := resolve(symbolize.Options{Symfs: storedDir("known-id")}, "")
		got := r.Lookup(session.Frame{Address: addr, Map: &session.Map{Start: base, End: base + 0x1000, Object: obj}})
		if len(got) != want || len(r.Problems()) != 1-want {
			t.Errorf("id %q: %v; %s", id, got, r.Summary())
		}
	}
}

func TestFileAtAPathWithTwoBuildsNamesNeither(t *testing.T) {
	var set features.Set
	list := new(features.BuildID)
	for _, id := range []string{libraryID, strings.Repeat("ab", 20)} {
		entry := features.BuildIDEntry{Misc: records.ModeUser, PID: -1, Filename: "/lib.so", BuildID: must(hex.DecodeString(id))}
		list.Entries = append(list.Entries, entry)
	}
	must(0, set.Put(list))

	m := mapping(records.ModeUser, base, "/lib.so", "")
	m.Ino = 12
	r := resolveWithFeatures(symbolize.Options{Symfs: storedDir("known-id")}, set, m)
	r.expect(t, base+loadLibrary("known-id").public.start, "")
	r.expectSummary(t, "no symbols for /lib.so (several builds had this path)")
}

func TestDamagedFileCostsOnlyItsOwnNames(t *testing.T) {
	l := loadLibrary("known-id")
	root := t.TempDir()
	put(t, root, "cut.so", l.full[:len(l.full)/2])
	put(t, root, "whole.so", l.full)

	r := resolve(symbolize.Options{Symfs: root, Lines: true, Hermetic: true}, "",
		mapping(records.ModeUser, base, "/cut.so", ""), mapping(records.ModeUser, 0, "/whole.so", ""))
	r.expect(t, base+l.private.start, "")
	r.expect(t, l.private.start, "private")
	if p := r.Problems(); len(p) != 1 || p[0].Name != "/cut.so" || p[0].Help == "" {
		t.Errorf("problems: %v", p)
	}
}
