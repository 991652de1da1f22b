package export

import (
	"regexp"
	"strings"

	"github.com/goperfdata/go-perfdata/header"
)

// modeFlags say which CPU modes an event leaves out.
const modeFlags = header.FlagExcludeUser | header.FlagExcludeKernel

// An eventKind is equal for the events of different recordings that count the same thing.
type eventKind struct {
	name     string // without what only says how samples are taken
	unit     string
	excluded header.Flags // of modeFlags
	// repeat counts the earlier events of this kind in the profile. Two in one
	// recording have seen the same work, so their sum would count it twice.
	repeat int
}

var (
	// eventModifiers matches perf's modifiers at the end of a name.
	eventModifiers = regexp.MustCompile(`[:/]([ukhIGHpPSDWebR]*)$`)
	// samplingTerm matches a term that says how an event is sampled, and not what it counts.
	samplingTerm = regexp.MustCompile(`[,/](period|freq|call-graph|stack-size|max-stack)=[^,/]*`)
	// repeatNumber matches the end of a name such as "cycles#2".
	repeatNumber = regexp.MustCompile(`#\d+$`)
)

// eventKinds returns the kind of each series. No two are equal.
func (p *Profile) eventKinds() []eventKind {
	kinds := make([]eventKind, len(p.series))
	seen := map[eventKind]int{}
	for i, s := range p.series {
		kind := kindOfEvent(s.name, s.unit, p.attr(s))
		kinds[i] = kind
		kinds[i].repeat = seen[kind]
		seen[kind]++
	}
	return kinds
}

// kindOfEvent goes by the name, because the numbers of tracepoints and PMUs differ between machines.
func kindOfEvent(name, unit string, attr *header.Attr) eventKind {
	kind := eventKind{unit: unit, excluded: attr.Flags & modeFlags}

	name = repeatNumber.ReplaceAllString(name, "")
	name = samplingTerm.ReplaceAllString(name, "")
	_, name = splitName(name)
	name = strings.TrimPrefix(name, "cpu/")

	if match := eventModifiers.FindStringSubmatch(name); match != nil {
		// What follows the only colon of a tracepoint is its name, whatever the letters.
		isTracepointName := attr.Type == header.TypeTracepoint && strings.Index(name, ":") == len(name)-len(match[0])
		if !isTracepointName {
			name = strings.TrimSuffix(name, match[0])
			kind.excluded |= excludedByModifiers(match[1])
		}
	}

	kind.name = name
	if name == "cpu-cycles" {
		kind.name = "cycles" // perf has both names for it
	}
	return kind
}

func excludedByModifiers(modifiers string) header.Flags {
	user := strings.Contains(modifiers, "u")
	kernel := strings.Contains(modifiers, "k")
	switch {
	case user && !kernel:
		return header.FlagExcludeKernel
	case kernel && !user:
		return header.FlagExcludeUser
	default:
		return 0
	}
}
