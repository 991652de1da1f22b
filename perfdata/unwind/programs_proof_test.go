package unwind_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

// These tests record real programs. Wherever perf 7.3 reaches the outermost frame, our frames must be perf's.

var givenRecording = flag.String("recording", "", "hold the stacks of this `file`, recorded here, against perf's")

// A userStack has the user frames of a sample, innermost first.
type userStack struct {
	addresses []string // in hex; as in perf, a caller is one byte before its return address
	names     []string
	cut       session.StackCut // only in ours
}

// outermostFunctions are those that threads and goroutines start in.
var outermostFunctions = []string{
	"_start", "_dl_start_user", "clone", "__clone", "clone3", "__clone3", "__GI___clone3", "runtime.goexit.abi0", "runtime.goexit",
}

// reachesOutermost judges by names alone, so that one rule holds for perf and for us.
func (s userStack) reachesOutermost() bool {
	n := len(s.names)
	if n > 0 && slices.Contains(outermostFunctions, s.names[n-1]) {
		return true
	}

	// In a stripped program, _start has no name.
	return n > 1 && strings.HasPrefix(s.names[n-2], "__libc_start_main")
}

// stacksByPerf returns the stack of each sample, as perf script prints it.
func stacksByPerf(t *testing.T, dir, recording string) []userStack {
	t.Helper()
	script := perfWithCache(t, "7.3", dir, "script", "-i", recording,
		"--no-inline", "--no-demangle", "--max-stack", "4096", "-F", "tid,ip,sym")

	var stacks []userStack
	for line := range strings.Lines(script) {
		line = strings.TrimRight(line, "\n")
		if line == "" {
			continue
		}
		if line[0] != '\t' {
			stacks = append(stacks, userStack{})
			continue
		}

		address, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if inKernel := len(address) == 16 && strings.HasPrefix(address, "ffff"); inKernel {
			continue
		}

		stack := &stacks[len(stacks)-1]
		stack.addresses = append(stack.addresses, address)
		stack.names = append(stack.names, name)
	}
	return stacks
}

// perfGuessed reports whether two stacks differ as they do in code without tables, such as crtbegin's.
// There perf follows the frame pointer unchecked, which skips callers. We find them, or stop and say so.
func perfGuessed(ours, perfs userStack) bool {
	if ours.cut == session.CutNoRule {
		n := len(ours.addresses)
		return n < len(perfs.addresses) && slices.Equal(ours.addresses, perfs.addresses[:n])
	}

	missing := perfs.addresses
	for _, address := range ours.addresses {
		if len(missing) > 0 && missing[0] == address {
			missing = missing[1:]
		}
	}
	return len(missing) == 0
}

// goRuntimeEndsThere reports whether our stack is the start of perf's, and ends where Go's own tables end one.
// gogo is entering a goroutine, whose innermost frame perf skips. Whether rt0_go has a caller depends on the linker.
func goRuntimeEndsThere(ours, perfs userStack) bool {
	n := len(ours.addresses)
	isStart := n > 0 && n < len(perfs.addresses) && slices.Equal(ours.addresses, perfs.addresses[:n])
	return isStart && slices.Contains([]string{"gogo", "runtime.rt0_go.abi0"}, ours.names[n-1])
}

// holdAgainstPerf compares our stacks of a recording with perf's, and returns ours.
func holdAgainstPerf(t *testing.T, recording string, want []userStack) []userStack {
	t.Helper()
	var got []userStack
	eachUnwound(t, recording, symbolize.Options{Mangled: true}, func(s *session.Sample, z *symbolize.Symbolizer) {
		frames := slices.DeleteFunc(s.AppendStack(nil), session.Frame.Kernel)
		stack := userStack{names: functionNames(z, frames), cut: s.StackCut}
		for _, frame := range frames {
			stack.addresses = append(stack.addresses, fmt.Sprintf("%x", frame.Instruction()))
		}
		got = append(got, stack)
	})
	if len(got) != len(want) {
		t.Fatalf("%d samples; perf has %d", len(got), len(want))
	}

	const maxShown = 3
	const equalPerGuess = 50
	var byUs, equal, guessed, different int
	for i := range want {
		if got[i].reachesOutermost() {
			byUs++
		}
		if !want[i].reachesOutermost() {
			continue
		}

		switch {
		case slices.Equal(got[i].addresses, want[i].addresses):
			equal++
		case perfGuessed(got[i], want[i]) || goRuntimeEndsThere(got[i], want[i]):
			guessed++
			t.Logf("perf guesses in sample %d:\n ours %q\nperf's %q", i, got[i].names, want[i].names)
		default:
			different++
			if different <= maxShown {
				t.Errorf("sample %d:\n got %v\nwant %v", i, got[i], want[i])
			}
		}
	}

	t.Logf("of %d samples, we reach the outermost frame in %d. Of perf's that do, %d are equal, %d guessed and %d different",
		len(want), byUs, equal, guessed, different)
	if guessed > equal/equalPerGuess {
		t.Error("too many differ to be perf's guesses")
	}
	if equal == 0 {
		t.Error("no whole stack is equal")
	}
	return got
}

