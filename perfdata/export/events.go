package export

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/internal/text"
)

// A series is what counts as one event. On a hybrid CPU, perf opens an event once
// for each type of core, and a series holds all of these halves.
type series struct {
	name   string
	events []int    // indexes into the recording's events
	pmus   []string // the core PMU of each half
	unit   string   // of its periods; set when it becomes part of a Profile
}

// hybridName matches the name of a half: the core's PMU, the event and its modifiers.
var hybridName = regexp.MustCompile(`^(cpu_\w+|armv\d\w*|apple_\w+)/(.+)/(\w*)$`)

// splitName splits a name such as "cpu_atom/cycles/P" into "cpu_atom" and "cycles:P".
// A name without a core PMU is all plain.
func splitName(name string) (pmu, plain string) {
	match := hybridName.FindStringSubmatch(name)
	if match == nil {
		return "", name
	}

	event := match[2]
	modifiers := match[3]
	return match[1], strings.TrimSuffix(event+":"+modifiers, ":")
}

// eventNames returns the names under which events are printed and selected.
func eventNames(events []header.Event) []string {
	names := make([]string, len(events))
	for i := range events {
		names[i] = events[i].Name
	}
	return text.UniqueNames(names)
}

// groupSeries returns the series of a recording, in the order of their first events.
// A half joins the latest series of its plain name, unless that has its PMU already.
func groupSeries(events []header.Event) []series {
	names := eventNames(events)

	var all []series
	latest := map[string]int{} // by plain name, an index into all
	for i := range events {
		pmu, plain := splitName(events[i].Name)
		if pmu == "" {
			all = append(all, series{name: names[i], events: []int{i}})
			continue
		}

		if j, ok := latest[plain]; ok && !slices.Contains(all[j].pmus, pmu) {
			all[j].name = plain
			all[j].events = append(all[j].events, i)
			all[j].pmus = append(all[j].pmus, pmu)
			continue
		}
		latest[plain] = len(all)
		all = append(all, series{name: names[i], events: []int{i}, pmus: []string{pmu}})
	}

	numberJoinedSeries(all, names)
	return all
}

// numberJoinedSeries makes the names of the series with several halves unique.
// They are numbered after the events, so that a name means one thing in every output.
func numberJoinedSeries(all []series, eventNames []string) {
	var joined []*series
	names := slices.Clone(eventNames)
	for i := range all {
		if len(all[i].events) > 1 {
			joined = append(joined, &all[i])
			names = append(names, all[i].name)
		}
	}

	for i, name := range text.UniqueNames(names)[len(eventNames):] {
		joined[i].name = name
	}
}

// bareName drops modifiers and terms from a name of the event e: "cycles:ppp",
// "cycles/period=1/" and "cpu/cycles,period=1/" all become "cycles".
func bareName(e *header.Event, name string) string {
	if e.Attr.Type == header.TypeTracepoint {
		// The colon is part of a tracepoint's name.
		bare, _, _ := strings.Cut(name, "/")
		return bare
	}

	name = strings.TrimPrefix(name, "cpu/")
	if end := strings.IndexAny(name, ":/,"); end > 0 {
		return name[:end]
	}
	return name
}

// Select returns the indexes in events of those that a name stands for. That is one event,
// except on a CPU with several types of core, where perf opens an event once for each type.
//
// A name may be shortened: "cycles" finds "cycles:ppp" and "cpu_atom/cycles/", and "sched_switch"
// finds "sched:sched_switch". The second of two events with one name is "name#2".
// If the name fits no event, or several that count different things, the error lists the choices.
func Select(events []header.Event, name string) ([]int, error) {
	s, err := selectSeries(events, name)
	return s.events, err
}

// selectSeries prefers the full name of a series or event to a shortened one.
func selectSeries(events []header.Event, name string) (series, error) {
	all := groupSeries(events)
	for _, s := range all {
		if s.name == name {
			return s, nil
		}
	}
	if i := slices.Index(eventNames(events), name); i >= 0 {
		return series{name: name, events: []int{i}}, nil
	}

	var matches []series
	if pmu, plain := splitName(name); pmu != "" {
		matches = matchingHalves(events, pmu, plain)
	} else {
		matches = matchingSeries(events, all, name)
	}

	if len(matches) == 0 {
		matches = matchingTracepoints(events, all, name)
	}

	switch len(matches) {
	case 0:
		return series{}, fmt.Errorf("no event is named %q; the recording has %s", name, seriesNames(all))
	case 1:
		return matches[0], nil
	default:
		return series{}, fmt.Errorf("event name %q could mean any of %s", name, seriesNames(matches))
	}
}

// matchingHalves returns a series for each event of one core PMU that has a bare name.
func matchingHalves(events []header.Event, wantPMU, wantName string) []series {
	var matches []series
	for i, name := range eventNames(events) {
		e := &events[i]
		pmu, plain := splitName(e.Name)
		if pmu == wantPMU && bareName(e, plain) == wantName {
			matches = append(matches, series{name: name, events: []int{i}})
		}
	}
	return matches
}

// matchingSeries returns the series that have a name once their PMU, or their modifiers too, are left out.
func matchingSeries(events []header.Event, all []series, name string) []series {
	var matches []series
	for _, s := range all {
		e := &events[s.events[0]]
		_, plain := splitName(e.Name)
		if plain == name || bareName(e, plain) == name {
			matches = append(matches, s)
		}
	}
	return matches
}

// matchingTracepoints returns the tracepoints that have a name once their system, such as "sched:", is left out.
func matchingTracepoints(events []header.Event, all []series, name string) []series {
	var matches []series
	for _, s := range all {
		e := &events[s.events[0]]
		if e.Attr.Type != header.TypeTracepoint {
			continue
		}

		_, withoutSystem, _ := strings.Cut(bareName(e, e.Name), ":")
		withoutModifiers, _, _ := strings.Cut(withoutSystem, ":")
		if name != "" && withoutModifiers == name {
			matches = append(matches, s)
		}
	}
	return matches
}

// seriesNames lists the first few names, for an error.
func seriesNames(all []series) string {
	const maxNames = 20

	var names []string
	for _, s := range all[:min(len(all), maxNames)] {
		names = append(names, s.name)
	}
	if len(all) > maxNames {
		names = append(names, "...")
	}
	return strings.Join(names, ", ")
}

// The units of a period, as pprof spells them.
const (
	unitCount       = "count"
	unitNanoseconds = "nanoseconds"
)

// periodUnit returns what the period of an event counts.
func periodUnit(e *header.Event) string {
	if replay.CountsNanoseconds(e) {
		return unitNanoseconds
	}
	return unitCount
}
