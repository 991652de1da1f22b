package perfetto

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/internal/timeline"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func open(t *testing.T, recording []byte) *session.Session {
	s := session.New(must(perfdata.FromBytes(recording, nil)), nil)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func own(t *testing.T, name string) []byte { return must(os.ReadFile(testenv.Own(t, name+".data"))) }

// convert takes names from the folder symfs alone.
func convert(t *testing.T, recording []byte, symfs string, internLimit int) []byte {
	s := open(t, recording)
	symbols := symbolize.New(s, &symbolize.Options{Symfs: symfs, Hermetic: true, Unwind: true, Lines: true})
	defer symbols.Close()

	var trace bytes.Buffer
	if err := errors.Join(write(&trace, s, &export.Options{Symbolizer: symbols}, internLimit), s.Err()); err != nil {
		t.Fatal(err)
	}
	return trace.Bytes()
}

func traceOf(t *testing.T, recording []byte) []byte {
	return convert(t, recording, "", maxInternedBytes)
}

// build makes a recording of one event, with more fields than the usual.
func build(more header.SampleType, bodies ...records.Body) []byte {
	attr := header.Attr{
		Type:       header.TypeSoftware,
		SampleType: header.SampleIP | header.SampleTID | header.SampleTime | header.SamplePeriod | more,
		Flags:      header.FlagSampleIDAll,
	}
	return must(writer.Marshal(perfdata.Meta{Events: []header.Event{{Name: "clock", Attr: attr}}}, nil, bodies...))
}

func at(time uint64, cpu, tid int32) records.SampleID {
	return records.SampleID{Time: time, CPU: cpu, PID: tid, TID: tid}
}

func in(id records.SampleID) records.Body { return &records.Switch{SampleID: id} }

func out(id records.SampleID) records.Body {
	return &records.Switch{Misc: records.MiscSwitchOut, SampleID: id}
}

func TestEveryRecordingDecodesWithAllItsSamples(t *testing.T) {
	for _, name := range []string{"7.3-zstd", "7.3-pipe", "7.3-zstd-pipe", "7.3-defer", "6.12-mixed", "built-big-endian"} {
		all := testenv.Recordings(t)
		row := all[slices.IndexFunc(all, func(r testenv.Recording) bool { return r.Name == name+".data" })]
		equal(t, len(decode(t, traceOf(t, own(t, name))).samples), int(row.Samples))
	}
}

func TestStacksAreUnwoundAndStartAtTheRoot(t *testing.T) {
	d := decode(t, convert(t, own(t, "stacks/amd64"), testenv.Own(t, "stacks"), maxInternedBytes))

	const faults = 100 // that the program takes in touch
	whole := 0
	for _, s := range d.samples {
		if strings.Contains(s, " _start;start;main;") && strings.HasSuffix(s, ";touch") {
			whole++
		}
	}
	equal(t, whole, faults)
}

func TestFullTablesStartOverAndLoseNothing(t *testing.T) {
	for _, name := range []string{"stacks/amd64", "7.3-defer"} {
		roomy := decode(t, convert(t, own(t, name), testenv.Own(t, "stacks"), maxInternedBytes))
		tight := decode(t, convert(t, own(t, name), testenv.Own(t, "stacks"), 2000))

		equal(t, tight.samples, roomy.samples)
		if tight.clears <= roomy.clears {
			t.Errorf("%s: the tables never started over", name)
		}
	}
}

func TestCountsAddUpByCPUAndFramesNeedNoMap(t *testing.T) {
	d := decode(t, traceOf(t, build(header.SampleCPU,
		&records.Sample{PID: 7, TID: 7, Time: 1, CPU: 0, Period: 10},
		&records.Sample{PID: 7, TID: 8, Time: 2, CPU: 1, Period: 5},
		&records.Sample{PID: 7, TID: 8, Time: 3, CPU: 0, Period: 10},
	)))
	equal(t, d.samples, []string{"1 clock 7 10 [unknown]", "2 clock 8 5 [unknown]", "3 clock 8 20 [unknown]"})
	equal(t, d.names, map[uint64]string{7: "", 8: ""})
}

func TestNameCutWithinACharacterIsUTF8(t *testing.T) {
	d := decode(t, traceOf(t, build(0, &records.Comm{PID: 7, TID: 7, Comm: []byte("caf\xc3"), SampleID: at(1, 0, 7)})))
	equal(t, d.names, map[uint64]string{7: "caf\uFFFD"})
}