// requireCalls fails unless a whole stack has functions with these parts in their names, innermost first.
func requireCalls(t *testing.T, stacks []userStack, parts ...string) {
	t.Helper()
	calls := regexp.MustCompile(strings.Join(parts, ".* .*"))
	for _, stack := range stacks {
		if stack.reachesOutermost() && calls.MatchString(strings.Join(stack.names, " ")) {
			return
		}
	}
	t.Errorf("no whole stack goes through %v", parts)
}

// recordWithStacks makes dir/perf.data, and returns what the command printed.
func recordWithStacks(t *testing.T, dir string, command ...string) string {
	t.Helper()
	args := []string{
		"record", "-q", "-N", "--no-bpf-event", "-k", "mono", "-e", "cpu-clock", "-F", "2000",
		"-m", "4096", "--call-graph", "dwarf,16384", "-o", "perf.data", "--",
	}
	return perfWithCache(t, "7.3", dir, append(args, command...)...)
}

// recordAgainstPerf records a command, compares the stacks, and returns ours.
func recordAgainstPerf(t *testing.T, dir string, command ...string) []userStack {
	t.Helper()
	recordWithStacks(t, dir, command...)
	recording := filepath.Join(dir, "perf.data")
	return holdAgainstPerf(t, recording, stacksByPerf(t, dir, recording))
}

// workloadSource returns the absolute path of a file in testdata.
func workloadSource(t *testing.T, name string) string {
	t.Helper()
	return filepath.Join(testenv.Root(t), "perfdata", "unwind", "testdata", name)
}

func TestGivenRecordingAsPerfUnwindsIt(t *testing.T) {
	if *givenRecording == "" {
		t.Skip("-recording is not given")
	}
	holdAgainstPerf(t, *givenRecording, stacksByPerf(t, t.TempDir(), *givenRecording))
}

func TestCompilerAsPerfUnwindsIt(t *testing.T) {
	stacks := recordAgainstPerf(t, t.TempDir(), testenv.Tool(t, "g++"), "-O2", "-c", workloadSource(t, "map.cc"))
	requireCalls(t, stacks, "toplev", "main")
}

func TestRustAsPerfUnwindsIt(t *testing.T) {
	dir := t.TempDir()

	// perf misplaces the tables in the output of lld, which is rustc's default, and then invents frames.
	runIn(t, dir, "rustc", "-C", "opt-level=3", "-C", "link-arg=-fuse-ld=bfd", "-o", "sort", workloadSource(t, "sort.rs"))
	stacks := recordAgainstPerf(t, dir, "./sort")
	requireCalls(t, stacks, "sort_words", "main")
	requireCalls(t, stacks, "sort_words", "clone")
}

func TestCgoAsPerfUnwindsIt(t *testing.T) {
	dir := t.TempDir()
	program := filepath.Join(dir, "cgo")
	runIn(t, workloadSource(t, "cgo"), "go", "build", "-o", program, ".")
	stacks := recordAgainstPerf(t, dir, program)
	requireCalls(t, stacks, "main.fibonacci", "main.main")
	requireCalls(t, stacks, "spin", "spin_thread")
	requireCalls(t, stacks, "^runtime.asmcgocall", "main.main")
}

func TestPythonAsPerfUnwindsItAfterInject(t *testing.T) {
	dir := t.TempDir()

	// What is on PATH may be a script that depends on the environment.
	python := strings.TrimSpace(runIn(t, dir, "python3.13", "-c", "import sys; print(sys.executable)"))
	pid := strings.TrimSpace(recordWithStacks(t, dir, python, "-X", "perf_jit", workloadSource(t, "calls.py")))

	// CPython has its dump in /tmp, and perf inject puts its files beside it.
	t.Cleanup(func() {
		made, err := filepath.Glob("/tmp/jitted-" + pid + "-*.so")
		if err != nil {
			t.Error(err)
		}
		for _, name := range append(made, "/tmp/jit-"+pid+".dump") {
			if err := os.Remove(name); err != nil {
				t.Error(err)
			}
		}
	})

	perfWithCache(t, "7.3", dir, "inject", "--jit", "-i", "perf.data", "-o", "injected.data")
	want := stacksByPerf(t, dir, "injected.data")
	for _, name := range []string{"perf.data", "injected.data"} {
		stacks := holdAgainstPerf(t, filepath.Join(dir, name), want)
		requireCalls(t, stacks, "py::inner", "py::outer", "Py_RunMain")
	}
}
