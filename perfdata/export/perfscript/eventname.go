package perfscript

import (
	"fmt"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

// pipeNames follows the records from which perf takes the names of a pipe's events.
//
// An EVENT_UPDATE record always names its event. The EVENT_DESC feature names only the events that
// precede it, and not the first of each type, because perf has made up a name for that one by then.
// Old pipes have no EVENT_UPDATE, and have EVENT_DESC before the events or not at all.
type pipeNames struct {
	declared  int             // the number of ATTR records so far
	described int             // how many of them came before EVENT_DESC
	updated   map[uint64]bool // the ids that an EVENT_UPDATE has named
}

// note takes in a record that is no sample, and reports whether that may change a name.
func (p *pipeNames) note(body records.Body) bool {
	switch b := body.(type) {
	case *records.Attr:
		p.declared++
	case *records.Feature:
		if b.FeatID == uint64(features.IDEventDesc) {
			p.described = p.declared
			return true
		}
	case *records.EventUpdate:
		if b.Kind == records.UpdateName {
			p.updated[b.ID] = true
			return true
		}
	}
	return false
}

// renamed returns a copy of events with the names that perf has for them after the records so far.
func (p *pipeNames) renamed(events []header.Event) []header.Event {
	events = slices.Clone(events)
	seen := make(map[header.EventType]bool)
	for i := range events {
		e := &events[i]
		isDescribed := i < p.described && seen[e.Attr.Type]
		isUpdated := slices.ContainsFunc(e.IDs, func(id uint64) bool { return p.updated[id] })
		if !isDescribed && !isUpdated {
			e.Name = derivedName(e)
		}
		seen[e.Attr.Type] = true
	}
	return events
}

// derivedName returns the name that perf makes up from an attr. Where
// that would be "unknown event" or the like, it returns the recorded one.
func derivedName(e *header.Event) string {
	switch e.Attr.Type {
	case header.TypeHardware, header.TypeSoftware, header.TypeHWCache:
		name, _, _ := strings.Cut(e.Attr.DefaultName(), ":")
		return name + derivedModifiers(&e.Attr)
	case header.TypeRaw:
		return fmt.Sprintf("raw %#x%s", e.Attr.Config, derivedModifiers(&e.Attr))
	default:
		return e.Name
	}
}

// derivedModifiers returns text such as ":uppH". The letters say what is counted, if anything is left out.
func derivedModifiers(attr *header.Attr) string {
	included := func(letters string, exclusions ...header.Flags) string {
		var kept []byte
		for i, exclusion := range exclusions {
			if attr.Flags&exclusion == 0 {
				kept = append(kept, letters[i])
			}
		}
		if len(kept) == len(letters) {
			return ""
		}
		return string(kept)
	}

	modifiers := included("kuh", header.FlagExcludeKernel, header.FlagExcludeUser, header.FlagExcludeHV)
	modifiers += strings.Repeat("p", int(attr.PreciseIP))
	modifiers += included("HG", header.FlagExcludeHost, header.FlagExcludeGuest)
	if modifiers == "" {
		return ""
	}
	return ":" + modifiers
}
