package export

import (
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata/internal/pipeline"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

// A Builder makes a [Profile] of samples that the caller chooses, edits and labels. Its memory grows with
// the number of distinct stacks and labels. It is for one goroutine; [Merge] adds up the work of several.
//
// For each sample of a session, get its frames with [Builder.AppendFrames], change them at will, and
// pass them to [Builder.Add]. To edit a finished profile, pass its [Profile.Stacks] to [Builder.AddStack].
type Builder struct {
	source  *source // nil without a session
	threads bool

	// The events of samples are the session's, which a stream can extend until its end.
	// Those of stacks go by name. So the two are added up apart, and joined in Profile.
	samples     *accumulator
	stacks      *accumulator
	stackEvents map[stackEvent]int
	times       timeSpan

	names  pipeline.FrameCache[[]symbolize.Location]
	frames []session.Frame // a buffer
}

// A stackEvent tells apart the events of stacks.
type stackEvent struct {
	name, unit string
	excluded   header.Flags // of modeFlags
}

// NewBuilder returns a builder for the samples of a session, which the caller reads.
// The session may be nil if only [Builder.AddStack] is used. The error is from a bad event name.
func NewBuilder(s *session.Session, opts *Options) (*Builder, error) {
	b := &Builder{
		threads:     opts != nil && opts.Threads,
		samples:     newAccumulator(),
		stacks:      newAccumulator(),
		stackEvents: map[stackEvent]int{},
	}
	if s == nil {
		return b, nil
	}

	src, err := newSource(s, opts)
	if err != nil {
		return nil, err
	}
	b.source = src
	return b, nil
}

// AppendFrames appends the frames of the session's present sample, innermost first,
// with the names that [Options.Symbolizer] finds.
func (b *Builder) AppendFrames(dst []Frame, sample *session.Sample) []Frame {
	b.frames = sample.AppendStack(b.frames[:0])
	for _, f := range b.frames {
		lines, cached := b.names.Get(f)
		if !cached {
			*lines = b.source.lookup(f)
		}
		dst = append(dst, Frame{Frame: f, Locations: *lines})
	}
	return dst
}

// Add counts a sample of the session under the given frames, innermost first, and labels, which may be nil.
// Without frames it counts as [unknown]. It is skipped if [Options.Event] names another event.
// The arguments may be reused afterwards.
func (b *Builder) Add(sample *session.Sample, frames []Frame, labels map[string]string) {
	if selected := b.source.selected; selected != nil && !slices.Contains(selected.events, sample.Event) {
		return
	}

	who := b.owner(sample.Event, sample.Comm, sample.PID, sample.TID)
	e := b.samples.entry(who, b.samples.stackOf(frames), labels)
	e.samples++
	e.period += sample.Period
	e.squares += square(sample.Period)
	b.times.include(sample.Time)
}

// AddStack counts a stack, which comes from [Profile.Stacks] or is made up. One without samples is
// taken for a single sample, unless it has no period either. The stack may be reused afterwards.
func (b *Builder) AddStack(s Stack) {
	if s.Samples == 0 && s.Period == 0 {
		return
	}

	who := b.owner(b.eventOf(&s), s.Comm, s.PID, s.TID)
	e := b.stacks.entry(who, b.stacks.stackOf(s.Frames), s.Labels)
	e.samples += max(s.Samples, 1)
	e.period += s.Period
	e.squares += max(s.unevenness, 1) * evenSquares(s.Samples, s.Period)
}

func (b *Builder) owner(event int, comm string, pid, tid int32) owner {
	if !b.threads {
		return owner{event: event, comm: comm}
	}
	return owner{event: event, comm: comm, pid: pid, tid: tid}
}

// eventOf returns the index of a stack's event, which may be new.
func (b *Builder) eventOf(s *Stack) int {
	unit := unitCount
	if s.Unit == unitNanoseconds {
		unit = unitNanoseconds
	}

	// With another unit, a stack is not of the event that was recorded.
	attr := s.attr
	if attr == nil || unit != s.attrUnit {
		attr = new(header.Attr)
	}

	key := stackEvent{name: s.Event, unit: unit, excluded: attr.Flags & modeFlags}
	event, known := b.stackEvents[key]
	if !known {
		event = b.stacks.addEvent(s.Event, unit, attr)
		b.stackEvents[key] = event
	}
	return event
}

// Profile returns what has been added so far. The builder can go on, and the profile does not change.
// If the session's context is done, names may be missing, and the profile's Write methods fail.
func (b *Builder) Profile() *Profile {
	ofStacks := b.stacks.profileOfOwnEvents()
	ofStacks.threads = b.threads
	if b.source == nil {
		return ofStacks
	}

	p := b.source.newProfile(slices.Clone(b.samples.locations), b.samples.copyEntries(), b.times)
	if len(ofStacks.entries) == 0 {
		return p
	}

	both := Merge(p, ofStacks)
	both.ctx = p.ctx
	both.name = p.name
	both.meta.Features = p.meta.Features
	return both
}
