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
	l := &Layout{Header: f.header, Dir: f.dir, DataFiles: slices.Clone(f.dataFiles)}
	for _, sec := range f.meta.Features.Sections() {
		if !f.meta.inHeader.Has(uint8(sec.ID)) {
			l.Inline.Set(uint8(sec.ID))
		}
	}
	if l.Pipe() || len(f.faults) > 0 {
		return l, nil
	}

	// What the Meta has beyond the sections came from records.
	for _, part := range f.parts {
		if part.Kind == PartIDs {
			all := len(f.meta.Events[part.Index].IDs)
			inSection := int(part.Section.Size / idSize)
			l.InlineIDs = append(l.InlineIDs, all-inSection)
		}
	}
	l.InlineEvents = len(f.meta.Events) - len(l.InlineIDs)

	l.Parts = addGaps(f.sortedParts(), f.header.Size, uint64(f.main().Size()))
	for i := range l.Parts {
		if err := f.readPartBytes(&l.Parts[i]); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// sortedParts returns the sections of the main file by offset. An empty one comes before another at its offset.
func (f *File) sortedParts() []Part {
	h := &f.header
	data := h.Data
	data.Size += featureTable(h).Size

	parts := []Part{
		{Kind: PartAttrs, Section: h.Attrs},
		{Kind: PartEventTypes, Section: h.EventTypes},
		{Kind: PartData, Section: data},
	}
	parts = append(parts, f.parts...)

	slices.SortStableFunc(parts, func(a, b Part) int {
		if a.Section.Offset != b.Section.Offset {
			return cmp.Compare(a.Section.Offset, b.Section.Offset)
		}
		return cmp.Compare(a.Section.Size, b.Section.Size)
	})
	return parts
}

// addGaps completes sorted parts so that they cover the range from start to end. It returns nil if it cannot.
func addGaps(parts []Part, start, end uint64) []Part {
	var all []Part
	covered := start

	for _, part := range parts {
		sec := part.Section
		fits := sec.Offset >= covered && sec.Offset <= end && sec.Size <= end-sec.Offset
		switch {
		case fits:
			all = appendGap(all, covered, sec.Offset)
			covered = sec.Offset + sec.Size
		case sec.Size == 0 && part.Kind != PartData:
			part.Loose = true
		default:
			return nil
		}
		all = append(all, part)
	}
	return appendGap(all, covered, end)
}

// appendGap appends a gap for the range from start to end, unless that is empty.
func appendGap(parts []Part, start, end uint64) []Part {
	if end <= start {
		return parts
	}
	return append(parts, Part{Kind: PartGap, Section: header.Section{Offset: start, Size: end - start}})
}

// readPartBytes sets the Bytes of a part that a writer could not make from the Meta and the records.
func (f *File) readPartBytes(part *Part) error {
	if part.Kind != PartGap && part.Kind != PartEventTypes && part.Kind != PartAttrs {
		return nil
	}
	b, err := f.main().Read(part.Section)
	if err != nil {
		return err
	}

	if part.Kind != PartAttrs || f.attrsHaveSlack(b) {
		part.Bytes = b
	}
	return nil
}

// attrsHaveSlack reports whether the stored attr section differs from what encoding
// the attrs gives, with zeros to fill their entries.
func (f *File) attrsHaveSlack(section []byte) bool {
	for i := 0; len(section) > 0; i++ {
		stored, _ := splitAttrEntry(section[:f.header.AttrSize])
		section = section[f.header.AttrSize:]

		encoded, err := f.meta.Events[i].Attr.Append(nil, f.header.ByteOrder)
		if err != nil {
			return true
		}
		zeros := make([]byte, len(stored)-len(encoded))
		if !bytes.Equal(append(encoded, zeros...), stored) {
			return true
		}
	}
	return false
}
