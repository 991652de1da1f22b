package debuginfo

import (
	"maps"
	"slices"
)

// A unitIndex gives the offsets of the units that hold an address.
type unitIndex struct {
	spans[uint64]
	units map[uint64]bool // those that .debug_aranges names, and whether it gives code for them
	err   error           // why it may lack some
}

// readAranges reads .debug_aranges, which spares a visit to every unit. Clang and Go write none,
// so it may cover only some units. Damage in it is no error, since the units have the same facts:
// then it counts as covering none.
func (f *file) readAranges() *unitIndex {
	index := &unitIndex{units: map[uint64]bool{}}
	damaged := false
	for start := uint64(0); start < uint64(len(f.aranges.data)); {
		c := f.aranges.at(start)
		var set format
		set.offsetSize = c.enter()
		set.version = int(c.uint(2))
		unit := c.uint(set.offsetSize)
		set.addressSize = int(c.byte())
		if c.byte() != 0 {
			c.fail("segments")
		}
		set.check(&c)

		if c.err == nil {
			index.units[unit] = false
			pairSize := 2 * uint64(set.addressSize)
			headerSize := c.pos - start
			c.skip((pairSize - headerSize%pairSize) % pairSize) // pairs are aligned within the set
		}
		for c.more() {
			address := c.uint(set.addressSize)
			length := c.uint(set.addressSize)
			if f.code.kept(address) {
				index.add(extent{start: address, end: address + length}, unit)
				index.units[unit] = true
			}
		}
		damaged = damaged || c.err != nil
		start = c.end()
	}

	if damaged {
		for unit := range index.units {
			index.units[unit] = false
		}
	}
	index.sort()
	return index
}

// readUnitRanges asks the units that .debug_aranges does not cover for their addresses. One address
// that is in no unit, as in a kernel's trampolines, brings a lookup here, and must not cost a visit to them all.
func (f *file) readUnitRanges() *unitIndex {
	index := &unitIndex{}
	var problem firstError
	covered := f.listed().units
	for _, offset := range f.unitOffsets() {
		if covered[offset] {
			continue
		}
		u, err := f.unitAt(offset)
		if err != nil {
			problem.note(err)
			continue
		}
		problem.note(u.codeExtents(func(code extent) { index.add(code, offset) }))
	}
	index.sort()
	index.err = problem.err
	return index
}

// codeExtents calls add for each stretch of a unit's code.
func (u *unit) codeExtents(add func(extent)) error {
	if u.root.ranges.present() || u.root.highPC.present() {
		return u.extents(&u.root, add)
	}
	if !u.root.lowPC.present() {
		return nil
	}

	// Strict DWARF 2 cannot describe a unit with several sections, but its line table does.
	lines, err := u.lines()
	if lines != nil {
		for _, mark := range lines.bookmarks.list {
			add(mark.extent)
		}
	}
	return err
}

// readUnitOffsets lists where the units start. Each unit's length leads to the next.
// After a damaged header, the list goes on at the next unit that .debug_aranges names.
func (f *file) readUnitOffsets() []uint64 {
	named := slices.Sorted(maps.Keys(f.listed().units))

	var offsets []uint64
	for offset := uint64(0); offset < uint64(len(f.info.data)); {
		offsets = append(offsets, offset)
		header, _ := f.readHeader(offset) // the error is reported when the unit is read

		for len(named) > 0 && (named[0] <= offset || !f.startsUnit(named[0], header.end)) {
			named = named[1:]
		}
		offset = header.end
		if len(named) > 0 {
			offset = min(offset, named[0])
		}
	}
	return offsets
}

// startsUnit reports whether a unit can start at an offset. Inside the previous unit, which claims
// to reach to end, that takes a valid header: either the offset or the claim is damaged.
func (f *file) startsUnit(offset, end uint64) bool {
	if offset >= end {
		return true
	}
	_, err := f.readHeader(offset)
	return err == nil
}

// unitAt returns the unit that starts at an offset.
func (f *file) unitAt(offset uint64) (*unit, error) {
	return f.units.get(offset, f.readUnit)
}

// unitAround returns the unit that holds an offset.
func (f *file) unitAround(offset uint64) (*unit, error) {
	if offset >= uint64(len(f.info.data)) {
		return nil, f.info.errorAt(offset, "reference beyond the end")
	}

	offsets := f.unitOffsets()
	i, found := slices.BinarySearch(offsets, offset)
	if !found {
		i--
	}
	return f.unitAt(offsets[i])
}
