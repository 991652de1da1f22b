package export

import (
	"path"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

// A Profile is the samples of a recording, added up by event, thread name and stack. It does not
// change after [Collect], and stays valid after the session and its file are closed.
type Profile struct {
	meta        perfdata.Meta
	threads     bool
	series      []series // those with samples, or else the first
	locations   []location
	entries     []*entry
	first, last uint64 // sample times
}

// A location is a frame with its names.
type location struct {
	session.Frame
	lines []symbolize.Location
}

// An owner is what keeps samples with the same stack apart.
type owner struct {
	event    int
	pid, tid int32
	comm     string
}

type entry struct {
	owner
	stack           []uint32 // indexes of locations, innermost first
	series          int
	samples, period uint64
}

// Events returns the names of the events that have samples. The halves of a hybrid event are one.
func (p *Profile) Events() []string {
	names := make([]string, len(p.series))
	for i, s := range p.series {
		names[i] = s.name
	}
	return names
}

// assignSeries drops the series without samples and gives each entry its own.
func (p *Profile) assignSeries() {
	sampled, index := map[int]bool{}, map[int]int{}
	for _, e := range p.entries {
		sampled[e.event] = true
	}
	if len(p.entries) == 0 {
		p.series = p.series[:min(len(p.series), 1)]
		return
	}
	p.series = slices.DeleteFunc(p.series, func(s series) bool {
		return !slices.ContainsFunc(s.events, func(event int) bool { return sampled[event] })
	})
	for i, s := range p.series {
		for _, event := range s.events {
			index[event] = i
		}
	}
	for _, e := range p.entries {
		e.series = index[e.event]
	}
}

func (p *Profile) attr(s series) *header.Attr { return &p.meta.Events[s.events[0]].Attr }

// functions returns the names of a location, innermost first. Without a symbol it has the name of its file, in brackets.
func (l *location) functions() []string {
	var names []string
	for _, line := range l.lines {
		names = append(names, line.Function)
	}
	switch {
	case names != nil:
		return names
	case l.Map == nil:
		return []string{unknown}
	}
	return []string{"[" + strings.Trim(path.Base(l.Map.Object.Name), "[]") + "]"}
}

// clock returns what ties sample times to the time of day, or nil.
func clock(meta perfdata.Meta) *features.ClockData {
	if c := new(features.ClockData); meta.Features.Get(c) == nil {
		return c
	}
	return nil
}
