package export

import (
	"cmp"
	"slices"
)

// Calls are the direct callers or callees of one function, in the first of [Profile.Events].
type Calls struct {
	Function Row // the one that was asked for
	// Rows has its callers or callees, the one with the largest Total first. Here Total adds up the samples
	// that have this call on their stack, each once however often recursion repeats it. Self and Samples
	// are of those in which the called function is innermost. Shares are of all samples of the event.
	Rows []Row
}

// Callers returns the functions that call one function. Its name may be the full, short or mangled one, and may
// be followed by its file as in "memcpy (libc.so.6)". If the name fits none or several, the error lists those near it.
func (p *Profile) Callers(function string) (Calls, error) { return p.calls(function, towardsCallers) }

// Callees returns the functions that one function calls. It takes a name as [Profile.Callers] does.
func (p *Profile) Callees(function string) (Calls, error) { return p.calls(function, towardsCallees) }

// The steps along a stack, which is innermost first.
const (
	towardsCallers = 1
	towardsCallees = -1
)

// A callFrame is a function on a stack, which may be inlined.
type callFrame struct {
	function functionID
	row      int
}

func (p *Profile) calls(name string, step int) (Calls, error) {
	table := newTopTable(ByFunction)
	frames := p.callFrames(table)
	wanted, err := findFunction(name, frames)
	if err != nil {
		return Calls{}, err
	}

	// A row may stand for several functions, such as overloads, so the frames say which is wanted.
	var result Calls
	var wholePeriod uint64
	var stack []callFrame
	for _, e := range p.entries {
		if e.series != 0 {
			continue
		}
		wholePeriod += e.period

		stack = stack[:0]
		for _, id := range e.stack {
			stack = append(stack, frames[id]...)
		}
		table.addCalls(&result.Function, e, stack, wanted, step)
	}

	result.Function.setShares(wholePeriod)
	result.Rows = []Row{}
	for i, row := range table.rows {
		if table.lastCounted[i] != 0 {
			row.setShares(wholePeriod)
			result.Rows = append(result.Rows, row)
		}
	}
	slices.SortFunc(result.Rows, largestTotalFirst)
	return result, nil
}

func largestTotalFirst(a, b Row) int {
	return cmp.Or(cmp.Compare(b.Total, a.Total), hottestFirst(a, b))
}

// callFrames returns the frames of each location that the first series has, with their rows in a table.
func (p *Profile) callFrames(table *topTable) [][]callFrame {
	frames := make([][]callFrame, len(p.locations))
	for _, e := range p.entries {
		if e.series != 0 {
			continue
		}

		for _, id := range e.stack {
			if frames[id] != nil {
				continue
			}

			l := &p.locations[id]
			for i, name := range l.functions() {
				function := functionID{name: name, dso: l.file()}
				if i < len(l.lines) {
					function.linkage = l.lines[i].Linkage
				}
				frames[id] = append(frames[id], callFrame{function: function, row: table.row(name, function.dso)})
			}
		}
	}
	return frames
}

// addCalls counts an entry for the wanted function, and for each function that is one step from it on the stack.
func (t *topTable) addCalls(function *Row, e *entry, stack []callFrame, wanted map[functionID]bool, step int) {
	t.added++
	onStack := false

	for i, frame := range stack {
		if !wanted[frame.function] {
			continue
		}
		if !onStack {
			onStack = true
			function.Name = frame.function.name
			function.DSO = frame.function.dso
			function.count(e, i == 0)
		}

		other := i + step
		if other < 0 || other == len(stack) {
			continue
		}
		if row := stack[other].row; t.lastCounted[row] != t.added {
			t.lastCounted[row] = t.added
			calledIsInnermost := min(i, other) == 0
			t.rows[row].count(e, calledIsInnermost)
		}
	}
}

// count adds an entry to a row.
func (r *Row) count(e *entry, innermost bool) {
	r.Total += e.period
	if innermost {
		r.Self += e.period
		r.Samples += e.samples
	}
}
