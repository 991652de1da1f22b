package writer

import (
	"errors"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/records"
)

// copyUserRecord writes a record that is not the kernel's. These stay outside the zstd stream.
func (w *Writer) copyUserRecord(rec *records.Record, t records.Type) error {
	if replay.IsMetadata(t) && !isPassedOn(rec) {
		keep, err := w.arrangement.takeMetadata(rec)
		if err != nil || !keep {
			return err
		}
	}

	switch t {
	case records.TypeFinishedInit, records.TypeFinishedRound, records.TypeStat:
		w.pastPreamble = true
	case records.TypeAuxtrace:
		// Its offset is known only when the records before it are out.
		w.err = w.flushCompressor()
		if w.err != nil {
			return w.err
		}
		w.pastPreamble = true
		w.noteAuxtrace(rec)
	case records.TypeCompressed, records.TypeCompressed2:
		if err := w.noteCompressed(); err != nil {
			return err
		}
	}

	w.written++
	fromSimpleperf := t >= records.TypeSimpleperfKernelSymbol
	if fromSimpleperf && len(rec.Bytes) > records.MaxSize {
		w.err = w.sendInPieces(rec.Bytes)
	} else {
		w.err = w.putUserRecord(rec.Bytes)
	}
	return w.err
}

// putUserRecord writes a record behind the kernel's that came before it.
func (w *Writer) putUserRecord(record []byte) error {
	if w.zstd != nil {
		return w.zstd.addUncompressed(record)
	}
	return w.out.put(record)
}

// isPassedOn reports whether a metadata record is written like any other. These
// change no record's layout, and may say more than the writer derives from the Meta.
func isPassedOn(rec *records.Record) bool {
	t := rec.Type()
	if t == records.TypeEventType {
		var body records.EventType
		return body.Decode(rec) != nil || !replay.IsSymbolPiece(&body)
	}
	return t == records.TypeEventUpdate || t == records.TypeSimpleperfTracingData
}

// noteAuxtrace adds the AUXTRACE record that is about to be written to the index of the main file.
func (w *Writer) noteAuxtrace(rec *records.Record) {
	moved := rec.Pos.Offset != 0 && uint64(rec.Pos.Offset) != w.out.offset
	if moved {
		w.facts.edited = true
	}
	if w.out != w.main {
		return
	}
	w.facts.auxtrace = append(w.facts.auxtrace, features.AuxtraceEntry{
		FileOffset: w.out.offset,
		Size:       uint64(storedSize(rec.Bytes, w.meta.ByteOrder)), // without the trace that follows
	})
}

// noteCompressed prepares for a compressed record that the caller passes on as it is.
func (w *Writer) noteCompressed() error {
	if w.zstd != nil {
		return errors.New("a compressed record cannot go into a new zstd stream; read in file or time order, not as stored")
	}
	w.facts.copiedCompressed = true
	w.pastPreamble = true
	w.err = w.arrangement.beforeCopiedCompression()
	return w.err
}

// sendInPieces splits a large record of simpleperf, as simpleperf does.
func (w *Writer) sendInPieces(record []byte) error {
	if err := w.flushCompressor(); err != nil {
		return err
	}
	for piece := range slices.Chunk(record, records.MaxSize-records.HeaderSize) {
		if err := w.send(&records.SimpleperfSplit{Data: piece}); err != nil {
			return err
		}
	}
	return w.send(&records.SimpleperfSplitEnd{})
}

// send writes a record of the writer's own.
func (w *Writer) send(body records.Body) error {
	encoded, err := w.schema.Append(nil, body)
	if err != nil {
		return err
	}
	return w.out.put(encoded)
}

// addEvent adds the event of an ATTR record to the Meta, and reports whether it is new.
// An event is recognized by its first id or, if it has none, by its place.
func (w *Writer) addEvent(attr *records.Attr) bool {
	w.attrRecords++
	known := w.attrRecords <= len(w.meta.Events)
	if len(attr.IDs) > 0 {
		_, known = w.schema.EventByID(attr.IDs[0])
	}
	if known {
		return false
	}

	w.meta.Events = append(w.meta.Events, header.Event{Attr: attr.Attr, IDs: attr.IDs})
	w.compileSchema()
	return true
}

// addIDs gives the events the ids that simpleperf declares in mid-stream.
func (w *Writer) addIDs(declared *records.SimpleperfEventID) {
	changed := false
	for _, entry := range declared.Entries {
		_, known := w.schema.EventByID(entry.ID)
		if known || entry.Event >= uint64(len(w.meta.Events)) {
			continue
		}
		event := &w.meta.Events[entry.Event]
		event.IDs = append(event.IDs, entry.ID)
		changed = true
	}
	if changed {
		w.compileSchema()
	}
}
