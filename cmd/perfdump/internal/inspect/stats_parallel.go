package inspect

import (
	"cmp"
	"errors"
	"runtime"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/arch"
)

// maxCounters is about how many workers one walk through the record headers keeps busy.
const maxCounters = 4

// A counter is one worker, with the counts of its share of the records.
type counter struct {
	Stats
	reader  *perfdata.Reader
	machine arch.Arch

	sample  records.Sample
	decoder records.Decoder

	firstErr    error // of the first record that does not decode
	firstErrPos header.Position
}

// countInParallel counts a recording whose samples need no history. It
// needs neither time order nor maps, and is several times faster for it.
func (st *Stats) countInParallel(f *perfdata.File) error {
	r := f.Records(perfdata.FileOrder)
	defer r.Close()

	workers := min(runtime.GOMAXPROCS(0), maxCounters)
	if st.visit != nil {
		workers = 1
	}
	counters := make([]*counter, workers)
	for i := range counters {
		counters[i] = &counter{Stats: *newStats(st.visit), reader: r, machine: replay.Arch(f.Meta().Features)}
	}

	// The work for a sample stands here in full, because a call for each costs a tenth of the time.
	readErr := r.Parallel(workers, func(worker int, rec *records.Record) error {
		c := counters[worker]
		if rec.Type() != records.TypeSample {
			c.addOther(rec)
			return nil
		}
		c.Samples++
		if c.visit != nil {
			c.visit(rec)
		}

		s := &c.sample
		if err := s.Decode(rec); err != nil {
			c.noteDecodeError(err, rec.Pos)
			return nil
		}
		if s.Event >= len(c.Events) {
			c.setEvents(c.reader.Meta().Events)
		}

		attr := &c.events[s.Event].Attr
		c.addSample(s.Event, replay.Period(attr, s), replay.Time(s.Time))
		if len(s.Callchain) > c.shallowChain {
			c.addDeepStack(s.Event, s.Callchain)
		}
		if attr.Flags&header.FlagExcludeKernel != 0 && c.machine.Leaks(attr, s) != 0 {
			c.KernelLeaks++
		}
		return nil
	})

	events := r.Meta().Events
	st.setEvents(events)
	for _, c := range counters {
		st.add(&c.Stats)
	}
	st.finish(events)
	return errors.Join(firstDecodeError(counters), readErr)
}

func (c *counter) addOther(rec *records.Record) {
	c.addRecord(rec)

	body, err := c.decoder.Decode(rec)
	if err != nil {
		c.noteDecodeError(err, rec.Pos)
		return
	}
	c.Lost.Add(body)
}

func (c *counter) noteDecodeError(err error, pos header.Position) {
	if c.firstErr == nil {
		c.firstErr = err
		c.firstErrPos = pos
	}
}

// firstDecodeError returns the error that one worker alone would have met first.
func firstDecodeError(counters []*counter) error {
	var first *counter
	for _, c := range counters {
		if c.firstErr == nil {
			continue
		}
		if first == nil || compareFileOrder(c.firstErrPos, first.firstErrPos) < 0 {
			first = c
		}
	}

	if first == nil {
		return nil
	}
	return first.firstErr
}

// compareFileOrder puts data.2 before data.10.
func compareFileOrder(a, b header.Position) int {
	return cmp.Or(
		cmp.Compare(len(a.File), len(b.File)),
		cmp.Compare(a.File, b.File),
		cmp.Compare(a.Offset, b.Offset),
		cmp.Compare(a.StreamOffset, b.StreamOffset),
	)
}

// add takes in the counts of one worker.
func (st *Stats) add(part *Stats) {
	st.Samples += part.Samples
	for t, n := range part.byType {
		st.byType[t] += n
	}
	for i, e := range part.Events {
		st.Events[i].Samples += e.Samples
		st.Events[i].Period += e.Period
	}

	st.addTime(part.FirstTime)
	st.addTime(part.LastTime)

	st.Lost.Records += part.Lost.Records
	st.Lost.Samples += part.Lost.Samples
	st.Lost.Filtered += part.Lost.Filtered

	st.DeepestStack = max(st.DeepestStack, part.DeepestStack)
	st.StacksAtLimit += part.StacksAtLimit
	st.KernelLeaks += part.KernelLeaks
}
