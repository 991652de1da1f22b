package edit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"unique"
)

// A nameChange is a COMM record of a process. One without a name is a FORK or EXIT, which ends the last name.
type nameChange struct {
	time uint64
	name processName
}

// A processName is stored once, however many processes and inputs have it.
type processName = unique.Handle[string]

// A nameSpan is a time in which a process had one name. It includes both ends.
type nameSpan struct {
	name     processName
	from, to uint64
}

// A nameHistory is what one input calls one process id.
type nameHistory struct {
	input int
	spans []nameSpan // in time order; at least one
}

func (h nameHistory) from() uint64 { return h.spans[0].from }

// to is the latest time of the history. Its last span may start later, if its record has a dummy time.
func (h nameHistory) to() uint64 {
	last := h.spans[len(h.spans)-1]
	return max(last.from, last.to)
}

func (h nameHistory) has(name processName) bool {
	return slices.ContainsFunc(h.spans, func(span nameSpan) bool { return span.name == name })
}

// processNames has, for each process id, the histories of the inputs that name it.
type processNames map[int32][]nameHistory

// add takes the names of an input, which has the given index.
func (p processNames) add(input int, in *mergeInput, changes map[int32][]nameChange) {
	for pid, ofProcess := range changes {
		if spans := in.nameSpans(ofProcess); len(spans) > 0 {
			p[pid] = append(p[pid], nameHistory{input: input, spans: spans})
		}
	}
}

// nameSpans returns the names that the changes give to a process, in time order.
func (in *mergeInput) nameSpans(changes []nameChange) []nameSpan {
	slices.SortStableFunc(changes, func(a, b nameChange) int { return cmp.Compare(a.time, b.time) })

	var spans []nameSpan
	for i, change := range changes {
		if change.name == (processName{}) {
			continue
		}
		// What perf synthesized has no time, and holds from the start.
		span := nameSpan{name: change.name, from: max(change.time, in.firstTime), to: in.lastTime}
		if i+1 < len(changes) {
			span.to = max(changes[i+1].time, in.firstTime)
		}
		spans = append(spans, span)
	}
	return spans
}

// check looks for a process id that stands for different processes at the same time.
//
// A process can be renamed at any moment, and one recording may miss that, as when it watches
// other CPUs. So two recordings contradict each other only if they have no name in common for
// the id, and both have a name for it at one time.
//
// To compare all pairs would take too long for many inputs. So the histories of an id are divided
// into groups that overlap in time, and nearly every group has a name that all of it agrees on.
func (p processNames) check(inputs []*mergeInput) error {
	for _, pid := range slices.Sorted(maps.Keys(p)) {
		histories := p[pid]
		slices.SortStableFunc(histories, func(a, b nameHistory) int { return cmp.Compare(a.from(), b.from()) })

		for len(histories) > 0 {
			size := countOverlapping(histories)
			if err := checkOverlapping(pid, histories[:size], inputs); err != nil {
				return err
			}
			histories = histories[size:]
		}
	}
	return nil
}

// countOverlapping returns how many histories, which are sorted by their start, come before the first gap in time.
func countOverlapping(histories []nameHistory) int {
	end := histories[0].to()
	for i, history := range histories {
		if history.from() > end {
			return i
		}
		end = max(end, history.to())
	}
	return len(histories)
}

// checkOverlapping compares those of some histories, sorted by their start, that overlap in time.
func checkOverlapping(pid int32, histories []nameHistory, inputs []*mergeInput) error {
	if haveCommonName(histories...) {
		return nil
	}

	for i, a := range histories {
		for _, b := range histories[i+1:] {
			if b.from() > a.to() {
				break
			}
			if err := checkPair(pid, a, b, inputs); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkPair(pid int32, a, b nameHistory, inputs []*mergeInput) error {
	if b.input < a.input {
		a, b = b, a
	}
	nameA, nameB, found := simultaneousNames(a.spans, b.spans)
	if !found || haveCommonName(a, b) {
		return nil
	}

	why := fmt.Sprintf("they seem to be from different machines, boots or pid namespaces: "+
		"at the same time, process %d is %q in one and %q in the other", pid, nameA, nameB)
	return conflictError(inputs[a.input], inputs[b.input], why)
}

// haveCommonName reports whether some name is in all the histories.
func haveCommonName(histories ...nameHistory) bool {
	// Mostly it is the first name, which takes no memory to find out.
	first := histories[0].spans[0].name
	lacksFirst := func(h nameHistory) bool { return !h.has(first) }
	if !slices.ContainsFunc(histories, lacksFirst) {
		return true
	}

	inFirstFew := map[processName]int{} // how many histories in a row, from the first, have the name
	for i, history := range histories {
		for _, span := range history.spans {
			if inFirstFew[span.name] == i {
				inFirstFew[span.name]++
			}
			if inFirstFew[span.name] == len(histories) {
				return true
			}
		}
	}
	return false
}

// simultaneousNames walks two lists in time order, and returns the names of the first spans that overlap.
func simultaneousNames(a, b []nameSpan) (nameA, nameB string, found bool) {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].to < b[0].from:
			a = a[1:]
		case b[0].to < a[0].from:
			b = b[1:]
		default:
			return a[0].name.Value(), b[0].name.Value(), true
		}
	}
	return "", "", false
}
