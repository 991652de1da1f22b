package firefox

import (
	"cmp"
	"slices"

	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/internal/private"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/internal/timeline"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

// A profile is all that was read from a session.
type profile struct {
	session *session.Session
	reader  *timeline.Reader
	stacks  *stackSet
	strings numbering[string] // shared by the tables of all tracks

	threads    []*thread // in the order of their first mention
	threadByID map[threadKey]*thread
	processes  map[int32]*process // the latest of each pid
	tidUses    map[int32]int      // how many tracks were written with each tid

	// The span of all samples and changes. Both are 0 if nothing has a time.
	first, last uint64

	tracepoints map[int]*tracefmt.Format // by event, those that have markers
	fields      []tracefmt.Value         // reused
	text        []byte                   // reused
}

func collect(s *session.Session, opts *export.Options) (*profile, error) {
	if opts == nil {
		opts = new(export.Options)
	}

	var selected []int
	if opts.Event != "" {
		var err error
		selected, err = export.Select(s.Events(), opts.Event)
		if err != nil {
			return nil, err
		}
	}

	p := &profile{
		session:     s,
		stacks:      newStackSet(),
		threadByID:  map[threadKey]*thread{},
		processes:   map[int32]*process{},
		tidUses:     map[int32]int{},
		tracepoints: map[int]*tracefmt.Format{},
	}
	p.reader = timeline.NewReader(s, p.addChange)
	defer s.SideBand(nil)

	preloadKernel := opts.Symbolizer != nil
	for p.reader.Next() {
		sample := s.Sample()
		if selected != nil && !slices.Contains(selected, sample.Event) {
			continue
		}
		p.addSample(sample)

		if preloadKernel && sample.Record.Misc.Mode() == records.ModeKernel {
			private.Of(opts.Symbolizer).PreloadKernel()
			preloadKernel = false
		}
	}

	for _, t := range p.threads {
		p.markUnpairedSwitch(t)
	}
	if err := p.stacks.name(s.Context(), opts.Symbolizer, &p.strings); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *profile) addSample(s *session.Sample) {
	t := p.thread(s.PID, s.TID)
	if t.name == "" {
		t.name = s.Comm
	}

	time := p.place(s.Time)
	stack := p.stacks.add(s)
	track := t.track(s.Event)
	track.samples.add(sample{stack: stack, time: time, period: s.Period})
	if s.Event != s.Record.Event {
		track.groupMember = true
	}

	if format := p.reader.Format(s); format != nil {
		p.tracepoints[s.Event] = format
		track.markers = append(track.markers, p.tracepointMarker(s, time, stack))
	}
}

// place extends the profile's span to a time, and returns it. What has no time is put at the latest so far.
func (p *profile) place(time uint64) uint64 {
	if time == 0 {
		return p.last
	}
	if p.first == 0 || time < p.first {
		p.first = time
	}
	p.last = max(p.last, time)
	return time
}

// elapsed returns the nanoseconds from the start of the profile to a time.
func (p *profile) elapsed(time uint64) uint64 {
	return max(time, p.first) - p.first
}

func (p *profile) addChange(c *timeline.Change) {
	isNew := c.Kind == timeline.Start && c.Time != 0
	if isNew {
		p.releaseIDs(c.PID, c.TID)
	}

	t := p.thread(c.PID, c.TID)
	if t.name == "" {
		t.name = c.Comm
	}

	// A loss is always shown, since its buffer also has the records of what is selected.
	isLoss := c.Kind == timeline.LostRecords || c.Kind == timeline.LostSamples
	if c.Unselected && !isLoss {
		p.passOver(t, c)
		return
	}

	switch c.Kind {
	case timeline.Start:
		if isNew {
			t.start = p.place(c.Time)
		}
	case timeline.Exit:
		t.end = p.place(c.Time)
	case timeline.Name, timeline.Exec:
		p.rename(t, c)
	case timeline.SwitchIn, timeline.SwitchOut:
		p.markSwitch(t, c)
	case timeline.LostRecords:
		p.markLoss(t, "Lost records", c)
	case timeline.LostSamples:
		p.markLoss(t, "Lost samples", c)
	}
}

// passOver takes only the name from a change that is not selected, so that it gives no track and no time.
// The thread's next switches may be left out too, so its last one does not pair with a later one.
func (p *profile) passOver(t *thread, c *timeline.Change) {
	t.name = cmp.Or(c.Comm, t.name)
	p.markUnpairedSwitch(t)
	t.lastSwitch = nil
}
