package writer

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

// A freshArrangement lays a recording out as perf does, from its Meta alone.
//
// A caller that copies a pipe passes on the records which that Meta was read
// from. They are left out, since the output already has their content.
type freshArrangement struct {
	w        *Writer
	buildIDs map[buildIDKey]bool // those in the Meta
}

type buildIDKey struct{ filename, id string }

// maxFeatureID is the last bit of a header's feature bitmap.
const maxFeatureID = 255

func (a *freshArrangement) completeMeta() error {
	meta := &a.w.meta
	numberEvents(meta.Events)

	a.buildIDs = map[buildIDKey]bool{}
	for _, entry := range meta.Features.BuildIDs() {
		a.buildIDs[buildIDKey{filename: entry.Filename, id: string(entry.BuildID)}] = true
	}

	meta.Features.Delete(features.IDDirFormat)
	return a.w.describeEvents()
}

// numberEvents gives several events the ids 1, 2 and so on, if none of them has an id.
func numberEvents(events []header.Event) {
	hasIDs := func(e header.Event) bool { return len(e.IDs) > 0 }
	if len(events) < 2 || slices.ContainsFunc(events, hasIDs) {
		return
	}
	for i := range events {
		events[i].IDs = []uint64{uint64(i + 1)}
	}
}

func (*freshArrangement) keepsBitmap() bool { return false }

func (a *freshArrangement) pipeHeader() header.File {
	return header.File{ByteOrder: a.w.meta.ByteOrder, Size: header.PipeSize}
}

func (a *freshArrangement) sendMeta() error { return a.w.sendMetaAsRecords() }

func (*freshArrangement) planFile(f *fileContainer) {
	f.header = header.File{Size: header.FileSize, AttrSize: attrStride(nil)}
	f.parts = standardParts(len(f.events))
}

func (a *freshArrangement) tableFeatures() []features.Section { return a.w.meta.Features.Sections() }

func (a *freshArrangement) updateMeta(f *fileContainer) error {
	f.events = a.w.meta.Events // records may have added events and ids
	if err := a.w.describeEvents(); err != nil {
		return err
	}
	return a.w.deriveFeatures()
}

func (a *freshArrangement) takeMetadata(rec *records.Record) (keep bool, err error) {
	w := a.w
	body, err := new(records.Decoder).Decode(rec)
	switch b := body.(type) {
	case *records.Attr:
		isNew := w.addEvent(b)
		return isNew && w.opts.Pipe, nil

	case *records.Feature:
		if b.FeatID > maxFeatureID {
			return false, fmt.Errorf("%v: feature %d is above %d", rec.Pos, b.FeatID, maxFeatureID)
		}
		if len(b.Data) == 0 {
			return false, nil // the end marker
		}
		return a.takeFeature(features.ID(b.FeatID), b.Data), nil

	case *records.EventType:
		return w.pastPreamble, nil // a piece of the stored symbols; those of the preamble are in the Meta

	case *records.TracingData:
		return a.takeFeature(features.IDTracingData, b.Data), nil

	case *records.BuildID:
		inMeta := a.buildIDs[buildIDKey{filename: string(b.Filename), id: string(b.BuildID)}]
		return w.pastPreamble || !inMeta, nil

	case *records.SimpleperfEventID:
		w.addIDs(b)
		return true, nil
	}
	return false, err
}

// takeFeature adds a feature that comes after the preamble to the Meta, and
// reports whether its record is needed. A file gets it as a section instead.
func (a *freshArrangement) takeFeature(id features.ID, data []byte) bool {
	w := a.w
	if !w.pastPreamble {
		return false
	}
	w.meta.Features.PutSection(features.Section{ID: id, Data: bytes.Clone(data), ByteOrder: w.meta.ByteOrder})
	return w.opts.Pipe
}

func (a *freshArrangement) beforeCopiedCompression() error { return a.w.announceCompression() }
