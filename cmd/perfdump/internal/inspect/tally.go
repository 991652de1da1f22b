package inspect

import (
	"cmp"
	"errors"
	"runtime"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/arch"
)

// maxTallies is about how many workers one walk through the record headers keeps busy.
const maxTallies = 4

// A tally is one worker's counts of its share of the records.
type tally struct {
	Stats
	current   records.Sample
	decoder   records.Decoder
	reader    *perfdata.Reader
	machine   arch.Arch
	spoiled   error // of the first record that does not decode
	spoiledAt header.Position
}

// fromRecords needs neither time order nor maps, and is several times faster for it.
func (st *Stats) fromRecords(f *perfdata.File) error {
	r, machine := f.Records(perfdata.FileOrder), session.Arch(f.Meta())
	defer r.Close()
	tallies := make([]*tally, min(runtime.GOMAXPROCS(0), maxTallies))
	if st.visit != nil {
		tallies = tallies[:1]
	}
	for i := range tallies {
		tallies[i] = &tally{Stats: Stats{byType: map[records.Type]uint64{}, visit: st.visit}, reader: r, machine: machine}
	}
	err := r.Parallel(len(tallies), func(worker int, rec *records.Record) error {
		t := tallies[worker]
		if rec.Type() != records.TypeSample {
			t.other(rec)
			return nil
		}
		if t.visit == nil { // what record does, without its call
			t.Samples++
		} else {
			t.record(rec)
		}
		s := &t.current
		if err := s.Decode(rec); err != nil {
			t.spoil(err, rec.Pos)
			return nil
		}
		if s.Event >= len(t.Events) {
			t.setEvents(t.reader.Meta().Events)
		}
		attr := &t.events[s.Event].Attr
		if attr.SampleType&header.SamplePeriod == 0 {
			s.Period = attr.SamplePeriod
		}
		if attr.Flags&header.FlagExcludeKernel != 0 && t.machine.Leaks(attr, s) != 0 {
			t.KernelLeaks++
		}
		if t.sample(s.Event, s.Period, s.Time, len(s.Callchain)) {
			t.depth(s.Event, s.Callchain)
		}
		return nil
	})
	events, first := r.Meta().Events, tallies[0]
	st.setEvents(events)
	for _, t := range tallies {
		st.add(&t.Stats)
		if t.spoiled != nil && (first.spoiled == nil || before(t.spoiledAt, first.spoiledAt)) {
			first = t
		}
	}
	st.finish(events)
	return errors.Join(first.spoiled, err)
}

func (t *tally) other(rec *records.Record) {
	t.record(rec)
	body, err := t.decoder.Decode(rec)
	t.Lost.Add(body)
	t.spoil(err, rec.Pos)
}

func (t *tally) spoil(err error, pos header.Position) {
	if t.spoiled == nil {
		t.spoiled, t.spoiledAt = err, pos
	}
}

// before follows file order, in which data.2 comes before data.10.
func before(a, b header.Position) bool {
	return cmp.Or(cmp.Compare(len(a.File), len(b.File)), cmp.Compare(a.File, b.File), cmp.Compare(a.Offset, b.Offset), cmp.Compare(a.StreamOffset, b.StreamOffset)) < 0
}

func (st *Stats) add(part *Stats) {
	st.Samples += part.Samples
	for t, n := range part.byType {
		st.byType[t] += n
	}
	for i, e := range part.Events {
		st.Events[i].Samples += e.Samples
		st.Events[i].Period += e.Period
	}
	st.FirstTime = earlier(st.FirstTime, part.FirstTime)
	st.LastTime, st.DeepestStack = max(st.LastTime, part.LastTime), max(st.DeepestStack, part.DeepestStack)
	st.Lost.Records += part.Lost.Records
	st.Lost.Samples += part.Lost.Samples
	st.Lost.Filtered += part.Lost.Filtered
	st.StacksAtLimit += part.StacksAtLimit
	st.KernelLeaks += part.KernelLeaks
}
