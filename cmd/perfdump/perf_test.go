//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
)

// ourText runs perfdump, which must succeed, in the project's corpus and without a cache of binaries.
func ourText(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "perfdump", args...)
	cmd.Dir = testenv.Own(t, "")
	cmd.Env = append(os.Environ(), "HOME="+t.TempDir())
	return testenv.Output(t, cmd)
}

// captureLine differs between checkouts.
var captureLine = regexp.MustCompile(`(?m)^# captured on .*`)

func requireSameText(t *testing.T, got, want string) {
	t.Helper()
	gotLines := strings.Split(got+"<end>", "\n")
	for i, line := range strings.Split(want+"<end>", "\n") {
		if gotLines[i] != line {
			t.Fatalf("line %d is\n%q, but perf's is\n%q", i+1, gotLines[i], line)
		}
	}
}

// Each file has arguments on its first line, and then what perf 7.3 printed for them.
func TestPerfPrintsTheStoredTextOfPerf(t *testing.T) {
	paths, err := filepath.Glob("testdata/perf/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no stored text: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			stored, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			args, want, _ := strings.Cut(string(stored), "\n")
			got := ourText(t, strings.Fields("perf "+args)...)
			requireSameText(t, captureLine.ReplaceAllString(got, ""), captureLine.ReplaceAllString(want, ""))
		})
	}
}

// hostName matches the names that perf takes from the machine that reads a recording.
var hostName = regexp.MustCompile(`((?:type|config) = \w+) \([a-z][^)]*\)`)

func TestHeaderAndSideBandEqualThoseOfPerf(t *testing.T) {
	const flags = "script --header --show-mmap-events --show-task-events --show-switch-events --show-lost-events " +
		"-F comm,pid,tid,time -i "
	for _, name := range []string{
		"6.1-regs", "6.1-two-events", "6.12-lost", "6.12-switch", "6.12-threads",
		"6.12-tracepoint", "6.12-zstd", "7.3-group-inherit", "7.3-memory", "7.3-zstd-pipe",
	} {
		t.Run(name, func(t *testing.T) {
			args := append(strings.Fields(flags), testenv.Own(t, name+".data"), "-f")
			want := testenv.Output(t, testenv.Perf(t, "7.3", args...))
			got := ourText(t, slices.Concat([]string{"perf"}, args)...)
			requireSameText(t, hostName.ReplaceAllString(got, "$1"), hostName.ReplaceAllString(want, "$1"))
		})
	}
}

var frameFile = regexp.MustCompile(`\([/[].*\)`)

// samplesIn keeps the samples that were taken in a program. The few in the
// system's libraries differ from run to run, and perf misses some inlined calls there.
func samplesIn(program, text string) string {
	var kept strings.Builder
	for sample := range strings.SplitAfterSeq(text, "\n\n") {
		if frameFile.FindString(sample) == "("+program+")" {
			kept.WriteString(sample)
		}
	}
	return kept.String()
}

func TestConsumersGiveTheSameFromOurTextAsFromThatOfPerf(t *testing.T) {
	dir := t.TempDir()
	program := filepath.Join(dir, "workload")
	recording := filepath.Join(dir, "perf.data")
	testenv.Output(t, exec.CommandContext(t.Context(), testenv.Tool(t, "gcc"),
		"-O1", "-g", "-fno-omit-frame-pointer", "-pthread", "-o", program, testenv.Own(t, "workload.c")))
	testenv.Output(t, testenv.Perf(t, "7.3", "record", "-N", "-e", "cpu-clock:u", "-g", "-o", recording, program))
	perfText := testenv.Output(t, testenv.Perf(t, "7.3", "script", "-i", recording))

	for _, consumer := range [][]string{{"inferno-collapse-perf"}, {"gprof2dot", "-f", "perf"}} {
		consume := func(t *testing.T, text string) string {
			cmd := exec.CommandContext(t.Context(), testenv.Tool(t, consumer[0]), consumer[1:]...)
			cmd.Stdin = strings.NewReader(samplesIn(program, text))
			return testenv.Output(t, cmd)
		}
		want := consume(t, perfText)
		if !strings.Contains(want, "main") {
			t.Fatalf("%s finds no main in perf's text:\n%s", consumer[0], want)
		}

		for _, command := range []string{"perf script -i", "script --lines"} {
			t.Run(consumer[0]+" from "+command, func(t *testing.T) {
				requireSameText(t, consume(t, ourText(t, append(strings.Fields(command), recording)...)), want)
			})
		}
	}
}

func TestALinkNamedPerfReadsAPipeOrElsePerfData(t *testing.T) {
	const script = `ln -s "$(command -v perfdump)" perf; ln -s perf perf.exe; cp "$1" perf.data
		./perf.exe --version; ./perf script -F comm </dev/null | wc -l; cat "$2" | ./perf script -G -F comm | wc -l`
	file := testenv.Own(t, "6.1-small.data")
	pipe := testenv.Own(t, "7.3-pipe.data")

	// The test binary runs as perfdump only under that name, so the link needs the real program.
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script, "sh", file, pipe)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"PATH=" + filepath.Dir(testenv.Build(t, "./cmd/perfdump")) + ":/usr/bin:/bin"}

	want := []string{"perf", "version", "7.3.0", "7", "64"}
	if got := strings.Fields(testenv.Output(t, cmd)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
