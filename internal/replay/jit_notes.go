package replay

import (
	"fmt"

	"github.com/goperfdata/go-perfdata/records/jitdump"
)

// jitNotes say which dumps name less than they could, and why.
type jitNotes struct {
	otherRun       dumpList
	needsMonotonic dumpList
	needsCycles    dumpList
	outcomes       []*jitOutcome
}

// A jitOutcome says what became of a timeline. It outlives the process.
type jitOutcome struct {
	name    string
	sampled bool // a record of the process followed the announcement
	reached bool // the replay got to a change
}

// A dumpList stands for several dumps in a message.
type dumpList struct {
	first string
	count int
}

func (l *dumpList) add(name string) {
	if l.count == 0 {
		l.first = name
	}
	l.count++
}

func (l dumpList) String() string {
	if l.count == 1 {
		return l.first
	}
	return fmt.Sprintf("%s and %d more", l.first, l.count-1)
}

func (n *jitNotes) watch(t *jitTimeline) {
	t.outcome = &jitOutcome{name: t.object.Name}
	n.outcomes = append(n.outcomes, t.outcome)
}

// addUntimed notes a dump on another clock. If no address is ambiguous, nothing is lost.
func (n *jitNotes) addUntimed(name string, flags jitdump.Flags, ambiguous bool) {
	switch {
	case !ambiguous:
	case flags&jitdump.FlagArchTimestamp != 0:
		n.needsCycles.add(name)
	default:
		n.needsMonotonic.add(name)
	}
}

// JITWarnings returns a sentence for each reason why the dumps so far leave code without a name.
func (r *Replayer) JITWarnings() []string {
	notes := &r.jit.notes
	otherRun := notes.otherRun
	for _, outcome := range notes.outcomes {
		if outcome.sampled && !outcome.reached {
			otherRun.add(outcome.name)
		}
	}

	var warnings []string
	warn := func(dumps dumpList, text string) {
		if dumps.count > 0 {
			warnings = append(warnings, fmt.Sprintf("%v: %s", dumps, text))
		}
	}
	const reused = "code at reused addresses has no name, because the recording is on another clock; "
	warn(otherRun, "not used, because its pid or times are those of another run; keep each dump with its recording")
	warn(notes.needsMonotonic, reused+"record with -k mono")
	warn(notes.needsCycles, reused+"record without -k, on a machine where perf can convert cycles to time")
	return warnings
}
