package perfdata

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
)

// A Layout says how a recording is arranged, apart from what it means: the
// order of its sections and the bytes between them. A writer that is given the
// layout, the Meta and the [Stored] records makes the same bytes.
type Layout struct {
	Header header.File
	// Parts cover the file after its header, in order. There are none for a
	// pipe, or for a file whose sections are damaged or overlap.
	Parts []Part
	// Inline has the features of the Meta that are in records, not in sections.
	Inline header.Bitmap
	// InlineEvents is how many of the last events of a file's Meta are in
	// records, not in the attr section. InlineIDs is the same for the ids of each other event.
	InlineEvents int
	InlineIDs    []int

	// Dir is the path of a directory recording, and otherwise empty.
	Dir string
	// DataFiles are the names of its files of records, without the main file.
	DataFiles []string
}

// Pipe reports whether the recording is in pipe mode.
func (l *Layout) Pipe() bool { return l.Header.Size == header.PipeSize }

// A PartKind says what a [Part] holds.
type PartKind uint8

// The kinds of [Part].
const (
	PartGap        PartKind = iota // bytes that nothing refers to
	PartAttrs                      // Bytes is set only if the entries have slack
	PartIDs                        // Index is the event
	PartEventTypes                 // the names of perf 3.x, as Bytes
	PartData                       // the records and, right after them, the feature table
	PartFeature                    // Index is the feature
)

// A Part is one section of a file, or a gap between two.
type Part struct {
	Kind    PartKind
	Index   int
	Section header.Section
	Bytes   []byte
	// Loose marks an empty section whose offset is not between other parts, and is kept as a plain number.
	Loose bool
}

// Layout returns the arrangement of the recording. It reads the gaps into memory.
func (f *File) Layout() (*Layout, error) {
	h := f.header
	l := &Layout{Header: h, Dir: f.dir, DataFiles: slices.Clone(f.dataFiles)}
	for _, sec := range f.meta.Features.Sections() {
		if !f.meta.inHeader.Has(uint8(sec.ID)) {
			l.Inline.Set(uint8(sec.ID))
		}
	}
	if l.Pipe() || len(f.faults) > 0 {
		return l, nil
	}
	for _, p := range f.parts {
		if p.Kind == PartIDs {
			l.InlineIDs = append(l.InlineIDs, len(f.meta.Events[p.Index].IDs)-int(p.Section.Size/8))
		}
	}
	l.InlineEvents = len(f.meta.Events) - len(l.InlineIDs)
	data := header.Section{Offset: h.Data.Offset, Size: h.Data.Size + f.featureTable().Size}
	parts := append([]Part{{Kind: PartAttrs, Section: h.Attrs}, {Kind: PartEventTypes, Section: h.EventTypes}, {Kind: PartData, Section: data}}, f.parts...)
	slices.SortStableFunc(parts, func(a, b Part) int {
		return cmp.Or(cmp.Compare(a.Section.Offset, b.Section.Offset), cmp.Compare(a.Section.Size, b.Section.Size))
	})
	l.Parts = addGaps(parts, h.Size, uint64(f.main().size))
	for i := range l.Parts {
		p := &l.Parts[i]
		if p.Kind != PartGap && p.Kind != PartEventTypes && p.Kind != PartAttrs {
			continue
		}
		var err error
		if p.Bytes, err = f.main().read(p.Section); err != nil {
			return nil, err
		}
		if p.Kind == PartAttrs && f.canonicalAttrs(p.Bytes) {
			p.Bytes = nil
		}
	}
	return l, nil
}

// addGaps completes sorted parts so that they cover the range from at to end. It returns nil if it cannot.
func addGaps(parts []Part, at, end uint64) []Part {
	var all []Part
	gapTo := func(offset uint64) {
		if offset > at {
			all = append(all, Part{Kind: PartGap, Section: header.Section{Offset: at, Size: offset - at}})
		}
	}
	for _, p := range parts {
		sec := p.Section
		if p.Loose = sec.Offset < at || sec.Offset > end || sec.Size > end-sec.Offset; !p.Loose {
			gapTo(sec.Offset)
			at = sec.Offset + sec.Size
		} else if sec.Size != 0 || p.Kind == PartData {
			return nil
		}
		all = append(all, p)
	}
	gapTo(end)
	return all
}

// canonicalAttrs reports whether encoding the attrs, with zeros to fill their slots, gives the stored section.
func (f *File) canonicalAttrs(stored []byte) bool {
	for i := 0; len(stored) > 0; i, stored = i+1, stored[f.header.AttrSize:] {
		slot := stored[:f.header.AttrSize-header.SectionSize]
		b, err := f.meta.Events[i].Attr.Append(nil, f.header.ByteOrder)
		if err != nil || !bytes.Equal(append(b, make([]byte, len(slot)-len(b))...), slot) {
			return false
		}
	}
	return true
}
