package edit_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

func keep[T any](all []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(v T) bool { return !wanted(v) })
}

func TestFilteredSamplesResolveAsTheyDid(t *testing.T) {
	eachWhole(t, func(t *testing.T, rec testenv.Recording) {
		all, events := samples(t, rec.Path), open(t, rec.Path).Meta().Events
		if len(all) == 0 || uint64(len(all)) < rec.Samples || all[0].Time == 0 || strings.Contains(rec.Name, "spe") {
			return
		}
		mid, last := all[len(all)/2], all[len(all)-1]
		check := func(f edit.Filter, wanted func(sample) bool) {
			t.Helper()
			t.Logf("%+v", f)
			equal(t, keep(all, wanted), samples(t, through(t, rec.Path, nil, f)))
		}
		check(edit.Filter{TIDs: []int32{last.TID}}, func(s sample) bool { return s.TID == last.TID })
		check(edit.Filter{Time: edit.TimeRange{From: &edit.Instant{NS: mid.Time}}, PIDs: []int32{mid.PID}},
			func(s sample) bool { return s.Time >= mid.Time && s.PID == mid.PID })
		if mid.Comm[0] != ':' {
			check(edit.Filter{Comms: []string{mid.Comm}}, func(s sample) bool { return s.Comm == mid.Comm })
		}
		var named []int
		for i, e := range events {
			if e.Name == last.Event {
				named = append(named, i)
			}
		}
		check(edit.Filter{Events: named}, func(s sample) bool { return s.Event == last.Event })
	})
}

func TestPerfShowsTheFilteredSamplesWithTheirPeriods(t *testing.T) {
	for name, versions := range map[string][]string{
		"6.1-callchain.data": testenv.PerfVersions, "6.1-group.data": testenv.PerfVersions, "7.3-group-inherit.data": {"7.3"}, "7.3-defer.data": {"7.3"},
	} {
		path := testenv.Own(t, name)
		out := through(t, path, nil, edit.Filter{Every: 5})
		for _, version := range versions {
			if got, all := perfCount(t, version, out), perfCount(t, version, path); got != (all+4)/5 {
				t.Errorf("%s: perf %s finds %d of %d samples", name, version, got, all)
			}
			all := perfSamples(t, version, path, allFields)
			for _, s := range perfSamples(t, version, out, allFields) {
				if !slices.Contains(all, s) {
					t.Fatalf("%s: perf %s shows a new sample: %s", name, version, s)
				}
			}
		}
	}
}

func TestFilterKeepsAncestorsAndDropsOtherProcesses(t *testing.T) {
	at := func(time uint64) records.SampleID { return records.SampleID{Time: time} }
	library := func(pid int32, time uint64, name string) records.Body {
		return &records.Mmap{Misc: records.ModeUser, PID: pid, TID: pid, Addr: 0x1000, Len: 0x1000, Filename: []byte(name), SampleID: at(time)}
	}
	hit := func(pid, cpu int32, time uint64) records.Body {
		return &records.Sample{Misc: records.ModeUser, PID: pid, TID: pid, CPU: cpu, IP: 0x1010, Time: time}
	}
	path := fixture(t, clockEvent(header.SampleCPU, 0),
		&records.Comm{PID: 1, TID: 1, Comm: []byte("parent"), SampleID: at(1)}, library(1, 2, "/inherited"),
		&records.Comm{PID: 9, TID: 9, Comm: []byte("stranger"), SampleID: at(3)}, library(9, 4, "/foreign"),
		&records.Fork{PID: 2, TID: 2, PPID: 1, PTID: 1, SampleID: at(5)}, library(1, 6, "/later"),
		hit(9, 0, 1e9), hit(2, 1, 2e9), hit(2, 0, 3e9), hit(2, 1, 9e9))
	window, _ := edit.ParseTimeRange("1s..2.5s")
	out := through(t, path, nil, edit.Filter{CPUs: []int32{1}, Time: window})
	equal(t, []sample{{"cpu-clock", "parent", 2, 2, 1, 2e9, 1, []string{"/inherited+0x10"}}}, samples(t, out))
	for _, word := range []string{"stranger", "/foreign", "/later"} {
		if strings.Contains(string(content(t, out)), word) {
			t.Errorf("%s is still there", word)
		}
	}
}

