package cfi

import (
	"cmp"
	"slices"
	"sort"
	"sync"
)

// A Section is the contents of a section, and the address at which they are meant to be loaded.
type Section struct {
	Data []byte
	Addr uint64
}

// A Table finds the rules for an address in one section. It is safe for concurrent use.
//
// It parses only the FDE that is asked for, which it finds through .eh_frame_hdr. Without a
// header, or where the header disagrees with the section, it uses an index of its own.
type Table struct {
	frame   Section
	target  Target
	isDebug bool // the section is .debug_frame
	header  header

	indexMu sync.Mutex
	index   *index // nil until it is needed
}

// NewEHFrame returns the table of an .eh_frame section. hdr is its .eh_frame_hdr, or the zero Section.
// frame may reach past the end of the section, as it does if only the segment is known.
func NewEHFrame(frame, hdr Section, target Target) *Table {
	// A header that cannot be read has no pairs, so the index takes its place.
	h, _ := parseHeader(hdr, target)
	return &Table{frame: frame, target: target, header: h}
}

// NewDebugFrame returns the table of an uncompressed .debug_frame section.
func NewDebugFrame(data []byte, target Target) *Table {
	return &Table{frame: Section{Data: data}, target: target, isDebug: true}
}

func (t *Table) name() string {
	if t.isDebug {
		return ".debug_frame"
	}
	return ".eh_frame"
}

// Row fills row with the rules at pc, which is an address as the file has them, not as a process does.
// The error is [ErrNotCovered] or an [*Error]. After one, row holds nothing of use.
func (t *Table) Row(pc uint64, row *Row) error {
	var c cie
	var f fde
	if !t.searchHeader(pc, &c, &f) {
		if err := t.searchIndex(pc, &c, &f); err != nil {
			return err
		}
	}

	if !f.covers(pc) {
		return ErrNotCovered
	}
	return buildRow(&c, &f, pc, row)
}

// searchHeader parses the FDE that covers pc, or if there is none, one next to pc.
// It returns false if the header cannot be relied on.
func (t *Table) searchHeader(pc uint64, c *cie, f *fde) bool {
	if t.header.count == 0 {
		return false
	}

	next := t.header.firstAfter(pc)
	if next > 0 {
		if !t.parsePair(next-1, c, f) {
			return false
		}
		if f.covers(pc) {
			return true
		}
	}

	// pc is in a gap, unless damage to the count or to the next pair has misled the search.
	if next == t.header.count {
		return !t.header.hasSlack
	}
	return t.parsePair(next, c, f)
}

// parsePair parses the FDE of the header's pair i, and reports whether the two agree.
// An empty FDE does not count, since it may hide another with the same start.
func (t *Table) parsePair(i int, c *cie, f *fde) bool {
	start, fdeAddr := t.header.pair(i)
	offset := (fdeAddr - t.frame.Addr) & t.target.wordMask()
	return t.parseAt(offset, c, f) == nil && f.start == start && f.covers(start)
}

// An index lists the FDEs of a section that cover any code, by address.
type index struct {
	spans  []span
	damage error // why the first entry that is left out could not be read
}

// A span is the addresses that the FDE at an offset covers.
type span struct {
	start, end uint64
	offset     uint64
}

// searchIndex parses the FDE that covers pc.
func (t *Table) searchIndex(pc uint64, c *cie, f *fde) error {
	x := t.loadIndex()
	next := sort.Search(len(x.spans), func(i int) bool { return x.spans[i].start > pc })
	if next > 0 && pc < x.spans[next-1].end {
		return t.parseAt(x.spans[next-1].offset, c, f)
	}

	// An entry that could not be read may be the one.
	if x.damage != nil {
		return x.damage
	}
	return ErrNotCovered
}

// loadIndex builds the index on first use. It does without sync.Once,
// which would count a build that a fault in a mapped file ended as done.
func (t *Table) loadIndex() *index {
	t.indexMu.Lock()
	defer t.indexMu.Unlock()

	if t.index == nil {
		t.index = t.buildIndex()
	}
	return t.index
}

// buildIndex reads the addresses of every FDE. It skips a damaged entry, as long as its length leads to the next.
func (t *Table) buildIndex() *index {
	x := new(index)
	for offset := 0; offset < len(t.frame.Data); {
		e := t.entryAt(uint64(offset))
		if e.failed() {
			x.noteDamage(e.err())
			break
		}
		if e.kind == emptyEntry && !t.isDebug {
			break
		}

		if e.kind == fdeEntry {
			x.add(t, uint64(offset))
		}
		offset = len(e.data)
	}

	slices.SortFunc(x.spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return x
}

// add lists the FDE at an offset of t.
func (x *index) add(t *Table, offset uint64) {
	var c cie
	var f fde
	if err := t.parseAt(offset, &c, &f); err != nil {
		x.noteDamage(err)
		return
	}
	if f.start < f.end {
		x.spans = append(x.spans, span{start: f.start, end: f.end, offset: offset})
	}
}

func (x *index) noteDamage(err error) {
	if x.damage == nil {
		x.damage = err
	}
}
