package symbolize_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
)

// libraryID is the build id of most binaries in testdata/elf, which testdata/remake.sh makes.
const libraryID = "0123456789abcdef0123456789abcdef01234567"

func storedDir(build string) string { return filepath.Join("testdata", "elf", build) }

func stored(build, name string) []byte {
	return must(os.ReadFile(filepath.Join(storedDir(build), name)))
}

// resolveStored maps the lib.so of a build. The addresses of its code equal their file offsets.
func resolveStored(build string, opts symbolize.Options) resolver {
	opts.Symfs = storedDir(build)
	return resolveFile(opts, "/lib.so", libraryID)
}

// A function is a line of what nm printed.
type function struct {
	name        string
	start, size uint64
}

func functions(build string) []function {
	var all []function
	for line := range strings.Lines(string(stored(build, "nm.txt"))) {
		var f function
		must(fmt.Sscanf(line, "%x %x %s %s", &f.start, &f.size, new(string), &f.name))
		all = append(all, f)
	}
	return all
}

// A library is a build of testdata/inline.c.
type library struct {
	full, stripped, debug []byte
	public, private       function
}

func loadLibrary(build string) library {
	byName := functions(build)
	return library{
		full:     stored(build, "lib.so"),
		stripped: stored(build, "stripped.so"),
		debug:    stored(build, "lib.debug"),
		private:  byName[0],
		public:   byName[1],
	}
}

func TestWhereSymbolsAreFound(t *testing.T) {
	const wrongDebugFile = "stripped, and its debug file: build id mismatch"
	type files = map[string][]byte
	l := loadLibrary("known-id")
	anonymous := loadLibrary("no-id")
	other := loadLibrary("other-id")
	byID := ".build-id/01/" + libraryID[2:]
	for name, c := range map[string]struct {
		id                       string
		files                    files
		public, private, problem string
	}{
		"symtab":              {libraryID, files{"opt/lib.so": l.full}, "public", "private", ""},
		"directly in symfs":   {"", files{"lib.so": l.full}, "public", "private", ""},
		"dynsym":              {libraryID, files{"opt/lib.so": l.stripped}, "public", "", "stripped"},
		"debug by build id":   {"", files{"opt/lib.so": l.stripped, "usr/lib/debug/" + byID + ".debug": l.debug}, "public", "private", ""},
		"debuglink":           {"", files{"opt/lib.so": anonymous.stripped, "opt/.debug/lib.debug": anonymous.debug}, "public", "private", ""},
		"debuglink, bad sum":  {"", files{"opt/lib.so": anonymous.stripped, "opt/lib.debug": l.debug}, "public", "", wrongDebugFile},
		"debuglink, other id": {libraryID, files{"opt/lib.so": l.stripped, "opt/lib.debug": other.debug}, "public", "", wrongDebugFile},
		"cache":               {libraryID, files{"opt/lib.so": other.full, "cache/" + byID + "/elf": l.full}, "public", "private", ""},
		"another build":       {libraryID, files{"opt/lib.so": other.full}, "", "", "build id mismatch"},
		"a build without id":  {libraryID, files{"opt/lib.so": anonymous.full}, "", "", "build id mismatch"},
		"missing":             {libraryID, nil, "", "", "not found"},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			for path, content := range c.files {
				put(t, root, path, content)
			}
			r := resolveFile(symbolize.Options{Symfs: root, BuildIDCache: filepath.Join(root, "cache")}, "/opt/lib.so", c.id)
			r.expect(t, base+l.public.start+1, c.public)
			r.expect(t, base+l.private.start+1, c.private)
			if c.problem != "" {
				c.problem = "no symbols for /opt/lib.so (" + c.problem + ")"
			}
			r.expectSummary(t, c.problem)
		})
	}
}

func TestLinesAndInlinedCallsEqualAddr2line(t *testing.T) {
	for _, build := range []string{"dwarf4", "dwarf5-compressed"} {
		r := resolveStored(build, symbolize.Options{Lines: true})
		var got strings.Builder
		deepest := 0
		for _, f := range functions(build) {
			for offset := range f.size {
				// A return address has the lines of the byte before it, and its own offset.
				after := r.frame(base + f.start + offset + 1)
				after.Return = true
				calls := r.Lookup(after)
				if len(calls) == 0 || calls[len(calls)-1].Offset != offset+1 {
					t.Fatalf("%s: the return address %s+%#x is at %+v", build, f.name, offset+1, calls)
				}
				deepest = max(deepest, len(calls))

				fmt.Fprintf(&got, "0x%016x\n", f.start+offset)
				for _, c := range calls {
					fmt.Fprintf(&got, "%s\n%s:%d\n", c.Function, filepath.Base(c.File), c.Line)
				}
			}
		}

		want := string(stored(build, "addr2line.txt"))
		if got.String() != want || deepest != 3 {
			t.Errorf("%s: %d deep\n%.600s\nwant:\n%.600s", build, deepest, got.String(), want)
		}
	}
}

