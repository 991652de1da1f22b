package writer

import (
	"fmt"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/perfdata"
)

// A fileContainer places the sections of a file around its data.
//
// A file is its header and a list of parts, one of which is the data. The parts
// before the data are written twice: at the start to hold their place, and at
// the end, when all offsets are known. If such a part has changed its size by
// then, because records added events or ids, it moves behind the data.
type fileContainer struct {
	w      *Writer
	header header.File
	events []header.Event // those of the attr section

	parts     []perfdata.Part
	dataIndex int                        // the place of the data among the parts
	placed    map[partKey]header.Section // where each part ends up; nil until finish

	inputAttrStride uint64 // the size of an entry in the Bytes of the attr part
}

// A partKey names a part. The index is an event or a feature, and 0 for a part that occurs once.
type partKey struct {
	kind  perfdata.PartKind
	index int
}

func keyOf(p *perfdata.Part) partKey { return partKey{kind: p.Kind, index: p.Index} }

func idsKey(event int) partKey { return partKey{kind: perfdata.PartIDs, index: event} }

func featureKey(id features.ID) partKey { return partKey{kind: perfdata.PartFeature, index: int(id)} }

func isDataPart(p perfdata.Part) bool { return p.Kind == perfdata.PartData }

// standardParts returns the order in which perf starts a file: ids, attrs, data.
func standardParts(events int) []perfdata.Part {
	var parts []perfdata.Part
	for i := range events {
		parts = append(parts, perfdata.Part{Kind: perfdata.PartIDs, Index: i})
	}
	return append(parts, perfdata.Part{Kind: perfdata.PartAttrs}, perfdata.Part{Kind: perfdata.PartData})
}

// start writes the header and the parts before the data, still without offsets.
func (f *fileContainer) start() error {
	w := f.w
	f.events = w.meta.Clone().Events
	w.arrangement.planFile(f)
	f.header.ByteOrder = w.meta.ByteOrder
	f.dataIndex = slices.IndexFunc(f.parts, isDataPart)

	head, err := f.header.Append(nil)
	if err != nil {
		return err
	}
	if err := w.main.put(head); err != nil {
		return err
	}

	for i := range f.dataIndex {
		part := &f.parts[i]
		if part.Loose {
			continue
		}
		content, err := f.render(part)
		if err != nil {
			return err
		}
		part.Section = header.Section{Offset: w.main.offset, Size: uint64(len(content))}
		if err := w.main.put(content); err != nil {
			return err
		}
	}

	f.header.Data = header.Section{Offset: w.main.offset}
	return nil
}

// finish writes the feature table and the parts behind the data, and then rewrites the start.
func (f *fileContainer) finish() error {
	w := f.w
	f.header.Data.Size = w.main.offset - f.header.Data.Offset
	if err := w.arrangement.updateMeta(f); err != nil {
		return err
	}

	sections := w.arrangement.tableFeatures()
	f.addMissingParts(sections)
	tableSize := uint64(len(sections)) * header.SectionSize
	if err := f.placeParts(w.main.offset + tableSize); err != nil {
		return err
	}

	if err := w.main.put(f.featureTable(sections)); err != nil {
		return err
	}
	if err := f.writeParts(); err != nil {
		return err
	}
	return f.rewriteHeader(sections)
}

// addMissingParts puts at the end what the plan has no place for.
func (f *fileContainer) addMissingParts(sections []features.Section) {
	planned := map[partKey]bool{}
	for i := range f.parts {
		planned[keyOf(&f.parts[i])] = true
	}
	require := func(key partKey) {
		if !planned[key] {
			f.parts = append(f.parts, perfdata.Part{Kind: key.kind, Index: key.index})
		}
	}

	for _, sec := range sections {
		require(featureKey(sec.ID))
	}
	for i := range f.events {
		require(idsKey(i))
	}
	require(partKey{kind: perfdata.PartAttrs})
}

// placeParts gives each part its final section. One before the data stays there
// unless its size has changed; the others follow each other from the offset next.
func (f *fileContainer) placeParts(next uint64) error {
	placed := map[partKey]header.Section{}
	for i := range f.parts {
		part := &f.parts[i]
		content, err := f.render(part)
		if err != nil {
			return err
		}

		size := uint64(len(content))
		resized := size != part.Section.Size
		behindData := i >= f.dataIndex && !part.Loose
		if resized || behindData {
			part.Section = header.Section{Offset: next, Size: size}
			next += size
		}
		placed[keyOf(part)] = part.Section
	}
	f.placed = placed
	return nil
}

// featureTable returns the list of the features' sections, which follows the data.
func (f *fileContainer) featureTable(sections []features.Section) []byte {
	var table []byte
	for _, sec := range sections {
		table = f.placed[featureKey(sec.ID)].Append(table, f.header.ByteOrder)
	}
	return table
}

