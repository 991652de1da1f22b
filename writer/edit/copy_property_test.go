package edit_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/generate"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// A resolved sample is all that a session says of one.
type resolved struct {
	Event         int
	Comm          string
	PID, TID, CPU int32
	Time, Period  uint64
	Leaks         bool
	Stack         []string // the file, build id and offset of each frame

	record int // the same for the samples of a counter group
}

// String leaves out what an edit may change.
func (r resolved) String() string {
	return fmt.Sprintln(r.Event, r.Comm, r.PID, r.TID, r.CPU, r.Time, r.Period, r.Leaks, r.Stack)
}

func resolve(t *testing.T, f *perfdata.File) []resolved {
	t.Helper()
	s := session.New(f, nil)
	defer s.Close()

	var all []resolved
	var record int
	var lastTime uint64
	for s.Next() {
		v := s.Sample()
		if v.Record.Time != lastTime { // each generated record has a time of its own
			lastTime = v.Record.Time
			record++
		}

		one := resolved{
			Event: v.Event, Comm: v.Comm, PID: v.PID, TID: v.TID, CPU: v.CPU,
			Time: v.Time, Period: v.Period, Leaks: v.Leak != 0, record: record,
		}
		for _, frame := range v.AppendStack(nil) {
			text := fmt.Sprintf("%#x", frame.Address)
			if m := frame.Map; m != nil {
				text = fmt.Sprintf("%s(%.6s)+%#x", m.Object.Name, m.Object.BuildID, m.FileOffset(frame.Address))
			}
			one.Stack = append(one.Stack, text)
		}
		all = append(all, one)
	}
	if err := s.Err(); err != nil {
		t.Fatal(err)
	}
	return all
}

func sameSamples(t *testing.T, what any, want, got []resolved) {
	t.Helper()
	for i := range min(len(want), len(got)) {
		if want[i].String() != got[i].String() {
			t.Fatalf("%+v: sample %d\n got %vwant %v", what, i, got[i], want[i])
		}
	}
	if len(want) != len(got) {
		t.Fatalf("%+v: got %d samples, want %d", what, len(got), len(want))
	}
}

// copied returns an edited copy, which it holds in memory.
func copied(t *testing.T, f *perfdata.File, opts *edit.Options, steps ...edit.Step) (*perfdata.File, *edit.Report) {
	t.Helper()
	var buffer bytes.Buffer
	report, err := edit.Copy(f, edit.Output{Writer: &buffer}, opts, steps...)
	if err != nil {
		t.Fatalf("%+v: %v", steps, err)
	}
	if report.In+report.Added != report.Out+report.Dropped+report.Folded {
		t.Errorf("%+v: the report does not add up: %v", steps, report)
	}

	out, err := perfdata.FromBytes(buffer.Bytes(), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { out.Close() })
	return out, report
}

// inSomeContainer opens a generated recording as a file or a pipe, by its seed.
func inSomeContainer(t *testing.T, r *generate.Recording) *perfdata.File {
	t.Helper()
	return r.Open(t, &writer.Options{Pipe: r.Seed%3 == 0})
}

func TestSamplesResolveAlikeInEveryContainer(t *testing.T) {
	generate.Each(t, 30, func(t *testing.T, r *generate.Recording) {
		f := inSomeContainer(t, r)
		want := resolve(t, f)

		all := []edit.Options{{}, {Reencode: true}, {Zstd: 1}, {Mode: edit.PipeMode}, {Mode: edit.FileMode}}
		if !r.Traits.OffCPU { // raw data keeps its byte order
			all = append(all, edit.Options{ByteOrder: new(header.BigEndian)})
		}
		for _, opts := range all {
			out, _ := copied(t, f, &opts)
			sameSamples(t, opts, want, resolve(t, out))
		}
	})
}

// Without sample_id_all, readers sort a pipe but not a file.
func TestAChangeOfModeKeepsTheOrderOfUntimedRecords(t *testing.T) {
	generate.Each(t, 30, func(t *testing.T, r *generate.Recording) {
		r = generate.With(r.Seed, generate.Traits{})
		r.Meta.Events[0].Attr.Flags &^= header.FlagSampleIDAll
		for i, body := range r.Bodies {
			if sample, ok := body.(*records.Sample); ok && i%3 == 0 {
				sample.Time -= 5e6
			}
		}

		for _, from := range []bool{false, true} {
			f := r.Open(t, &writer.Options{Pipe: from})
			for _, to := range []edit.Mode{edit.FileMode, edit.PipeMode} {
				for _, steps := range [][]edit.Step{nil, {edit.Filter{}}} {
					out, _ := copied(t, f, &edit.Options{Mode: to}, steps...)
					sameSamples(t, []any{from, to, steps}, resolve(t, f), resolve(t, out))
				}
			}
		}
	})
}

func TestRetargetedSamplesResolveAsTheyDid(t *testing.T) {
	generate.Each(t, 40, func(t *testing.T, r *generate.Recording) {
		f := inSomeContainer(t, r)
		for _, version := range []string{"6.1", "7.3"} {
			out, _ := copied(t, f, nil, edit.Retarget{Version: version})
			sameSamples(t, version, resolve(t, f), resolve(t, out))
		}
	})
}

// orders returns all permutations of steps.
func orders(steps []edit.Step) [][]edit.Step {
	if len(steps) == 1 {
		return [][]edit.Step{steps}
	}
	var all [][]edit.Step
	for i := range steps {
		for _, rest := range orders(slices.Concat(steps[:i], steps[i+1:])) {
			all = append(all, slices.Concat(steps[i:i+1], rest))
		}
	}
	return all
}

func TestChainedStepsEqualSeparateRuns(t *testing.T) {
	all := orders([]edit.Step{
		edit.Filter{Every: 7}, edit.Scrub{Names: true}, edit.Retarget{Version: "6.1"}, edit.Repair{},
	})
	generate.Each(t, 2*len(all), func(t *testing.T, r *generate.Recording) {
		steps := all[r.Seed/2]
		f := inSomeContainer(t, r)
		chained, report := copied(t, f, nil, steps...)

		separate := f
		var dropped int64
		for _, step := range steps {
			var one *edit.Report
			separate, one = copied(t, separate, nil, step)
			dropped += one.Dropped
		}

		differences, err := edit.Diff(separate, chained, 3)
		if err != nil || len(differences) > 0 {
			t.Errorf("%+v: %v, %v", steps, differences, err)
		}
		if report.Dropped != dropped {
			t.Errorf("%+v: the chain dropped %d records, the separate runs %d", steps, report.Dropped, dropped)
		}
		sameSamples(t, steps, resolve(t, separate), resolve(t, chained))
	})
}
