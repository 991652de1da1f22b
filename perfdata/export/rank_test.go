package export_test

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// manyStacks returns a recording with more distinct places than Rank holds at a time.
// Its first event has only the first sample, and its frames are in 16 libraries.
func manyStacks(t *testing.T) *perfdata.File {
	t.Helper()
	const libraries, librarySize, samples = 16, 0x100000, 100_000

	attr := header.Attr{SampleType: header.SampleIdentifier | header.SampleIP | header.SampleTID |
		header.SamplePeriod | header.SampleCallchain | header.SampleStackUser}
	meta := perfdata.Meta{Events: []header.Event{
		{Name: "rare", IDs: []uint64{1}, Attr: attr},
		{Name: "common", IDs: []uint64{2}, Attr: attr},
	}}

	var all []records.Body
	for i := range uint64(libraries) {
		all = append(all, &records.Mmap2{
			Misc: records.ModeUser, PID: 7, TID: 7, Addr: i * librarySize, Len: librarySize, Prot: 5,
			Filename: []byte{'/', 'a' + byte(i)},
		})
	}
	random := rand.New(rand.NewPCG(1, 2))
	var previous records.Callchain
	for i := range samples {
		s := &records.Sample{Misc: records.ModeUser, Event: min(i, 1), PID: 7, TID: 7, Period: 1 + random.Uint64N(9)}
		for range 4 {
			s.Callchain = append(s.Callchain, random.Uint64N(libraries*librarySize))
		}

		// Some stacks have outer frames of the one before, or are nothing but those.
		if i%8 == 7 {
			s.Callchain = append(s.Callchain[:random.IntN(3)], previous[random.IntN(4):]...)
		}
		previous = s.Callchain
		all = append(all, s)
	}

	data, err := writer.Marshal(meta, nil, all...)
	check(t, err)
	f, err := perfdata.FromBytes(data, nil)
	check(t, err)
	return f
}

func TestRankEqualsTheTopOfAWholeProfile(t *testing.T) {
	f := manyStacks(t)
	for _, event := range []string{"", "common"} {
		opts := &export.Options{Event: event}
		first, second := session.New(f, nil), session.New(f, nil)
		defer first.Close()
		defer second.Close()

		profile, err := export.Collect(first, opts)
		check(t, err)
		want := export.Ranking{Events: profile.Events(), Rows: profile.Top(export.ByLibrary)}

		got, err := export.Rank(second, opts, export.ByLibrary)
		check(t, err)
		if len(got.Rows) == 0 || !reflect.DeepEqual(got, want) {
			t.Errorf("event %q:\n%v\nwant:\n%v", event, got, want)
		}
	}
}
