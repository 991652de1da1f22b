package export

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Grouping says what a row of [Rank], [Profile.Top] or [Compare] stands for.
type Grouping uint8

// The groupings.
const (
	ByFunction Grouping = iota // by function and file
	ByProcess                  // by process id with [Options.Threads], and otherwise by thread name
	ByLibrary                  // by the file of the code: a program, a library, the kernel or a module
	ByThread                   // by thread id with [Options.Threads], and otherwise by thread name
	ByLine                     // by "FILE:LINE" where the symbolizer gives lines, and otherwise by function
	// ByCPU and ByDataSource are for [Rank] alone, since a Profile has neither. A data source is
	// the level of memory that served an access, and its rows add up latencies in the place of periods.
	ByCPU
	ByDataSource
)

// A Row is the samples of one function, or of whatever else a [Grouping] stands for.
// A function is innermost in a sample if it was running itself, rather than one that it called.
type Row struct {
	Name    string `json:"name"`
	DSO     string `json:"dso,omitempty"` // the file of a function
	Samples uint64 `json:"samples"`       // those in which it is innermost
	// Self adds up the periods of those samples, and Total of all that have it anywhere on the stack.
	Self  uint64 `json:"self"`
	Total uint64 `json:"total"`
	// The shares are Self and Total divided by the period of all samples of the event, from 0 to 1.
	SelfShare  float64 `json:"self_share"`
	TotalShare float64 `json:"total_share"`
}

// Top returns the rows of the first of [Profile.Events], the one with the largest Self first.
// There are none for [ByCPU] and [ByDataSource]; use [Rank] for those.
func (p *Profile) Top(by Grouping) []Row {
	if by.isSampleField() {
		return nil
	}
	return p.topTable(by).sortedRows()
}

func (g Grouping) isSampleField() bool { return g == ByCPU || g == ByDataSource }

func (g Grouping) isTask() bool { return g == ByProcess || g == ByThread }

// topTable adds up the entries of the first series.
func (p *Profile) topTable(by Grouping) *topTable {
	t := newTopTable(by)
	if by == ByProcess && p.threads {
		t.taskNames = p.processNames()
	}
	if by == ByThread && p.threads {
		t.taskNames = p.threadNames()
	}

	for _, e := range p.entries {
		if e.series == 0 {
			t.add(e, p.locations)
		}
	}
	return t
}

// sortedRows gives the rows their shares and their order. Nothing can be added afterwards.
func (t *topTable) sortedRows() []Row {
	var wholePeriod uint64
	for i := range t.rows {
		wholePeriod += t.rows[i].Self
	}

	for i := range t.rows {
		t.rows[i].setShares(wholePeriod)
	}
	slices.SortFunc(t.rows, hottestFirst)
	return t.rows
}

func (r *Row) setShares(wholePeriod uint64) {
	if wholePeriod > 0 {
		r.SelfShare = float64(r.Self) / float64(wholePeriod)
		r.TotalShare = float64(r.Total) / float64(wholePeriod)
	}
}

func hottestFirst(a, b Row) int {
	return cmp.Or(
		cmp.Compare(b.Self, a.Self),
		cmp.Compare(b.Total, a.Total),
		cmp.Compare(b.Samples, a.Samples),
		strings.Compare(a.Name, b.Name),
		strings.Compare(a.DSO, b.DSO),
	)
}

// processNames names each process after the last name of its main thread. If that
// has no samples, the first thread that has some gives the name.
func (p *Profile) processNames() map[int32]string {
	names := map[int32]string{}
	for _, e := range p.entries {
		isMainThread := e.tid == e.pid
		if isMainThread || names[e.pid] == "" {
			names[e.pid] = e.comm
		}
	}
	return names
}

// threadNames gives each thread the last of its names.
func (p *Profile) threadNames() map[int32]string {
	names := map[int32]string{}
	for _, e := range p.entries {
		names[e.tid] = e.comm
	}
	return names
}

type rowKey struct{ name, dso string }

// A topTable adds entries up into rows. It turns the stack of an entry into a
// stack of rows. The innermost gets the period as Self, and all get it as Total.
type topTable struct {
	by        Grouping
	taskNames map[int32]string // nil unless rows go by process id or thread id

	rows     []Row
	rowByKey map[rowKey]int
	added    int // the number of entries so far
	// lastCounted has, for each row, the number of the last entry that is in its Total.
	// A row that recursion repeats on a stack thus counts once.
	lastCounted  []int
	locationRows [][]int // for each location its rows, or nil until they are needed
	stack        []int   // the buffer that rowsOfEntry returns
}

func newTopTable(by Grouping) *topTable {
	return &topTable{by: by, rows: []Row{}, rowByKey: map[rowKey]int{}}
}

// add counts an entry.
func (t *topTable) add(e *entry, locations []location) {
	stack := t.rowsOfEntry(e, locations)

	innermost := &t.rows[stack[0]]
	innermost.Self += e.period
	innermost.Samples += e.samples

	t.added++
	for _, i := range stack {
		if t.lastCounted[i] != t.added {
			t.lastCounted[i] = t.added
			t.rows[i].Total += e.period
		}
	}
}

// rowsOfEntry returns the rows that an entry counts in, innermost first.
func (t *topTable) rowsOfEntry(e *entry, locations []location) []int {
	t.stack = t.stack[:0]
	if t.by.isTask() {
		t.stack = append(t.stack, t.row(t.taskName(e), ""))
		return t.stack
	}

	if t.locationRows == nil {
		t.locationRows = make([][]int, len(locations))
	}
	for _, id := range e.stack {
		if t.locationRows[id] == nil {
			t.locationRows[id] = t.rowsOfLocation(&locations[id])
		}
		t.stack = append(t.stack, t.locationRows[id]...)
	}
	return t.stack
}

func (t *topTable) taskName(e *entry) string {
	if t.taskNames == nil {
		return e.comm
	}

	id := e.pid
	if t.by == ByThread {
		id = e.tid
	}
	return fmt.Sprintf("%s (%d)", t.taskNames[id], id)
}

// rowsOfLocation returns the row of a location's library, or those of its functions or lines.
func (t *topTable) rowsOfLocation(l *location) []int {
	dso := l.file()
	if t.by == ByLibrary {
		return []int{t.row(dso, "")}
	}

	var rows []int
	for i, name := range l.functions() {
		hasLine := i < len(l.lines) && l.lines[i].File != "" && l.lines[i].Line > 0
		if t.by == ByLine && hasLine {
			name = fmt.Sprintf("%s:%d", l.lines[i].File, l.lines[i].Line)
		}
		rows = append(rows, t.row(name, dso))
	}
	return rows
}

// row returns the index of a row, which may be new.
func (t *topTable) row(name, dso string) int {
	key := rowKey{name: name, dso: dso}
	if i, ok := t.rowByKey[key]; ok {
		return i
	}

	i := len(t.rows)
	t.rowByKey[key] = i
	t.rows = append(t.rows, Row{Name: name, DSO: dso})
	t.lastCounted = append(t.lastCounted, 0)
	return i
}
