package objfile_test

import (
	"hash/crc32"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/goperfdata/go-perfdata/perfdata/objfile"
)

const firstIDPath = ".build-id/aa/bbccddeeff00112233445566778899aabbccdd"

func TestEachPathIsSearched(t *testing.T) {
	binary := objfile.Ref{Path: "/opt/app", BuildID: firstID}
	debug := objfile.Ref{Kind: objfile.Debug, Path: "/opt/app", BuildID: firstID, Link: "app.dbg"}
	dwz := objfile.Ref{Kind: objfile.Debug, Path: "/usr/lib/debug/opt/app", BuildID: firstID, Link: "../.dwz/all"}
	kernel := objfile.Ref{Kind: objfile.Kernel, Path: "[kernel.kallsyms]", BuildID: firstID, Release: "6.1"}
	module := objfile.Ref{Kind: objfile.Module, Path: "/lib/m.ko.xz", BuildID: firstID}
	vdso := objfile.Ref{Kind: objfile.VDSO, Path: "[vdso]", BuildID: firstID}
	kallsyms := objfile.Ref{Kind: objfile.Kallsyms, BuildID: firstID}
	perfMap := objfile.Ref{Kind: objfile.PerfMap, PID: 7}

	for _, test := range []struct {
		ref       objfile.Ref
		root, dir []string
	}{
		{
			ref:  binary,
			root: []string{"opt/app", "app", ".debug/" + firstIDPath + "/elf", ".debug/" + firstIDPath},
			dir:  []string{firstIDPath + "/elf", firstIDPath, firstID + "/executable", "any/where/renamed"},
		},
		{
			ref: debug,
			root: []string{
				"usr/lib/debug/" + firstIDPath + ".debug", ".debug/" + firstIDPath + "/debug",
				"opt/app.dbg", "opt/.debug/app.dbg", "usr/lib/debug/opt/app.dbg", "app.dbg",
				"usr/lib/debug/opt/app.debug", "usr/lib/debug/opt/app", "opt/.debug/app",
			},
			dir: []string{firstIDPath + "/debug", firstIDPath + ".debug", firstID + "/debuginfo", "any/where/renamed"},
		},
		{ref: dwz, root: []string{"usr/lib/debug/.dwz/all"}},
		{
			ref: kernel,
			root: []string{
				"vmlinux", "boot/vmlinux-6.1", "usr/lib/debug/boot/vmlinux-6.1",
				"lib/modules/6.1/build/vmlinux", "usr/lib/debug/lib/modules/6.1/vmlinux",
			},
			dir: []string{firstIDPath + "/elf", "linux/vmlinux"},
		},
		{ref: module, root: []string{"lib/m.ko.xz", "lib/m.ko", "lib/m.ko.zst"}, dir: []string{"fs/m.ko"}},
		{ref: vdso, root: []string{"[vdso]"}, dir: []string{firstIDPath + "/vdso"}},
		{ref: kallsyms, root: []string{".debug/" + firstIDPath + "/kallsyms"}, dir: []string{firstIDPath + "/kallsyms", firstIDPath}},
		{ref: perfMap, root: []string{"tmp/perf-7.map", "perf-7.map"}, dir: []string{"maps/perf-7.map"}},
	} {
		data := image{id: firstID, symbols: true, dwarf: true}.bytes()
		if test.ref == kallsyms || test.ref == perfMap {
			data = []byte("1000 T name\n")
		}
		expectAt := func(source func(string) objfile.Source, places []string) {
			for _, place := range places {
				t.Run(test.ref.Kind.String()+" at "+place, func(t *testing.T) {
					dir := t.TempDir()
					putFile(t, dir, place, data)
					expectContent(t, cacheOf(t, source(dir)), test.ref, data)
				})
			}
		}
		expectAt(objfile.Root, test.root)
		expectAt(objfile.Dir, test.dir)
	}
}

func TestDebugFileWithoutBuildIDGoesByChecksum(t *testing.T) {
	dir := t.TempDir()
	data := image{dwarf: true, debugOnly: true}.bytes()
	putFile(t, dir, "opt/app.dbg", data)

	for _, source := range []objfile.Source{objfile.Root(dir), objfile.Dir(dir)} {
		ref := objfile.Ref{Kind: objfile.Debug, Path: "/opt/app", Link: "app.dbg", CRC: crc32.ChecksumIEEE(data)}
		expectContent(t, cacheOf(t, source), ref, data)
		ref.CRC++
		expectRefusal(t, cacheOf(t, source), ref, objfile.ErrMismatch)
	}
}

