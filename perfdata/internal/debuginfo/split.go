package debuginfo

import (
	"errors"
	"fmt"
	"strings"

	"github.com/goperfdata/go-perfdata/perfdata/objfile"
)

// With split DWARF, a binary has only a skeleton of each unit, with its addresses and lines.
// The functions are in a .dwo file for each unit, or in one .dwp file that packs them all.
// Both halves have the same id.

const splitSuffix = ".dwo" // of the sections, in a .dwp file too

var errOtherBuild = fmt.Errorf("%w: it is from another compilation", objfile.ErrMismatch)

// openSplit returns the other half of a skeleton.
func (u *unit) openSplit() (*unit, error) {
	packed, packError := u.file.dwp()
	if packError == nil {
		var split *unit
		split, packError = packed.unitFor(u)
		if packError == nil {
			return split, nil
		}
	}

	name, err := u.text(u.dwoName, &u.file.info)
	if err != nil {
		return nil, err
	}
	name, err = u.resolve(name)
	if err != nil {
		return nil, err
	}

	split, err := u.openDWO(name)
	if err == nil {
		return split, nil
	}
	if !errors.Is(packError, objfile.ErrNotFound) {
		return nil, fmt.Errorf("%s: split DWARF %s: %w, and its .dwp file: %w", u.file.object.Name(), name, err, packError)
	}
	return nil, fmt.Errorf("%s: split DWARF %s: %w", u.file.object.Name(), name, err)
}

func (u *unit) openDWO(path string) (*unit, error) {
	dwo, err := u.file.related.open(objfile.Ref{Kind: objfile.SplitDebug, Path: path}, splitSuffix)
	if err != nil {
		return nil, err
	}

	split, err := u.splitIn(dwo, dwo.sections)
	if err == nil {
		return split, nil
	}

	// gcc's -fdebug-types-section gives each type a section of the same name as the unit's.
	for _, header := range dwo.object.ELF().Sections {
		if header.Name != dwo.info.name {
			continue
		}
		parts := dwo.sections
		parts.info.data, err = dwo.object.SectionData(header)
		if err != nil {
			return nil, err
		}
		split, err = u.splitIn(dwo, parts)
		if !errors.Is(err, errOtherBuild) {
			break
		}
	}
	return split, err
}

// splitIn finds a skeleton's other half in parts of a .dwo or .dwp file.
func (u *unit) splitIn(container *file, parts sections) (*unit, error) {
	f := newFile(container.object, container.related)
	f.sections = parts
	f.skeleton = u
	f.code = u.file.code
	f.budget = container.budget

	for _, offset := range f.unitOffsets() {
		split, err := f.unitAt(offset)
		if err != nil {
			return nil, err
		}
		if !split.isType && split.dwoID.number == u.dwoID.number {
			return split, nil
		}
	}
	return nil, errOtherBuild
}

// A dwp is a file of split units. Its index is a hash table from a unit's id to a row of two
// tables, with a column for each section: where the unit's part starts, and how long it is.
type dwp struct {
	file    *file
	index   section
	version uint64

	columns, rows, slots uint64

	// Where the arrays of the index start.
	ids, rowNumbers, columnKinds, starts, sizes uint64
}

func (f *file) openDWP() (*dwp, error) {
	path := strings.TrimSuffix(f.object.Name(), ".debug") + ".dwp"
	packed, err := f.related.open(objfile.Ref{Kind: objfile.SplitDebug, Path: path}, splitSuffix)
	if err != nil {
		return nil, err
	}

	p := &dwp{file: packed}
	p.index, err = readSection(packed.object, ".debug_cu_index")
	if err != nil {
		return nil, err
	}
	return p, p.readHeader()
}

func (p *dwp) readHeader() error {
	const maxColumns = 16 // there are 8 kinds of section

	// The version is 5 in two bytes and padding, or GNU's 2 in four bytes.
	c := p.index.at(0)
	p.version = c.uint(2)
	c.skip(2)
	p.columns = c.uint(4)
	p.rows = c.uint(4)
	p.slots = c.uint(4)
	if p.columns > maxColumns {
		c.fail("too many columns")
	}

	array := func(size uint64) uint64 {
		start := c.pos
		c.skip(size)
		return start
	}
	p.ids = array(8 * p.slots)
	p.rowNumbers = array(4 * p.slots)
	p.columnKinds = array(4 * p.columns)
	p.starts = array(4 * p.columns * p.rows)
	p.sizes = array(4 * p.columns * p.rows)
	return c.err
}

// element reads from one of the index's arrays, whose bounds readHeader has checked.
func (p *dwp) element(array, index uint64, size int) uint64 {
	c := p.index.at(array + index*uint64(size))
	return c.uint(size)
}

// findRow probes the hash table: the low half of an id gives the first slot, and the high half the stride.
func (p *dwp) findRow(id uint64) (row uint64, ok bool) {
	mask := p.slots - 1
	slot := id & mask
	stride := ((id >> 32) & mask) | 1
	for range p.slots {
		number := p.element(p.rowNumbers, slot, 4)
		if number == 0 || number > p.rows {
			break
		}
		if p.element(p.ids, slot, 8) == id {
			return number - 1, true
		}
		slot = (slot + stride) & mask
	}
	return 0, false
}

func (p *dwp) unitFor(skeleton *unit) (*unit, error) {
	row, ok := p.findRow(skeleton.dwoID.number)
	if !ok {
		return nil, errOtherBuild
	}

	parts := p.file.sections
	byKind := map[uint64]*section{
		columnInfo:       &parts.info,
		columnAbbrev:     &parts.abbrev,
		columnStrOffsets: &parts.strOffsets,
	}
	if p.version == 5 {
		byKind[columnRnglists] = &parts.rnglists
	}

	for column := range p.columns {
		part := byKind[p.element(p.columnKinds, column, 4)]
		if part == nil {
			continue
		}
		cell := row*p.columns + column
		c := part.at(p.element(p.starts, cell, 4))
		part.data = c.bytes(p.element(p.sizes, cell, 4))
		if c.err != nil {
			return nil, c.err
		}
	}
	return skeleton.splitIn(p.file, parts)
}
