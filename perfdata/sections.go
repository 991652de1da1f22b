package perfdata

import (
	"fmt"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/perfdata/internal/frame"
	"github.com/goperfdata/go-perfdata/perfdata/internal/input"
)

const (
	// The places of two fields in the file header, for errors.
	attrSizeOffset    = 16
	dataSectionOffset = 40

	minAttrSize       = 64 // that of the first perf_event_attr
	idSize            = 8
	eventTypeNameSize = 64
	eventTypeSize     = idSize + eventTypeNameSize
)

// A sectionReader reads everything of a file-mode recording but its records, into a File that is being opened.
type sectionReader struct {
	file *File

	bytesRead uint64 // of all sections so far
	attrErr   error  // why the attr section could not be read
}

// readAll fails only if no record could be understood. Other damage goes to the file's faults.
func (s *sectionReader) readAll() error {
	f := s.file
	if err := s.checkDataSection(); err != nil {
		return err
	}
	f.dataEnd = int64(f.header.Data.Offset + f.header.Data.Size)

	if err := s.readFeatures(); err != nil {
		return err
	}

	s.attrErr = s.readAttrs()
	if s.attrErr != nil {
		f.addFault(s.attrErr)
		f.meta.Events = eventsOfEventDesc(f.meta.Features)
	}

	s.readEventTypes()
	return nil
}

// checkDataSection refuses a place for the records that no file can have.
func (s *sectionReader) checkDataSection() error {
	const maxValue = 1 << 62 // so that offset and size can be added

	h := &s.file.header
	if h.Data.Offset >= h.Size && h.Data.Offset <= maxValue && h.Data.Size <= maxValue {
		return nil
	}

	pos := s.file.main().Pos(dataSectionOffset)
	if h.Data == (header.Section{}) {
		return input.Damage(pos, "header.data", ErrTruncated, "perf failed before it recorded anything")
	}
	detail := fmt.Sprintf("%d bytes at offset %#x", h.Data.Size, h.Data.Offset)
	return input.Damage(pos, "header.data", ErrCorrupt, detail)
}

// eventsOfEventDesc returns the events that the EVENT_DESC feature repeats. If it has none,
// there is a last chance among the records, where perf inject leaves a copy.
func eventsOfEventDesc(set features.Set) []header.Event {
	var desc features.EventDesc
	if set.Get(&desc) != nil {
		return nil
	}

	var events []header.Event
	for _, described := range desc.Events {
		events = append(events, header.Event{Attr: described.Attr, IDs: described.IDs})
	}
	return events
}

// read returns the bytes of a section. field names it in errors.
func (s *sectionReader) read(field string, sec header.Section) ([]byte, error) {
	src := s.file.main()
	if !src.Holds(sec) {
		return nil, s.outsideFile(field, sec)
	}

	// Sections that overlap could add up to many times the file, and all are kept in memory.
	if s.bytesRead+sec.Size > 2*uint64(src.Size()) {
		return nil, input.Damage(src.Pos(int64(sec.Offset)), field, ErrCorrupt, "the sections overlap")
	}
	s.bytesRead += sec.Size
	return src.Read(sec)
}

// outsideFile returns the error for a section that the file does not hold.
func (s *sectionReader) outsideFile(field string, sec header.Section) error {
	const maxPlausible = 1 << 48 // a larger value is not that of a file that was cut

	src := s.file.main()
	if sec.Offset > maxPlausible || sec.Size > maxPlausible {
		detail := fmt.Sprintf("a section of %#x bytes at offset %#x", sec.Size, sec.Offset)
		return input.Damage(src.Pos(0), field, ErrCorrupt, detail)
	}

	pos := src.Pos(min(int64(sec.Offset), src.Size()))
	detail := fmt.Sprintf("%d bytes at offset %#x, in a file of %d", sec.Size, sec.Offset, src.Size())
	return input.Damage(pos, field, ErrTruncated, detail)
}

// readAttrs reads the events from the attr section, which has an entry of one size for each.
func (s *sectionReader) readAttrs() error {
	h := &s.file.header
	entriesFit := h.AttrSize >= minAttrSize+header.SectionSize && h.Attrs.Size%h.AttrSize == 0
	if h.Attrs.Size != 0 && !entriesFit {
		detail := fmt.Sprintf("entries of %d bytes in a section of %d", h.AttrSize, h.Attrs.Size)
		return input.Damage(s.file.main().Pos(attrSizeOffset), "header.attr_size", ErrCorrupt, detail)
	}

	entries, err := s.read("attrs", h.Attrs)
	if err != nil {
		return err
	}
	for at := uint64(0); at < h.Attrs.Size; at += h.AttrSize {
		pos := s.file.main().Pos(int64(h.Attrs.Offset + at))
		if err := s.readEvent(entries[at:at+h.AttrSize], pos); err != nil {
			return err
		}
	}
	return nil
}

