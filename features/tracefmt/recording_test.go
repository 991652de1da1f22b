package tracefmt_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// A hit is a tracepoint sample with its fields as text.
type hit struct {
	event  string
	fields map[string]string
}

// hits reads a recording in time order, and checks that its blob encodes to the same bytes.
func hits(t *testing.T, path string) (all []hit) {
	t.Helper()
	file, err := perfdata.Open(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	meta := file.Meta()
	d, err := tracefmt.FromFeatures(meta.Features)
	if err != nil {
		t.Fatal(err)
	}
	sec, _ := meta.Features.Section(features.IDTracingData)
	if b, err := d.Append(nil); err != nil || !bytes.HasPrefix(sec.Data, b) || len(sec.Data)-len(b) > 7 {
		t.Errorf("a blob of %d bytes encodes to %d others, %v", len(sec.Data), len(b), err)
	}
	for rec := range testenv.Each(t, file.Records(perfdata.TimeOrder)) {
		if rec.Type() != records.TypeSample {
			continue
		}
		var s records.Sample
		if err := s.Decode(rec); err != nil {
			t.Fatal(err)
		}
		format := d.Format(meta.Events[s.Event].Attr.Config)
		h := hit{format.System + ":" + format.Name, map[string]string{}}
		for _, field := range format.Fields {
			v, err := field.Value(s.Raw)
			if err != nil {
				t.Fatal(err)
			}
			h.fields[field.Name] = v.String()
		}
		all = append(all, h)
	}
	return all
}

func TestFieldsMatchLinuxTracepoints(t *testing.T) {
	text, err := os.ReadFile(testenv.Public(t, "linuxtracepoints/perf.data.decoded.json"))
	if err != nil {
		t.Fatal(err)
	}
	// The other events hold an encoding of that project's own, and the file as a whole is not JSON.
	lines := regexp.MustCompile(`\{"n":"sched:sched_switch".*\}`).FindAll(text, -1)
	// That decoder sorts within a round only.
	stamp := regexp.MustCompile(`"time":"[^"]*"`)
	slices.SortStableFunc(lines, func(a, b []byte) int { return bytes.Compare(stamp.Find(a), stamp.Find(b)) })
	var got []hit
	for _, h := range hits(t, testenv.Public(t, "linuxtracepoints/perf.data")) {
		if h.event == "sched:sched_switch" {
			got = append(got, h)
		}
	}
	if len(got) != len(lines) || len(got) == 0 {
		t.Fatalf("%d switches, want %d", len(got), len(lines))
	}
	for i, line := range lines {
		var want map[string]any
		if err := json.Unmarshal(line, &want); err != nil {
			t.Fatal(err)
		}
		delete(want, "n")
		delete(want, "meta")
		for name, value := range want {
			if n, err := strconv.ParseInt(fmt.Sprint(value), 0, 64); err == nil {
				value = n
			}
			if got[i].fields[name] != fmt.Sprint(value) {
				t.Fatalf("switch %d: %s is %s, want %v", i, name, got[i].fields[name], value)
			}
		}
	}
}

// printed returns a pattern for what the kernel's print format makes of a hit.
func printed(h hit) string {
	pattern := map[string]string{
		"sched:sched_switch": "prev_comm=${prev_comm} prev_pid=${prev_pid} prev_prio=${prev_prio} prev_state=\\S+ ==> " +
			"next_comm=${next_comm} next_pid=${next_pid} next_prio=${next_prio}",
		"sched:sched_process_exec": "filename=${filename} pid=${pid} old_pid=${old_pid}",
		"sched:sched_process_fork": "comm=${parent_comm} pid=${parent_pid} child_comm=${child_comm} child_pid=${child_pid}",
		"raw_syscalls:sys_enter":   `NR ${id} \(${args}\)`,
		"raw_syscalls:sys_exit":    "NR ${id} = ${ret}",
	}[h.event]
	return "^" + h.event + ": +" + os.Expand(pattern, func(name string) string {
		var args []uint64
		if name == "args" && json.Unmarshal([]byte(h.fields[name]), &args) == nil {
			return strings.ReplaceAll(strings.Trim(fmt.Sprintf("%x", args), "[]"), " ", ", ")
		}
		return regexp.QuoteMeta(h.fields[name])
	}) + "$"
}

func TestFieldsMatchPerfScript(t *testing.T) {
	for _, version := range testenv.PerfVersions {
		t.Run(version, func(t *testing.T) {
			path := testenv.Own(t, version+"-tracepoint.data")
			got := hits(t, path)
			out := testenv.Output(t, testenv.Perf(t, version, "script", "-f", "-i", path, "-F", "trace:event,trace"))
			lines := strings.Split(strings.TrimSpace(out), "\n")
			if len(got) != len(lines) {
				t.Fatalf("%d samples, perf prints %d", len(got), len(lines))
			}
			for i, line := range lines {
				if ok, err := regexp.MatchString(printed(got[i]), strings.TrimSpace(line)); !ok {
					t.Fatalf("perf prints %q, we have %v, %v", line, got[i], err)
				}
			}
		})
	}
}
