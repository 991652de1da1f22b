package writer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/perfdata"
)

// A fileMode places the sections of a file around its data.
type fileMode struct {
	header header.File
	parts  []perfdata.Part
	before int // parts before the data; their Section is where they were written
	events []header.Event
	placed map[partKey]header.Section
}

type partKey struct {
	kind  perfdata.PartKind
	index int
}

// startFile writes all that precedes the data. finishFile writes it again, with the offsets.
func (w *Writer) startFile() error {
	f := &fileMode{header: header.File{Size: header.FileSize}, events: w.meta.Clone().Events}
	w.file = f
	if like := w.opts.Like; like != nil {
		f.header, f.parts = like.Header, slices.Clone(like.Parts)
		f.events = sectionEvents(f.events, like)
		if w.zstd != nil || len(w.tableFeatures()) > 0 {
			f.header.Size = header.FileSize
		}
	}
	f.header.ByteOrder = w.meta.ByteOrder
	isData := func(p perfdata.Part) bool { return p.Kind == perfdata.PartData }
	if !slices.ContainsFunc(f.parts, isData) {
		f.parts, f.header.AttrSize, f.header.EventTypes = nil, 0, header.Section{}
		for i := range f.events {
			f.parts = append(f.parts, perfdata.Part{Kind: perfdata.PartIDs, Index: i})
		}
		f.parts = append(f.parts, perfdata.Part{Kind: perfdata.PartAttrs}, perfdata.Part{Kind: perfdata.PartData})
	}
	f.before = slices.IndexFunc(f.parts, isData)
	b, err := f.header.Append(nil)
	if err = cmp.Or(err, w.main.put(b)); err != nil {
		return err
	}
	for i := range f.before {
		p := &f.parts[i]
		if p.Loose {
			continue
		}
		if b, err = w.render(p); err != nil {
			return err
		}
		p.Section = header.Section{Offset: w.main.offset, Size: uint64(len(b))}
		if err := w.main.put(b); err != nil {
			return err
		}
	}
	f.header.Data = header.Section{Offset: w.main.offset}
	return nil
}

// sectionEvents leaves out the events and ids that the records will declare,
// unless the events are no longer those that the layout came with.
func sectionEvents(events []header.Event, like *perfdata.Layout) []header.Event {
	if len(events) != len(like.InlineIDs)+like.InlineEvents || like.InlineEvents < 0 {
		return events
	}
	for i, n := range like.InlineIDs {
		if ids := events[i].IDs; n > 0 && n <= len(ids) {
			events[i].IDs = ids[:len(ids)-n]
		}
	}
	return events[:len(like.InlineIDs)]
}

// tableFeatures returns the features that get a section.
func (w *Writer) tableFeatures() []features.Section {
	return slices.DeleteFunc(w.meta.Features.Sections(), func(sec features.Section) bool {
		return w.opts.Like != nil && w.opts.Like.Inline.Has(uint8(sec.ID))
	})
}

func (w *Writer) finishFile() error {
	f, h := w.file, &w.file.header
	h.Data.Size = w.main.offset - h.Data.Offset
	if err := w.settleMeta(); err != nil {
		return err
	}
	sections := w.tableFeatures()
	f.addMissingParts(sections)
	if err := w.place(w.main.offset + uint64(len(sections))*header.SectionSize); err != nil {
		return err
	}
	h.Features, h.Attrs = header.Bitmap{}, f.placed[partKey{kind: perfdata.PartAttrs}]
	h.EventTypes = f.placed[partKey{kind: perfdata.PartEventTypes}]
	var table []byte
	for _, sec := range sections {
		h.Features.Set(uint8(sec.ID))
		table = f.placed[partKey{perfdata.PartFeature, int(sec.ID)}].Append(table, h.ByteOrder)
	}
	errs := []error{w.main.put(table)}
	rewrite := map[uint64][]byte{}
	for i := range f.parts {
		p := &f.parts[i]
		b, err := w.render(p)
		if len(b) > 0 && p.Section.Offset < h.Data.Offset {
			rewrite[p.Section.Offset] = b
		} else {
			errs = append(errs, err, w.main.put(b))
		}
	}
	var err error
	rewrite[0], err = h.Append(nil)
	if err = cmp.Or(append(errs, err, w.main.Flush())...); err != nil {
		return err
	}
	for offset, b := range rewrite {
		if _, err := w.dest.WriteAt(b, int64(offset)); err != nil {
			return err
		}
	}
	return nil
}

