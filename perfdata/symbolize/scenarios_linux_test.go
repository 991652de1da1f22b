package symbolize_test

import (
	"bufio"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

// A workshop is a folder in which a test builds, runs and records programs.
type workshop struct {
	*testing.T
	dir string
}

func newWorkshop(t *testing.T) workshop { return workshop{T: t, dir: t.TempDir()} }

func (w workshop) path(name string) string { return filepath.Join(w.dir, name) }

func (w workshop) command(tool string, args ...string) *exec.Cmd {
	cmd := exec.Command(testenv.Tool(w, tool), args...)
	cmd.Dir = w.dir
	return cmd
}

func (w workshop) run(tool string, args ...string) {
	w.Helper()
	testenv.Output(w, w.command(tool, args...))
}

func (w workshop) compile(name, source string, flags ...string) {
	w.Helper()
	put(w.T, w.dir, name+".c", []byte(source))
	w.run("gcc", append(flags, name+".c", "-o", name)...)
}

// spinner compiles a program that prints a line, and then spins in a function for the given rounds.
// All such programs have that function at one address.
func (w workshop) spinner(name, function, rounds string) {
	w.compile(name, `#include <unistd.h>
		volatile long x;
		void `+function+`(void) { while (x < `+rounds+`) x++; }
		int main(void) { write(1, "\n", 1); `+function+`(); }`)
}

const (
	briefly = "30000000"
	forLong = "100000000000"
)

// start runs a spinner until the test ends, or until stop is called.
func (w workshop) start(cmd *exec.Cmd) (pid string, stop func()) {
	out := must(cmd.StdoutPipe())
	must(0, cmd.Start())
	stop = func() {
		_ = cmd.Process.Kill() // it may have been stopped before
		_ = cmd.Wait()
	}
	w.Cleanup(stop)

	if _, err := bufio.NewReader(out).ReadString('\n'); err != nil {
		w.Fatalf("%v did not start: %v", cmd, err)
	}
	return strconv.Itoa(cmd.Process.Pid), stop
}

// record uses a perf whose map records have inodes, not build ids. With -B, the header has none either.
func (w workshop) record(args ...string) {
	common := []string{"record", "-q", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-o", w.path("perf.data")}
	testenv.Output(w, testenv.Perf(w, "6.12", append(common, args...)...))
}

// expectHottest checks the function, or "" for none, that has the most samples in the recording.
func (w workshop) expectHottest(want string) {
	w.Helper()
	f := must(perfdata.Open(w.path("perf.data"), nil))
	defer f.Close()
	s := session.New(f, nil)
	defer s.Close()
	names := symbolize.New(s, &symbolize.Options{BuildIDCache: w.path("cache")})
	defer names.Close()

	counts := map[string]int{}
	hottest := "no samples"
	for s.Next() {
		name := ""
		if found := names.Lookup(s.Sample().IP()); found != nil {
			name = found[0].Function
		}
		counts[name]++
		if counts[name] > counts[hottest] {
			hottest = name
		}
	}
	if hottest != want || s.Err() != nil {
		w.Errorf("samples by function: %v, want most in %q; %s; error %v", counts, want, names.Summary(), s.Err())
	}
}

// keepOnlyDebugFile puts a binary's debug file into perf's cache, and removes the binary.
func (w workshop) keepOnlyDebugFile(name string) {
	debug := put(w.T, w.dir, "cache/.build-id/01/"+libraryID[2:]+"/debug", nil)
	w.run("llvm-objcopy-22", "--only-keep-debug", name, debug)
	must(0, os.Remove(w.path(name)))
}

// fileOffset returns where a function is in a binary.
func (w workshop) fileOffset(name, function string) uint64 {
	f := must(elf.Open(w.path(name)))
	defer f.Close()
	symbols := must(f.Symbols())
	symbol := symbols[slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == function })]
	section := f.Sections[symbol.Section]
	return symbol.Value - section.Addr + section.Offset
}

func TestProcessInAContainerIsNotNamedByTheHostsFile(t *testing.T) {
	w := newWorkshop(t)
	if err := w.command("unshare", "-rm", "mount", "-t", "tmpfs", "none", w.dir).Run(); err != nil {
		t.Skip("this machine allows no mount namespace:", err)
	}
	w.spinner("inner", "in_container", forLong)
	must(0, os.Mkdir(w.path("srv"), 0o700))
	w.spinner("srv/app", "on_host", forLong)

	pid, stop := w.start(w.command("unshare", "-rm", "sh", "-c", "mount -t tmpfs none srv && cp inner srv/app && exec srv/app"))
	w.record("-B", "-p", pid, "--", "sleep", "0.3")
	w.expectHottest("in_container")
	stop()
	w.expectHottest("")
}

