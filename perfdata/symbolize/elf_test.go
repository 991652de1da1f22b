package symbolize_test

import (
	"debug/elf"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
)

const libraryID = "0123456789abcdef0123456789abcdef01234567"

// A library is testdata/inline.c, compiled. Its addresses equal its file offsets.
type library struct {
	path                  string
	full, stripped, debug []byte
	public, private       elf.Symbol
}

func compile(t *testing.T, options ...string) library {
	dir := t.TempDir()
	l := library{path: filepath.Join(dir, "full")}
	run := func(tool string, args ...string) { testenv.Output(t, exec.Command(testenv.Tool(t, tool), args...)) }
	run("gcc", append([]string{"-O1", "-g", "-shared", "-fPIC", "-Wl,--build-id=0x" + libraryID, "-o", l.path, "testdata/inline.c"}, options...)...)
	debug, stripped := filepath.Join(dir, "lib.debug"), filepath.Join(dir, "stripped")
	run("objcopy", "--only-keep-debug", l.path, debug)
	run("objcopy", "--strip-all", "--add-gnu-debuglink="+debug, l.path, stripped)
	l.full, l.stripped, l.debug = must(os.ReadFile(l.path)), must(os.ReadFile(stripped)), must(os.ReadFile(debug))
	f := must(elf.Open(l.path))
	defer f.Close()
	for _, s := range must(f.Symbols()) {
		switch s.Name {
		case "public":
			l.public = s
		case "private":
			l.private = s
		}
	}
	return l
}

func TestWhereSymbolsAreFound(t *testing.T) {
	type files = map[string][]byte
	l, anonymous, other := compile(t), compile(t, "-Wl,--build-id=none"), compile(t, "-Wl,--build-id=sha1")
	byID := ".build-id/01/" + libraryID[2:]
	for name, c := range map[string]struct {
		id                       string
		files                    files
		public, private, problem string
	}{
		"symtab":              {libraryID, files{"opt/lib.so": l.full}, "public", "private", ""},
		"directly in symfs":   {"", files{"lib.so": l.full}, "public", "private", ""},
		"dynsym":              {libraryID, files{"opt/lib.so": l.stripped}, "public", "", ""},
		"debug by build id":   {"", files{"opt/lib.so": l.stripped, "usr/lib/debug/" + byID + ".debug": l.debug}, "public", "private", ""},
		"debuglink":           {"", files{"opt/lib.so": anonymous.stripped, "opt/.debug/lib.debug": anonymous.debug}, "public", "private", ""},
		"debuglink, bad sum":  {"", files{"opt/lib.so": anonymous.stripped, "opt/lib.debug": l.debug}, "public", "", ""},
		"debuglink, other id": {libraryID, files{"opt/lib.so": l.stripped, "opt/lib.debug": other.debug}, "public", "", ""},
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
			r.expect(t, base+l.public.Value+1, c.public)
			r.expect(t, base+l.private.Value+1, c.private)
			if c.problem != "" {
				c.problem = "no symbols for /opt/lib.so (" + c.problem + ")"
			}
			r.expectSummary(t, c.problem)
		})
	}
}

func TestLinesAndInlinedCallsEqualAddr2line(t *testing.T) {
	for _, options := range [][]string{{"-gdwarf-4"}, {"-gdwarf-5", "-O2", "-gz"}} {
		l := compile(t, options...)
		r, deepest := resolveFile(symbolize.Options{Lines: true}, l.path, libraryID), 0
		args, got := []string{"-a", "-f", "-i", "-s", "-e", l.path}, ""
		for _, s := range []elf.Symbol{l.public, l.private} {
			for addr := s.Value; addr < s.Value+s.Size; addr++ {
				args, got = append(args, fmt.Sprintf("%#x", addr)), got+fmt.Sprintf("0x%016x\n", addr)
				after := r.frame(base + addr + 1)
				after.Return = true
				calls := r.Lookup(after)
				for _, c := range calls {
					got += fmt.Sprintf("%s\n%s:%d\n", c.Function, filepath.Base(c.File), c.Line)
				}
				if deepest = max(deepest, len(calls)); calls[len(calls)-1].Offset != addr+1-s.Value {
					t.Fatalf("return address %#x has offset %#x", addr+1, calls[len(calls)-1].Offset)
				}
			}
		}
		want := testenv.Output(t, exec.Command(testenv.Tool(t, "addr2line"), args...))
		if want = regexp.MustCompile(` \(discriminator \d+\)`).ReplaceAllString(want, ""); got != want || deepest != 3 {
			t.Errorf("%v: %d deep\n%.600s\nwant:\n%.600s", options, deepest, got, want)
		}
	}
}

// go test strips its binaries, which leaves the pclntab.
func TestOwnBinaryAgreesWithTheRuntime(t *testing.T) {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Skip(err)
	}
	pc := reflect.ValueOf(compile).Pointer()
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
	l, rng, dir := compile(t), rand.New(rand.NewPCG(3, 4)), t.TempDir()
	var used []int // most of a small library is padding
	for i, b := range l.full {
		if b != 0 {
			used = append(used, i, min(i+rng.IntN(8), len(l.full)-1))
		}
	}
	named, refused := 0, 0
	for range 3000 {
		b := slices.Clone(l.full)
		for range 1 + rng.IntN(12) {
			b[used[rng.IntN(len(used))]] = []byte{0, 0xff, 0x7f, byte(rng.Uint32())}[rng.IntN(4)]
		}
		r := resolveFile(symbolize.Options{Lines: true, Symfs: dir}, filepath.Base(put(t, dir, "lib", b)), "")
		if r.Lookup(r.frame(base+l.private.Value+l.private.Size/2)) != nil {
			named++
		}
		refused += len(r.Problems())
	}
	if named == 0 || refused == 0 {
		t.Errorf("%d named and %d refused: the mutations miss one of the two paths", named, refused)
	}
}
