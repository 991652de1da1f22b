package export_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata/export"
)

// A scriptSample has the fields of script --json that a selection is about.
type scriptSample struct {
	PID, TID, CPU int32
	Comm          string
	Time          uint64
}

func scriptOf(t *testing.T, path string, flags ...string) (string, []scriptSample) {
	t.Helper()
	out, _ := perfdump(t, 0, append([]string{"script", "--json", "--no-symbols", path}, flags...)...)

	var samples []scriptSample
	for line := range strings.Lines(out) {
		var s scriptSample
		check(t, json.Unmarshal([]byte(line), &s))
		samples = append(samples, s)
	}
	return out, samples
}

// A condition is a flag, and what its documentation says that it keeps.
type condition struct {
	flag  string
	keeps func(scriptSample) bool
}

// conditionsAround returns conditions that the sample a meets.
func conditionsAround(a, b scriptSample, start uint64) []condition {
	from, to := min(a.Time, b.Time), max(a.Time, b.Time)
	conditions := []condition{
		{flag: fmt.Sprint("--pid=", a.PID), keeps: func(s scriptSample) bool { return s.PID == a.PID }},
		{flag: "--comm=" + a.Comm, keeps: func(s scriptSample) bool { return s.Comm == a.Comm }},
		{
			flag:  fmt.Sprintf("--tid=%d,%d", a.TID, b.TID),
			keeps: func(s scriptSample) bool { return s.TID == a.TID || s.TID == b.TID },
		},
		{
			flag:  fmt.Sprintf("--time=%dns..%d", from-start, to),
			keeps: func(s scriptSample) bool { return from <= s.Time && s.Time <= to },
		},
	}
	if a.CPU >= 0 {
		onCPU := func(s scriptSample) bool { return s.CPU == a.CPU }
		conditions = append(conditions, condition{flag: fmt.Sprint("--cpu=", a.CPU), keeps: onCPU})
	}
	return conditions
}

func TestSelectingEqualsFilteringFirst(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	filtered := filepath.Join(t.TempDir(), "filtered.data")

	for _, name := range []string{
		"6.12-threads.data", "6.1-group.data", "7.3-group-inherit.data", "7.3-defer.data",
		"6.1-tracepoint.data", "6.12-zstd-pipe.data", "6.1-two-events.data",
	} {
		path := testenv.Own(t, name)
		whole, samples := scriptOf(t, path)
		pick := func() scriptSample { return samples[random.IntN(len(samples))] }

		start := samples[0].Time
		for _, s := range samples {
			start = min(start, s.Time)
		}

		for range 4 {
			conditions := conditionsAround(pick(), pick(), start)
			order := random.Perm(len(conditions))
			one, other := conditions[order[0]], conditions[order[1]]
			what := fmt.Sprint(name, " ", one.flag, " ", other.flag)

			var want strings.Builder
			for i, line := range strings.SplitAfter(whole, "\n")[:len(samples)] {
				if one.keeps(samples[i]) && other.keeps(samples[i]) {
					want.WriteString(line)
				}
			}
			selected, _ := scriptOf(t, path, one.flag, other.flag)
			equal(t, what, selected, want.String())

			perfdump(t, 0, "filter", path, "-o", filtered, one.flag, other.flag)
			afterFilter, _ := scriptOf(t, filtered)
			equal(t, what+" against filter", selected, afterFilter)
		}
	}
}

func TestSelectionAppliesToSPE(t *testing.T) {
	_, samples := scriptOf(t, testenv.Own(t, "built-spe.data"), "--cpu", "1")
	equal(t, "samples", len(samples), 3)
	for _, s := range samples {
		equal(t, "CPU", s.CPU, 1)
	}
}

func TestEmptySelectionSaysWhatThereIs(t *testing.T) {
	path := fixture{events: []string{"e"}, samples: []sample{at(0, 1, "f"), at(0, 1, "f")}}.write(t)
	out := filepath.Join(t.TempDir(), "out.folded")

	for _, command := range [][]string{{"script"}, {"top"}, {"top", "--callers", "f"}, {"export", "-o", out}, {"filter", "-o", out}} {
		_, messages := perfdump(t, 0, append(command, path, "--pid=1", "--tid=1", "--comm=x", "--time=1s..")...)
		contains(t, messages, "the pids 7\n", "the tids 8\n", `names "app"`, "0.000001000..0.000001001")
		if strings.Contains(messages, "the recording has none") {
			t.Errorf("%s calls the recording empty:\n%s", command, messages)
		}
	}

	_, messages := perfdump(t, 0, "top", path, "--cpu=0")
	contains(t, messages, "--sample-cpu")
}

func TestFileDefaultsToPerfData(t *testing.T) {
	path := fixture{events: []string{"e"}, samples: []sample{at(0, 5, "k:f")}}.write(t)
	dir := filepath.Dir(path)

	for _, command := range []string{"stats", "records", "script", "top", "check", "disasm"} {
		want, _ := perfdump(t, 0, command, path)
		equal(t, command, run(t, dir, perfdumpPath(t), command), want)

		_, messages := perfdump(t, 2, command)
		contains(t, messages, "there is no perf.data")
	}

	run(t, dir, perfdumpPath(t), "export", "-o", "out.folded")
	got, err := os.ReadFile(filepath.Join(dir, "out.folded"))
	check(t, err)
	equal(t, "export", string(got), "app;f 5\n")
}

func TestTracepointNeedsNoSystem(t *testing.T) {
	var events []header.Event
	for _, name := range []string{"sched:sched_switch", "a:exit", "b:exit", "x:cycles"} {
		events = append(events, header.Event{Name: name, Attr: header.Attr{Type: header.TypeTracepoint}})
	}
	events = append(events, header.Event{Name: "cycles:u"})

	for name, want := range map[string]int{"sched_switch": 0, "b:exit": 2, "cycles": 4} {
		got, err := export.Select(events, name)
		check(t, err)
		equal(t, name, got, []int{want})
	}

	_, err := export.Select(events, "exit")
	contains(t, fmt.Sprint(err), "could mean any of a:exit, b:exit")
	_, err = export.Select(events, "u")
	contains(t, fmt.Sprint(err), "no event is named")

	perfdump(t, 0, "filter", testenv.Own(t, "6.1-tracepoint.data"), "--event", "sched_process_exec", "-o", os.DevNull)
}