func TestProgramReplacedWhileItRunsIsNotNamedByTheNewFile(t *testing.T) {
	w := newWorkshop(t)
	w.spinner("app", "original", forLong)
	w.spinner("next", "impostor", forLong)

	pid, stop := w.start(exec.Command(w.path("app")))
	must(0, os.Rename(w.path("next"), w.path("app")))
	w.record("-B", "-p", pid, "--", "sleep", "0.3")
	w.expectHottest("original")
	stop()
	w.expectHottest("")
}

func TestProgramOverwrittenInPlaceIsNotNamedByTheNewContent(t *testing.T) {
	w := newWorkshop(t)
	w.spinner("app", "original", briefly)
	w.record("-B", w.path("app"))
	w.expectHottest("original")

	w.spinner("next", "impostor", briefly)
	w.run("cp", "next", "app")
	w.expectHottest("")
}

func TestDebugFileAloneNamesAMapThatMprotectSplit(t *testing.T) {
	w := newWorkshop(t)
	w.compile("app", `#include <sys/mman.h>
		#define PAGE __attribute__((aligned(4096)))
		volatile long x;
		PAGE void before(void) { x++; }
		PAGE void hot(void) { while (x < `+briefly+`) x++; }
		PAGE void after(void) { x++; }
		int main(void) { mprotect(hot, 4096, PROT_READ | PROT_WRITE | PROT_EXEC); hot(); }`,
		"-g", "-Wl,--build-id=0x"+libraryID)
	w.record(w.path("app"))
	w.expectHottest("hot")
	w.keepOnlyDebugFile("app")
	w.expectHottest("hot")
}

func TestDebugFileAloneNamesALibraryMappedWithLargePages(t *testing.T) {
	w := newWorkshop(t)
	source := ".section .rodata\n.fill 0x2000\n.text\n"
	functions := []string{"f0", "f1", "f2", "f3"}
	for _, name := range functions {
		source += strings.ReplaceAll(".globl F\n.type F,@function\nF: .fill 1024,4,0xd503201f\n.size F,4096\n", "F", name)
	}
	put(t, w.dir, "lib.s", []byte(source))
	w.run("clang", "--target=aarch64-linux-gnu", "-c", "lib.s")
	w.run("ld.lld", "-shared", "--build-id=0x"+libraryID, "lib.o", "-o", "lib.so")
	first := w.fileOffset("lib.so", "f0")
	w.keepOnlyDebugFile("lib.so")

	// With pages of 64 KiB, the map of the code starts at offset 0.
	r := resolveFile(symbolize.Options{BuildIDCache: w.path("cache")}, w.path("lib.so"), libraryID)
	for i, name := range functions {
		r.expect(t, base+first+uint64(i)*4096+8, name)
	}
}

// callsAt returns the functions and lines at each of the first bytes of a function.
func (w workshop) callsAt(name string, offset, size uint64) []string {
	r := resolveFile(symbolize.Options{Lines: true}, w.path(name), "")
	defer r.Close()

	var all []string
	for i := range size {
		var calls []string
		for _, l := range r.Lookup(r.frame(base + offset + i)) {
			calls = append(calls, l.Function+":"+strconv.Itoa(l.StartLine)+":"+strconv.Itoa(l.Line))
		}
		all = append(all, strings.Join(calls, " "))
	}
	return all
}

func TestInlinedCallsKeepTheirNamesAfterDwz(t *testing.T) {
	const source = `volatile int sink;
		static inline __attribute__((always_inline)) void inlined(int n) { while (n--) sink += n; }
		__attribute__((noinline)) void outer(int n) { inlined(n); }
		int main(int count, char **args) { outer(count); }`
	w := newWorkshop(t)
	w.compile("app", source, "-O2", "-g")
	w.run("gcc", "-O2", "-g", "app.c", "-o", "other", "-Wl,--build-id=0x"+libraryID)
	w.run("dwz", "-m", w.path("common.debug"), "app", "other")

	const want = "inlined:2:2 outer:3:3"
	if got := w.callsAt("app", w.fileOffset("app", "outer"), 16); !slices.Contains(got, want) {
		t.Errorf("got %q, want %q among them", got, want)
	}
}

func TestStrippedGoProgramHasInlinedCallsAndStartLines(t *testing.T) {
	const source = `package main
		var sink int
		//go:noinline
		func leaf(n int) { sink += n }
		func helper(n int) {
			leaf(n * 3)
		}
		//go:noinline
		func outer(n int) {
			helper(n)
			sink++
		}
		func main() { outer(sink) }`
	w := newWorkshop(t)
	put(t, w.dir, "main.go", []byte(source))
	w.run("go", "build", "-ldflags=-w", "-o", "app", "main.go")
	outer := w.fileOffset("app", "main.outer")
	w.run("strip", "app")

	const want = "main.helper:5:6 main.outer:9:10"
	if got := w.callsAt("app", outer, 32); !slices.Contains(got, want) {
		t.Errorf("got %q, want %q among them", got, want)
	}
}