func TestSwitchesBecomeAnUnbrokenChain(t *testing.T) {
	const preempted = records.MiscSwitchOut | records.MiscSwitchPreempt
	tests := map[string]struct {
		bodies []records.Body
		want   []string
	}{
		"with idle time between runs": {
			bodies: []records.Body{
				in(at(1, 1, 7)), out(at(2, 1, 7)),
				in(at(4, 1, 8)), &records.Switch{Misc: preempted, SampleID: at(5, 1, 8)},
				in(at(5, 1, 7)), &records.Exit{PID: 7, TID: 7, SampleID: at(9, 1, 7)},
			},
			want: []string{"cpu1 1 0/0>7", "cpu1 2 7/1>0", "cpu1 4 0/0>8", "cpu1 5 8/0>7", "cpu1 9 7/16>0"},
		},
		"from an exec to the end of the recording": {
			bodies: []records.Body{
				&records.Comm{Misc: records.MiscCommExec, PID: 7, TID: 7, Comm: []byte("a"), SampleID: at(1, 0, 7)},
				out(at(2, 0, 7)), in(at(3, 0, 7)), &records.Sample{PID: 7, TID: 7, Time: 6},
			},
			want: []string{"cpu0 1 0/0>7", "cpu0 2 7/1>0", "cpu0 3 0/0>7", "cpu0 6 7/0>0"},
		},
		"for a thread that lost its id by exiting": {
			bodies: []records.Body{
				&records.SwitchCPUWide{SampleID: at(1, 0, 7)},
				&records.Exit{PID: 7, TID: 7, SampleID: at(2, 0, 7)},
				&records.SwitchCPUWide{Misc: records.MiscSwitchOut, SampleID: at(3, 0, -1)},
			},
			want: []string{"cpu0 1 0/0>7", "cpu0 3 7/16>0"},
		},
		"without a run that spans a loss": {
			bodies: []records.Body{
				in(at(1, 0, 7)), &records.Lost{Lost: 2, SampleID: at(5, 0, 7)}, out(at(6, 0, 7)),
				in(at(7, 0, 7)), out(at(8, 0, 7)),
			},
			want: []string{"cpu0 7 0/0>7", "cpu0 8 7/1>0"},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			equal(t, decode(t, traceOf(t, build(header.SampleCPU, test.bodies...))).switches, test.want)
		})
	}
}

// The kernel's migration threads have the priority 0.
func TestPriorityZeroIsKept(t *testing.T) {
	recording := own(t, "7.3-tracepoint")
	s := open(t, recording)
	reader := timeline.NewReader(s, func(*timeline.Change) {})
	for reader.Next() {
		if format := reader.Format(s.Sample()); format != nil && format.Name == "sched_switch" {
			field := format.Field("next_prio")
			clear(s.Sample().Record.Raw[field.Offset:][:field.Size]) // which is in the recording's own bytes
		}
	}

	priorities := map[uint64]bool{}
	for _, packet := range parse(t, traceOf(t, recording)).children(1) {
		for _, event := range packet.child(1).children(2) {
			if change := event.child(4); change.int(6) != 0 {
				priorities[change.int(7)] = true
			}
		}
	}
	equal(t, priorities, map[uint64]bool{0: true, 120: true}) // a run that starts with an exec has none of its own
}

func TestSelectionMakesUpNoRuns(t *testing.T) {
	f := must(perfdata.FromBytes(build(header.SampleCPU,
		&records.Comm{Misc: records.MiscCommExec, PID: 7, TID: 7, Comm: []byte("a"), SampleID: at(1, 0, 7)},
		out(at(2, 0, 7)), in(at(3, 0, 7)), out(at(5, 0, 7)),
		in(at(6, 0, 7)), out(at(7, 0, 7)),
		in(at(8, 0, 7)), out(at(10, 0, 7)), in(at(11, 0, 7)),
		&records.Exit{PID: 7, TID: 7, SampleID: at(12, 0, 7)},
	), nil))
	window := &session.Selection{From: &session.Instant{NS: 4}, To: &session.Instant{NS: 9}}
	s := session.New(f, &session.Options{Selection: window})
	defer s.Close()

	var trace bytes.Buffer
	if err := Write(&trace, s, nil); err != nil {
		t.Fatal(err)
	}
	equal(t, decode(t, trace.Bytes()).switches, []string{"cpu0 6 0/0>7", "cpu0 7 7/1>0"})
}

func TestSwitchesWithoutACPUAreSlices(t *testing.T) {
	d := decode(t, traceOf(t, build(0, in(at(1, 0, 7)), in(at(2, 0, 8)), out(at(3, 0, 7)), out(at(4, 0, 8)))))
	equal(t, d.events, []string{"1 begin 7: running", "3 end 7:", "2 begin 8: running", "4 end 8:"})
	equal(t, d.switches, nil)
}

func TestLossesAreShownOnce(t *testing.T) {
	d := decode(t, traceOf(t, build(header.SampleCPU,
		&records.Lost{Lost: 9, SampleID: at(5, 1, 7)},
		&records.LostSamples{Lost: 2, SampleID: at(6, 0, 7)},
		&records.LostSamples{Lost: 9}, // perf's total
	)))
	equal(t, d.events, []string{"5 instant Losses lost records count=9 cpu=1", "6 instant Losses lost samples count=2 cpu=0"})
}

func TestTracepointsOfAPipeHaveTheirFields(t *testing.T) {
	d := decode(t, traceOf(t, own(t, "6.12-tracepoint-pipe")))
	isExec := func(e string) bool { return strings.Contains(e, "sched:sched_process_exec filename=./workload pid=") }
	if !slices.ContainsFunc(d.events, isExec) {
		t.Errorf("no exec among %q", d.events)
	}
}

func TestEventKeepsTheSamplesOfOne(t *testing.T) {
	var trace bytes.Buffer
	if err := Write(&trace, open(t, own(t, "7.3-tracepoint")), &export.Options{Event: "sched:sched_process_fork"}); err != nil {
		t.Fatal(err)
	}
	equal(t, len(decode(t, trace.Bytes()).samples), 2) // the workload starts a thread and a process
}

func TestRecordingWithoutTimesSaysWhatToRecord(t *testing.T) {
	err := Write(io.Discard, open(t, own(t, "6.1-no-time")), nil)
	if err == nil || !strings.Contains(err.Error(), "perf record -T") {
		t.Errorf("got %v", err)
	}
}

func TestWriteErrorIsReturned(t *testing.T) {
	r, w := io.Pipe()
	_ = r.Close()
	if err := Write(w, open(t, own(t, "7.3-callchain")), nil); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}
