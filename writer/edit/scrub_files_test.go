package edit_test

import (
	"bytes"
	"fmt"
	"os/exec"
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

// mapsOf returns a recording in which each file is mapped and has one sample.
func mapsOf(t *testing.T, meta perfdata.Meta, names ...string) string {
	t.Helper()
	var bodies []records.Body
	for i, name := range names {
		addr := uint64(i+1) << 12
		bodies = append(bodies, userMap(name, addr), userSample(addr))
	}
	return fixture(t, meta, bodies...)
}

// withBuildIDs lists the files in the header. The id of the first has only ones, that of the second twos, and so on.
func withBuildIDs(t *testing.T, meta perfdata.Meta, mode records.Misc, names ...string) perfdata.Meta {
	t.Helper()
	pid := int32(-1) // the host's
	if mode == records.ModeGuestUser {
		pid = 0 // the default guest's
	}

	var list features.BuildID
	for i, name := range names {
		id := bytes.Repeat([]byte{0x11 * byte(i+1)}, 20)
		list.Entries = append(list.Entries, features.BuildIDEntry{Misc: mode, PID: pid, BuildID: id, Filename: name})
	}
	if err := meta.Features.Put(&list); err != nil {
		t.Fatal(err)
	}
	return meta
}

// sampledFiles returns the path of each sample's file, with the first digit of its build id.
func sampledFiles(t *testing.T, path string) []string {
	t.Helper()
	var files []string
	for _, sample := range resolveAll(t, path) {
		object := sample.frames[0].object
		files = append(files, strings.TrimSpace(fmt.Sprintf("%s %.1s", object.Path, object.BuildID)))
	}
	return files
}

func TestScrubKeepsDifferentFilesDifferent(t *testing.T) {
	for _, c := range []struct {
		name           string
		listed, mapped []string
		want           []string
	}{
		{"one of its name", []string{"/a/app"}, []string{"/a/app", "/a/lib"}, []string{"/app 1", "/lib"}},
		{"with build ids", []string{"/a/app", "/b/app"}, []string{"/a/app", "/b/app"}, []string{"/dir1/app 1", "/dir2/app 2"}},
		{"without", nil, []string{"/a/app", "/b/app"}, []string{"/dir1-app", "/dir2-app"}},
		{"one without", []string{"/b/app"}, []string{"/a/app", "/b/app"}, []string{"/dir1-app", "/dir2/app 1"}},
		{"one is only listed", []string{"/b/app"}, []string{"/a/app"}, []string{"/dir1-app"}},
		{"one in the root", []string{"/a/app", "/app"}, []string{"/a/app", "/app"}, []string{"/dir1/app 1", "/app 2"}},
		{"one is deleted", nil, []string{"/a/app (deleted)", "/b/app"}, []string{"/dir1-app (deleted)", "/dir2-app"}},
		{"a stand-in is taken", []string{"/a/app", "/dir1/app"}, []string{"/a/app", "/dir1/app"}, []string{"/dir2/app 1", "/dir1/app 2"}},
		{"the name of no file", nil, []string{"/a/anon_hugepage", "/a/SYSVtool"}, []string{"/dir1/anon_hugepage", "/dir1/SYSVtool"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			meta := withBuildIDs(t, clockEvent(header.SampleCallchain, 0), records.ModeUser, c.listed...)
			out := through(t, mapsOf(t, meta, c.mapped...), nil, edit.Scrub{})
			equal(t, c.want, sampledFiles(t, out))
			if slices.Contains(exposedClasses(t, out), edit.ClassPaths) {
				t.Error("the output is listed as having paths")
			}
		})
	}
}

func TestSymfsNeverGivesAScrubbedFileTheNamesOfAnother(t *testing.T) {
	gcc := testenv.Tool(t, "gcc")
	symfs := t.TempDir()
	build := exec.CommandContext(t.Context(), gcc, "-xc", "-", "-o", filepath.Join(symfs, "app"), "-nostdlib", "-static",
		"-Wl,--build-id=0x"+strings.Repeat("22", 20), "-Wl,-z,separate-code,-z,max-page-size=4096,-e,in_b")
	build.Stdin = strings.NewReader("int in_b(void) { return 1; }")
	testenv.Output(t, build)

	functions := func(listed ...string) []string {
		var bodies []records.Body
		for i, name := range []string{"/a/app", "/b/app"} {
			m := userMap(name, uint64(i+1)<<12)
			m.Pgoff = 4096 // where the linker starts the code
			bodies = append(bodies, m, userSample(m.Addr))
		}
		path := fixture(t, withBuildIDs(t, clockEvent(header.SampleCallchain, 0), records.ModeUser, listed...), bodies...)

		s := session.New(open(t, through(t, path, nil, edit.Scrub{})), nil)
		defer s.Close()
		symbols := symbolize.New(s, &symbolize.Options{Symfs: symfs})
		var found []string
		for s.Next() {
			name := ""
			for _, location := range symbols.Lookup(s.Sample().IP()) {
				name = location.Function
			}
			found = append(found, name)
		}
		return found
	}
	equal(t, []string{"", "in_b"}, functions("/a/app", "/b/app"))
	equal(t, []string{"", ""}, functions())
}

func TestScrubRemovesNamesInBracketsAndWindowsPaths(t *testing.T) {
	public := []string{"[vdso]", "[heap]", "[stack:12]", "//anon", "/dev/zero (deleted)", "/SYSV0000002a (deleted)"}
	secret := []string{"[anon:SECRET]", "[SECRET]", `C:\Users\SECRET\a.dll`, "/anon_hugepages/SECRET/x"}
	path := mapsOf(t, clockEvent(header.SampleCallchain, 0), slices.Concat(public, secret)...)

	out := through(t, path, nil, edit.Scrub{Names: true})
	holds(t, out, false, "SECRET")
	holds(t, out, true, public...)
	sameUpToRenaming(t, path, out)

	holds(t, through(t, path, nil, edit.Scrub{}), false, "Users", "hugepages")
	lists(t, path, edit.ClassNames, "[SECRET]")
	lists(t, path, edit.ClassPaths, `C:\Users\SECRET\`)
}

func TestScrubKeepsModulesAndTheKernelTiedToTheirBuildIDs(t *testing.T) {
	const text = 0xffffffff81000000
	meta := withBuildIDs(t, clockEvent(0, 0), records.ModeKernel, "/boot/vmlinux-6.1-SECRET", "/lib/SECRET-mod.ko.xz")
	path := fixture(t, meta,
		&records.Mmap{Misc: records.ModeKernel, PID: -1, Addr: text, Len: 4096, Pgoff: text, Filename: []byte("[kernel.kallsyms]_text")},
		&records.Mmap{Misc: records.ModeKernel, PID: -1, Addr: text + 1<<29, Len: 4096, Filename: []byte("[SECRET_mod]")},
		&records.Sample{Misc: records.ModeKernel, Time: 1, IP: text},
		&records.Sample{Misc: records.ModeKernel, Time: 2, IP: text + 1<<29})

	out := through(t, path, nil, edit.Scrub{Names: true})
	holds(t, out, false, "SECRET")
	holds(t, out, true, "/file1.ko") // perf takes this for the file of the module [file1]
	equal(t, []string{"[kernel.kallsyms] 1", "[file1]"}, sampledFiles(t, out))
	holds(t, through(t, path, nil, edit.Scrub{}), false, "6.1-SECRET")
}

// lists checks that scrub --list has an example under a class.
func lists(t *testing.T, path string, class edit.Class, example string) {
	t.Helper()
	found, err := edit.Exposures(open(t, path))
	listed := slices.ContainsFunc(found, func(e edit.Exposure) bool {
		return e.Class == class && slices.Contains(e.Examples, example)
	})
	if err != nil || !listed {
		t.Errorf("%v does not list %q: %v, %v", class, example, found, err)
	}
}

// perf 7.3 crashes on a scrubbed recording with a frame in a libc that has its debug package, and not on one without.
func TestScrubWarnsOfPerfsCrashOnlyWhereItApplies(t *testing.T) {
	const libc, inLibc, inApp = "/usr/lib/libc.so.6", 0x1010, 0x2010
	for _, c := range []struct {
		name   string
		listed string
		stack  []uint64
		scrub  edit.Scrub
		want   bool
	}{
		{name: "a sample in the library", listed: libc, stack: []uint64{inLibc}, want: true},
		{name: "a caller in it", listed: libc, stack: []uint64{inApp, inLibc}, want: true},
		{name: "its name goes", listed: libc, stack: []uint64{inLibc}, scrub: edit.Scrub{KeepLibraryDirs: true, Names: true}, want: true},
		{name: "no frame in it", listed: libc, stack: []uint64{inApp}},
		{name: "no build id", listed: "/home/app", stack: []uint64{inApp, inLibc}},
		{name: "its build id goes", listed: libc, stack: []uint64{inLibc}, scrub: edit.Scrub{BuildIDs: true}},
		{name: "its path stays", listed: libc, stack: []uint64{inLibc}, scrub: edit.Scrub{KeepLibraryDirs: true}},
	} {
		t.Run(c.name, func(t *testing.T) {
			meta := withBuildIDs(t, clockEvent(header.SampleCallchain, 0), records.ModeUser, c.listed)
			path := fixture(t, meta, userMap(libc, 0x1000), userMap("/home/app", 0x2000), userSample(c.stack...))
			report, err := edit.Copy(open(t, path), edit.Output{Writer: new(bytes.Buffer)}, nil, c.scrub)
			if err != nil {
				t.Fatal(err)
			}
			if got := strings.Contains(strings.Join(report.Notes, "\n"), "crash"); got != c.want {
				t.Errorf("warned: %t, in %q", got, report.Notes)
			}
		})
	}
}
