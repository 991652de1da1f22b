package inspect

import (
	"cmp"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

// defaultMaxStack is that of kernel.perf_event_max_stack, whose real value no recording holds.
const defaultMaxStack = 127

// Stats are the counts of a recording.
type Stats struct {
	Records uint64            `json:"records"`
	Samples uint64            `json:"samples"` // SAMPLE records
	ByType  map[string]uint64 `json:"by_type"`
	Events  []EventStats      `json:"events"`

	FirstTime uint64         `json:"first_sample_time"`
	LastTime  uint64         `json:"last_sample_time"`
	Lost      session.Losses `json:"lost"`
	// DeepestStack counts frames, and StacksAtLimit the callchains that have as many as their event allows.
	DeepestStack  int    `json:"deepest_stack"`
	StacksAtLimit uint64 `json:"stacks_at_limit"`
	KernelLeaks   uint64 `json:"kernel_leaks"`

	// A callchain of up to shallowChain entries can be neither the deepest nor at a
	// limit, so its frames are not counted. lowestLimit is that of any event.
	shallowChain int
	lowestLimit  int

	events []header.Event
	byType map[records.Type]uint64
	visit  func(*records.Record)
}

// EventStats count an event's samples as a session yields them.
type EventStats struct {
	Name    string `json:"name"`
	Samples uint64 `json:"samples"`
	Period  uint64 `json:"period"`
	// ReadTotal is the sum of the event's READ records.
	ReadTotal uint64 `json:"read_total,omitempty"`
}

func newStats(visit func(*records.Record)) *Stats {
	return &Stats{byType: map[records.Type]uint64{}, visit: visit}
}

// Count counts the records of a file. visit may be nil, and otherwise sees each of them.
// After an error, the counts are of all that was readable.
func Count(f *perfdata.File, visit func(*records.Record)) (*Stats, error) {
	st := newStats(visit)
	if meta := f.Meta(); !replay.NeedsHistory(meta.Features, meta.Events) {
		return st, st.countInParallel(f)
	}
	return st, st.countSession(session.New(f, &session.Options{Record: st.addRecord}))
}

// CountStream is Count for a reader in time order.
func CountStream(r *perfdata.Reader) (*Stats, error) {
	st := newStats(nil)
	return st, st.countSession(session.FromReader(r, &session.Options{Record: st.addRecord}))
}

func (st *Stats) countSession(s *session.Session) error {
	defer s.Close()

	for s.Next() {
		sample := s.Sample()
		if sample.Event >= len(st.Events) {
			st.setEvents(s.Events())
		}

		st.addSample(sample.Event, sample.Period, sample.Time)
		if len(sample.Callchain) > st.shallowChain {
			st.addDeepStack(sample.Event, sample.Callchain)
		}
		if sample.Leak != 0 {
			st.KernelLeaks++
		}
	}

	st.Lost = s.Losses()
	st.finish(s.Meta().Events)
	for i, total := range s.ReadTotals() {
		st.Events[i].ReadTotal = total.Value
	}
	return s.Err()
}

// setEvents makes room for the events of a recording, whose list can grow.
func (st *Stats) setEvents(events []header.Event) {
	st.events = events
	st.Events = append(st.Events, make([]EventStats, len(events)-len(st.Events))...)

	st.shallowChain = 0
	st.lowestLimit = defaultMaxStack
	for i := range events {
		st.lowestLimit = min(st.lowestLimit, stackLimit(&events[i]))
	}
}

func stackLimit(e *header.Event) int {
	return int(cmp.Or(e.Attr.SampleMaxStack, defaultMaxStack))
}

func (st *Stats) addRecord(rec *records.Record) {
	if t := rec.Type(); t == records.TypeSample {
		st.Samples++
	} else {
		st.byType[t]++
	}
	if st.visit != nil {
		st.visit(rec)
	}
}

// addSample runs for each sample, and is small enough to be inlined.
func (st *Stats) addSample(event int, period, time uint64) {
	e := &st.Events[event]
	e.Samples++
	e.Period += period
	st.addTime(time)
}

// addTime ignores 0, which is no time.
func (st *Stats) addTime(time uint64) {
	if time != 0 && (time < st.FirstTime || st.FirstTime == 0) {
		st.FirstTime = time
	}
	st.LastTime = max(st.LastTime, time)
}

func (st *Stats) addDeepStack(event int, chain records.Callchain) {
	limit := stackLimit(&st.events[event])
	if len(chain) <= st.DeepestStack && len(chain) < limit {
		return
	}

	frames := 0
	for range chain.Frames() {
		frames++
	}

	if frames == limit {
		st.StacksAtLimit++
	}
	st.DeepestStack = max(st.DeepestStack, frames)
	st.shallowChain = min(st.DeepestStack, st.lowestLimit-1)
}

// finish fills in the names and the totals.
func (st *Stats) finish(events []header.Event) {
	st.setEvents(events)
	if st.Events == nil {
		st.Events = []EventStats{} // a list in JSON, not null
	}
	for i, name := range eventNames(events) {
		st.Events[i].Name = name
	}

	if st.Samples > 0 {
		st.byType[records.TypeSample] = st.Samples
	}
	st.ByType = map[string]uint64{}
	for t, n := range st.byType {
		st.ByType[t.String()] = n
		st.Records += n
	}
}
