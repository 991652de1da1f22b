package unwind_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

// These tests are on recordings of internal/testkit/bench/paths/paths.c.
// The address of each of its page faults says what the stack was, so they need no other unwinder.

var everyBuild = flag.Bool("every-build", false, "build paths.c with every combination of options")

// The constants of paths.c.
const (
	pathsBase        = 0x20000000
	pathsStride      = 65536
	pathsCount       = 3125
	pathsDepth       = 5
	pathsSignalEvery = 16
)

var pathsSteps = []string{"step_plain", "step_large", "step_alloca", "step_aligned", "step_libc"}

// trueStack returns the functions that a path went through, innermost first.
func trueStack(path int) []string {
	names := []string{"main"}
	if path%pathsSignalEvery == 0 {
		names = append(names, "on_signal")
	}
	for range pathsDepth {
		names = append(names, pathsSteps[path%len(pathsSteps)])
		path /= len(pathsSteps)
	}
	names = append(names, "touch")

	slices.Reverse(names)
	return names
}

// outsidePath reports whether a function is one that trueStack never lists.
func outsidePath(name string) bool {
	return !slices.Contains(pathsSteps, name) && name != "touch" && name != "on_signal" && name != "main"
}

// eachUnwound calls visit with each sample of a recording, unwound.
func eachUnwound(t *testing.T, path string, opts symbolize.Options, visit func(*session.Sample, *symbolize.Symbolizer)) {
	t.Helper()
	f, err := perfdata.Open(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	s := session.New(f, nil)
	opts.Unwind = true
	z := symbolize.New(s, &opts)

	for s.Next() {
		visit(s.Sample(), z)
	}
	if err := errors.Join(s.Err(), z.Close(), s.Close(), f.Close()); err != nil {
		t.Fatal(err)
	}
}

// functionNames returns the name of each frame, or "?" where it has none.
func functionNames(z *symbolize.Symbolizer, frames []session.Frame) []string {
	var names []string
	for _, frame := range frames {
		name := "?"
		if found := z.Lookup(frame); found != nil {
			name = found[len(found)-1].Function
		}
		names = append(names, name)
	}
	return names
}

// endsAtEntry reports whether the last function is the one that a program starts in.
// On ppc64, glibc's _start jumps to __libc_start_main and leaves no frame.
func endsAtEntry(names []string) bool {
	if i := slices.Index(names, "_start"); i >= 0 {
		return i == len(names)-1
	}
	return len(names) > 0 && names[len(names)-1] == "__libc_start_main"
}

// checkPaths holds the stack of each of so many faults against the truth.
// Each must also go on to the entry, and say that it is not cut.
func checkPaths(t *testing.T, recording string, opts symbolize.Options, faults int) {
	t.Helper()
	var right, wrong int
	eachUnwound(t, recording, opts, func(s *session.Sample, z *symbolize.Symbolizer) {
		path := (s.Record.Addr - pathsBase) / pathsStride
		if path >= pathsCount {
			return
		}

		want := trueStack(int(path))
		got := functionNames(z, s.AppendStack(nil))
		onPath := slices.DeleteFunc(slices.Clone(got), outsidePath)
		isWhole := s.StackCut == 0 && endsAtEntry(got)
		if slices.Equal(onPath, want) && isWhole {
			right++
			return
		}

		if wrong == 0 {
			t.Errorf("got %v, cut by %q\nwant %v", got, s.StackCut, want)
		}
		wrong++
	})
	if right != faults || wrong > 0 {
		t.Errorf("%d stacks are right and %d wrong, of %d", right, wrong, faults)
	}
}

// storedFaults is the number of faults in the recordings that are not made by a test.
const storedFaults = 100

func TestTrueStacksOnEachArchitecture(t *testing.T) {
	dir := testenv.Own(t, "stacks")
	for _, name := range []string{"amd64", "i386", "arm64", "arm64-fp", "riscv64", "s390x", "ppc64el"} {
		t.Run(name, func(t *testing.T) {
			opts := symbolize.Options{Symfs: dir, Hermetic: true}
			checkPaths(t, filepath.Join(dir, name+".data"), opts, storedFaults)
		})
	}
}

func TestTrueStacksThroughForeignLibcAndVDSO(t *testing.T) {
	for _, name := range []string{"arm64/dwarf", "arm64/fp", "riscv64/dwarf", "s390x/dwarf", "ppc64el/dwarf"} {
		t.Run(name, func(t *testing.T) {
			recording := testenv.Foreign(t, name+".data")
			root := filepath.Join(filepath.Dir(recording), "root")
			opts := symbolize.Options{Symfs: root, BuildIDCache: filepath.Join(root, ".debug"), Hermetic: true}
			checkPaths(t, recording, opts, storedFaults)
		})
	}
}

// debugFrameOnly leaves paths.c out of .eh_frame.
const debugFrameOnly = "-g -fno-asynchronous-unwind-tables -fno-unwind-tables"

// buildChoices has the alternatives for each part of a compiler's command.
var buildChoices = [][]string{
	{"gcc", "clang"},
	{"-fuse-ld=bfd", "-fuse-ld=lld"},
	{"-O0", "-O2", "-Os"},
	{"-fpie -pie", "-fno-pie -no-pie", "-static"},
	{"-m64", "-m32"},
	{"-fasynchronous-unwind-tables", debugFrameOnly},
}

// someBuilds has each alternative with each compiler.
var someBuilds = []string{
	"gcc -fuse-ld=bfd -O2 -fpie -pie -m32",
	"gcc -fuse-ld=lld -Os -fno-pie -no-pie " + debugFrameOnly,
	"gcc -fuse-ld=bfd -O0 -static",
	"gcc -fuse-ld=lld -O2 -fpie -pie",
	"clang -fuse-ld=lld -O2 -fpie -pie " + debugFrameOnly,
	"clang -fuse-ld=bfd -O0 -fno-pie -no-pie",
	"clang -fuse-ld=lld -Os -static -m32",
}

// allBuilds returns every combination of buildChoices.
func allBuilds() []string {
	commands := buildChoices[0]
	for _, choices := range buildChoices[1:] {
		var longer []string
		for _, command := range commands {
			for _, choice := range choices {
				longer = append(longer, command+" "+choice)
			}
		}
		commands = longer
	}
	return commands
}

// runIn runs a tool in a folder, and returns its output.
func runIn(t *testing.T, dir, tool string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, tool), args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "CGO_ENABLED=1")
	return testenv.Output(t, cmd)
}

