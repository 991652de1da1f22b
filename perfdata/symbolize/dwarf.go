package symbolize

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"slices"
	"sort"
)

// An extent is a range of addresses that belongs to something.
type extent[T any] struct {
	low, high uint64
	owner     *T
}

type extents[T any] []extent[T]

func (e *extents[T]) add(d *dwarf.Data, entry *dwarf.Entry, owner *T) {
	ranges, _ := d.Ranges(entry) // what was read before an error is still good
	for _, r := range ranges {
		if r[0] != 0 && r[0] < r[1] { // the linker leaves discarded code at 0
			*e = append(*e, extent[T]{r[0], r[1], owner})
		}
	}
}

func (e extents[T]) sort() {
	slices.SortStableFunc(e, func(a, b extent[T]) int { return cmp.Compare(a.low, b.low) })
}

func (e extents[T]) find(addr uint64) *T {
	if i := sort.Search(len(e), func(i int) bool { return e[i].low > addr }); i > 0 && addr < e[i-1].high {
		return e[i-1].owner
	}
	return nil
}

// debugInfo is the DWARF of a binary. A unit is read when an address is first in it.
type debugInfo struct {
	data  *dwarf.Data
	units extents[unit]
}

type unit struct {
	entry     *dwarf.Entry
	loaded    bool
	files     []*dwarf.LineFile
	rows      []row
	functions extents[scope]
}

// A row gives the line of the code from its address on. A nil file ends a sequence.
type row struct {
	address uint64
	file    *dwarf.LineFile
	line    int
}

// A scope is a function, or a call that was inlined.
type scope struct {
	offset  dwarf.Offset
	inlined extents[scope]
}

func readDebugInfo(f *elf.File) *debugInfo {
	data, err := f.DWARF()
	if err != nil {
		return nil
	}
	d := &debugInfo{data: data}
	for r := data.Reader(); ; r.SkipChildren() {
		entry, err := r.Next()
		if entry == nil || err != nil {
			break
		}
		d.units.add(data, entry, &unit{entry: entry})
	}
	if d.units.sort(); len(d.units) == 0 {
		return nil
	}
	return d
}

func (d *debugInfo) loadLines(u *unit) {
	lines, err := d.data.LineReader(u.entry)
	if err != nil || lines == nil {
		return
	}
	for e := new(dwarf.LineEntry); lines.Next(e) == nil; {
		// A row at the very end of its sequence covers no code.
		for e.EndSequence && len(u.rows) > 0 && u.rows[len(u.rows)-1].address == e.Address && u.rows[len(u.rows)-1].file != nil {
			u.rows = u.rows[:len(u.rows)-1]
		}
		if u.rows = append(u.rows, row{e.Address, e.File, e.Line}); e.EndSequence {
			u.rows[len(u.rows)-1].file = nil
		}
	}
	u.files = lines.Files()
	rank := func(r row) int {
		if r.file == nil {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(u.rows, func(a, b row) int { return cmp.Or(cmp.Compare(a.address, b.address), rank(a)-rank(b)) })
}

func (d *debugInfo) loadScopes(u *unit) {
	r := d.data.Reader()
	r.Seek(u.entry.Offset)
	var open []*scope // for each level of the tree, the innermost scope
	for first := true; first || len(open) > 0; first = false {
		entry, err := r.Next()
		if entry == nil || err != nil {
			break
		}
		var current *scope
		if len(open) > 0 {
			current = open[len(open)-1]
		}
		switch {
		case entry.Tag == 0 && len(open) > 0:
			open = open[:len(open)-1]
		case entry.Tag == dwarf.TagSubprogram:
			current = &scope{offset: entry.Offset}
			u.functions.add(d.data, entry, current)
		case entry.Tag == dwarf.TagInlinedSubroutine && current != nil:
			call := &scope{offset: entry.Offset}
			current.inlined.add(d.data, entry, call)
			current = call
		}
		if entry.Children {
			open = append(open, current)
		}
	}
	u.functions.sort()
}

// lookup returns the calls that were inlined at an address, innermost first, and last their function.
func (d *debugInfo) lookup(addr uint64) []Location {
	if d == nil {
		return nil
	}
	u := d.units.find(addr)
	if u == nil {
		return nil
	}
	if !u.loaded {
		u.loaded = true
		d.loadLines(u)
		d.loadScopes(u)
	}
	var scopes []*scope
	for s := u.functions.find(addr); s != nil; s = s.inlined.find(addr) {
		s.inlined.sort()
		scopes = append(scopes, s)
	}
	var at Location
	if i := sort.Search(len(u.rows), func(i int) bool { return u.rows[i].address > addr }); i > 0 && u.rows[i-1].file != nil {
		at = Location{File: u.rows[i-1].file.Name, Line: u.rows[i-1].line}
	}
	if len(scopes) == 0 && at.Line != 0 {
		return []Location{at}
	}
	var calls []Location
	for _, s := range slices.Backward(scopes) {
		entry := d.describe(s.offset, &at)
		calls = append(calls, at)
		// The place of an inlined call is the line in the scope around it.
		at = Location{Line: number(entry, dwarf.AttrCallLine)}
		if i := number(entry, dwarf.AttrCallFile); i >= 0 && i < len(u.files) && u.files[i] != nil {
			at.File = u.files[i].Name
		}
	}
	return calls
}

func number(e *dwarf.Entry, attr dwarf.Attr) int {
	n, _ := e.Val(attr).(int64)
	return int(n)
}

// describe fills in a function's names and first line, which may be in the entries that it refers to. It returns its own entry.
func (d *debugInfo) describe(offset dwarf.Offset, l *Location) *dwarf.Entry {
	const maxLinks = 8
	own := new(dwarf.Entry)
	var name string
	r := d.data.Reader()
	for i, more := 0, true; more && i < maxLinks; i++ {
		r.Seek(offset)
		e, err := r.Next()
		if e == nil || err != nil {
			break
		}
		if i == 0 {
			own = e
		}
		linkage, _ := e.Val(dwarf.AttrLinkageName).(string)
		plain, _ := e.Val(dwarf.AttrName).(string)
		l.Linkage, name, l.StartLine = cmp.Or(l.Linkage, linkage), cmp.Or(name, plain), cmp.Or(l.StartLine, number(e, dwarf.AttrDeclLine))
		if offset, more = e.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset); !more {
			offset, more = e.Val(dwarf.AttrSpecification).(dwarf.Offset)
		}
	}
	l.Linkage = cmp.Or(l.Linkage, name)
	return own
}
