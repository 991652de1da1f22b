package debuginfo

import "sync"

// A unitHeader is what precedes the entries of a unit.
type unitHeader struct {
	format
	offset       uint64
	firstEntry   uint64
	end          uint64
	abbrevOffset uint64
	dwoID        value // pairs a skeleton with its split unit
	isType       bool
}

// A unit is a compilation unit: the code of one source file.
// Its header and its own entry are read at once; its tables when an address is first in it.
type unit struct {
	unitHeader
	file     *file
	abbrevs  *abbrevTable
	skeleton *unit // of a split unit: its other half, in the binary

	root                       entry
	stmtList, compDir, dwoName value
	isC                        bool
	baseAddress                uint64

	// Where the unit's part of other sections starts.
	addrBase, strOffsetsBase, rnglistsBase uint64
	splitRangesBase                        uint64 // for its split unit, in DWARF 4

	lines     func() (*lineTable, error)
	functions func() (*spans[*function], error)
}

func (f *file) readHeader(offset uint64) (unitHeader, error) {
	c := f.info.at(offset)
	h := unitHeader{offset: offset}
	h.offsetSize = c.enter()
	h.end = c.end()
	h.version = int(c.uint(2))

	if h.version < 5 {
		h.abbrevOffset = c.uint(h.offsetSize)
		h.addressSize = int(c.byte())
	} else {
		kind := c.byte()
		h.addressSize = int(c.byte())
		h.abbrevOffset = c.uint(h.offsetSize)
		switch kind {
		case unitSkeleton, unitSplitCompile:
			h.dwoID = c.value(h.format, formData8)
		case unitType, unitSplitType:
			h.isType = true
			c.uint(8)            // the signature
			c.uint(h.offsetSize) // the type's entry
		}
	}

	h.check(&c)
	h.firstEntry = c.pos
	return h, c.err
}

func (f *file) readUnit(offset uint64) (*unit, error) {
	header, err := f.readHeader(offset)
	if err != nil {
		return nil, err
	}

	u := &unit{unitHeader: header, file: f, skeleton: f.skeleton}
	u.lines = sync.OnceValues(u.readLines)
	u.functions = sync.OnceValues(u.readFunctions)
	u.abbrevs, err = f.abbrevTables.get(abbrevKey{offset: u.abbrevOffset, format: u.format}, f.readAbbrevs)
	if err != nil {
		return nil, err
	}

	if u.skeleton != nil && u.version >= 5 {
		// A split unit names no bases: its tables start right after their headers.
		const strOffsetsHeader, rnglistsHeader = 4, 8 // what follows the length
		u.strOffsetsBase = u.lengthSize() + strOffsetsHeader
		u.rnglistsBase = u.lengthSize() + rnglistsHeader
	}
	if err := u.readRoot(); err != nil {
		return nil, err
	}

	linked := u.linked()
	u.baseAddress, err = linked.address(linked.root.lowPC)
	if err != nil {
		return nil, err
	}
	return u, nil
}

// readRoot reads the unit's own entry.
func (u *unit) readRoot() error {
	c := u.at(u.firstEntry)
	a := u.abbrevs.next(&c)
	if a == nil {
		return c.err
	}

	for _, f := range u.abbrevs.fieldsOf(a) {
		v := f.read(&c, u.format)
		switch f.attribute {
		case attrStmtList:
			u.stmtList = v
		case attrCompDir:
			u.compDir = v
		case attrDwoName, attrGNUDwoName:
			u.dwoName = v
		case attrGNUDwoID:
			u.dwoID = v
		case attrLanguage:
			u.isC = isC(v.number)
		case attrAddrBase, attrGNUAddrBase:
			u.addrBase = v.number
		case attrStrOffsetsBase:
			u.strOffsetsBase = v.number
		case attrRnglistsBase:
			u.rnglistsBase = v.number
		case attrGNURangesBase:
			u.splitRangesBase = v.number
		default:
			u.root.set(f.attribute, v)
		}
	}
	return c.err
}

func isC(language uint64) bool {
	switch language {
	case languageC89, languageC, languageC99, languageC11, languageC17:
		return true
	}
	return false
}

// linked returns the unit that the linker saw, which has the addresses and the line table.
func (u *unit) linked() *unit {
	if u.skeleton != nil {
		return u.skeleton
	}
	return u
}

// at returns a cursor that ends where the unit does.
func (u *unit) at(offset uint64) cursor {
	c := cursor{section: &u.file.info, data: u.file.info.data[:u.end]}
	c.seek(offset)
	return c
}
