package perfdata

import (
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"sync"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/prefetch"
	"github.com/goperfdata/go-perfdata/records"
)

// An Order says which records a [Reader] delivers, and when. The zero Order is [FileOrder].
type Order uint8

const (
	// FileOrder delivers records as they were written, with compressed and
	// split ones unpacked. In a directory, one file follows the other.
	FileOrder Order = iota
	// TimeOrder delivers the same records sorted by time, as perf does. Equal
	// times keep file order. Records without a time come as soon as they are
	// met, and so does one that is more than a round late. As in perf, a single file whose
	// first event lacks [header.FlagSampleIDAll] stays in file order.
	TimeOrder
	// Stored delivers what is on disk: compressed records instead of their
	// content, and likewise the pieces of split ones.
	Stored
)

// A producer is the part of a reader that decides the order.
type producer interface {
	// next fills d, or returns io.EOF. unused is how much of the last delivery was not delivered.
	next(d *delivery, unused int) error
}

// A Reader goes through the records of a recording once. It is not safe for concurrent use.
type Reader struct {
	rec    records.Record
	d      delivery
	at     int    // of the next record, in d.data or d.merged
	base   int64  // the value of *cursor at the start of d.data
	cursor *int64 // the offset in rec.Pos that moves
	order  header.ByteOrder
	// lastHeader is the last value of at that Next's own path may take; -1 for big-endian.
	lastHeader int

	sequence Order
	producer producer
	walkers  []*walker
	meta     *metaState
	file     *File
	owned    bool // Close also closes file
	done     bool
	err      error
	packing  sync.Mutex // the workers of Parallel take turns
}

// Records returns a new reader at the first record.
func (f *File) Records(order Order) *Reader {
	walkers := make([]*walker, len(f.sources))
	for i := range walkers {
		walkers[i] = f.newWalker(i, stepSize(len(walkers)))
	}
	return newReader(f, walkers, order)
}

// stepSize shares the memory for buffers and resident pages among the files that are read together.
func stepSize(files int) int { return max(2<<20/files, 64<<10) }

func newReader(f *File, walkers []*walker, order Order) *Reader {
	r := &Reader{sequence: order, lastHeader: -1, order: f.header.ByteOrder, walkers: walkers, meta: f.meta.fork(), file: f}
	total := &expansion{trusted: f.opts.Trusted}
	inflate := func(outer *framer) (*inflater, *prefetcher) {
		z := &inflater{
			outer: outer, schema: f.meta.schema, total: total, size: stepSize(len(walkers)) / 2, live: f.sources == nil,
			pos: header.Position{File: outer.name, Compressed: true},
		}
		if z.live || len(walkers) > 8 {
			return z, nil
		}
		return z, newPrefetcher(z, f)
	}
	for _, w := range walkers {
		if w.meta, w.stored = r.meta, order == Stored; !w.stored {
			w.inflate = inflate
		}
	}
	// Without sample_id_all only samples have a time. perf then leaves a file
	// unsorted, as sorting would move every map and name ahead of the samples.
	events := f.meta.Events
	if order == TimeOrder && (f.meta.pipe || len(walkers) > 1 || len(events) > 0 && events[0].Attr.Flags&header.FlagSampleIDAll != 0) {
		r.producer = newSorter(f, walkers)
	} else {
		r.producer = &sequence{walkers: walkers}
	}
	return r
}

// A sequence delivers one file after the other. Damage in one does not cost the next.
type sequence struct {
	walkers []*walker
	errs    []error
}

func (s *sequence) next(d *delivery, unused int) error {
	for ; len(s.walkers) > 0; s.walkers, unused = s.walkers[1:], 0 {
		err := s.walkers[0].next(d, unused)
		if err == nil {
			return nil
		}
		s.errs = append(s.errs, s.walkers[0].finish(err))
	}
	return endOfInput(s.errs)
}

// finish lets go of what a walker holds after it returned err, and returns that unless it is io.EOF.
func (w *walker) finish(err error) error {
	w.stop()
	w.inflater, w.prefetch, w.batch = nil, nil, nil
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is damage, not the end
		return nil
	}
	return err
}

func endOfInput(errs []error) error {
	if err := join(errs); err != nil {
		return err
	}
	return io.EOF
}