// writeParts appends the parts behind the data, and overwrites those before it.
func (f *fileContainer) writeParts() error {
	w := f.w
	rewrites := map[uint64][]byte{}
	for i := range f.parts {
		part := &f.parts[i]
		content, err := f.render(part)
		if err != nil {
			return err
		}
		if len(content) > 0 && part.Section.Offset < f.header.Data.Offset {
			rewrites[part.Section.Offset] = content
			continue
		}
		if err := w.main.put(content); err != nil {
			return err
		}
	}

	// The first version of the start may still be in the buffer.
	if err := w.main.Flush(); err != nil {
		return err
	}
	for offset, content := range rewrites {
		if _, err := w.dest.WriteAt(content, int64(offset)); err != nil {
			return err
		}
	}
	return nil
}

// rewriteHeader writes the header again, with the final sections and features.
func (f *fileContainer) rewriteHeader(sections []features.Section) error {
	h := &f.header
	h.Attrs = f.placed[partKey{kind: perfdata.PartAttrs}]
	h.EventTypes = f.placed[partKey{kind: perfdata.PartEventTypes}]
	h.Features = header.Bitmap{}
	for _, sec := range sections {
		h.Features.Set(uint8(sec.ID))
	}

	head, err := h.Append(nil)
	if err != nil {
		return err
	}
	_, err = f.w.dest.WriteAt(head, 0)
	return err
}

// render returns the bytes of a part. Those of the data are written apart.
func (f *fileContainer) render(part *perfdata.Part) ([]byte, error) {
	switch part.Kind {
	case perfdata.PartGap, perfdata.PartEventTypes:
		return part.Bytes, nil
	case perfdata.PartFeature:
		sec, _ := f.w.meta.Features.Section(features.ID(part.Index))
		return sec.Data, nil
	case perfdata.PartIDs:
		return f.renderIDs(part.Index), nil
	case perfdata.PartAttrs:
		return f.renderAttrs(part.Bytes)
	}
	return nil, nil
}

// renderIDs returns the ids of an event. A layout may name an event that the Meta lacks.
func (f *fileContainer) renderIDs(event int) []byte {
	if event < 0 || event >= len(f.events) {
		return nil
	}
	ids := f.events[event].IDs
	c := wire.Encoder(nil, f.header.ByteOrder == header.BigEndian, nil)
	c.U64s("ids", &ids, uint64(len(ids)))
	return c.Output()
}

// maxAttrStride limits the attr_size that a layout may ask for.
const maxAttrStride = 1 << 17

// attrStride returns the size of an entry of the attr section: an attr, then the section of its ids.
func attrStride(events []header.Event) uint64 { return uint64(attrSize(events)) + header.SectionSize }

// renderAttrs returns the attr section. An attr that is the same as in the
// input's section, stored, is copied from there with its slack.
func (f *fileContainer) renderAttrs(stored []byte) ([]byte, error) {
	if len(f.events) == 0 {
		return nil, nil
	}
	if f.header.AttrSize > maxAttrStride {
		return nil, fmt.Errorf("attr_size is %d, above %d", f.header.AttrSize, maxAttrStride)
	}
	f.header.AttrSize = max(f.header.AttrSize, attrStride(f.events))
	if f.header.AttrSize != f.inputAttrStride {
		stored = nil // its entries do not line up with the output's
	}

	stride := int(f.header.AttrSize)
	slotSize := stride - header.SectionSize
	section := make([]byte, 0, len(f.events)*stride)
	for i := range f.events {
		var storedSlot []byte
		if len(stored) >= (i+1)*stride {
			storedSlot = stored[i*stride:][:slotSize]
		}
		slot, err := renderAttr(f.events[i].Attr, slotSize, storedSlot, f.header.ByteOrder)
		if err != nil {
			return nil, fmt.Errorf("event %d: %w", i, err)
		}
		section = append(section, slot...)
		section = f.placed[idsKey(i)].Append(section, f.header.ByteOrder)
	}
	return section, nil
}

// renderAttr returns attr in a slot of the given size. That is storedSlot if it holds the same attr.
func renderAttr(attr header.Attr, size int, storedSlot []byte, order header.ByteOrder) ([]byte, error) {
	if attr.Size == 0 {
		attr.Size = uint32(size)
	}
	var old header.Attr
	if storedSlot != nil && old.Decode(storedSlot, order) == nil && old == attr {
		return storedSlot, nil
	}

	slot, err := attr.Append(nil, order)
	if err != nil {
		return nil, err
	}
	padding := make([]byte, size-len(slot))
	return append(slot, padding...), nil
}