func TestOnlyALinkToAnELFFileLeadsOutOfARoot(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links take a privilege")
	}
	outer := t.TempDir()
	root := filepath.Join(outer, "root")
	outside := putFile(t, outer, "outside", image{id: firstID, dwarf: true}.bytes())
	putFile(t, outer, "aa/elf", image{id: firstID}.bytes())
	inside := image{code: "inside"}.bytes()
	putFile(t, root, "usr/lib/libc.so.6", inside)
	for link, target := range map[string]string{
		"absolute": outside, "relative": "../outside", "up": "..", "loop": "/loop", "text": putFile(t, outer, "notes", []byte("1000 10 secret\n")),
		"lib": "/usr/lib", "usr/lib/libc.so": "../../../../lib/libc.so.6",
	} {
		noError(t, os.Symlink(target, filepath.Join(root, link)))
	}

	cache := cacheOf(t, objfile.Root(root))
	expectContent(t, cache, objfile.Ref{Path: "/lib/libc.so"}, inside)
	for _, link := range []string{"/absolute", "/relative", "/up/outside"} {
		expectContent(t, cache, objfile.Ref{Path: link}, image{id: firstID, dwarf: true}.bytes())
	}
	for _, ref := range []objfile.Ref{
		{Path: "/../outside"}, {Path: "../outside"}, {Path: outside},
		{Path: "/loop"}, {Path: "/text"}, {Kind: objfile.JITDump, Path: "/up/notes"},
		{Path: "/gone", BuildID: "../../../aa"},
		{Kind: objfile.Debug, Path: "/app", BuildID: firstID, Link: "../outside"},
		{Kind: objfile.Kernel, BuildID: firstID, Release: "/../../../outside"},
	} {
		expectRefusal(t, cache, ref, objfile.ErrNotFound)
	}
	expectRefusal(t, cacheOf(t, objfile.Dir(root)), objfile.Ref{Path: "/gone", BuildID: "..../aa"}, objfile.ErrNotFound)
}

func TestBaseNameServesOneRecordedFile(t *testing.T) {
	dir := t.TempDir()
	data := image{id: firstID}.bytes()
	putFile(t, dir, "lib.so", data)

	for _, source := range []objfile.Source{objfile.Root(dir), objfile.Dir(dir)} {
		cache := cacheOf(t, source)
		expectRefusal(t, cache, objfile.Ref{Path: "/a/lib.so", SharedName: true}, objfile.ErrAmbiguous)
		expectContent(t, cache, objfile.Ref{Path: "/a/lib.so"}, data)
		expectContent(t, cache, objfile.Ref{Path: "/a/lib.so"}, data)
		expectRefusal(t, cache, objfile.Ref{Path: "/b/lib.so"}, objfile.ErrAmbiguous)
		expectContent(t, cache, objfile.Ref{Path: "/b/lib.so", BuildID: firstID, SharedName: true}, data)
	}
}

func TestDirTakesTheFileWhosePathEndsAlike(t *testing.T) {
	dir := t.TempDir()
	one := image{code: "one"}.bytes()
	two := image{code: "two"}.bytes()
	putFile(t, dir, "one/lib.so", one)
	putFile(t, dir, "two/lib.so", two)
	putFile(t, dir, "one/app", one)
	putFile(t, dir, "two/app", one)

	cache := cacheOf(t, objfile.Dir(dir))
	expectRefusal(t, cache, objfile.Ref{Path: "/opt/lib.so"}, objfile.ErrAmbiguous)
	expectContent(t, cache, objfile.Ref{Path: "/opt/two/lib.so", SharedName: true}, two)
	expectContent(t, cache, objfile.Ref{Path: "/opt/one/lib.so", SharedName: true}, one)
	expectContent(t, cache, objfile.Ref{Path: "/opt/app"}, one)
	expectRefusal(t, cache, objfile.Ref{Path: "/opt/app", BuildID: firstID}, objfile.ErrMismatch)
}

func TestDeletedPathInARootNeedsABuildID(t *testing.T) {
	dir := t.TempDir()
	data := image{id: firstID}.bytes()
	putFile(t, dir, "srv/app", data)

	cache := cacheOf(t, objfile.Root(dir))
	expectRefusal(t, cache, objfile.Ref{Path: "/srv/app (deleted)"}, objfile.ErrReplaced)
	expectContent(t, cache, objfile.Ref{Path: "/srv/app (deleted)", BuildID: firstID}, data)
}

func TestPerfMapsOfARootAreCandidatesForAnyPID(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"perf-1.map", "perf-12.map", "perf-x.map", "notes"} {
		putFile(t, dir, "tmp/"+name, []byte(name))
	}
	cache := cacheOf(t, objfile.Root(dir))
	ref := objfile.Ref{Kind: objfile.PerfMap, PID: 4711}
	expectRefusal(t, cache, ref, objfile.ErrNotFound)

	var got string
	for _, f := range cache.PerfMaps(t.Context(), ref) {
		got += string(f.Bytes()) + " "
		noError(t, f.Close())
	}
	if want := "perf-1.map perf-12.map "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
