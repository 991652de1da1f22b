package symbolize

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"slices"
	"sort"
)

// debugInfo is the DWARF of a binary. Only the address ranges of its units are read at first.
// The rest of a unit is read when an address is first in it.
type debugInfo struct {
	data  *dwarf.Data
	units extents[unit]
}

// A unit is a compilation unit: the code of one source file.
type unit struct {
	entry *dwarf.Entry

	loaded    bool // the fields below have been filled
	files     []*dwarf.LineFile
	rows      []lineRow // sorted by address
	functions extents[scope]
}

// A lineRow gives the line of the code from its address up to the next row.
// Rows come in sequences, each for one stretch of code. The row that ends a sequence has no file.
type lineRow struct {
	address uint64
	file    *dwarf.LineFile
	line    int
}

func (r lineRow) endsSequence() bool { return r.file == nil }

// A scope is a function, or a call that was inlined.
type scope struct {
	offset  dwarf.Offset   // of its entry
	inlined extents[scope] // the calls that were inlined directly into it
}

// readDebugInfo returns nil if the file has no DWARF that covers any code.
func readDebugInfo(f *elf.File) *debugInfo {
	data, err := f.DWARF()
	if err != nil {
		return nil
	}

	d := &debugInfo{data: data}
	r := data.Reader()
	for {
		entry, err := r.Next()
		if entry == nil || err != nil {
			break
		}
		d.units.add(data, entry, &unit{entry: entry})
		r.SkipChildren()
	}

	if len(d.units) == 0 {
		return nil
	}
	d.units.sort()
	return d
}

// loadLines reads a unit's line table, up to its end or the first error.
func (d *debugInfo) loadLines(u *unit) {
	lines, err := d.data.LineReader(u.entry)
	if err != nil || lines == nil {
		return
	}

	var e dwarf.LineEntry
	for {
		if err := lines.Next(&e); err != nil {
			break
		}
		if e.EndSequence {
			u.endSequence(e.Address)
		} else {
			u.rows = append(u.rows, lineRow{address: e.Address, file: e.File, line: e.Line})
		}
	}

	u.files = lines.Files()
	slices.SortStableFunc(u.rows, compareRows)
}

// endSequence adds the row that ends a sequence. Rows at that very address cover no code, and are dropped.
func (u *unit) endSequence(address uint64) {
	for len(u.rows) > 0 {
		last := u.rows[len(u.rows)-1]
		if last.address != address || last.endsSequence() {
			break
		}
		u.rows = u.rows[:len(u.rows)-1]
	}
	u.rows = append(u.rows, lineRow{address: address})
}

// compareRows orders by address. Where one sequence ends and another starts, the end comes first.
func compareRows(a, b lineRow) int {
	switch {
	case a.address != b.address:
		return cmp.Compare(a.address, b.address)
	case a.endsSequence() == b.endsSequence():
		return 0
	case a.endsSequence():
		return -1
	default:
		return 1
	}
}

// loadScopes finds a unit's functions, and the calls that were inlined into them.
//
// The entries of a unit are a tree, stored depth first: the children of an entry
// follow it, and an entry with tag 0 ends them. Other entries, such as blocks, may
// stand between a scope and its inlined calls, so a stack holds the innermost
// scope at each open level of the tree. It is nil outside of any function.
func (d *debugInfo) loadScopes(u *unit) {
	const endOfChildren dwarf.Tag = 0

	r := d.data.Reader()
	r.Seek(u.entry.Offset)
	var stack []*scope
	for {
		entry, err := r.Next()
		if entry == nil || err != nil {
			break
		}

		var innermost *scope
		if len(stack) > 0 {
			innermost = stack[len(stack)-1]
		}
		switch {
		case entry.Tag == endOfChildren && len(stack) > 0:
			stack = stack[:len(stack)-1]
		case entry.Tag == dwarf.TagSubprogram:
			innermost = &scope{offset: entry.Offset}
			u.functions.add(d.data, entry, innermost)
		case entry.Tag == dwarf.TagInlinedSubroutine && innermost != nil:
			call := &scope{offset: entry.Offset}
			innermost.inlined.add(d.data, entry, call)
			innermost = call
		}

		if entry.Children {
			stack = append(stack, innermost)
		}
		if len(stack) == 0 {
			break // the unit's own entry has ended
		}
	}
	u.functions.sort()
}

