package debuginfo

// A lineTable gives the source line of a unit's addresses.
//
// DWARF stores the table as a program that emits rows, in sequences of rising addresses.
// A row holds up to the address of the next. The rows are not kept: the program is run once
// to leave a bookmark every so often, and a lookup runs it on from the nearest bookmark.
type lineTable struct {
	format
	unit *unit
	end  uint64 // of the table in its section

	minInstruction uint64
	lineBase       int8
	lineRange      uint8
	opcodeBase     uint8
	operandCounts  []byte // of the standard opcodes, from 1

	directories, files pathList
	bookmarks          spans[bookmark]
}

// rowsPerBookmark trades memory against the time of a lookup.
const rowsPerBookmark = 64

// A row is the state of the line program.
type row struct {
	address                           uint64
	file, line, column, discriminator uint32
	endsSequence                      bool
}

// A bookmark is a row, and where the program goes on after it.
type bookmark struct {
	row  row
	next uint64
}

// readLines returns nil if the unit has no table, or its header is damaged.
// If its program is damaged, the table has the sequences before the damage.
func (u *unit) readLines() (*lineTable, error) {
	if !u.stmtList.present() {
		return nil, nil
	}

	c := u.file.line.at(u.stmtList.number)
	t := &lineTable{unit: u, format: u.format}
	t.readHeader(&c)
	if c.err != nil {
		return nil, c.err
	}

	for c.more() {
		t.markSequence(&c)
	}
	t.bookmarks.sort()
	return t, c.err
}

func (t *lineTable) readHeader(c *cursor) {
	t.offsetSize = c.enter()
	t.end = c.end()
	t.version = int(c.uint(2))
	if t.version >= 5 {
		t.addressSize = int(c.byte())
		c.byte() // the size of a segment selector
	}
	t.check(c)

	headerLength := c.uint(t.offsetSize)
	if headerLength > c.left() {
		c.fail(truncated)
	}
	program := c.pos + headerLength

	t.minInstruction = uint64(c.byte())
	if t.version >= 4 && c.byte() > 1 {
		c.fail("several operations in an instruction")
	}
	c.byte() // whether rows are statements at first
	t.lineBase = int8(c.byte())
	t.lineRange = c.byte()
	t.opcodeBase = c.byte()
	if t.lineRange == 0 || t.opcodeBase == 0 {
		c.fail("line program without opcodes")
	}
	t.operandCounts = c.bytes(uint64(t.opcodeBase) - 1)

	t.readPaths(c)
	c.seek(program)
}

// markSequence runs one sequence, and leaves bookmarks if it is whole and its code is in the binary.
func (t *lineTable) markSequence(c *cursor) {
	before := len(t.bookmarks.list)
	r := row{file: 1, line: 1}
	if !t.step(c, &r) {
		return
	}
	kept := t.unit.file.code.kept(r.address)

	last := bookmark{row: r, next: c.pos}
	for count := 1; !r.endsSequence; count++ {
		if !t.step(c, &r) {
			c.fail("sequence without an end")
			t.bookmarks.list = t.bookmarks.list[:before]
			return
		}
		if kept && (r.endsSequence || count%rowsPerBookmark == 0) {
			t.unit.file.budget.spend(c, 1)
			t.bookmarks.add(extent{start: last.row.address, end: r.address}, last)
			last = bookmark{row: r, next: c.pos}
		}
	}
}

// step runs the program up to its next row, and reports whether there is one.
func (t *lineTable) step(c *cursor, r *row) bool {
	const lastOpcode = 255

	r.discriminator = 0
	for c.more() {
		opcode := c.data[c.pos] // c.byte is not inlined, and this is the hottest loop
		c.pos++
		if opcode >= t.opcodeBase {
			special := opcode - t.opcodeBase
			r.address += uint64(special/t.lineRange) * t.minInstruction
			r.line += uint32(t.lineBase) + uint32(special%t.lineRange)
			return true
		}

		switch opcode {
		case lineExtended:
			t.runExtended(c, r)
			if r.endsSequence {
				return c.err == nil
			}
		case lineCopy:
			return true
		case lineAdvancePC:
			r.address += c.uleb() * t.minInstruction
		case lineAdvanceLine:
			r.line += uint32(c.sleb())
		case lineSetFile:
			r.file = uint32(c.uleb())
		case lineSetColumn:
			r.column = uint32(c.uleb())
		case lineConstAddPC:
			r.address += uint64((lastOpcode-t.opcodeBase)/t.lineRange) * t.minInstruction
		case lineFixedAdvancePC:
			r.address += c.uint(2)
		default:
			for range t.operandCounts[opcode-1] {
				c.uleb()
			}
		}
	}
	return false
}

func (t *lineTable) runExtended(c *cursor, r *row) {
	length := c.uleb()
	if length > c.left() {
		c.fail(truncated)
	}
	if length == 0 {
		return
	}
	next := c.pos + length

	switch c.byte() {
	case lineEndSequence:
		r.endsSequence = true
	case lineSetAddress:
		r.address = c.uint(t.addressSize)
	case lineSetDiscriminator:
		r.discriminator = uint32(c.uleb())
	}
	c.seek(next)
}

// find returns the place in the source of an address, and whether the table has one.
func (t *lineTable) find(addr uint64) (Frame, bool, error) {
	mark, ok := t.bookmarks.first(addr)
	if !ok {
		return Frame{}, false, nil
	}

	found := mark.row
	c := t.at(mark.next)
	for r := found; t.step(&c, &r) && r.address <= addr && !r.endsSequence; {
		found = r
	}

	path, err := t.path(uint64(found.file))
	return Frame{
		File:          path,
		Line:          toInt(uint64(found.line)),
		Column:        toInt(uint64(found.column)),
		Discriminator: toInt(uint64(found.discriminator)),
	}, true, err
}

// at returns a cursor that ends where the table does.
func (t *lineTable) at(offset uint64) cursor {
	line := &t.unit.file.line
	return cursor{section: line, data: line.data[:t.end], pos: offset}
}
