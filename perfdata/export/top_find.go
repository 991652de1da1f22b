package export

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/perfdata/internal/demangle"
)

// maxNearNames is how many functions an error lists.
const maxNearNames = 10

// A functionID tells functions apart, also those that are shown under one name.
type functionID struct{ name, linkage, dso string }

// nameForms are the names by which a function can be asked for, with the best first.
var nameForms = []func(functionID) string{
	func(f functionID) string { return f.name },
	func(f functionID) string { return f.linkage },
	func(f functionID) string { return demangle.Name(f.linkage, demangle.Full) },
	func(f functionID) string { return demangle.Name(f.linkage, demangle.Short) },
}

// label returns a name with the function's file, which findFunction takes too.
func (f functionID) label(name string) string { return name + " (" + path.Base(f.dso) + ")" }

// findFunction returns the functions that a name stands for, which are all shown in one row.
func findFunction(name string, frames [][]callFrame) (map[functionID]bool, error) {
	all := map[functionID]bool{}
	for _, location := range frames {
		for _, frame := range location {
			all[frame.function] = true
		}
	}

	// The text of perfdump top has two spaces before the file.
	name = singleSpaced(name)

	for _, form := range nameForms {
		found := map[functionID]bool{}
		rows := map[rowKey]bool{}
		for f := range all {
			own := singleSpaced(form(f))
			if own != "" && f.isCalled(own, name) {
				found[f] = true
				rows[rowKey{name: f.name, dso: f.dso}] = true
			}
		}

		if len(rows) == 1 {
			return found, nil
		}
		if len(rows) > 1 {
			return nil, fmt.Errorf("function name %q could mean any of:%s", name, listRows(rows))
		}
	}
	return nil, unknownFunction(name, all)
}

func singleSpaced(name string) string { return strings.Join(strings.Fields(name), " ") }

// isCalled reports whether name is the function's own name, alone or with its file or that file's path.
func (f functionID) isCalled(own, name string) bool {
	return name == own || name == f.label(own) || name == own+" ("+f.dso+")"
}

// listRows has whole paths, since two files may have one name.
func listRows(rows map[rowKey]bool) string {
	var labels []string
	for row := range rows {
		labels = append(labels, row.name+" ("+row.dso+")")
	}
	slices.Sort(labels)
	return listNames(labels)
}

func listNames(names []string) string {
	const separator = "\n  "

	list := separator + strings.Join(names[:min(len(names), maxNearNames)], separator)
	if len(names) > maxNearNames {
		list += fmt.Sprintf("%sand %d more", separator, len(names)-maxNearNames)
	}
	return list
}

// unknownFunction lists the functions whose names have most of the pairs of neighbouring letters in name.
// That finds a part of a name as well as one with a slip of the keyboard. Of equals, the shorter is nearer.
func unknownFunction(name string, all map[functionID]bool) error {
	wanted := strings.ToLower(name)
	pairs := len(wanted) - 1

	scores := map[string]int{}
	for f := range all {
		own := strings.ToLower(f.name)
		score := 0
		for i := range pairs {
			if strings.Contains(own, wanted[i:i+2]) {
				score++
			}
		}
		if strings.Contains(own, wanted) {
			score = len(wanted)
		}
		hasHalfOfThePairs := 2*score >= pairs
		if score > 0 && hasHalfOfThePairs {
			scores[f.label(f.name)] = score
		}
	}
	if len(scores) == 0 {
		return fmt.Errorf("no sample has a function named %q, or one with a name like it", name)
	}

	near := slices.SortedFunc(maps.Keys(scores), func(a, b string) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(len(a), len(b)), strings.Compare(a, b))
	})
	return fmt.Errorf("no sample has a function named %q; the nearest are:%s", name, listNames(near))
}
