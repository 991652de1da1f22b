package cfi

import (
	"bytes"
	"math"
)

const (
	// length64 in place of an entry's length says that 64 bits of length follow.
	length64 = math.MaxUint32

	// maxAugmentation bounds a CIE's augmentation string. There are six letters that can follow "z".
	maxAugmentation = 16
)

// An entryKind tells the entries of a section apart.
type entryKind uint8

const (
	emptyEntry entryKind = iota // ends .eh_frame, and is padding in .debug_frame
	cieEntry
	fdeEntry
)

// An entry is a CIE or an FDE of which only the length and the kind have been read.
type entry struct {
	reader    // at the next field, and limited to the entry
	kind      entryKind
	cieOffset uint64 // of an FDE's CIE
}

// A cie is a parsed common information entry.
type cie struct {
	codeFactor   uint64 // the unit of advances
	dataFactor   int64  // the unit of most offsets
	returnColumn int
	encoding     encoding // of the addresses in its FDEs
	segmentSize  uint64   // bytes before the start address of each FDE
	hasData      bool     // "z": it and its FDEs have a block of augmentation data
	signal       bool
	instructions reader
}

// An fde is a parsed frame description entry. That of dropped code has start and end 0.
type fde struct {
	start, end   uint64
	instructions reader
}

func (f *fde) covers(pc uint64) bool { return f.start <= pc && pc < f.end }

// entryAt reads the start of the entry at an offset. The entry's reader holds any failure.
func (t *Table) entryAt(offset uint64) entry {
	e := entry{reader: newReader(t.name(), t.frame, t.target, offset)}

	idSize := 4
	length := e.unsigned(4)
	if length == length64 {
		length = e.unsigned(8)
		if t.isDebug {
			idSize = 8
		}
	}
	if !e.has(length) {
		return e
	}
	e.data = e.data[:e.pos+int(length)]
	if length == 0 {
		return e
	}

	// .debug_frame marks a CIE by all ones, and points to it from the start of the section.
	// .eh_frame marks it by zero, and points back to it from the field.
	field := uint64(e.pos)
	id := e.signed(idSize)
	switch {
	case t.isDebug && id == -1, !t.isDebug && id == 0:
		e.kind = cieEntry
	case t.isDebug:
		e.kind = fdeEntry
		e.cieOffset = uint64(id)
	default:
		e.kind = fdeEntry
		e.cieOffset = field - uint64(id)
	}
	return e
}

// parseCIE parses the CIE at an offset.
func (t *Table) parseCIE(offset uint64, c *cie) error {
	e := t.entryAt(offset)
	if e.kind != cieEntry {
		e.fail(ErrDamaged, "an FDE points to what is no CIE")
	}

	version := e.byte()
	if version != 1 && version != 3 && version != 4 {
		e.fail(ErrUnsupported, "unknown version of a CIE")
	}

	*c = cie{encoding: formatWord}
	letters := e.augmentationString()
	if version == 4 {
		c.encoding = e.addressSize()
		c.segmentSize = uint64(e.byte())
	}
	c.codeFactor = e.uleb()
	c.dataFactor = e.sleb()

	if version == 1 {
		c.returnColumn = e.column(uint64(e.byte()))
	} else {
		c.returnColumn = e.column(e.uleb())
	}

	c.augment(letters, &e.reader)
	c.instructions = e.reader
	return e.err()
}

// column checks the number of a register whose value is needed.
func (r *reader) column(number uint64) int {
	if number >= Columns {
		r.fail(ErrUnsupported, "register number is too high")
		return 0
	}
	return int(number)
}

// addressSize reads the size of addresses from a CIE of version 4.
func (r *reader) addressSize() encoding {
	switch r.byte() {
	case 4:
		return formatUint32
	case 8:
		return formatUint64
	}
	r.fail(ErrUnsupported, "addresses have neither 4 nor 8 bytes")
	return formatWord
}

// augmentationString reads the letters that name a CIE's extensions.
func (r *reader) augmentationString() []byte {
	rest := r.data[r.pos:]
	length := bytes.IndexByte(rest[:min(len(rest), maxAugmentation)], 0)
	if length < 0 {
		r.fail(ErrDamaged, "augmentation string without an end")
		return nil
	}
	r.pos += length + 1
	return rest[:length]
}

// augment reads the data that the letters of the augmentation string announce.
func (c *cie) augment(letters []byte, r *reader) {
	c.hasData = len(letters) > 0 && letters[0] == 'z'
	end := r.pos
	if c.hasData {
		letters = letters[1:]
		if size := r.uleb(); r.has(size) {
			end = r.pos + int(size)
		}
	}

	for _, letter := range letters {
		switch letter {
		case 'R':
			c.encoding = encoding(r.byte())
		case 'P': // the routine that handles exceptions
			if e := encoding(r.byte()); e != encodingOmitted {
				r.number(e)
			}
		case 'L': // the encoding of that routine's data, which each FDE has in its block
			r.byte()
		case 'S':
			c.signal = true
		case 'B', 'G': // arm64 signs with key B, or tags the stack's memory
		default:
			// It may change the meaning of anything that follows.
			r.fail(ErrUnsupported, "unknown augmentation")
		}
	}

	if r.pos > end {
		r.fail(ErrDamaged, "augmentation data is longer than stated")
		return
	}
	r.bytes(uint64(end - r.pos))
}

// parseFDE parses the rest of an FDE, whose CIE is c.
func (t *Table) parseFDE(e *entry, c *cie, f *fde) error {
	e.bytes(c.segmentSize)
	base := e.base(c.encoding)
	stored := e.number(c.encoding)
	size := e.number(c.encoding & formatMask)
	if c.hasData {
		e.block()
	}

	highest := t.target.wordMask()
	start := (base + stored) & highest
	size &= highest

	// A linker that drops a function may leave its FDE, with 0, a small offset or about -1 for the start.
	dropped := stored == 0 || start < t.target.Text || start >= highest-1
	if dropped {
		start = 0
		size = 0
	}
	if size > highest-start {
		e.fail(ErrDamaged, "an FDE reaches past the highest address")
	}

	e.function = start
	*f = fde{start: start, end: start + size, instructions: e.reader}
	return e.err()
}

// parseAt parses the FDE at an offset, and its CIE.
func (t *Table) parseAt(offset uint64, c *cie, f *fde) error {
	e := t.entryAt(offset)
	if e.kind != fdeEntry {
		e.fail(ErrDamaged, "an FDE is expected")
	}
	if e.failed() {
		return e.err()
	}

	if err := t.parseCIE(e.cieOffset, c); err != nil {
		return err
	}
	return t.parseFDE(&e, c, f)
}
