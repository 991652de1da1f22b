package export

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Grouping says what [Profile.Top] adds up.
type Grouping uint8

// The groupings.
const (
	ByFunction Grouping = iota
	ByProcess           // by process id with [Options.Threads], and otherwise by thread name
	ByLibrary
)

// A Row is one function, process or library. Its shares are of the event's whole period, from 0 to 1.
type Row struct {
	Name    string `json:"name"`
	DSO     string `json:"dso,omitempty"` // the file of a function
	Samples uint64 `json:"samples"`       // those in which it is innermost
	// Self is the period in which it is innermost, and Total that in which it is anywhere on the stack.
	Self       uint64  `json:"self"`
	Total      uint64  `json:"total"`
	SelfShare  float64 `json:"self_share"`
	TotalShare float64 `json:"total_share"`
}

// Top returns a row for each function, process or library of the first of [Profile.Events], by falling Self.
func (p *Profile) Top(by Grouping) []Row {
	rows, index := []Row{}, map[[2]string]int{}
	var counted []*entry // the last entry that each row's Total has, since recursion must count once
	row := func(name, dso string) int {
		i, ok := index[[2]string{name, dso}]
		if !ok {
			i, rows, counted = len(rows), append(rows, Row{Name: name, DSO: dso}), append(counted, nil)
			index[[2]string{name, dso}] = i
		}
		return i
	}
	names := map[int32]string{} // a process has the last name of its main thread, if that has samples
	for _, e := range p.entries {
		if e.tid == e.pid || names[e.pid] == "" {
			names[e.pid] = e.comm
		}
	}
	located := make([][]int, len(p.locations))
	var whole uint64
	var stack []int
	for _, e := range p.entries {
		if e.series != 0 {
			continue
		}
		stack = stack[:0]
		for _, id := range e.stack {
			if located[id] == nil && by != ByProcess {
				located[id] = p.locations[id].rows(by, row)
			}
			stack = append(stack, located[id]...)
		}
		if by == ByProcess && p.threads {
			stack = append(stack, row(fmt.Sprintf("%s (%d)", names[e.pid], e.pid), ""))
		} else if by == ByProcess {
			stack = append(stack, row(e.comm, ""))
		}
		whole += e.period
		rows[stack[0]].Self += e.period
		rows[stack[0]].Samples += e.samples
		for _, i := range stack {
			if counted[i] != e {
				counted[i], rows[i].Total = e, rows[i].Total+e.period
			}
		}
	}
	for i := range rows {
		rows[i].SelfShare, rows[i].TotalShare = float64(rows[i].Self)/float64(max(whole, 1)), float64(rows[i].Total)/float64(max(whole, 1))
	}
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(b.Self, a.Self), cmp.Compare(b.Total, a.Total), cmp.Compare(b.Samples, a.Samples),
			strings.Compare(a.Name, b.Name), strings.Compare(a.DSO, b.DSO))
	})
	return rows
}

func (l *location) rows(by Grouping, row func(name, dso string) int) (ids []int) {
	dso := cmp.Or(l.ObjectName(), unknown)
	if by == ByLibrary {
		return []int{row(dso, "")}
	}
	for _, name := range l.functions() {
		ids = append(ids, row(name, dso))
	}
	return ids
}
