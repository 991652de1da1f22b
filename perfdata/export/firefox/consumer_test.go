package firefox_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
)

// A viewer is a daemon of Mozilla's profiler-cli that has loaded a profile.
type viewer struct {
	t        *testing.T
	sessions string
}

func (v viewer) command(args ...string) *exec.Cmd {
	cmd := exec.Command(testenv.Tool(v.t, "profiler-cli"), args...) // it also runs after the test's context is done
	cmd.Env = append(os.Environ(), "PROFILER_CLI_SESSION_DIR="+v.sessions)
	return cmd
}

// load starts a viewer. Its symbol server is on loopback, since the default is Mozilla's.
func load(t *testing.T, path string) viewer {
	t.Helper()
	symbols := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("a profile with names asks for %s", r.URL)
		http.NotFound(w, r)
	}))
	t.Cleanup(symbols.Close)

	// The path of the daemon's socket must be short, which that of t.TempDir is not.
	sessions, err := os.MkdirTemp("", "viewer")
	check(t, err)
	v := viewer{t: t, sessions: sessions}
	t.Cleanup(func() {
		testenv.Output(t, v.command("stop", "--all"))
		check(t, os.RemoveAll(sessions))
	})

	// On a busy machine, load gives up on a daemon that still starts.
	out, err := v.command("load", path, "--session", "test", "--symbol-server", symbols.URL).CombinedOutput()
	for deadline := time.Now().Add(time.Minute); err != nil; time.Sleep(time.Second) {
		if time.Now().After(deadline) {
			t.Fatalf("%v\n%s", err, out)
		}
		err = v.command("profile", "info", "--session", "test").Run()
	}
	return v
}

func (v viewer) ask(answer any, question string) {
	v.t.Helper()
	out := testenv.Output(v.t, v.command(strings.Fields(question+" --json --session test")...))
	check(v.t, json.Unmarshal([]byte(out), answer))
}

type figures struct{ Self, Total float64 }

// functions returns the figures of a track's functions in the test's program.
func (v viewer) functions(track int) map[string]figures {
	var answer struct {
		Functions []struct {
			Name, Library             string
			SelfSamples, TotalSamples float64
		}
	}
	v.ask(&answer, fmt.Sprintf("thread functions --limit 0 --thread t-%d", track))

	all := map[string]figures{}
	for _, f := range answer.Functions {
		if f.Library == "faults" {
			all[f.Name] = figures{Self: f.SelfSamples, Total: f.TotalSamples}
		}
	}
	return all
}

// reported returns perf report's periods of the functions many and few, for each event.
func reported(t *testing.T, path string) map[string][]float64 {
	args := strings.Fields("report --stdio --no-group --no-children -g none -F period,sym -i")
	periods := map[string][]float64{}
	for line := range strings.Lines(testenv.Output(t, testenv.Perf(t, "7.3", append(args, path)...))) {
		fields := strings.Fields(line)
		if len(fields) >= 3 && fields[1] == "[.]" {
			period, err := strconv.ParseFloat(fields[0], 64)
			check(t, err)
			periods[fields[2]] = append(periods[fields[2]], period)
		}
	}
	return periods
}

