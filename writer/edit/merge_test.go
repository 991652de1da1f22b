package edit_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

func merge(t *testing.T, paths ...string) (string, error) {
	var files []*perfdata.File
	for _, path := range paths {
		files = append(files, open(t, path))
	}
	out := filepath.Join(t.TempDir(), "merged.data")
	_, err := edit.Merge(files, edit.Output{Path: out}, nil)
	return out, err
}

func TestMergeHasTheSamplesOfAllItsInputs(t *testing.T) {
	for _, names := range [][]string{
		{"6.1-callchain.data", "6.12-callchain.data", "7.3-zstd.data"},
		{"6.1-group.data", "6.1-group.data"},
		{"6.1-tracepoint.data", "6.12-mixed.data", "6.12-tracepoint-pipe.data"},
		{"6.12-threads.data", "7.3-dwarf-max.data", "7.3-group-inherit.data", "7.3-defer.data"},
	} {
		t.Run(strings.Join(names, "+"), func(t *testing.T) {
			var paths, want, got []string
			for _, name := range names {
				paths = append(paths, testenv.Own(t, name))
				for _, s := range samples(t, testenv.Own(t, name)) {
					want = append(want, fmt.Sprint(s))
				}
			}
			out, err := merge(t, paths...)
			if err != nil {
				t.Fatal(err)
			}
			for _, s := range samples(t, out) {
				got = append(got, fmt.Sprint(s))
			}
			equal(t, slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got)))
			var last uint64
			for rec := range testenv.Each(t, open(t, out).Records(perfdata.FileOrder)) {
				if time, _ := rec.Time(); rec.Type() == records.TypeSample {
					if time < last {
						t.Fatalf("time %d follows %d", time, last)
					}
					last = time
				}
			}

			const fields = "comm,pid,tid,time,period"
			want = nil
			for _, path := range paths {
				want = append(want, perfSamples(t, "7.3", path, fields)...)
			}
			slices.Sort(want)
			equal(t, want, perfSamples(t, "7.3", out, fields))
			if !strings.Contains(t.Name(), "defer") {
				equal(t, want, perfSamples(t, "6.1", out, fields))
				equal(t, want, perfSamples(t, "6.12", out, fields))
			}
		})
	}
}

func TestMergeUnitesEqualEventsAndKeepsEachRecordingsStart(t *testing.T) {
	recording := func(name string, time uint64) string {
		return fixture(t, clockEvent(0, 0), &records.Comm{PID: 5, TID: 5, Comm: []byte(name)}, &records.Sample{PID: 5, TID: 5, Time: time})
	}
	out, err := merge(t, recording("second", 200), recording("first", 100))
	if err != nil {
		t.Fatal(err)
	}
	got := samples(t, out)
	if n := len(open(t, out).Meta().Events); n != 1 || len(got) != 2 || got[0].Comm != "first" || got[1].Comm != "second" {
		t.Errorf("%d events, samples %v", n, got)
	}
}

func TestMergeRefusesOtherMachinesAndBoots(t *testing.T) {
	recording := func(host string, kernel uint64, comm string) string {
		meta := clockEvent(0, 0)
		if err := meta.Features.Put(&features.Hostname{Name: host}); err != nil {
			t.Fatal(err)
		}
		return fixture(t, meta, &records.Mmap{Misc: records.ModeKernel, PID: -1, Addr: kernel, Pgoff: kernel, Len: 1 << 20, Filename: []byte("[kernel.kallsyms]_text")},
			&records.Comm{PID: 5, TID: 5, Comm: []byte(comm)}, &records.Sample{PID: 5, TID: 5, Time: 9})
	}
	const base = 0xffffffff81000000
	for why, other := range map[string]string{
		"host names": recording("b", base, "x"), "different boots": recording("a", base+1<<21, "x"), "process 5": recording("a", base, "y"),
	} {
		if _, err := merge(t, recording("a", base, "x"), other); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("got %v, want %q", err, why)
		}
	}
}
