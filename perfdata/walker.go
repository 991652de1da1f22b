package perfdata

import (
	"errors"
	"io"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/records"
)

// A delivery is a span whose first record is to be delivered now. Any whole
// kernel records that follow may be delivered too, without asking again.
type delivery struct {
	span
	first  int // the size of the first record
	schema *records.Schema
	// merged, if it is not nil, is delivered instead. Then stable is true if all of it is.
	merged []merged
	alike  bool // the merged records differ in nothing but their bytes and offset
}

// kernelRecord returns the size of the whole kernel record that b starts with, or else 0.
func kernelRecord(b []byte, order header.ByteOrder) int {
	if len(b) < records.HeaderSize {
		return 0
	}
	h := order.Uint64(b)
	t, size := uint32(h), int(h>>48)
	if order == header.BigEndian {
		t, size = uint32(h>>32), int(uint16(h))
	}
	if t-1 >= uint32(records.TypeAttr-1) || size < records.HeaderSize || size > len(b) {
		return 0
	}
	return size
}

// A walker goes through one file's records in file order. It unpacks compressed
// records, joins split ones, and keeps the metadata up to date.
type walker struct {
	framer
	slices  *sliceWindow // the window, if it is stable
	meta    *metaState
	stored  bool  // deliver what is on disk
	applied int64 // records before this offset are in meta already
	inflate func(*framer) (*inflater, *prefetcher)

	rest span
	lent int // bytes of rest that are in the last delivery

	inflater *inflater
	prefetch *prefetcher
	batch    *batch
	nextSpan int

	sawAttr  bool // or the file has an attr section
	vendor   bool
	joined   []byte
	joinedAt header.Position
	scratch  []byte
}

// next fills d. unused is how much of the last delivery was not delivered.
func (w *walker) next(d *delivery, unused int) error {
	w.rest.skip(w.lent - unused)
	w.lent = 0
	for {
		n := whole(w.rest.data, w.order)
		if n == 0 {
			if err := w.refill(); err != nil {
				return w.ended(err)
			}
			continue
		}
		t := records.Type(w.order.Uint32(w.rest.data))
		if t.Kernel() {
			if err := w.meta.refresh(w.rest.pos); err != nil {
				return err
			}
			*d, w.lent = delivery{span: w.rest, first: n, schema: w.meta.schema}, len(w.rest.data)
			return nil
		}
		if isCompressed(t) && w.inflate != nil {
			w.startInflating()
			continue
		}
		*d = delivery{span: w.rest, first: n, schema: w.meta.schema}
		d.data = d.data[:n]
		w.rest.skip(n)
		if deliver, err := w.userRecord(d, t); deliver || err != nil {
			return err
		}
	}
}

func (w *walker) startInflating() {
	w.off -= int64(len(w.rest.data))
	if w.slices != nil {
		w.win = w.slices.handOver()
	}
	w.inflater, w.prefetch = w.inflate(&w.framer)
	w.rest, w.batch, w.inflate = span{}, new(batch), nil
}

func (w *walker) refill() (err error) {
	if w.inflater == nil {
		if w.rest, err = w.framer.next(len(w.rest.data)); w.cut == nil || w.inflate == nil {
			return err
		}
		w.startInflating()
	}
	for w.nextSpan == len(w.batch.spans) {
		if w.batch.err != nil {
			return w.batch.err
		}
		if w.nextSpan = 0; w.prefetch != nil {
			w.batch = w.prefetch.swap(w.batch)
		} else {
			w.inflater.fill(w.batch)
		}
	}
	w.rest = w.batch.spans[w.nextSpan]
	w.nextSpan++
	return nil
}

func (w *walker) ended(err error) error {
	if errors.Is(err, io.EOF) && len(w.joined) > 0 {
		return damage(w.joinedAt, records.TypeSimpleperfSplit.String(), ErrTruncated, "the record's last piece is missing")
	}
	return err
}

// userRecord applies a record that is not the kernel's, and puts in d the form to deliver, if any.
func (w *walker) userRecord(d *delivery, t records.Type) (deliver bool, err error) {
	const vendorShift = 66 // its record 69 is feature 3
	stored, meant := *d, d
	w.sawAttr = w.sawAttr || t == records.TypeAttr
	switch {
	case !w.sawAttr && t >= records.TypeIDIndex && t <= records.TypeFeature && (w.vendor || t != records.TypeFeature) && d.first <= records.MaxSize-8:
		// Before any ATTR, these numbers are a vendor's perf 3.3 sending features.
		w.vendor = true
		w.scratch, err = d.schema.Append(w.scratch[:0], &records.Feature{FeatID: uint64(t - vendorShift), Data: d.data[records.HeaderSize:]})
		meant.data, meant.first, meant.stable = w.scratch, len(w.scratch), false
	case t == records.TypeSimpleperfSplit:
		if len(w.joined) == 0 {
			w.joinedAt = d.pos
		}
		if w.joined = append(w.joined, d.data[records.HeaderSize:]...); len(w.joined) > baseAllowance/4 {
			return false, damage(w.joinedAt, t.String(), ErrLimit, "the pieces add up to more than 64 MiB")
		}
		return w.stored, nil
	case t == records.TypeSimpleperfSplitEnd:
		if !w.join(meant) && !w.stored {
			return false, damage(d.pos, t.String(), ErrCorrupt, "the pieces before it are not one record")
		}
	}
	if stored.pos.Offset >= w.applied {
		w.meta.absorb(meant)
	}
	if w.stored {
		*d = stored
	}
	return true, err
}

// join puts the record that the pieces so far make into d.
func (w *walker) join(d *delivery) bool {
	b := w.joined
	w.joined = w.joined[:0]
	if len(b) < records.HeaderSize {
		return false
	}
	// Older simpleperf splits a TRACING_DATA record, whose size field then holds only the low half.
	t := records.Type(w.order.Uint32(b))
	if t != records.TypeTracingData && t < records.TypeSimpleperfKernelSymbol || w.order.Uint16(b[6:]) != uint16(len(b)) {
		return false
	}
	if t == records.TypeTracingData && len(b) > records.MaxSize {
		big := w.order == header.BigEndian
		wire.Store(b[:4], uint64(records.TypeSimpleperfTracingData), big)
		wire.Store(b[4:6], uint64(len(b)>>16), big)
	}
	d.span, d.first = span{data: b, pos: w.joinedAt}, len(b)
	return true
}

func (w *walker) stop() {
	if w.prefetch != nil {
		w.prefetch.stop()
	}
	if w.slices != nil {
		w.slices.dropping.Wait()
		w.win.(*sliceWindow).dropping.Wait()
	}
}
