package session_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

func openOffCPU(t *testing.T, path string) *session.Session {
	t.Helper()
	f, err := perfdata.Open(path, nil)
	if err != nil {
		t.Fatal(err)
	}

	s := session.New(f, offCPU)
	t.Cleanup(func() {
		if err := s.Err(); err != nil {
			t.Error(err)
		}
		s.Close()
		f.Close()
	})
	return s
}

// sleeps.data is sleeps.c under perf record -g -e context-switches -c 1 --switch-events.
// The figures are differences of the times that perf script --show-switch-events prints.
func TestOffCPUOfRecordedSleeps(t *testing.T) {
	s := openOffCPU(t, "testdata/sleeps.data")

	var count, total, last uint64
	for s.Next() {
		count++
		last = s.Sample().Period
		total += last
	}
	if count != 23 || total != 203335459 || last != 200069107 {
		t.Errorf("%d waits of %d ns in all, the last of %d ns", count, total, last)
	}
}

// The figures are differences of the times of the main thread's first SWITCH records.
func TestOffCPUOfSimpleperf(t *testing.T) {
	s := openOffCPU(t, testenv.Public(t, "simpleperf/perf_with_trace_offcpu_v2.data"))

	var periods []uint64
	for s.Next() {
		if sample := s.Sample(); sample.TID == 6525 && len(sample.Callchain) > 1 {
			periods = append(periods, sample.Period)
		}
	}
	want := []uint64{61484632 - 53363850, 62776768 - 62068695, 65846976 - 64242080}
	if len(periods) < len(want) || !slices.Equal(periods[:len(want)], want) {
		t.Errorf("waits %d, want %d first", periods, want)
	}
}

// recordSleeps records sleeps.c, and returns the path of the recording.
func recordSleeps(t *testing.T, version string, flags ...string) string {
	t.Helper()
	dir := t.TempDir()
	program := filepath.Join(dir, "sleeps")
	path := filepath.Join(dir, "perf.data")
	testenv.Output(t, exec.Command(testenv.Tool(t, "gcc"), "-O0", "-o", program, "testdata/sleeps.c"))

	args := slices.Concat([]string{"record", "-N", "-B", "-o", path}, flags, []string{program})
	testenv.Output(t, testenv.Perf(t, version, args...))
	return path
}

func TestOffCPUFindsTheFunctionsThatSleep(t *testing.T) {
	for version, callGraph := range map[string]string{"6.1": "fp", "6.12": "dwarf", "7.3": "fp,defer"} {
		t.Run(callGraph, func(t *testing.T) {
			path := recordSleeps(t, version, "--call-graph", callGraph, "-e", "context-switches", "-c", "1", "--switch-events")
			s := openOffCPU(t, path)
			symbolizer := symbolize.New(s, &symbolize.Options{Unwind: true})
			defer symbolizer.Close()

			blocked := map[string]time.Duration{}
			for s.Next() {
				for _, frame := range s.Sample().AppendStack(nil) {
					for _, location := range symbolizer.Lookup(frame) {
						blocked[location.Function] += time.Duration(s.Sample().Period)
					}
				}
			}

			// A busy machine makes a sleep longer, and some of it passes before the thread has left its CPU.
			naps, slumber := blocked["naps"], blocked["slumber"]
			if naps < time.Millisecond || slumber < 150*time.Millisecond || blocked["main"] < naps+slumber {
				t.Errorf("naps %v, slumber %v, main %v", naps, slumber, blocked["main"])
			}
		})
	}
}

func TestOffCPUEqualsSchedTimehist(t *testing.T) {
	testenv.Tool(t, "gcc")
	if _, err := os.Stat("/sys/kernel/tracing/events/sched/sched_switch/id"); err != nil {
		t.Skip("recording a tracepoint needs root and tracefs:", err)
	}
	path := recordSleeps(t, "7.3", "-a", "-m", "8M", "-e", "sched:sched_switch")

	// A row has the wait before a run, in milliseconds that are cut after three places.
	rows := regexp.MustCompile(`(?m) sleeps\[(\d+)\] +(\d+)\.(\d{3}) `)
	report := testenv.Output(t, testenv.Perf(t, "7.3", "sched", "timehist", "-i", path))

	var tid string
	var want []uint64
	for _, row := range rows.FindAllStringSubmatch(report, -1) {
		tid = row[1]
		if microseconds, _ := strconv.ParseUint(row[2]+row[3], 10, 64); microseconds > 0 {
			want = append(want, microseconds)
		}
	}

	var got []uint64
	for s := openOffCPU(t, path); s.Next(); {
		if sample := s.Sample(); strconv.Itoa(int(sample.TID)) == tid && sample.Period >= 1000 {
			got = append(got, sample.Period/1000)
		}
	}

	// perf may show no wait before the run in which the thread exits.
	if len(want) < 15 || len(got) < len(want) || len(got) > len(want)+1 || !slices.Equal(got[:len(want)], want) {
		t.Errorf("waits of %d µs, but perf has %d", got, want)
	}
}
