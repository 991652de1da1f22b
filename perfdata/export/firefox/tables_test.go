package firefox_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/export/firefox"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// A table is an object of columns, with their length.
type table map[string]any

func (t table) length() int { return int(t["length"].(float64)) }

func (t table) at(column string, row int) any { return t[column].([]any)[row] }

// index returns -1 for null.
func (t table) index(column string, row int) int {
	if t.at(column, row) == nil {
		return -1
	}
	return int(t.at(column, row).(float64))
}

type thread struct {
	Name, ProcessName, PID, TID         string
	IsMainThread                        bool
	RegisterTime, ProcessStartupTime    float64
	UnregisterTime, ProcessShutdownTime *float64

	Samples, Markers, StackTable, FrameTable, FuncTable, ResourceTable table
}

type profile struct {
	Meta struct {
		Categories   []struct{ Name string }
		MarkerSchema []struct{ Name string }
	}
	Libs     []struct{ Path, CodeID, BreakpadID string }
	Threads  []thread
	Counters []struct{ Samples table }
	Shared   struct{ StringArray []string }
}

// parse decodes a profile, and checks what the profiler relies on.
func parse(t *testing.T, data []byte) *profile {
	t.Helper()
	p := new(profile)
	check(t, json.Unmarshal(data, p))
	if len(p.Threads) == 0 {
		t.Error("no threads")
	}

	seen := map[string]bool{}
	for i := range p.Threads {
		th := &p.Threads[i]
		p.checkThread(t, th)
		if seen[th.TID] || (th.IsMainThread && seen["main of "+th.PID]) {
			t.Errorf("thread %s repeats an id or a main thread", th.TID)
		}
		seen[th.TID] = true
		if th.IsMainThread {
			seen["main of "+th.PID] = true
		}
	}
	for _, counter := range p.Counters {
		checkLengths(t, counter.Samples)
	}
	return p
}

func checkLengths(t *testing.T, tables ...table) {
	t.Helper()
	for _, columns := range tables {
		for name, value := range columns {
			if column, ok := value.([]any); ok && len(column) != columns.length() {
				t.Fatalf("%s has %d of %d rows", name, len(column), columns.length())
			}
		}
	}
}

func (p *profile) checkThread(t *testing.T, th *thread) {
	t.Helper()
	checkLengths(t, th.Samples, th.Markers, th.StackTable, th.FrameTable, th.FuncTable, th.ResourceTable)

	within := func(from table, column string, least, limit int) {
		for row := range from.length() {
			if index := from.index(column, row); index < least || index >= limit {
				t.Fatalf("%s[%d] is %d, outside [%d, %d)", column, row, index, least, limit)
			}
		}
	}
	stringCount := len(p.Shared.StringArray)
	within(th.Samples, "stack", 0, th.StackTable.length())
	within(th.StackTable, "frame", 0, th.FrameTable.length())
	within(th.FrameTable, "func", 0, th.FuncTable.length())
	within(th.FrameTable, "category", 0, len(p.Meta.Categories))
	within(th.FuncTable, "name", 0, stringCount)
	within(th.FuncTable, "fileName", -1, stringCount)
	within(th.FuncTable, "resource", -1, th.ResourceTable.length())
	within(th.ResourceTable, "lib", 0, len(p.Libs))
	within(th.ResourceTable, "name", 0, stringCount)
	within(th.Markers, "name", 0, stringCount)
	within(th.Markers, "category", 0, len(p.Meta.Categories))

	for row := range th.StackTable.length() {
		if th.StackTable.index("prefix", row) >= row {
			t.Fatalf("stack %d comes before its prefix", row)
		}
	}
	for row := range th.Samples.length() {
		const year = 365 * 24 * 3600e3 // a step back would wrap to far more
		if step := th.Samples.at("timeDeltas", row).(float64); step < 0 || step > 100*year {
			t.Fatalf("sample %d is %v ms after the last", row, step)
		}
	}
	for row := range th.Markers.length() {
		kind := th.Markers.at("data", row).(map[string]any)["type"]
		if !slices.Contains(p.Meta.MarkerSchema, struct{ Name string }{Name: kind.(string)}) {
			t.Fatalf("no schema for %v", kind)
		}
	}
}

// stack spells a row of the stack table, outermost first. The kernel's functions start with "k:".
func (p *profile) stack(th *thread, row int) string {
	var names []string
	for ; row >= 0; row = th.StackTable.index("prefix", row) {
		frame := th.StackTable.index("frame", row)
		name := p.Shared.StringArray[th.FuncTable.index("name", th.FrameTable.index("func", frame))]
		if p.Meta.Categories[th.FrameTable.index("category", frame)].Name == "Kernel" {
			name = "k:" + name
		}
		names = append(names, name)
	}
	slices.Reverse(names)
	return strings.Join(names, ";")
}

func open(t *testing.T, path string) *session.Session {
	t.Helper()
	f, err := perfdata.Open(path, nil)
	check(t, err)
	s := session.New(f, nil)
	t.Cleanup(func() {
		check(t, s.Close())
		check(t, f.Close())
	})
	return s
}

func convert(t *testing.T, s *session.Session, opts *export.Options) *profile {
	t.Helper()
	var out bytes.Buffer
	check(t, firefox.Write(&out, s, opts))
	return parse(t, out.Bytes())
}

func TestEveryRecordingGivesSoundTablesWithAllItsSamples(t *testing.T) {
	for _, recording := range testenv.Recordings(t) {
		const mostSamples = 5000 // decoding the JSON of more is slow
		if !recording.Whole || recording.Samples > mostSamples {
			continue
		}

		t.Run(recording.Name, func(t *testing.T) {
			want := 0
			for s := open(t, recording.Path); s.Next(); {
				want++
			}

			got := 0
			for _, th := range convert(t, open(t, recording.Path), nil).Threads {
				got += th.Samples.length()
			}
			equal(t, "samples", got, want)
		})
	}
}