func TestTheProfilerShowsTheTrueFigures(t *testing.T) {
	testenv.Tool(t, "profiler-cli")
	perfdump := testenv.Build(t, "./cmd/perfdump")
	program := filepath.Join(t.TempDir(), "faults")
	testenv.Output(t, exec.Command(testenv.Tool(t, "gcc"), "-O0", "-g", "-o", program, "testdata/faults.c"))

	record := func(t *testing.T, flags string) string {
		path := filepath.Join(t.TempDir(), "perf.data")
		args := strings.Fields("record -q -N --no-bpf-event -m 8M -o " + path + " " + flags)
		piped := testenv.Output(t, testenv.Perf(t, "7.3", append(args, program)...))
		if piped != "" {
			check(t, os.WriteFile(path, []byte(piped), 0o600))
		}
		return path
	}
	export := func(t *testing.T, recording, name string, flags ...string) string {
		out := filepath.Join(t.TempDir(), name)
		testenv.Output(t, exec.Command(perfdump, append([]string{"export", recording, "-o", out}, flags...)...))
		return out
	}

	t.Run("zstd in a pipe", func(t *testing.T) {
		recording := record(t, "-e page-faults:u -c 1 -g -z -o -")
		got := load(t, export(t, recording, "out.json.gz")).functions(0)

		equal(t, "many", got["many"], figures{Self: 300, Total: 300})
		equal(t, "few", got["few"], figures{Self: 100, Total: 100})
		equal(t, "both", got["both"], figures{Self: 0, Total: 400})
		equal(t, "perf's many", reported(t, recording)["many"], []float64{got["many"].Self})
	})

	t.Run("inherited group", func(t *testing.T) {
		recording := record(t, "-e {page-faults/period=10/u,minor-faults:u}:S -g")
		v := load(t, export(t, recording, "out.json"))

		leader := v.functions(0)
		member := v.functions(1)
		want := reported(t, recording)
		for _, name := range []string{"many", "few"} {
			equal(t, name, []float64{leader[name].Self, member[name].Self}, want[name])
		}

		var answer struct{ Counters []struct{ Name string } }
		v.ask(&answer, "counter list")
		if len(answer.Counters) != 1 || !strings.HasPrefix(answer.Counters[0].Name, "minor-faults") {
			t.Errorf("counters: %v", answer.Counters)
		}
	})

	t.Run("unwound with lines", func(t *testing.T) {
		out := export(t, record(t, "-e page-faults:u -c 1 --call-graph dwarf,1024"), "out.json", "--lines")
		got := load(t, out).functions(0)
		equal(t, "the inlined touch", got["touch"], figures{Self: 400, Total: 400})
		equal(t, "many", got["many"], figures{Self: 0, Total: 300})
		equal(t, "both", got["both"], figures{Self: 0, Total: 400})

		data, err := os.ReadFile(out)
		check(t, err)
		equal(t, "inlined frames", inlinedFrames(parse(t, data), "touch"), []string{"faults.c:8 at depth 1"})
	})

	t.Run("tracepoints", func(t *testing.T) {
		recording := testenv.Own(t, "7.3-tracepoint.data")
		want := map[string]int{}
		for line := range strings.Lines(testenv.Output(t, testenv.Perf(t, "7.3", "script", "-G", "-F", "event", "-i", recording))) {
			want[strings.TrimSuffix(strings.TrimSpace(line), ":")]++
		}
		equal(t, "markers", load(t, export(t, recording, "out.json")).tracepoints(), want)
	})
}

// tracepoints counts the markers of all tracks that are tracepoints with a stack and fields.
func (v viewer) tracepoints() map[string]int {
	var list struct {
		Threads []struct{ ThreadHandle string }
	}
	v.ask(&list, "thread list --limit 0")
	var handles []string
	for _, th := range list.Threads {
		handles = append(handles, th.ThreadHandle)
	}

	var answer struct {
		FlatMarkers []struct {
			Name     string
			HasStack bool
			Fields   []struct{ Key string }
		}
	}
	v.ask(&answer, "thread markers --list --limit 0 --category Tracepoint --thread "+strings.Join(handles, ","))

	counts := map[string]int{}
	for _, m := range answer.FlatMarkers {
		if m.HasStack && len(m.Fields) > 0 {
			counts[m.Name]++
		}
	}
	return counts
}

// inlinedFrames describes the frames of a function in the first track.
func inlinedFrames(p *profile, name string) []string {
	frames := p.Threads[0].FrameTable
	functions := p.Threads[0].FuncTable

	var found []string
	for row := range frames.length() {
		function := frames.index("func", row)
		if p.Shared.StringArray[functions.index("name", function)] == name {
			file := filepath.Base(p.Shared.StringArray[functions.index("fileName", function)])
			found = append(found, fmt.Sprintf("%s:%d at depth %d", file, frames.index("line", row), frames.index("inlineDepth", row)))
		}
	}
	return found
}
