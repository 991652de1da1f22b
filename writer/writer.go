package writer

import (
	"fmt"
	"io/fs"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// A Writer writes one recording. It is not safe for concurrent use. After an I/O error all its methods
// fail; a record that is refused costs only that record. It keeps a copy of the Meta it was given, and
// no record or body after a call returns.
//
// It uses other cores to compress and to write files, so it must be ended by [Writer.Close] or [Writer.Abort].
type Writer struct {
	opts   Options
	meta   perfdata.Meta
	schema *records.Schema

	// Three choices are made at the start: who lays the recording out, which
	// mode wraps its records, and where its bytes go.
	arrangement arrangement
	container   container
	dest        destination

	main *output     // the file with the header
	out  *output     // where records go: main, or a file of a directory
	dir  *directory  // dest, if that is a directory
	zstd *compressor // nil without compression

	facts                recordFacts
	pastPreamble         bool // the metadata at the start of the input is over
	compressionAnnounced bool // the COMPRESSED feature has gone down the pipe
	attrRecords          int  // ATTR records seen
	written              int64
	scratch              []byte // the last record that was encoded
	compressed           []byte // the last COMPRESSED record, kept for its memory
	err                  error  // the first I/O error, or fs.ErrClosed
}

// A container is a mode of the format: a [fileContainer] or a [pipeContainer].
type container interface {
	// start writes what precedes the records.
	start() error
	// finish writes what can be known only after them.
	finish() error
}

// maxUncompressedPreamble is the offset from which records are compressed even if the preamble goes on.
const maxUncompressedPreamble = 64 << 10

// Schema returns the layouts that records are written in.
func (w *Writer) Schema() *records.Schema { return w.schema }

// Written returns the number of records taken so far, without those that were
// left out because the Meta has their content. See [Writer.Copy].
func (w *Writer) Written() int64 { return w.written }

// Copy writes a record verbatim. It must have the writer's byte order and the layout of its event.
// To change either, decode the record and use [Writer.Write].
//
// Unless [Options.Like] is set, the ATTR, FEATURE, TRACING_DATA and BUILD_ID
// records that a pipe starts with are left out, because the writer has made its
// own from the Meta. Later ones add to the Meta.
func (w *Writer) Copy(rec *records.Record) error {
	if w.err != nil {
		return w.err
	}
	if len(rec.Bytes) < records.HeaderSize {
		return fmt.Errorf("a record of %d bytes has no header", len(rec.Bytes))
	}
	if order := rec.Schema.ByteOrder(); order != w.meta.ByteOrder {
		return fmt.Errorf("%v: a %v-endian record must be decoded to go into a %v-endian recording",
			rec.Pos, order, w.meta.ByteOrder)
	}

	if w.dir != nil && rec.Pos.File != w.dir.source {
		w.err = w.followInputFile(rec.Pos.File)
		if w.err != nil {
			return w.err
		}
	}
	// The preamble must end where the reader's does, or metadata in between would be lost.
	if rec.Pos.Compressed {
		w.pastPreamble = true
	}

	// The kernel's records are nearly all there are, so they stay in this function and cost no further call.
	t := rec.Type()
	if !t.Kernel() {
		return w.copyUserRecord(rec, t)
	}
	if !w.schema.Fits(rec) {
		return fmt.Errorf("%v: this %v record has another layout than the writer's events give it; "+
			"decode it and use Write", rec.Pos, t)
	}
	if t == records.TypeSample {
		w.pastPreamble = true
		w.facts.noteSample(rec)
	}
	w.written++

	// Like perf, leave the preamble uncompressed, so that its metadata can be read without the stream.
	if w.zstd != nil && (w.pastPreamble || w.out.offset > maxUncompressedPreamble) {
		w.err = w.zstd.add(rec.Bytes)
	} else {
		w.err = w.out.put(rec.Bytes)
	}
	return w.err
}

// Write encodes a record in canonical form and writes it. See [records.Schema.Append]. It refuses a
// sample with a value in a field that the event's sample type does not select.
func (w *Writer) Write(body records.Body) error {
	encoded, err := w.schema.Append(w.scratch[:0], body)
	if err != nil {
		return err
	}
	return w.copyEncoded(encoded, body, header.Position{})
}

// Patch writes a changed record with the slack of rec, which it was decoded from. See
// [records.Schema.Patch]. It refuses what [Writer.Write] does.
func (w *Writer) Patch(rec *records.Record, body records.Body) error {
	encoded, err := w.schema.Patch(w.scratch[:0], rec, body)
	if err != nil {
		return err
	}
	return w.copyEncoded(encoded, body, rec.Pos)
}

// copyEncoded writes the bytes that body was encoded to, unless they lack part of it.
func (w *Writer) copyEncoded(encoded []byte, body records.Body, pos header.Position) error {
	if err := w.checkSelected(body); err != nil {
		return err
	}
	w.scratch = encoded
	w.facts.edited = true
	return w.Copy(&records.Record{Bytes: encoded, Schema: w.schema, Pos: pos})
}

// Flush passes all records so far on to the destination, for a reader at the other end of a pipe. In
// file mode, the destination is not a recording until Close.
func (w *Writer) Flush() error {
	if w.err != nil {
		return w.err
	}
	w.err = w.flushCompressor()
	if w.err != nil {
		return w.err
	}
	w.err = w.out.Flush()
	return w.err
}

// Close completes the recording. If it fails, [Create] has left nothing behind. A second call returns
// an error.
func (w *Writer) Close() error {
	defer w.Abort()
	if err := w.Flush(); err != nil {
		return err
	}
	if err := w.container.finish(); err != nil {
		return err
	}
	return w.dest.Commit()
}

// Abort gives the recording up. It does nothing after Close, so it can be deferred.
func (w *Writer) Abort() {
	if w.zstd != nil {
		w.zstd.close()
	}
	w.out.close()
	w.main.close()
	w.dest.Abort()
	if w.err == nil {
		w.err = fs.ErrClosed
	}
}
