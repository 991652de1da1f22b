package export

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/header"
)

// A series is what counts as one event: on a hybrid CPU, its halves for each core type.
type series struct {
	name   string
	events []int
	pmus   []string
}

var hybridName = regexp.MustCompile(`^(cpu_\w+|armv\d\w*|apple_\w+)/(.+)/(\w*)$`)

// splitName returns the core PMU in a name such as "cpu_atom/cycles/P", and the name without it.
func splitName(name string) (pmu, plain string) {
	m := hybridName.FindStringSubmatch(name)
	if m == nil {
		return "", name
	}
	return m[1], strings.TrimSuffix(m[2]+":"+m[3], ":")
}

func groupSeries(events []header.Event) []series {
	var all []series
	last := map[string]int{}
	for i := range events {
		pmu, plain := splitName(events[i].Name)
		if j, ok := last[plain]; ok && pmu != "" && !slices.Contains(all[j].pmus, pmu) {
			all[j] = series{plain, append(all[j].events, i), append(all[j].pmus, pmu)}
			continue
		}
		if pmu != "" {
			last[plain] = len(all)
		}
		all = append(all, series{events[i].Name, []int{i}, []string{pmu}})
	}
	// perf lets events share a name, and each must stay within reach.
	used := map[string]int{}
	for i, s := range all {
		if used[s.name]++; used[s.name] > 1 {
			all[i].name = fmt.Sprintf("%s#%d", s.name, used[s.name])
		}
	}
	return all
}

// bareName drops modifiers and terms: "cycles:ppp", "cycles/period=1/" and "cpu/cycles,period=1/" become "cycles".
func bareName(e *header.Event, name string) string {
	if e.Attr.Type == header.TypeTracepoint {
		name, _, _ = strings.Cut(name, "/")
		return name
	}
	name = strings.TrimPrefix(name, "cpu/")
	if i := strings.IndexAny(name, ":/,"); i > 0 {
		return name[:i]
	}
	return name
}

// Select returns the indexes of the events that a name stands for. A name may
// leave out modifiers, as "cycles" does of "cycles:ppp", and on a hybrid CPU
// the core type. The second of two events with one name is "name#2". It is an
// error if the name fits no event, or unlike ones.
func Select(events []header.Event, name string) ([]int, error) {
	s, err := selectSeries(events, name)
	return s.events, err
}

func selectSeries(events []header.Event, name string) (series, error) {
	var loose []series
	all := groupSeries(events)
	wantPMU, wantPlain := splitName(name)
	for _, s := range all {
		if s.name == name {
			return s, nil
		}
		for _, i := range s.events {
			e := &events[i]
			pmu, plain := splitName(e.Name)
			switch {
			case e.Name == name:
				return series{name: e.Name, events: []int{i}}, nil
			case wantPMU != "" && wantPMU == pmu && bareName(e, plain) == wantPlain:
				loose = append(loose, series{name: e.Name, events: []int{i}})
			case wantPMU == "" && i == s.events[0] && (plain == name || bareName(e, plain) == name):
				loose = append(loose, s)
			}
		}
	}
	switch len(loose) {
	case 0:
		return series{}, fmt.Errorf("no event is named %q; the recording has %s", name, seriesNames(all))
	case 1:
		return loose[0], nil
	}
	return series{}, fmt.Errorf("event name %q could mean any of %s", name, seriesNames(loose))
}

func seriesNames(all []series) string {
	var names []string
	for _, s := range all[:min(len(all), 20)] {
		names = append(names, s.name)
	}
	if len(all) > len(names) {
		names = append(names, "...")
	}
	return strings.Join(names, ", ")
}

// unit returns that of an event's period.
func unit(a *header.Attr) string {
	const taskClock = 1
	if a.Type == header.TypeSoftware && a.Config <= taskClock {
		return "nanoseconds"
	}
	return "count"
}
