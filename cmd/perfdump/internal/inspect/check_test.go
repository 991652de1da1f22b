package inspect_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/cmd/perfdump/internal/inspect"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

func open(t *testing.T, path string) *perfdata.File {
	t.Helper()
	f, err := perfdata.Open(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	return f
}

func examine(t *testing.T, path string) *inspect.Check {
	t.Helper()
	c, err := inspect.Examine(open(t, path))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

var typeCount = regexp.MustCompile(`(\w+) events: +(\d+)`)

// perfCounts returns the first table of perf report --stats, or nil if perf fails.
func perfCounts(t *testing.T, version, path string) map[string]uint64 {
	out, err := testenv.Perf(t, version, "report", "--stats", "-f", "-i", path).Output()
	if err != nil || !bytes.Contains(out, []byte("TOTAL")) {
		return nil
	}
	counts := map[string]uint64{}
	for _, m := range typeCount.FindAllStringSubmatch(string(out), -1) {
		if _, seen := counts[m[1]]; !seen {
			counts[m[1]], _ = strconv.ParseUint(m[2], 10, 64)
		}
	}
	return counts
}

// perfReads goes by the samples, since perf often exits with 0 after losing them.
func perfReads(t *testing.T, version, path string, samples uint64) bool {
	if counts := perfCounts(t, version, path); counts != nil && counts["SAMPLE"] == samples {
		// perf can refuse the attrs and still go on with success, as if there were no events.
		events, err := testenv.Perf(t, version, "evlist", "-i", path).Output()
		return samples > 0 || err == nil && len(events) > 0
	}
	// perf report --stats fails on any pipe with compression or a payload, even perf's own.
	stored, err := os.ReadFile(path)
	if err != nil || stored[8] != header.PipeSize {
		return false
	}
	script := testenv.Perf(t, version, "script", "-D", "-i", "-")
	script.Stdin = bytes.NewReader(stored)
	out, err := script.Output()
	return err == nil && uint64(bytes.Count(out, []byte("PERF_RECORD_SAMPLE"))) == samples
}

func TestCheckAgreesWithPerf(t *testing.T) {
	for _, rec := range testenv.Recordings(t) {
		t.Run(rec.Name, func(t *testing.T) {
			t.Parallel()
			c := examine(t, rec.Path)
			if (len(c.Faults) == 0) != rec.Whole || c.Samples != rec.Samples {
				t.Errorf("%d samples, faults %v", c.Samples, c.Faults)
			}
			for _, v := range c.Perf {
				if reads := perfReads(t, v.Version, rec.Path, rec.Samples); reads == v.Refuses {
					t.Errorf("perf %s reads it: %t, but the verdict is %+v", v.Version, reads, v)
				}
			}
		})
	}
}

func TestVerdictsOnBuiltFaults(t *testing.T) {
	event := func(t header.EventType, st header.SampleType) header.Event {
		return header.Event{Name: "a:b", Attr: header.Attr{Type: t, SampleType: header.SampleIP | st, SamplePeriod: 1}}
	}
	build := func(events []header.Event, first records.Body) []byte {
		b, err := writer.Marshal(perfdata.Meta{Events: events}, nil, first, &records.Sample{IP: 1})
		if err != nil {
			t.Fatal(err)
		}
		return b
	}
	one, round := []header.Event{event(1, 0)}, &records.FinishedRound{}
	sound := build(one, round)
	for name, b := range map[string][]byte{
		"sound":               sound,
		"cut in a feature":    sound[:len(sound)-4],
		"cut in the data":     sound[:195],
		"unknown kernel type": build(one, &records.Unknown{RecordType: 40}),
		"unknown user type":   build(one, &records.Unknown{RecordType: 200}),
		"odd size":            build(one, &records.FinishedRound{Extra: []byte{1, 2, 3, 4}}),
		"foreign id":          build(one, &records.IDIndex{Entries: []records.IDIndexEntry{{ID: 99}}}),
		"no ids":              build([]header.Event{event(1, 0), event(0, 0)}, round),
		"no format":           build([]header.Event{event(header.TypeTracepoint, header.SampleRaw)}, round),
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "built.data")
			if err := os.WriteFile(path, b, 0o600); err != nil {
				t.Fatal(err)
			}
			// perf report --stats skips some records that other commands stop at.
			for _, v := range examine(t, path).Perf {
				out, err := testenv.Perf(t, v.Version, "script", "-F", "ip", "-i", path).Output()
				if reads := err == nil && strings.TrimSpace(string(out)) == "1"; reads == v.Refuses {
					t.Errorf("perf %s reads it: %t, but the verdict is %+v", v.Version, reads, v)
				}
			}
		})
	}
}

func TestStatsCountAsPerfDoes(t *testing.T) {
	for _, rec := range testenv.Recordings(t) {
		t.Run(rec.Name, func(t *testing.T) {
			t.Parallel()
			stats, err := inspect.Count(open(t, rec.Path), nil)
			if (err == nil) != rec.Whole || stats.Samples != rec.Samples {
				t.Errorf("%d samples, %v", stats.Samples, err)
			}
			if stored, err := os.ReadFile(rec.Path); err == nil {
				r, err := perfdata.NewReader(bytes.NewReader(stored), perfdata.TimeOrder, nil)
				if err != nil {
					t.Fatal(err)
				}
				if streamed, _ := inspect.CountStream(r); streamed.Text() != stats.Text() {
					t.Errorf("through a session:\n%s\ndirectly:\n%s", streamed.Text(), stats.Text())
				}
			}
			for name, want := range perfCounts(t, "7.3", rec.Path) {
				if got := stats.ByType[name]; got != want && name != "TOTAL" && !strings.HasPrefix(name, "COMPRESSED") {
					t.Errorf("%d %s records, but perf counts %d", got, name, want)
				}
			}
		})
	}
}

func TestRealKernelLeaksAreCounted(t *testing.T) {
	for _, name := range []string{"header_features_aligned-6.12", "header_feautres_group_desc-6.8"} {
		if c := examine(t, testenv.Public(t, "quipper/perf.data.piped."+name)); c.KernelLeaks != 2 {
			t.Errorf("%s: %d leaks, want 2", name, c.KernelLeaks)
		}
	}
}

func TestInfoFitsAScreen(t *testing.T) {
	for _, rec := range testenv.Recordings(t) {
		f := open(t, rec.Path)
		layout, err := f.Layout()
		if err != nil {
			t.Fatal(err)
		}
		info, err := inspect.Summarize(rec.Name, f, layout)
		if text := info.Text(false); (err == nil) != rec.Whole || strings.Count(text, "\n") > 45 || !strings.Contains(text, f.Meta().Events[0].Name) {
			t.Errorf("%v:\n%s", err, text)
		}
	}
}
