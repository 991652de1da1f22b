package writer

import (
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// An inputArrangement lays a recording out as another one is, so that the same
// Meta and records give the same bytes. It derives nothing unless the records differ.
type inputArrangement struct {
	w      *Writer
	layout *perfdata.Layout
}

func (*inputArrangement) completeMeta() error { return nil }

func (a *inputArrangement) keepsBitmap() bool { return a.layout.Header.ByteOrder == a.w.meta.ByteOrder }

func (a *inputArrangement) pipeHeader() header.File {
	return header.File{ByteOrder: a.w.meta.ByteOrder, Size: header.PipeSize, Version1: a.layout.Header.Version1}
}

// sendMeta sends nothing: the caller passes on the first records of the input.
func (*inputArrangement) sendMeta() error { return nil }

func (a *inputArrangement) planFile(f *fileContainer) {
	f.header = a.layout.Header
	f.parts = slices.Clone(a.layout.Parts)
	f.events = a.withoutInline(f.events)
	f.inputAttrStride = a.layout.Header.AttrSize

	// The oldest header has no room for a feature bitmap.
	needsBitmap := a.w.zstd != nil || len(a.tableFeatures()) > 0
	if needsBitmap {
		f.header.Size = header.FileSize
	}

	// An input with damaged or overlapping sections has no order to follow.
	if !slices.ContainsFunc(f.parts, isDataPart) {
		f.parts = standardParts(len(f.events))
		f.header.AttrSize = 0
		f.header.EventTypes = header.Section{}
	}
}

// withoutInline leaves out the events and ids that the records will declare,
// unless the events are not those that the layout came with.
func (a *inputArrangement) withoutInline(events []header.Event) []header.Event {
	inSection := len(a.layout.InlineIDs)
	inRecords := a.layout.InlineEvents
	if inRecords < 0 || len(events) != inSection+inRecords {
		return events
	}

	for i, inline := range a.layout.InlineIDs {
		ids := events[i].IDs
		if inline > 0 && inline <= len(ids) {
			events[i].IDs = ids[:len(ids)-inline]
		}
	}
	return events[:inSection]
}

func (a *inputArrangement) tableFeatures() []features.Section {
	inRecord := func(sec features.Section) bool { return a.layout.Inline.Has(uint8(sec.ID)) }
	return slices.DeleteFunc(a.w.meta.Features.Sections(), inRecord)
}

func (a *inputArrangement) updateMeta(f *fileContainer) error {
	hasBitmap := f.header.Size == header.FileSize
	if !hasBitmap || a.sameRecords(f.header.Data.Size) {
		return nil
	}
	return a.w.deriveFeatures()
}

// sameRecords reports whether the records that were written seem to be the input's, as it stores them.
func (a *inputArrangement) sameRecords(dataSize uint64) bool {
	w := a.w
	if w.facts.edited || w.zstd != nil || dataSize != a.layout.Header.Data.Size {
		return false
	}
	// The size of a directory's main file does not show that its other files were decompressed.
	decompressed := w.meta.Features.Has(features.IDCompressed) && !w.facts.copiedCompressed
	return w.dir == nil || !decompressed
}

// takeMetadata keeps even a record that does not decode, as the input has it.
func (a *inputArrangement) takeMetadata(rec *records.Record) (keep bool, err error) {
	w := a.w
	body, _ := new(records.Decoder).Decode(rec)
	switch b := body.(type) {
	case *records.Attr:
		w.addEvent(b)
	case *records.SimpleperfEventID:
		w.addIDs(b)
	case *records.Feature:
		if w.zstd != nil && b.FeatID == uint64(features.IDCompressed) {
			return false, nil // the writer sends its own
		}
	}
	return true, nil
}

// beforeCopiedCompression sends nothing: the input's own announcement is among its records.
func (*inputArrangement) beforeCopiedCompression() error { return nil }