// perfWithCache runs perf in a folder, and gives it a build-id cache there.
func perfWithCache(t *testing.T, version, dir string, args ...string) string {
	t.Helper()
	cmd := testenv.Perf(t, version, append([]string{"--buildid-dir", filepath.Join(dir, "cache")}, args...)...)
	cmd.Dir = dir
	return testenv.Output(t, cmd)
}

func TestTrueStacksOfFreshBuilds(t *testing.T) {
	const faults = 40
	source := filepath.Join(testenv.Root(t), "internal", "testkit", "bench", "paths", "paths.c")
	builds := someBuilds
	if *everyBuild {
		builds = allBuilds()
	}

	for _, build := range builds {
		t.Run(build, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			words := strings.Fields(build)

			// With -m32, Debian has the kernel's headers only from gcc-multilib, which excludes cross compilers.
			args := append(words[1:], "-idirafter", "/usr/include/x86_64-linux-gnu", "-o", "paths", source)
			runIn(t, dir, words[0], args...)

			// A heap at a random address could be in the way of the fixed map.
			perfWithCache(t, "6.12", dir, "record", "-q", "-N", "--no-bpf-event", "-e", "page-faults:u", "-c", "1", "-d",
				"-m", "1024", "--call-graph", "dwarf,16384", "-o", "perf.data",
				"--", "setarch", "-R", "./paths", fmt.Sprint(faults))

			checkPaths(t, filepath.Join(dir, "perf.data"), symbolize.Options{}, faults)
		})
	}
}
