package session_test

import (
	"slices"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

func openWith(t *testing.T, path string, opts session.Options) *session.Session {
	t.Helper()
	f, err := perfdata.Open(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	s := session.New(f, &opts)
	t.Cleanup(func() {
		_ = s.Close()
		_ = f.Close()
	})
	return s
}

func TestSelectionKeepsWaitsByTheirEnd(t *testing.T) {
	const path = "testdata/sleeps.data"
	waits := func(selection *session.Selection) (ends, periods []uint64) {
		s := openWith(t, path, session.Options{OffCPU: true, Selection: selection})
		for s.Next() {
			ends = append(ends, s.Sample().Time)
			periods = append(periods, s.Sample().Period)
		}
		return ends, periods
	}

	recorded := openWith(t, path, session.Options{})
	recorded.Next()
	ends, periods := waits(nil)
	half := len(ends) / 2

	from := &session.Instant{NS: ends[half] - recorded.Sample().Time, Relative: true}
	if _, got := waits(&session.Selection{From: from}); !slices.Equal(got, periods[half:]) {
		t.Errorf("got the waits %v, want %v", got, periods[half:])
	}
}

func TestSelectionAppliesToSwitches(t *testing.T) {
	switchingThreads := func(selection *session.Selection) (tids []int32) {
		s := openWith(t, testenv.Own(t, "6.12-switch.data"), session.Options{Selection: selection})
		s.SideBand(func(_ *records.Record, body records.Body) {
			if change, ok := body.(*records.Switch); ok {
				tids = append(tids, change.SampleID.TID)
			}
		})
		for s.Next() {
		}
		return tids
	}

	all := switchingThreads(nil)
	want := slices.DeleteFunc(slices.Clone(all), func(tid int32) bool { return tid != all[0] })
	got := switchingThreads(&session.Selection{TIDs: all[:1]})
	if len(want) == len(all) || !slices.Equal(got, want) {
		t.Errorf("got switches of %v, want %v out of %v", got, want, all)
	}
}