// lookup returns the calls that were inlined at an address, innermost first, and last their function.
//
// The line table gives the line in the innermost scope. Each inlined scope then
// says where it was called from, which is the line in the scope around it.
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

	scopes := u.scopesAt(addr)
	location := u.lineAt(addr)
	if len(scopes) == 0 && location.Line != 0 {
		return []Location{location} // assembly has lines, but may have no functions
	}

	var calls []Location
	for _, s := range slices.Backward(scopes) {
		entries := d.entryChain(s.offset)
		describe(&location, entries)
		calls = append(calls, location)

		location = Location{}
		if len(entries) > 0 {
			location = u.callSite(entries[0])
		}
	}
	return calls
}

// scopesAt returns the scopes that hold an address, outermost first.
func (u *unit) scopesAt(addr uint64) []*scope {
	var scopes []*scope
	s := u.functions.find(addr)
	for s != nil {
		scopes = append(scopes, s)
		s.inlined.sort() // only here, since most scopes never have a sample
		s = s.inlined.find(addr)
	}
	return scopes
}

// lineAt returns the file and line of an address, or the zero Location.
func (u *unit) lineAt(addr uint64) Location {
	firstAbove := sort.Search(len(u.rows), func(i int) bool { return u.rows[i].address > addr })
	if firstAbove == 0 {
		return Location{}
	}

	row := u.rows[firstAbove-1]
	if row.endsSequence() {
		return Location{}
	}
	return Location{File: row.file.Name, Line: row.line}
}

// callSite returns the file and line that an inlined call was made from.
func (u *unit) callSite(call *dwarf.Entry) Location {
	site := Location{Line: intAttr(call, dwarf.AttrCallLine)}
	index := intAttr(call, dwarf.AttrCallFile)
	if index >= 0 && index < len(u.files) && u.files[index] != nil {
		site.File = u.files[index].Name
	}
	return site
}

// entryChain returns the entry of a scope, and then those that it leaves its description to:
// an inlined call refers to the function's definition, and that may refer to a declaration.
func (d *debugInfo) entryChain(offset dwarf.Offset) []*dwarf.Entry {
	const maxLength = 8 // the references of a broken file may form a loop

	var chain []*dwarf.Entry
	r := d.data.Reader()
	for len(chain) < maxLength {
		r.Seek(offset)
		entry, err := r.Next()
		if entry == nil || err != nil {
			break
		}
		chain = append(chain, entry)

		next, ok := entry.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
		if !ok {
			next, ok = entry.Val(dwarf.AttrSpecification).(dwarf.Offset)
		}
		if !ok {
			break
		}
		offset = next
	}
	return chain
}

// describe fills in a function's name and first line, each from the first entry that has it.
func describe(l *Location, entries []*dwarf.Entry) {
	var plainName string
	for _, e := range entries {
		l.Linkage = cmp.Or(l.Linkage, stringAttr(e, dwarf.AttrLinkageName))
		l.StartLine = cmp.Or(l.StartLine, intAttr(e, dwarf.AttrDeclLine))
		plainName = cmp.Or(plainName, stringAttr(e, dwarf.AttrName))
	}
	if l.Linkage == "" {
		l.Linkage = plainName // C has no other
	}
}

// intAttr returns an attribute's number, or 0.
func intAttr(e *dwarf.Entry, attr dwarf.Attr) int {
	n, _ := e.Val(attr).(int64)
	return int(n)
}

// stringAttr returns an attribute's text, or "".
func stringAttr(e *dwarf.Entry, attr dwarf.Attr) string {
	s, _ := e.Val(attr).(string)
	return s
}
