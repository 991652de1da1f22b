package writer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

// userRecord writes a record that is not the kernel's. These stay outside the zstd stream.
func (w *Writer) userRecord(rec *records.Record, t records.Type) error {
	if keep, err := w.absorb(rec, t); !keep || err != nil {
		return err
	}
	if w.err = w.flushChunk(); w.err != nil {
		return w.err
	}
	switch t {
	case records.TypeFinishedInit, records.TypeFinishedRound, records.TypeStat:
		w.started = true
	case records.TypeAuxtrace:
		w.started = true
		w.facts.edited = w.facts.edited || rec.Pos.Offset != 0 && uint64(rec.Pos.Offset) != w.out.offset
		if w.out == w.main {
			w.facts.auxtrace = append(w.facts.auxtrace, features.AuxtraceEntry{FileOffset: w.out.offset, Size: uint64(w.meta.ByteOrder.Uint16(rec.Bytes[6:]))})
		}
	case records.TypeCompressed, records.TypeCompressed2:
		if w.zstd != nil {
			return errors.New("a compressed record cannot go into a new zstd stream; read in file or time order, not as stored")
		}
		if w.facts.compressed, w.started = true, true; w.opts.Like == nil {
			w.err = w.announceCompression()
		}
	}
	w.written++
	if t >= records.TypeSimpleperfKernelSymbol && len(rec.Bytes) > records.MaxSize {
		w.err = w.split(rec.Bytes)
	} else {
		w.err = cmp.Or(w.err, w.out.put(rec.Bytes))
	}
	return w.err
}

// split writes a large record of simpleperf in pieces, as simpleperf does.
func (w *Writer) split(b []byte) error {
	for piece := range slices.Chunk(b, records.MaxSize-records.HeaderSize) {
		if err := w.send(&records.SimpleperfSplit{Data: piece}); err != nil {
			return err
		}
	}
	return w.send(&records.SimpleperfSplitEnd{})
}

// send writes a record of the writer's own.
func (w *Writer) send(body records.Body) error {
	b, err := w.schema.Append(nil, body)
	if err != nil {
		return err
	}
	return w.out.put(b)
}

// absorb applies a record that carries metadata, and reports whether it is also to be written.
func (w *Writer) absorb(rec *records.Record, t records.Type) (keep bool, err error) {
	switch t {
	case records.TypeAttr, records.TypeFeature, records.TypeTracingData, records.TypeBuildID, records.TypeSimpleperfEventID:
	default:
		return true, nil
	}
	verbatim := w.opts.Like != nil
	body, err := new(records.Decoder).Decode(rec)
	switch b := body.(type) {
	case *records.Attr:
		return w.addEvent(b) && w.opts.Pipe || verbatim, nil
	case *records.Feature:
		if verbatim {
			// When compressing, the writer sends its own.
			return w.zstd == nil || b.FeatID != uint64(features.IDCompressed), nil
		}
		if b.FeatID > 255 {
			return false, fmt.Errorf("%v: feature %d is above 255", rec.Pos, b.FeatID)
		}
		return len(b.Data) > 0 && w.addFeature(features.ID(b.FeatID), b.Data), nil
	case *records.TracingData:
		return verbatim || w.addFeature(features.IDTracingData, b.Data), nil
	case *records.BuildID:
		return verbatim || w.started || !w.facts.buildIDs[string(b.Filename)+"\x00"+string(b.BuildID)], nil
	case *records.SimpleperfEventID:
		w.addIDs(b)
		return true, nil
	}
	if verbatim {
		return true, nil
	}
	return false, err
}

// addEvent reports whether the event is new.
func (w *Writer) addEvent(a *records.Attr) bool {
	w.attrs++
	known := w.attrs <= len(w.meta.Events)
	if len(a.IDs) > 0 {
		_, known = w.schema.EventByID(a.IDs[0])
	}
	if !known {
		w.meta.Events = append(w.meta.Events, header.Event{Attr: a.Attr, IDs: a.IDs})
		w.schema = records.NewSchema(w.meta.ByteOrder, w.meta.Events)
	}
	return !known
}

func (w *Writer) addIDs(b *records.SimpleperfEventID) {
	changed := false
	for _, e := range b.Entries {
		if _, known := w.schema.EventByID(e.ID); !known && e.Event < uint64(len(w.meta.Events)) {
			w.meta.Events[e.Event].IDs, changed = append(w.meta.Events[e.Event].IDs, e.ID), true
		}
	}
	if changed {
		w.schema = records.NewSchema(w.meta.ByteOrder, w.meta.Events)
	}
}

// addFeature takes a feature that comes after the start, and reports whether a pipe needs its record.
func (w *Writer) addFeature(id features.ID, data []byte) bool {
	if w.started {
		w.meta.Features.PutSection(features.Section{ID: id, Data: bytes.Clone(data), ByteOrder: w.meta.ByteOrder})
	}
	return w.started && w.opts.Pipe
}