// The library is testdata/names.cc. Its stubs are laid out without and with indirect branch tracking.
func TestStubsAliasesAndLabelsHavePerfsNames(t *testing.T) {
	for _, build := range []string{"plt", "plt-sec"} {
		t.Run(build, func(t *testing.T) {
			r := resolveStored(build, symbolize.Options{})
			stretches := strings.Split(strings.TrimSpace(string(stored(build, "perf.txt"))), "\n")
			for _, stretch := range stretches {
				fields := strings.SplitN(stretch, " ", 3)
				first := must(strconv.ParseUint(fields[0], 16, 64))
				last := must(strconv.ParseUint(fields[1], 16, 64))
				name := fields[2]
				if name == "[unknown]" {
					name = ""
				}
				for addr := first; addr <= last; addr++ {
					r.expect(t, base+addr, name)
				}
			}
		})
	}
}

// go test strips its binaries, which leaves the pclntab.
func TestOwnBinaryAgreesWithTheRuntime(t *testing.T) {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Skip(err)
	}
	pc := reflect.ValueOf(loadLibrary).Pointer()
	m := mapping(records.ModeUser, 0, must(os.Executable()), "")
	for line := range strings.Lines(string(maps)) {
		var end uint64
		must(fmt.Sscanf(line, "%x-%x %s %x", &m.Addr, &end, new(string), &m.Pgoff))
		if uint64(pc) < end {
			break
		}
	}
	r, fn := resolve(symbolize.Options{Lines: true}, "", m), runtime.FuncForPC(pc)
	file, line := fn.FileLine(pc)
	if got := r.Lookup(r.frame(uint64(pc))); len(got) != 1 || got[0].Function != fn.Name() || got[0].File != file || got[0].Line != line {
		t.Errorf("%+v, want %s %s:%d; %s", got, fn.Name(), file, line, r.Summary())
	}
}

func TestPathsCannotLeaveSymfs(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, "outside", []byte("text"))
	r := resolveFile(symbolize.Options{Symfs: filepath.Join(dir, "root")}, "/../outside", "")
	r.expect(t, base, "")
	r.expectSummary(t, "no symbols for /../outside (not found)")
}

func TestMutatedBinariesGiveANameOrAReason(t *testing.T) {
	l := loadLibrary("known-id")
	rng := rand.New(rand.NewPCG(3, 4))
	dir := t.TempDir()
	var used []int // most of a small library is padding
	for i, b := range l.full {
		if b != 0 {
			used = append(used, i, min(i+rng.IntN(8), len(l.full)-1))
		}
	}
	named, refused := 0, 0
	for range 500 {
		b := slices.Clone(l.full)
		for range 1 + rng.IntN(12) {
			b[used[rng.IntN(len(used))]] = []byte{0, 0xff, 0x7f, byte(rng.Uint32())}[rng.IntN(4)]
		}
		r := resolveFile(symbolize.Options{Lines: true, Symfs: dir}, filepath.Base(put(t, dir, "lib", b)), "")
		if r.Lookup(r.frame(base+l.private.start+l.private.size/2)) != nil {
			named++
		}
		refused += len(r.Problems())
		must(0, r.Close())
	}
	if named == 0 || refused == 0 {
		t.Errorf("%d named and %d refused: the mutations miss one of the two paths", named, refused)
	}
}

func TestBinaryOfAnotherArchitectureNamesNothing(t *testing.T) {
	const build = "known-id"
	public := loadLibrary(build).public

	for machine, want := range map[string]string{"x86_64": public.name, "i686": public.name, "aarch64": "", "s390x": ""} {
		var set features.Set
		must(0, set.Put(&features.Arch{Name: machine}))

		withoutBuildID := mapping(records.ModeUser, base, "/lib.so", "")
		r := resolveWithFeatures(symbolize.Options{Symfs: storedDir(build)}, set, withoutBuildID)
		r.expect(t, base+public.start, want)
		if want == "" {
			r.expectSummary(t, "no symbols for /lib.so (of another architecture)")
		}
	}
}

func TestNilOptionsHaveASource(t *testing.T) {
	var opts *symbolize.Options
	path := put(t, t.TempDir(), "lib.so", stored("known-id", "lib.so"))

	blob, err := opts.Source().Open(t.Context(), objfile.Ref{Path: path, BuildID: libraryID})
	if err != nil {
		t.Fatal(err)
	}
	must(0, blob.Close())
}