func TestMaxStackKeepsTheInnermostFrames(t *testing.T) {
	for _, name := range []string{"7.3-defer.data", "6.12-deep.data"} {
		want := samples(t, testenv.Own(t, name))
		for i := range want {
			want[i].Stack = want[i].Stack[:min(3, len(want[i].Stack))]
		}
		out := through(t, testenv.Own(t, name), nil, edit.Filter{MaxStack: 3})
		equal(t, want, samples(t, out))
	}
}

func TestKernelLeaksAreDroppedOrMasked(t *testing.T) {
	const kernel, user = 0xffffffff81000123, 0x401000
	meta := clockEvent(header.SampleCallchain|header.SampleAddr|header.SampleRegsIntr|header.SampleBranchStack, header.FlagExcludeKernel)
	meta.Events[0].Attr.SampleRegsIntr = 1 << 8
	path := fixture(t, meta,
		&records.Sample{
			Misc: records.ModeKernel, IP: kernel, Addr: kernel, Time: 1, RegsIntr: records.Regs{ABI: records.ABI64, Values: []uint64{kernel}},
			Callchain:   records.Callchain{uint64(records.ContextKernel), kernel, uint64(records.ContextUser), user, user + 8},
			BranchStack: []records.Branch{{From: user, To: kernel}, {From: user, To: user + 4}},
		},
		&records.Sample{Misc: records.ModeUser, IP: user + 1, Time: 2})
	if got := samples(t, through(t, path, nil, edit.Filter{KernelLeaks: edit.DropLeaks})); len(got) != 1 || got[0].Time != 2 {
		t.Errorf("after dropping: %v", got)
	}
	r := open(t, through(t, path, nil, edit.Filter{KernelLeaks: edit.MaskLeaks})).Records(perfdata.FileOrder)
	var got records.Sample
	if !r.Next() || got.Decode(r.Record()) != nil {
		t.Fatal(r.Err())
	}
	want := records.Sample{
		Misc: records.ModeUser, IP: user, Time: 1, Callchain: records.Callchain{uint64(records.ContextUser), user, user + 8},
		BranchStack: []records.Branch{{From: user, To: user + 4}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestRealKernelLeaksAreDropped(t *testing.T) {
	path := testenv.Public(t, "quipper/perf.data.piped.header_features_aligned-6.12")
	for policy, want := range map[edit.LeakPolicy]int{edit.DropLeaks: 7, edit.MaskLeaks: 9} {
		got := perfSamples(t, "6.12", through(t, path, nil, edit.Filter{KernelLeaks: policy}), "time,ip")
		if len(got) != want || strings.Contains(fmt.Sprint(got), "ffffffff") {
			t.Errorf("policy %d leaves %v", policy, got)
		}
	}
}

func TestFilterRefusesAFieldThatWasNotRecorded(t *testing.T) {
	_, err := edit.Copy(open(t, fixture(t, clockEvent(0, 0))), edit.Output{Writer: io.Discard}, nil, edit.Filter{CPUs: []int32{0}})
	if err == nil || !strings.Contains(err.Error(), "--sample-cpu") {
		t.Errorf("got %v", err)
	}
}

func TestParseTimeRange(t *testing.T) {
	for text, want := range map[string]edit.TimeRange{
		"2s..3.5s":        {From: &edit.Instant{NS: 2e9, Relative: true}, To: &edit.Instant{NS: 35e8, Relative: true}},
		" 300 ms .. ":     {From: &edit.Instant{NS: 3e8, Relative: true}},
		"..3606.34481301": {To: &edit.Instant{NS: 3606_344813010}},
		"1000,2000":       {From: &edit.Instant{NS: 1000}, To: &edit.Instant{NS: 2000}},
	} {
		if got, err := edit.ParseTimeRange(text); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%q: %v, %s", text, err, cmp.Diff(want, got))
		}
	}
	for _, text := range []string{"", "2s", "3s..2s", "1,5s..2s", "-1s..", "soon.."} {
		if _, err := edit.ParseTimeRange(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}
