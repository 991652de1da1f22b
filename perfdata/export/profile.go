package export

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/cancel"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

// A Profile is the samples of a recording, added up by event, thread name and stack. It does not
// change after [Collect], [Builder.Profile] or [Merge], and stays valid after the session and its file are closed.
//
// Its Write methods stop with an error once the session's context is done. For a
// profile that outlives that context, see [Profile.WithContext].
type Profile struct {
	ctx  context.Context // nil in the zero Profile
	name string          // of the recording, for errors

	meta      perfdata.Meta
	threads   bool     // the entries have a pid and a tid
	series    []series // those with samples, or else the first
	locations []location
	entries   []*entry

	start    int64 // of the samples, in nanoseconds since 1970; 0 if it is not known
	duration int64 // in nanoseconds
}

// A location is a frame with its names.
type location struct {
	session.Frame
	lines []symbolize.Location // innermost first; several if calls were inlined

	// commonFile, if not empty, names the file in place of a path that differs between merged profiles.
	commonFile string
}

// file returns the name under which the file of a location is shown.
func (l *location) file() string { return cmp.Or(l.commonFile, dsoName(l.Frame)) }

// An owner is what keeps samples with the same stack apart.
type owner struct {
	event    int
	pid, tid int32 // 0 without Options.Threads
	comm     string
}

// An entry is the sum of the samples with one owner and one stack.
type entry struct {
	owner
	stack   []uint32 // indexes into the profile's locations, innermost first; never empty
	series  int      // an index into the profile's series
	samples uint64
	period  uint64
	squares float64           // the sum of the squared periods, which tells how noisy period is
	labels  map[string]string // from a Builder; never changed
}

// WithContext returns a profile with the same content, whose Write methods stop when ctx is done.
func (p *Profile) WithContext(ctx context.Context) *Profile {
	shallow := *p
	shallow.ctx = ctx
	return &shallow
}

// newWatch returns a watch of the profile's context, for one call.
func (p *Profile) newWatch() *cancel.Watch {
	watch := cancel.NewWatch(cmp.Or(p.ctx, context.Background()), p.name)
	return &watch
}

// Events returns the names of the events that have samples, in the order of the recording. If none has, it
// returns the first. An event that perf opened once for each type of core, as for [Select], counts as one.
func (p *Profile) Events() []string {
	names := make([]string, len(p.series))
	for i, s := range p.series {
		names[i] = s.name
	}
	return names
}

// dropUnsampledSeries keeps the series that have samples. If none has, it keeps
// the first, so that an empty profile still says what it would count.
func (p *Profile) dropUnsampledSeries(sampled map[int]bool) {
	if len(sampled) == 0 {
		p.series = p.series[:min(len(p.series), 1)]
		return
	}

	isSampled := func(event int) bool { return sampled[event] }

	p.series = slices.DeleteFunc(p.series, func(s series) bool {
		return !slices.ContainsFunc(s.events, isSampled)
	})
}

// assignSeries tells each entry which series its event is part of.
func (p *Profile) assignSeries() {
	seriesOfEvent := map[int]int{}
	for i, s := range p.series {
		for _, event := range s.events {
			seriesOfEvent[event] = i
		}
	}

	for _, e := range p.entries {
		e.series = seriesOfEvent[e.event]
	}
}

// attr returns the attr of the first event of a series, which stands for all of them.
func (p *Profile) attr(s series) *header.Attr {
	return &p.meta.Events[s.events[0]].Attr
}

// functions returns the names of a location, innermost first. Without a symbol,
// it has the name of its file in brackets.
func (l *location) functions() []string {
	if len(l.lines) > 0 {
		names := make([]string, len(l.lines))
		for i, line := range l.lines {
			names[i] = line.Function
		}
		return names
	}
	if l.Map == nil {
		return []string{unknown}
	}

	// A name such as [vdso] has its brackets already.
	file := strings.Trim(path.Base(cmp.Or(l.commonFile, l.Map.Object.Name)), "[]")
	return []string{"[" + file + "]"}
}

// wallClock returns what ties sample times to the time of day, or nil.
func wallClock(meta perfdata.Meta) *features.ClockData {
	clock := new(features.ClockData)
	if err := meta.Features.Get(clock); err != nil {
		return nil
	}
	return clock
}