// splitAttrEntry returns the two parts of an entry of the attr section. The place
// of the ids is at the end, even where the attr is shorter than the room for it.
func splitAttrEntry(entry []byte) (attr, idsPlace []byte) {
	room := len(entry) - header.SectionSize
	return entry[:room], entry[room:]
}

// readEvent adds the event of one entry of the attr section, with its ids.
func (s *sectionReader) readEvent(entry []byte, pos header.Position) error {
	f := s.file
	byteOrder := f.header.ByteOrder
	index := len(f.meta.Events)
	field := fmt.Sprintf("attrs[%d]", index)
	attr, idsPlace := splitAttrEntry(entry)

	var event header.Event
	if err := event.Attr.Decode(attr, byteOrder); err != nil {
		return &FormatError{Pos: pos, Field: field, Err: err}
	}

	var ids header.Section
	if err := ids.Decode(idsPlace, byteOrder); err != nil || ids.Size%idSize != 0 {
		return input.Damage(pos, field+".ids", ErrCorrupt, fmt.Sprintf("a size of %d bytes", ids.Size))
	}
	b, err := s.read(field+".ids", ids)
	if err != nil {
		return err
	}
	c := wire.Decoder(b, 0, byteOrder == header.BigEndian, nil)
	c.U64s("ids", &event.IDs, ids.Size/idSize)

	f.parts = append(f.parts, Part{Kind: PartIDs, Index: index, Section: ids})
	f.meta.Events = append(f.meta.Events, event)
	return nil
}

// readEventTypes reads the section in which perf 3.x names its events.
func (s *sectionReader) readEventTypes() {
	f := s.file
	b, err := s.read("event_types", f.header.EventTypes)
	if err != nil {
		f.addFault(err)
	}

	c := wire.Decoder(b, 0, f.header.ByteOrder == header.BigEndian, nil)
	for len(c.Left()) >= eventTypeSize {
		var t eventType
		c.U64("event_id", &t.config)
		wire.Chars(&c, "name", &t.name, eventTypeNameSize)
		f.meta.eventTypes = append(f.meta.eventTypes, t)
	}
}

// featureTable returns the place of the table that says where the features are.
// It follows the records, and has an entry for every bit that is set in the header.
func featureTable(h *header.File) header.Section {
	table := header.Section{Offset: h.Data.Offset + h.Data.Size}
	for range h.Features.All() {
		table.Size += header.SectionSize
	}
	return table
}

// readFeatures reads every feature that the file still holds.
func (s *sectionReader) readFeatures() error {
	f := s.file
	src := f.main()
	table := featureTable(&f.header)
	entries, err := s.readWhatIsThere(table)
	if err != nil {
		return err
	}

	if s.isUnfinished(table, entries) {
		const detail = "it is 0, so perf was killed or is still recording"
		f.addFault(input.Damage(src.Pos(src.Size()), "header.data.size", ErrTruncated, detail))
		f.dataEnd = frame.UntilEOF
		return nil
	}

	for bit := range f.header.Features.All() {
		var sec header.Section
		if sec.Decode(entries, f.header.ByteOrder) != nil {
			f.addFault(s.outsideFile("feature table", table))
			break
		}
		entries = entries[header.SectionSize:]
		s.readFeature(features.ID(bit), sec)
	}
	return nil
}

// readWhatIsThere returns as much of a section as the file holds.
func (s *sectionReader) readWhatIsThere(sec header.Section) ([]byte, error) {
	src := s.file.main()
	fileSize := uint64(src.Size())
	if sec.Offset >= fileSize {
		return nil, nil
	}
	sec.Size = min(sec.Size, fileSize-sec.Offset)
	return src.Read(sec)
}

func (s *sectionReader) readFeature(id features.ID, sec header.Section) {
	f := s.file
	data, err := s.read("feature "+id.String(), sec)
	if err != nil {
		f.addFault(err)
		return
	}

	pos := f.main().Pos(int64(sec.Offset))
	f.meta.Features.PutSection(features.Section{ID: id, Data: data, ByteOrder: f.header.ByteOrder, Pos: pos})
	f.meta.inHeader.Set(uint8(id))
	f.parts = append(f.parts, Part{Kind: PartFeature, Index: int(id), Section: sec})
}

// isUnfinished tells a killed recording from one that has no records. Both have a
// data size of 0, but in the first, records lie where the feature table should.
func (s *sectionReader) isUnfinished(table header.Section, entries []byte) bool {
	h := &s.file.header
	if h.Data.Size != 0 {
		return false
	}

	// Without features, only records can follow, unless the attrs do.
	if table.Size == 0 {
		moreFollows := table.Offset < uint64(s.file.main().Size())
		return moreFollows && h.Attrs.Offset < table.Offset
	}

	// A record header is far too large to be the offset of a feature in a file without data.
	const minHeaderAsOffset = 1 << 32
	var first header.Section
	if first.Decode(entries, h.ByteOrder) != nil {
		return true
	}
	return first.Offset >= minHeaderAsOffset
}
