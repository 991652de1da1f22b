package edit_test

import (
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/generate"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// changing returns a step that keeps every sample, after a change.
func changing(change func(*session.Sample)) edit.SampleFunc {
	return func(s *session.Sample) (bool, error) {
		change(s)
		return true, nil
	}
}

func TestSampleFuncSeesEachSampleOnceAndKeepsWhatItChooses(t *testing.T) {
	generate.Each(t, 60, func(t *testing.T, r *generate.Recording) {
		f := inSomeContainer(t, r)
		all := resolve(t, f)
		random := rand.New(rand.NewPCG(r.Seed, 3))

		for _, share := range []float64{0, 0.1, 0.6, 1} {
			var want []resolved
			var calls int
			out, _ := copied(t, f, nil, edit.SampleFunc(func(s *session.Sample) (bool, error) {
				due := all[calls]
				calls++
				if s.Event != due.Event || s.Time != due.Time || s.Period != due.Period || s.Comm != due.Comm {
					t.Fatalf("call %d has %+v, want %v", calls, s, due)
				}

				if random.Float64() >= share {
					s.Record.IP++ // must not reach the rest of its group
					return false, nil
				}
				want = append(want, due)
				return true, nil
			}))

			if calls != len(all) {
				t.Fatalf("%d calls for %d samples", calls, len(all))
			}
			sameSamples(t, share, want, resolve(t, out))
		}
	})
}

func TestSampleFuncCutsStacksOfEveryKind(t *testing.T) {
	generate.Each(t, 40, func(t *testing.T, r *generate.Recording) {
		f := inSomeContainer(t, r)

		// A deferred stack that loses its cookie is named at another moment, so only addresses are compared.
		var want, got []records.Callchain
		out, _ := copied(t, f, nil, changing(func(s *session.Sample) {
			s.Record.Callchain = slices.Clone(s.Callchain[:max(0, len(s.Callchain)-1)])
			want = append(want, s.Record.Callchain)
		}))

		s := session.New(out, nil)
		defer s.Close()
		for s.Next() {
			got = append(got, slices.Clone(s.Sample().Callchain))
		}
		equal(t, want, got)

		before, after := resolve(t, f), resolve(t, out)
		for i := range before {
			if before[i].Period != after[i].Period || before[i].TID != after[i].TID {
				t.Fatalf("sample %d\n got %vwant %v", i, after[i], before[i])
			}
		}
	})
}

func TestSampleFuncKeepsTheSamplesOfRealRecordings(t *testing.T) {
	for _, name := range []string{
		"6.1-group", "7.3-group-inherit", "7.3-defer-zstd", "6.12-threads", "6.12-tracepoint-pipe",
		"6.1-no-time", "6.12-stat", "foreign/s390x/group",
	} {
		t.Run(name, func(t *testing.T) {
			path := testenv.Own(t, name+".data")
			all := samples(t, path)

			var want []sample
			var calls int
			out := through(t, path, nil, edit.SampleFunc(func(*session.Sample) (bool, error) {
				keep := calls%3 == 0
				if keep {
					want = append(want, all[calls])
				}
				calls++
				return keep, nil
			}))
			equal(t, want, samples(t, out))
		})
	}
}

func TestSampleFuncLeavesHardwareTraceWhole(t *testing.T) {
	path := testenv.Own(t, "built-spe.data")
	out := through(t, path, nil, changing(func(s *session.Sample) {
		if s.SPE != nil {
			t.Error("the function got a sample of the trace")
		}
	}))
	equal(t, samples(t, path), samples(t, out))
}

func TestPerfSeesThePeriodsOfGroupMembersThatASampleFuncKept(t *testing.T) {
	const fields = "event,tid,time,period"
	path := testenv.Own(t, "6.1-group.data")
	all := perfSamples(t, "7.3", path, fields)

	var kept int
	out := through(t, path, nil, edit.SampleFunc(func(s *session.Sample) (bool, error) {
		keep := (s.Time+uint64(s.Event))%3 == 0
		if keep {
			kept++
		}
		return keep, nil
	}))

	got := perfSamples(t, "7.3", out, fields)
	if kept == 0 || len(got) != kept {
		t.Fatalf("perf shows %d samples, and %d were kept", len(got), kept)
	}
	for _, line := range got {
		if !slices.Contains(all, line) {
			t.Errorf("the input has no sample %q", line)
		}
	}
}

func TestSampleMovedToAnotherThreadKeepsItsPeriod(t *testing.T) {
	path := testenv.Own(t, "7.3-group-inherit.data")
	before := samples(t, path)
	target := before[0].TID

	after := samples(t, through(t, path, nil, changing(func(s *session.Sample) { s.Record.TID = target })))
	if len(after) != len(before) || !slices.ContainsFunc(before, func(s sample) bool { return s.TID != target }) {
		t.Fatalf("got %d of %d samples, which must be of several threads", len(after), len(before))
	}
	for i, s := range after {
		if s.TID != target || s.Period != before[i].Period {
			t.Fatalf("sample %d is %v, and was %v", i, s, before[i])
		}
	}
}

func TestSampleFuncKeepsTheMapsOfTheChangedSamples(t *testing.T) {
	mapped := func(address uint64, name string) records.Body {
		return &records.Mmap{Misc: records.ModeUser, PID: 1, TID: 1, Addr: address, Len: 0x1000, Filename: []byte(name)}
	}
	path := fixture(t, clockEvent(0, 0),
		mapped(0x1000, "/program"), mapped(0x2000, "/before"), mapped(0x3000, "/after"),
		&records.Sample{Misc: records.ModeUser, PID: 1, TID: 1, Time: 5, IP: 0x2010})

	out := through(t, path, nil, changing(func(s *session.Sample) { s.Record.IP = 0x3020 }))
	equal(t, []string{"/after+0x20"}, samples(t, out)[0].Stack)
	if strings.Contains(string(content(t, out)), "/before") {
		t.Error("the output has a map that no sample needs")
	}
}

func TestSampleFuncRefusesChangesThatWouldBeLost(t *testing.T) {
	plain := fixture(t, clockEvent(header.SampleCallchain, 0), &records.Sample{PID: 1, TID: 1, Time: 5, IP: 0x10})
	group := testenv.Own(t, "6.1-group.data")
	deferred := testenv.Own(t, "7.3-defer.data")

	for _, c := range []struct {
		path, want string
		step       edit.SampleFunc
	}{
		{path: plain, want: "is nil"},
		{path: plain, want: "only the Record", step: changing(func(s *session.Sample) { s.Period++ })},
		{path: plain, want: "without a Record", step: changing(func(s *session.Sample) { s.Record = nil })},
		{path: plain, want: "not in the sample_type", step: changing(func(s *session.Sample) { s.Record.Addr = 1 })},
		{path: plain, want: "the time", step: changing(func(s *session.Sample) { s.Record.Time++ })},
		{path: plain, want: "the event", step: changing(func(s *session.Sample) { s.Record.Event++ })},
		{path: group, want: "read values", step: changing(func(s *session.Sample) { s.Record.Read.Values[0].Value++ })},
		{path: group, want: "differently", step: changing(func(s *session.Sample) { s.Record.IP = uint64(s.Event) })},
		{path: deferred, want: "deferred frames", step: changing(func(s *session.Sample) { s.Record.TID++ })},
	} {
		_, err := edit.Copy(open(t, c.path), edit.Output{Writer: io.Discard}, nil, c.step)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error with %q", err, c.want)
		}
	}
}

func TestErrorOfASampleFuncEndsTheCopy(t *testing.T) {
	stop := errors.New("stop")
	var calls int
	step := edit.SampleFunc(func(*session.Sample) (bool, error) {
		calls++
		return true, stop
	})

	out := filepath.Join(t.TempDir(), "out.data")
	_, err := edit.Copy(open(t, testenv.Own(t, "6.1-small.data")), edit.Output{Path: out}, nil, step)
	if !errors.Is(err, stop) || calls != 1 {
		t.Errorf("got %v after %d calls", err, calls)
	}
	if _, err := os.Stat(out); err == nil {
		t.Error("an output was written")
	}
}
