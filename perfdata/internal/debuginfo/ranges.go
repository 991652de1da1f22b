package debuginfo

import (
	"cmp"
	"iter"
	"slices"
	"sort"
)

// An extent is the addresses from start up to end.
type extent struct{ start, end uint64 }

func (e extent) holds(addr uint64) bool { return e.start <= addr && addr < e.end }

// A span is an extent that belongs to something.
type span[T any] struct {
	extent
	reach uint64 // the highest end of this span and all before it
	owner T
}

// spans finds what holds an address. Spans may overlap. Call sort after the last add.
type spans[T any] struct{ list []span[T] }

func (s *spans[T]) add(e extent, owner T) {
	if e.start < e.end {
		s.list = append(s.list, span[T]{extent: e, owner: owner})
	}
}

func (s *spans[T]) sort() {
	slices.SortStableFunc(s.list, func(a, b span[T]) int { return cmp.Compare(a.start, b.start) })

	var reach uint64
	for i := range s.list {
		reach = max(reach, s.list[i].end)
		s.list[i].reach = reach
	}
}

// holding yields the spans that hold an address, from the last to the first.
func (s *spans[T]) holding(addr uint64) iter.Seq[*span[T]] {
	return func(yield func(*span[T]) bool) {
		above := sort.Search(len(s.list), func(i int) bool { return s.list[i].start > addr })
		for i := above - 1; i >= 0 && s.list[i].reach > addr; i-- {
			if s.list[i].holds(addr) && !yield(&s.list[i]) {
				return
			}
		}
	}
}

// last returns the owner of the last span that holds an address: the innermost, if they nest.
func (s *spans[T]) last(addr uint64) (owner T, ok bool) {
	for found := range s.holding(addr) {
		return found.owner, true
	}
	return owner, false
}

// first returns the owner of the first span that holds an address.
func (s *spans[T]) first(addr uint64) (owner T, ok bool) {
	for found := range s.holding(addr) {
		owner = found.owner
		ok = true
	}
	return owner, ok
}

// extents calls add for each stretch of an entry's code that is in the binary.
func (u *unit) extents(e *entry, add func(extent)) error {
	addKept := func(code extent) {
		if code.start < code.end && u.file.code.kept(code.start) {
			add(code)
		}
	}

	switch {
	case e.ranges.present() && u.version >= 5:
		return u.readRangeList(e.ranges, addKept)
	case e.ranges.present():
		return u.readRangePairs(e.ranges.number, addKept)
	case !e.lowPC.present() || !e.highPC.present():
		return nil
	}

	start, err := u.address(e.lowPC)
	if err != nil {
		return err
	}
	end, err := u.address(e.highPC)
	if err != nil {
		return err
	}
	if !e.highPC.isAddress() {
		end += start
	}
	addKept(extent{start: start, end: end})
	return nil
}

// A rangeBase is the address that offsets in a list count from.
type rangeBase struct {
	address uint64
	dropped bool // its code is not in the binary, and so neither is that at any offset from it
}

// unitBase returns the base that a list starts with. 0 means that the offsets are addresses.
func (u *unit) unitBase() rangeBase {
	return rangeBase{address: u.baseAddress, dropped: u.baseAddress >= u.maxAddress()-1}
}

// listBase returns a base that a list sets.
func (u *unit) listBase(address uint64) rangeBase {
	return rangeBase{address: address, dropped: !u.file.code.kept(address)}
}

func (b rangeBase) extent(start, end uint64) extent {
	if b.dropped {
		return extent{}
	}
	return extent{start: b.address + start, end: b.address + end}
}

// readRangePairs reads a list in .debug_ranges, of DWARF 4 and before.
func (u *unit) readRangePairs(offset uint64, add func(extent)) error {
	if u.skeleton != nil {
		offset += u.skeleton.splitRangesBase
	}

	c := u.linked().file.ranges.at(offset)
	base := u.unitBase()
	for {
		u.file.budget.spend(&c, 1)
		start := c.uint(u.addressSize)
		end := c.uint(u.addressSize)
		switch {
		case c.err != nil, start == 0 && end == 0:
			return c.err
		case start == u.maxAddress() && end == 0:
			base = rangeBase{} // clang's way to go back to plain addresses
		case start == u.maxAddress():
			base = u.listBase(end)
		default:
			add(base.extent(start, end))
		}
	}
}

// readRangeList reads a list in .debug_rnglists, of DWARF 5.
func (u *unit) readRangeList(v value, add func(extent)) error {
	offset := v.number
	if v.form == formRnglistx {
		relative, err := u.file.rnglists.element(u.rnglistsBase, v.number, u.offsetSize)
		if err != nil {
			return err
		}
		offset = u.rnglistsBase + relative
	}

	c := u.file.rnglists.at(offset)
	indexed := func() uint64 {
		address, err := u.indexedAddress(c.uleb())
		if err != nil {
			c.fail("address index out of range")
		}
		return address
	}

	base := u.unitBase()
	for {
		u.file.budget.spend(&c, 1)
		var code extent
		switch c.byte() {
		case rangeEndOfList:
			return c.err
		case rangeBaseAddressx:
			base = u.listBase(indexed())
		case rangeBaseAddress:
			base = u.listBase(c.uint(u.addressSize))
		case rangeOffsetPair:
			code = base.extent(c.uleb(), c.uleb())
		case rangeStartxEndx:
			code = extent{start: indexed(), end: indexed()}
		case rangeStartEnd:
			code = extent{start: c.uint(u.addressSize), end: c.uint(u.addressSize)}
		case rangeStartxLength:
			code.start = indexed()
			code.end = code.start + c.uleb()
		case rangeStartLength:
			code.start = c.uint(u.addressSize)
			code.end = code.start + c.uleb()
		default:
			c.fail("unknown kind of range")
		}

		if c.err == nil {
			add(code)
		}
	}
}
