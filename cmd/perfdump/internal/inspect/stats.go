package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/goperfdata/go-perfdata/header"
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

	shallow, leastLimit int // a chain of up to shallow entries is neither the deepest nor at a limit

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

// needsSession reports whether the samples of a session can differ from the SAMPLE records.
func needsSession(meta perfdata.Meta) bool {
	return session.Arch(meta).Is32 || slices.ContainsFunc(meta.Events, func(e header.Event) bool {
		return e.Attr.SampleType&header.SampleRead != 0 || e.Attr.Flags&(header.FlagDeferCallchain|header.FlagInheritStat) != 0 ||
			e.Attr.Type > header.TypeBreakpoint || e.Name == "offcpu-time"
	})
}

// Count counts the records of a file. visit may be nil, and otherwise sees each of them.
// After an error, the counts are of all that was readable.
func Count(f *perfdata.File, visit func(*records.Record)) (*Stats, error) {
	st := &Stats{byType: map[records.Type]uint64{}, visit: visit}
	if needsSession(f.Meta()) {
		return st, st.fromSession(session.New(f, &session.Options{Record: st.record}))
	}
	return st, st.fromRecords(f)
}

// CountStream is Count for a reader in time order.
func CountStream(r *perfdata.Reader) (*Stats, error) {
	st := &Stats{byType: map[records.Type]uint64{}}
	return st, st.fromSession(session.FromReader(r, &session.Options{Record: st.record}))
}

func (st *Stats) record(rec *records.Record) {
	if t := rec.Type(); t == records.TypeSample {
		st.Samples++
	} else {
		st.byType[t]++
	}
	if st.visit != nil {
		st.visit(rec)
	}
}

func (st *Stats) fromSession(s *session.Session) error {
	defer s.Close()
	for sample := s.Sample(); s.Next(); {
		if sample.Event >= len(st.Events) {
			st.setEvents(s.Events())
		}
		if sample.Leak != 0 {
			st.KernelLeaks++
		}
		if st.sample(sample.Event, sample.Period, sample.Time, len(sample.Callchain)) {
			st.depth(sample.Event, sample.Callchain)
		}
	}
	st.Lost = s.Losses()
	st.finish(s.Meta().Events)
	for i, t := range s.ReadTotals() {
		st.Events[i].ReadTotal = t.Value
	}
	return s.Err()
}

func (st *Stats) setEvents(events []header.Event) {
	st.events, st.shallow, st.leastLimit = events, 0, defaultMaxStack
	for i := range events {
		st.leastLimit = min(st.leastLimit, int(cmp.Or(events[i].Attr.SampleMaxStack, defaultMaxStack)))
	}
	st.Events = append(st.Events, make([]EventStats, len(events)-len(st.Events))...)
}

// sample counts all but the stack, and reports whether that needs a look. It is small enough to be inlined.
func (st *Stats) sample(event int, period, time uint64, entries int) bool {
	e := &st.Events[event]
	e.Samples++
	e.Period += period
	st.FirstTime, st.LastTime = earlier(st.FirstTime, time), max(st.LastTime, time)
	return entries > st.shallow
}

// earlier ignores 0, which is no time.
func earlier(a, b uint64) uint64 { return min(a-1, b-1) + 1 }

func (st *Stats) depth(event int, chain records.Callchain) {
	limit := int(cmp.Or(st.events[event].Attr.SampleMaxStack, defaultMaxStack))
	if len(chain) <= st.DeepestStack && len(chain) < limit {
		return
	}
	n := 0
	for range chain.Frames() {
		n++
	}
	if st.DeepestStack = max(st.DeepestStack, n); n == limit {
		st.StacksAtLimit++
	}
	st.shallow = min(st.DeepestStack, st.leastLimit-1)
}

func (st *Stats) finish(events []header.Event) {
	st.Events = append([]EventStats{}, st.Events...)
	st.setEvents(events)
	for i := range events {
		st.Events[i].Name = events[i].Name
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

// Text returns the counts for a terminal.
func (st *Stats) Text() string {
	var p page
	p.line(fmt.Sprintf("%12d  records", st.Records))
	for _, t := range slices.Sorted(maps.Keys(st.byType)) {
		p.line(fmt.Sprintf("%12d  %v", st.byType[t], t))
	}
	p.line("")
	p.line(fmt.Sprintf("%12s  %20s  %s", "samples", "period", "event"))
	for _, e := range st.Events {
		p.line(fmt.Sprintf("%12d  %20d  %s", e.Samples, e.Period, e.Name+when(e.ReadTotal != 0, fmt.Sprintf(" (READ records total %d)", e.ReadTotal))))
	}
	p.line("")
	p.row("duration", when(st.LastTime != 0, time.Duration(st.LastTime-st.FirstTime).String()))
	if st.DeepestStack > 0 {
		p.row("stacks", fmt.Sprintf("the deepest has %d frames; %d reached the limit", st.DeepestStack, st.StacksAtLimit)+
			when(st.StacksAtLimit > 0, " and were probably cut")+" (kernel.perf_event_max_stack, or the event's max-stack)")
	}
	p.row("lost", st.Lost.String())
	p.row("filtered", when(st.Lost.Filtered > 0, fmt.Sprintf("a BPF filter dropped %d samples", st.Lost.Filtered)))
	p.row("kernel leaks", leakText(st.KernelLeaks))
	return p.String()
}

func leakText(n uint64) string {
	return when(n > 0, fmt.Sprintf("%d samples hold kernel state although their event excludes the kernel", n))
}
