package symbolize

import (
	"cmp"
	"slices"

	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// A problemList collects problems in such a way that the list does not depend on which
// of several goroutines came first. Objects go by their names here, as they do in messages.
type problemList struct {
	entries  []problemEntry // in the order in which they occurred
	reported map[Problem]bool
	forLines map[*session.Object]int // the index of the one entry about an object's lines

	firstUse map[string]uint64 // the least position of an object's lookups, if any had one
	// needsNames is false for an object whose files were only asked for lines, since its frames had stored names.
	needsNames map[string]bool
}

type problemEntry struct {
	Problem
	object string // "" if no lookup has caused it
}

func newProblemList() problemList {
	return problemList{
		reported:   map[Problem]bool{},
		forLines:   map[*session.Object]int{},
		firstUse:   map[string]uint64{},
		needsNames: map[string]bool{},
	}
}

// add notes a problem once.
func (l *problemList) add(object string, p Problem) {
	if !l.reported[p] {
		l.reported[p] = true
		l.entries = append(l.entries, problemEntry{Problem: p, object: object})
	}
}

// addForLines keeps one problem for the lines of an object: that whose reason sorts first.
func (l *problemList) addForLines(obj *session.Object, p Problem) {
	i, ok := l.forLines[obj]
	if !ok {
		l.forLines[obj] = len(l.entries)
		l.entries = append(l.entries, problemEntry{Problem: p, object: obj.Name})
	} else if p.Reason < l.entries[i].Reason {
		l.entries[i].Problem = p
	}
}

func (l *problemList) noteUse(object string, position uint64) {
	if first, ok := l.firstUse[object]; !ok || position < first {
		l.firstUse[object] = position
	}
}

// noteNeed says whether a frame goes to the files of an object for its name, or only for its lines.
func (l *problemList) noteNeed(object string, name bool) {
	l.needsNames[object] = l.needsNames[object] || name
}

// list returns the problems by the first use of their objects. Without positions, they stay as they occurred.
func (l *problemList) list() []Problem {
	entries := slices.Clone(l.entries)
	slices.SortStableFunc(entries, func(a, b problemEntry) int {
		first, second := l.firstUse[a.object], l.firstUse[b.object]
		if first != second || first == 0 {
			return cmp.Compare(first, second)
		}
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Help, b.Help))
	})

	var problems []Problem
	listed := map[Problem]bool{}
	for _, e := range entries {
		needsNames, asked := l.needsNames[e.object]
		if asked && !needsNames && e.Name == e.object {
			e.Name = "the lines of " + e.Name
		}
		if !listed[e.Problem] {
			listed[e.Problem] = true
			problems = append(problems, e.Problem)
		}
	}
	return problems
}
