// Package testenv gives tests the recordings and programs that a machine with only Go lacks.
//
// Each is switched on by an environment variable. Without it a test skips;
// with it, anything that is missing fails the test.
//
//	PERFDATA_CORPUS  the folder of public recordings, with their expected.tsv
//	PERFDATA_FOREIGN the folder of recordings from other architectures, with their libraries
//	PERFDATA_PERF    6.1=PATH,6.12=PATH,7.3=PATH
//	PERFDATA_TOOLS   any value: the compilers, browsers and other tools of docs/testing.md are on PATH
package testenv

import (
	"bytes"
	"errors"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// A Recording is a row of a corpus's table of expected results.
type Recording struct {
	Name     string // relative to its corpus
	Path     string
	Samples  uint64
	Checksum uint64 // the wrapping sum of every sample's ip, tid, time and callchain
	Whole    bool   // it reads to a clean end
}

// Root returns the folder of the module.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}

	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			t.Fatal("no go.mod above the working directory")
		}
		dir = parent
	}
}

// Own returns the path of a file in the project's corpus.
func Own(t testing.TB, name string) string {
	t.Helper()
	return filepath.Join(Root(t), "testdata", "corpus", name)
}

// Public returns the path of a public recording, such as "quipper/perf.data.branch-4.14".
func Public(t testing.TB, name string) string {
	t.Helper()
	return fileUnder(t, "PERFDATA_CORPUS", name)
}

// Foreign returns the path of a recording from another architecture, such as "arm64/dwarf.data".
func Foreign(t testing.TB, name string) string {
	t.Helper()
	return fileUnder(t, "PERFDATA_FOREIGN", name)
}

// fileUnder returns the path of a file that must be in the folder that a variable names.
func fileUnder(t testing.TB, variable, name string) string {
	t.Helper()
	path := filepath.Join(variableOrSkip(t, variable), name)
	if _, err := os.Stat(path); err != nil {
		t.Fatal(err)
	}
	return path
}

// Recordings lists the project's corpus and, if it is switched on, the public one.
func Recordings(t testing.TB) []Recording {
	t.Helper()
	all := readTable(t, Own(t, "manifest.tsv"))
	if os.Getenv("PERFDATA_CORPUS") != "" {
		all = append(all, readTable(t, Public(t, "expected.tsv"))...)
	}
	return all
}

// The first columns of a table of expected results.
const (
	columnFile = iota
	columnSamples
	columnChecksum
	_ // confirmed_by
	columnState
)

// readTable reads a table of expected results. The recordings are in the table's folder.
func readTable(t testing.TB, path string) []Recording {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}

	var rows []Recording
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	for _, line := range lines[1:] { // the first has the headings
		row, err := parseRow(line)
		if err != nil {
			t.Fatalf("%s: bad line %q: %v", path, line, err)
		}
		row.Path = filepath.Join(filepath.Dir(path), row.Name)
		rows = append(rows, row)
	}
	return rows
}

func parseRow(line string) (Recording, error) {
	fields := strings.Split(line, "\t")
	if len(fields) <= columnState {
		return Recording{}, errors.New("too few columns")
	}
	samples, err := strconv.ParseUint(fields[columnSamples], 10, 64)
	if err != nil {
		return Recording{}, err
	}
	checksum, err := strconv.ParseUint(fields[columnChecksum], 16, 64)
	if err != nil {
		return Recording{}, err
	}

	return Recording{
		Name:     fields[columnFile],
		Samples:  samples,
		Checksum: checksum,
		Whole:    fields[columnState] == "whole",
	}, nil
}

// variableOrSkip returns an environment variable, and skips the test if it is not set.
func variableOrSkip(t testing.TB, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		t.Skipf("%s is not set", name)
	}
	return value
}

// PerfVersions are the versions that [Perf] can run.
var PerfVersions = []string{"6.1", "6.12", "7.3"}

// Perf returns a command that runs one version of perf, with a clean environment and no configuration.
func Perf(t testing.TB, version string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), perfPath(t, version), args...)
	cmd.Env = []string{
		"PATH=/usr/bin:/bin",
		"DEBUGINFOD_URLS=",
		"PERF_CONFIG=/dev/null",
		"PERF_PAGER=cat",
		"HOME=" + t.TempDir(),
	}
	return cmd
}

// perfPath returns the program that PERFDATA_PERF names for a version.
func perfPath(t testing.TB, version string) string {
	t.Helper()
	for entry := range strings.SplitSeq(variableOrSkip(t, "PERFDATA_PERF"), ",") {
		path, ok := strings.CutPrefix(entry, version+"=")
		if !ok {
			continue
		}
		if _, err := exec.LookPath(path); err != nil {
			t.Fatal(err)
		}
		return path
	}
	t.Fatalf("PERFDATA_PERF has no perf %s", version)
	return ""
}

// Tool returns the path of a program that PERFDATA_TOOLS promises.
func Tool(t testing.TB, name string) string {
	t.Helper()
	variableOrSkip(t, "PERFDATA_TOOLS")
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Output runs a command that must succeed, and returns its standard output.
func Output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, stderr.Bytes())
	}
	return string(out)
}

// Build compiles a command of the module, such as "./cmd/perfdump", into a temporary folder.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), filepath.Base(pkg))
	cmd := exec.CommandContext(t.Context(), "go", "build", "-o", path, pkg)
	cmd.Dir = Root(t)
	Output(t, cmd)
	return path
}

// A Reader is a perfdata.Reader, which this package cannot name because that one's tests import it.
type Reader[R any] interface {
	Next() bool
	Record() *R
	Err() error
}

// Each yields the records of a reader, which must end cleanly.
func Each[R any](t testing.TB, r Reader[R]) iter.Seq[*R] {
	return func(yield func(*R) bool) {
		t.Helper()
		for r.Next() {
			if !yield(r.Record()) {
				return
			}
		}
		if err := r.Err(); err != nil {
			t.Fatal(err)
		}
	}
}
