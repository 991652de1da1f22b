package export

import (
	"iter"
	"maps"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

// A Frame is an entry of a stack: an address, and the names of the code there.
// [NamedFrame] makes one that has no address.
type Frame struct {
	session.Frame
	// Locations are the functions at the address, innermost first: several if calls were inlined, and none
	// without a symbol. Frames share them, so to rename a frame, give it a new slice.
	Locations []symbolize.Location

	commonFile string // as in location
}

// NamedFrame returns a frame that has a name and nothing else, such as a tenant or a host to put above a stack.
func NamedFrame(function string) Frame {
	return Frame{Locations: []symbolize.Location{{Function: function}}}
}

// Function returns the name of the innermost function or, without a symbol, that of the file in brackets.
func (f Frame) Function() string {
	if len(f.Locations) > 0 {
		return f.Locations[0].Function
	}
	l := f.location()
	return l.functions()[0]
}

func (f Frame) location() location {
	return location{Frame: f.Frame, lines: f.Locations, commonFile: f.commonFile}
}

func (l *location) frame() Frame {
	return Frame{Frame: l.Frame, Locations: l.lines, commonFile: l.commonFile}
}

// A Stack is the sum of the samples that have the same event, thread, frames and labels.
type Stack struct {
	Event    string            // one of [Profile.Events]
	Unit     string            // of Period: "nanoseconds", or else "count"
	Comm     string            // the name of the thread
	PID, TID int32             // 0 without [Options.Threads]
	Frames   []Frame           // innermost first
	Labels   map[string]string // as given to a [Builder]; they become labels in pprof
	Samples  uint64            // how many there are
	Period   uint64            // the sum of their periods

	attr     *header.Attr // of the event; nil in a stack that is made up
	attrUnit string       // the Unit that goes with attr
	// unevenness is how many times the sum of the squared periods exceeds that of equal periods.
	// As a ratio it still holds when the caller scales Period. It is 0 in a stack that is made up.
	unevenness float64
}

// Stacks returns the content of the profile, event by event. The caller may keep a stack,
// change it, and hand it to [Builder.AddStack].
func (p *Profile) Stacks() iter.Seq[Stack] {
	return func(yield func(Stack) bool) {
		bySeries := slices.Clone(p.entries)
		slices.SortStableFunc(bySeries, func(a, b *entry) int { return a.series - b.series })

		for _, e := range bySeries {
			if !yield(p.stack(e)) {
				return
			}
		}
	}
}

func (p *Profile) stack(e *entry) Stack {
	s := p.series[e.series]
	stack := Stack{
		Event:    s.name,
		Unit:     s.unit,
		Comm:     e.comm,
		PID:      e.pid,
		TID:      e.tid,
		Frames:   make([]Frame, len(e.stack)),
		Labels:   maps.Clone(e.labels),
		Samples:  e.samples,
		Period:   e.period,
		attr:     p.attr(s),
		attrUnit: s.unit,
	}
	for i, id := range e.stack {
		stack.Frames[i] = p.locations[id].frame()
	}
	if e.period > 0 {
		stack.unevenness = e.squares / evenSquares(e.samples, e.period)
	}
	return stack
}

// evenSquares returns the sum of the squared periods of samples that have equal parts of a period.
func evenSquares(samples, period uint64) float64 {
	return square(period) / float64(max(samples, 1))
}

func square(period uint64) float64 { return float64(period) * float64(period) }
