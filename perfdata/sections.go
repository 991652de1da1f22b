package perfdata

import (
	"fmt"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

const eventTypeSize = 72

// readSections reads everything of a file-mode recording but its records.
// It fails only if no record could be understood; other damage goes to f.faults.
func (f *File) readSections() error {
	src, h := f.main(), &f.header
	if h.Data.Offset < h.Size || h.Data.Offset > 1<<62 || h.Data.Size > 1<<62 {
		cause, detail := ErrCorrupt, fmt.Sprintf("%d bytes at offset %#x", h.Data.Size, h.Data.Offset)
		if h.Data == (header.Section{}) {
			cause, detail = ErrTruncated, "perf failed before it recorded anything"
		}
		return damage(src.pos(40), "header.data", cause, detail)
	}
	f.dataEnd = int64(h.Data.Offset + h.Data.Size)
	if err := f.readFeatures(); err != nil {
		return err
	}
	if err := f.readAttrs(); err != nil {
		// EVENT_DESC repeats the attrs, and perf inject also leaves a copy among the records.
		var desc features.EventDesc
		if f.meta.Events = nil; f.meta.Features.Get(&desc) == nil {
			for _, d := range desc.Events {
				f.meta.Events = append(f.meta.Events, header.Event{Attr: d.Attr, IDs: d.IDs})
			}
		}
		f.attrFault = err
		f.faults = append(f.faults, err)
	}
	f.readEventTypes()
	return nil
}

// outside is the error for a section that the file does not hold.
func (f *File) outside(field string, sec header.Section) error {
	src := f.main()
	if sec.Offset > 1<<48 || sec.Size > 1<<48 {
		return damage(src.pos(0), field, ErrCorrupt, fmt.Sprintf("a section of %#x bytes at offset %#x", sec.Size, sec.Offset))
	}
	return damage(src.pos(min(int64(sec.Offset), src.size)), field, ErrTruncated,
		fmt.Sprintf("%d bytes at offset %#x, in a file of %d", sec.Size, sec.Offset, src.size))
}

// section reads a section. Together they may not be larger than the file, which overlapping ones could be many times over.
func (f *File) section(field string, sec header.Section) ([]byte, error) {
	src := f.main()
	if !src.holds(sec) {
		return nil, f.outside(field, sec)
	}
	if f.sectionBytes+sec.Size > 2*uint64(src.size) {
		return nil, damage(src.pos(int64(sec.Offset)), field, ErrCorrupt, "the sections overlap")
	}
	f.sectionBytes += sec.Size
	return src.read(sec)
}

func (f *File) readAttrs() error {
	h, src := &f.header, f.main()
	if h.Attrs.Size != 0 && (h.AttrSize < 64+header.SectionSize || h.Attrs.Size%h.AttrSize != 0) {
		return damage(src.pos(16), "header.attr_size", ErrCorrupt, fmt.Sprintf("entries of %d bytes in a section of %d", h.AttrSize, h.Attrs.Size))
	}
	b, err := f.section("attrs", h.Attrs)
	if err != nil {
		return err
	}
	for at := h.Attrs.Offset; len(b) > 0; at, b = at+h.AttrSize, b[h.AttrSize:] {
		var e header.Event
		var ids header.Section
		field := fmt.Sprintf("attrs[%d]", len(f.meta.Events))
		// The ids are at the end of the entry, even where the attr is shorter than its slot.
		slot := b[:h.AttrSize-header.SectionSize]
		if err := e.Attr.Decode(slot, h.ByteOrder); err != nil {
			return &FormatError{Pos: src.pos(int64(at)), Field: field, Err: err}
		}
		if err := ids.Decode(b[len(slot):], h.ByteOrder); err != nil || ids.Size%8 != 0 {
			return damage(src.pos(int64(at)), field+".ids", ErrCorrupt, fmt.Sprintf("a size of %d bytes", ids.Size))
		}
		raw, err := f.section(field+".ids", ids)
		if err != nil {
			return err
		}
		c := wire.Decoder(raw, 0, h.ByteOrder == header.BigEndian, nil)
		c.U64s("ids", &e.IDs, ids.Size/8)
		f.parts = append(f.parts, Part{Kind: PartIDs, Index: len(f.meta.Events), Section: ids})
		f.meta.Events = append(f.meta.Events, e)
	}
	return nil
}

func (f *File) readEventTypes() {
	b, err := f.section("event_types", f.header.EventTypes)
	if err != nil {
		f.faults = append(f.faults, err)
	}
	for c := wire.Decoder(b, 0, f.header.ByteOrder == header.BigEndian, nil); len(c.Left()) >= eventTypeSize; {
		var t eventType
		c.U64("event_id", &t.config)
		wire.Chars(&c, "name", &t.name, eventTypeSize-8)
		f.meta.eventTypes = append(f.meta.eventTypes, t)
	}
}

// featureTable returns the place of the table, which has an entry for every set bit.
func (f *File) featureTable() header.Section {
	table := header.Section{Offset: f.header.Data.Offset + f.header.Data.Size}
	for range f.header.Features.All() {
		table.Size += header.SectionSize
	}
	return table
}

func (f *File) readFeatures() error {
	h, src, table := &f.header, f.main(), f.featureTable()
	var entries []byte
	if table.Offset < uint64(src.size) {
		var err error
		if entries, err = src.read(header.Section{Offset: table.Offset, Size: min(table.Size, uint64(src.size)-table.Offset)}); err != nil {
			return err
		}
	}
	if h.Data.Size == 0 && f.unfinished(table, entries) {
		f.dataEnd = untilEOF
		f.faults = append(f.faults, damage(src.pos(src.size), "header.data.size", ErrTruncated, "it is 0, so perf was killed or is still recording"))
		return nil
	}
	for bit := range h.Features.All() {
		id := features.ID(bit)
		var sec header.Section
		if sec.Decode(entries, h.ByteOrder) != nil {
			f.faults = append(f.faults, f.outside("feature table", table))
			break
		}
		entries = entries[header.SectionSize:]
		data, err := f.section("feature "+id.String(), sec)
		if err != nil {
			f.faults = append(f.faults, err)
			continue
		}
		f.meta.inHeader.Set(bit)
		f.meta.Features.PutSection(features.Section{ID: id, Data: data, ByteOrder: h.ByteOrder, Pos: src.pos(int64(sec.Offset))})
		f.parts = append(f.parts, Part{Kind: PartFeature, Index: int(bit), Section: sec})
	}
	return nil
}

// unfinished tells a killed recording from one that has no records. In the
// first, records lie where the table should, and a record header is far too
// large to be the offset of a feature in a file without data.
func (f *File) unfinished(table header.Section, entries []byte) bool {
	if table.Size == 0 {
		return table.Offset < uint64(f.main().size) && f.header.Attrs.Offset < table.Offset
	}
	var first header.Section
	return first.Decode(entries, f.header.ByteOrder) != nil || first.Offset >= 1<<32
}