// join is errors.Join, but leaves a single error as it is.
func join(errs []error) error {
	err := errors.Join(errs...)
	if all, ok := err.(interface{ Unwrap() []error }); ok && len(all.Unwrap()) == 1 {
		return all.Unwrap()[0]
	}
	return err
}

// Next advances to the next record. When it returns false, check [Reader.Err].
func (r *Reader) Next() bool {
	// This is kernelRecord for little-endian, without a call.
	data, at := r.d.data, r.at
	if at < 0 || at > r.lastHeader {
		if uint(at) >= uint(len(r.d.merged)) {
			return r.advance()
		}
		m := &r.d.merged[at]
		r.at++
		run, pos := m.run, &r.rec.Pos
		r.rec.Bytes = run.data[m.start:m.end:m.end]
		if !r.d.alike {
			r.rec.Schema, *pos = run.schema, run.pos
			*cursor(pos) += int64(m.start)
		} else {
			pos.Offset = run.pos.Offset + int64(m.start)
		}
		return true
	}
	h := binary.LittleEndian.Uint64(data[at : at+records.HeaderSize])
	end := at + int(h>>48)
	if uint32(h)-1 >= uint32(records.TypeAttr-1) || h>>48 < records.HeaderSize || end > len(data) {
		return r.advance()
	}
	*r.cursor, r.at = r.base+int64(at), end
	r.rec.Bytes = data[at:end:end]
	if end-at > 64 { // the CPU does well enough by itself when it sees every cache line
		prefetch.Lines(&data[at])
	}
	return true
}

func (r *Reader) advance() bool {
	if r.done {
		return false
	}
	if r.order == header.BigEndian && r.d.merged == nil {
		if n := kernelRecord(r.d.data[r.at:], r.order); n > 0 {
			r.rec.Bytes, *r.cursor = r.d.data[r.at:r.at+n:r.at+n], r.base+int64(r.at)
			r.at += n
			return true
		}
	}
	err := fs.ErrClosed
	if !r.file.closed.Load() {
		err = r.producer.next(&r.d, len(r.d.data)-r.at)
	}
	switch err {
	case io.EOF: //nolint:errorlint // a wrapped EOF is damage, not the end
		err = join(r.file.faults)
	case nil:
		d := &r.d
		if d.merged != nil {
			r.at, r.lastHeader, r.rec.Schema, r.rec.Pos = 0, -1, d.merged[0].run.schema, d.merged[0].run.pos
			return r.Next()
		}
		r.rec.Bytes, r.rec.Schema, r.rec.Pos = d.data[:d.first:d.first], d.schema, d.pos
		r.cursor = cursor(&r.rec.Pos)
		r.base, r.at = *r.cursor, d.first
		if r.order == header.LittleEndian {
			r.lastHeader = len(d.data) - records.HeaderSize
		}
		return true
	}
	r.end(err)
	return false
}

func (r *Reader) end(err error) {
	for _, w := range r.walkers {
		w.stop()
	}
	r.d, r.at, r.lastHeader, r.rec.Bytes, r.done, r.err = delivery{}, 0, -1, nil, true, err
}

// Record returns the current record. It is borrowed: the next call of Next or
// Close changes it, and the caller must not.
func (r *Reader) Record() *records.Record { return &r.rec }

// Err returns nil if the recording was read to a clean end. Damage is a [*FormatError], or several
// joined; other errors are from I/O. It is also nil before the end, and after an early Close.
func (r *Reader) Err() error { return r.err }

// Meta is [File.Meta] with all that the records read so far have added, such as an event that perf
// inject declares in mid-stream. Events keep their index. Each call makes a copy.
func (r *Reader) Meta() Meta {
	r.packing.Lock()
	defer r.packing.Unlock()
	if r.meta.stale {
		r.meta.compile()
	}
	return r.meta.Clone()
}

// Order returns the order that the reader was made with.
func (r *Reader) Order() Order { return r.sequence }

// Layout returns the arrangement of the recording, as [File.Layout] does.
func (r *Reader) Layout() (*Layout, error) { return r.file.Layout() }

// Close ends the reading, and waits for any decompression that runs ahead. A
// reader from [NewReader] needs it. For one from [File.Records] it is optional,
// as that work ends by itself and [File.Close] waits for it too.
func (r *Reader) Close() error {
	r.end(r.err)
	if r.owned {
		return r.file.Close()
	}
	return nil
}
