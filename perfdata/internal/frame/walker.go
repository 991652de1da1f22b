package frame

import (
	"errors"
	"io"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata/internal/input"
	"github.com/goperfdata/go-perfdata/records"
)

// Metadata is what a recording has said about itself so far. A [Walker] keeps it up to date.
type Metadata interface {
	// Absorb applies a metadata record, which it must not keep.
	Absorb(rec *records.Record)
	// Schema returns the schema as it was last compiled. Records that are not the kernel's need no newer one.
	Schema() *records.Schema
	// KernelSchema returns the schema for the kernel record at pos, with all that was absorbed.
	KernelSchema(pos *header.Position) (*records.Schema, error)
}

// A Config says what a [Walker] reads, and in which form it delivers it.
type Config struct {
	Region

	// Pipe says that the region is that of a pipe, whose events come as ATTR records.
	Pipe bool

	Metadata Metadata
	// AbsorbFrom is the offset of the first record that Metadata has not seen yet.
	AbsorbFrom int64

	// Stored delivers split records as their pieces, and a vendor's features as they were written.
	Stored bool
	// Unpacking, unless it is nil, has compressed records replaced by their content.
	Unpacking *Unpacking
}

// A Walker goes through one file's records in file order. It unpacks compressed
// records, joins split ones, and keeps the metadata up to date.
//
// Its spans come from the framer until it meets the first compressed record.
// There it gives the framer away, to an unpacker, and takes its spans from that.
//
// A kernel record is delivered with all the bytes that follow it in its span.
// Any other record is delivered alone, so the walker sees each of those.
type Walker struct {
	config Config

	framer   *framer   // nil once the unpacker has it
	unpacker *unpacker // nil before the first compressed record

	rest Span // what is left of the current span, from the start of the last delivery
	lent int  // how many bytes of rest the last delivery had

	vendor vendorFeatures
	split  splitRecord
}

// NewWalker returns a walker at the start of a region.
func NewWalker(c Config) *Walker {
	return &Walker{
		config: c,
		framer: &framer{Region: c.Region, stable: c.Window.Pages() != nil, offset: c.Start},
		vendor: vendorFeatures{possible: c.Pipe},
	}
}

// Pages returns the pages that stable deliveries lie in, or nil if none is stable.
func (w *Walker) Pages() *input.Pages { return w.config.Window.Pages() }

// Next fills d, or returns io.EOF at a clean end. unused is how many bytes at the end
// of the last delivery the caller did not use. They are delivered again.
func (w *Walker) Next(d *Delivery, unused int) error {
	w.rest.Skip(w.lent - unused)
	w.lent = 0

	order := w.config.ByteOrder
	for {
		size := completeSize(w.rest.Data, order)
		if size == 0 {
			if err := w.nextSpan(); err != nil {
				return w.explainEnd(err)
			}
			continue
		}

		t := TypeOf(w.rest.Data, order)
		switch {
		case t.Kernel():
			return w.lendRest(d, size)
		case IsCompressed(t) && w.canStartUnpacking():
			w.startUnpacking()
		default:
			delivered, err := w.takeUserRecord(d, t, size)
			if delivered || err != nil {
				return err
			}
		}
	}
}

// lendRest delivers the rest of the span, which starts with a kernel record of size bytes.
func (w *Walker) lendRest(d *Delivery, size int) error {
	schema, err := w.config.Metadata.KernelSchema(&w.rest.Pos)
	if err != nil {
		return err
	}

	d.Span = w.rest
	d.FirstSize = size
	d.Schema = schema
	w.lent = len(w.rest.Data)
	return nil
}

// takeUserRecord consumes a record that is not the kernel's, applies it to the
// metadata, and puts it in d. It reports false if there is nothing to deliver.
func (w *Walker) takeUserRecord(d *Delivery, t records.Type, size int) (delivered bool, err error) {
	*d = Delivery{Span: w.rest, FirstSize: size, Schema: w.config.Metadata.Schema()}
	d.Data = d.Data[:size]
	w.rest.Skip(size)

	// meant is the record that the stored one stands for. Nearly always, that is itself.
	meant := d.Span
	switch {
	case w.vendor.recognize(t, size):
		meant, err = w.vendor.translate(d, t)
		if err != nil {
			return false, err
		}

	case t == records.TypeSimpleperfSplit:
		return w.config.Stored, w.split.add(d.Span)

	case t == records.TypeSimpleperfSplitEnd:
		joined, ok := w.split.join(w.config.ByteOrder)
		if ok {
			meant = joined
		} else if !w.config.Stored {
			return false, input.Damage(d.Pos, t.String(), header.ErrCorrupt, "the pieces before it are not one record")
		}
	}

	isNew := d.Pos.Offset >= w.config.AbsorbFrom
	if isNew && replay.IsMetadata(TypeOf(meant.Data, w.config.ByteOrder)) {
		w.config.Metadata.Absorb(&records.Record{Bytes: meant.Data, Schema: d.Schema, Pos: meant.Pos})
	}

	if !w.config.Stored {
		d.Span = meant
		d.FirstSize = len(meant.Data)
	}
	return true, nil
}

// nextSpan replaces rest, which does not start with a whole record, by a span that does.
func (w *Walker) nextSpan() error {
	var err error
	if w.unpacker == nil {
		w.framer.unread(len(w.rest.Data))
		w.rest, err = w.framer.next()

		// If the input ends in its first compressed record, the whole blocks of that are still read.
		salvage := w.framer.cutCompressed != nil && w.canStartUnpacking()
		if !salvage {
			return err
		}
		w.startUnpacking()
	}

	// One stored span can unpack to gigabytes, so the framer's look at the context is not enough.
	if err := w.config.Context.Err(); err != nil {
		return err
	}
	w.rest, err = w.unpacker.next()
	return err
}

func (w *Walker) canStartUnpacking() bool { return w.config.Unpacking != nil && w.framer != nil }

// startUnpacking gives the framer to a new unpacker, which starts where rest does.
// The walker keeps no hold on the framer, as another goroutine may be using it.
func (w *Walker) startUnpacking() {
	stored := w.framer
	stored.unread(len(w.rest.Data))
	stored.Window = stored.Window.HandOver()

	w.unpacker = newUnpacker(stored, w.config.Unpacking)
	w.framer = nil
	w.rest = Span{}
}

// explainEnd returns err, unless that claims a clean end in the middle of a split record.
func (w *Walker) explainEnd(err error) error {
	if errors.Is(err, io.EOF) && w.split.started() {
		return w.split.damage(header.ErrTruncated, "the record's last piece is missing")
	}
	return err
}

// Offset returns where the stored bytes go on after the last delivery, or where
// that starts if it is of kernel records.
func (w *Walker) Offset() int64 { return w.rest.Pos.Offset }

// Close ends the walker's goroutines, waits for them, and lets go of its buffers.
// Next must not be called afterwards. Close may be.
func (w *Walker) Close() {
	if w.unpacker != nil {
		w.unpacker.stop()
		w.unpacker = nil
	}
	w.config.Window.Wait()
}