// settleMeta brings events and features up to date, unless the records are those that they came with.
func (w *Writer) settleMeta() error {
	f, like := w.file, w.opts.Like
	if like == nil {
		f.events = w.meta.Events
		return errors.Join(w.describeEvents(), w.deriveFeatures())
	}
	// The size of a directory's main file says nothing about its other files.
	same := !w.facts.edited && w.zstd == nil && like.Header.Data.Size == f.header.Data.Size &&
		(w.dir == nil || w.facts.compressed || !w.meta.Features.Has(features.IDCompressed))
	if same || f.header.Size != header.FileSize {
		return nil
	}
	return w.deriveFeatures()
}

// addMissingParts puts at the end what the layout has no place for.
func (f *fileMode) addMissingParts(sections []features.Section) {
	has := map[partKey]bool{}
	for _, p := range f.parts {
		has[partKey{p.Kind, p.Index}] = true
	}
	need := func(kind perfdata.PartKind, index int) {
		if !has[partKey{kind, index}] {
			f.parts = append(f.parts, perfdata.Part{Kind: kind, Index: index})
		}
	}
	for _, sec := range sections {
		need(perfdata.PartFeature, int(sec.ID))
	}
	for i := range f.events {
		need(perfdata.PartIDs, i)
	}
	need(perfdata.PartAttrs, 0)
}

// place gives each part its final section. One before the data stays there
// unless its size has changed; the others follow each other from offset at.
func (w *Writer) place(at uint64) error {
	f := w.file
	placed := map[partKey]header.Section{}
	for i := range f.parts {
		p := &f.parts[i]
		b, err := w.render(p)
		if err != nil {
			return err
		}
		if size := uint64(len(b)); size != p.Section.Size || i >= f.before && !p.Loose {
			p.Section = header.Section{Offset: at, Size: size}
			at += size
		}
		placed[partKey{p.Kind, p.Index}] = p.Section
	}
	f.placed = placed
	return nil
}

// render returns the bytes of a part. Those of the data are written apart.
func (w *Writer) render(p *perfdata.Part) ([]byte, error) {
	f := w.file
	switch p.Kind {
	case perfdata.PartGap, perfdata.PartEventTypes:
		return p.Bytes, nil
	case perfdata.PartFeature:
		sec, _ := w.meta.Features.Section(features.ID(p.Index))
		return sec.Data, nil
	case perfdata.PartIDs:
		c := wire.Encoder(nil, f.header.ByteOrder == header.BigEndian, nil)
		if p.Index >= 0 && p.Index < len(f.events) {
			c.U64s("ids", &f.events[p.Index].IDs, uint64(len(f.events[p.Index].IDs)))
		}
		return c.Output(), nil
	case perfdata.PartAttrs:
		return f.renderAttrs(p.Bytes, w.opts.Like)
	}
	return nil, nil
}

// renderAttrs takes the slack of each unchanged attr from stored.
func (f *fileMode) renderAttrs(stored []byte, like *perfdata.Layout) ([]byte, error) {
	const maxSlot = 1 << 17
	if len(f.events) > 0 || like == nil {
		if f.header.AttrSize > maxSlot {
			return nil, fmt.Errorf("attr_size is %d, above %d", f.header.AttrSize, maxSlot)
		}
		f.header.AttrSize = max(f.header.AttrSize, uint64(attrSize(f.events))+header.SectionSize)
	}
	var b []byte
	order, stride := f.header.ByteOrder, int(f.header.AttrSize)
	slot := stride - header.SectionSize
	for i := range f.events {
		a, start := f.events[i].Attr, len(b)
		if a.Size == 0 {
			a.Size = uint32(slot)
		}
		var old header.Attr
		var err error
		if len(stored) >= start+stride && like.Header.AttrSize == f.header.AttrSize && old.Decode(stored[start:][:slot], order) == nil && old == a {
			b = append(b, stored[start:][:slot]...)
		} else if b, err = a.Append(b, order); err != nil {
			return nil, fmt.Errorf("event %d: %w", i, err)
		}
		b = append(b, make([]byte, start+slot-len(b))...)
		b = f.placed[partKey{perfdata.PartIDs, i}].Append(b, order)
	}
	return b, nil
}
