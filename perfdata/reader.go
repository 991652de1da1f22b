package perfdata

import (
	"io"
	"io/fs"
	"sync"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/prefetch"
	"github.com/goperfdata/go-perfdata/perfdata/internal/frame"
	"github.com/goperfdata/go-perfdata/perfdata/internal/order"
	"github.com/goperfdata/go-perfdata/records"
)

// A Reader goes through the records of a recording once. It is not safe for concurrent use.
type Reader struct {
	rec records.Record // the current record

	// The producer gives many records at a time, as an output, and the reader steps
	// through those by itself. An output has either consecutive or merged records.
	output order.Output

	// These are for consecutive records, in output.Data.
	littleData []byte // output.Data if it is little-endian, and else nil
	at         int    // where the next record starts
	offset     *int64 // the field of rec.Pos that moves from record to record
	baseOffset int64  // its value for the first record

	nextMerged int // the index in output.Merged of the next record

	order     Order
	byteOrder header.ByteOrder
	producer  order.Producer
	walkers   []*frame.Walker // one for each file, which the producer reads
	meta      *metaState
	file      *File
	ownsFile  bool // Close also closes file
	privatePart

	ended bool
	err   error

	turn sync.Mutex // held by the worker of Parallel whose turn it is to use the reader
}

// Records returns a new reader at the first record.
func (f *File) Records(order Order) *Reader {
	step := stepSize(len(f.sources))
	regions := make([]frame.Region, len(f.sources))
	for i := range regions {
		regions[i] = f.region(i, step)
	}
	return newReader(f, regions, order)
}

// newReader returns a reader of regions, of which the first is that of the main file.
func newReader(f *File, regions []frame.Region, order Order) *Reader {
	r := &Reader{order: order, byteOrder: f.header.ByteOrder, meta: f.meta.fork(), file: f}
	r.privatePart = f.privatePart
	r.walkers = r.newWalkers(regions)
	r.producer = r.newProducer()
	return r
}

// Next advances to the next record. When it returns false, check [Reader.Err].
func (r *Reader) Next() bool {
	// Nearly every record is one of the two cases here. They are written out,
	// because a further call for each record shows in the benchmark.

	// The first is a little-endian kernel record that follows the current one.
	data := r.littleData
	start := r.at
	if headerEnd := start + records.HeaderSize; headerEnd <= len(data) {
		h := frame.LittleHeader(data[start:headerEnd])
		end := start + h.Size()
		if !h.IsKernel() || end > len(data) {
			return r.nextOutput()
		}

		r.rec.Bytes = data[start:end:end]
		*r.offset = r.baseOffset + int64(start)
		r.at = end
		if h.Size() > prefetch.LineSize { // the CPU does well enough by itself when it sees every cache line
			if h.Size() > prefetch.Distance {
				prefetch.LargeRecords(data, start, h.Size())
			} else {
				prefetch.Lines(&data[start])
			}
		}
		return true
	}

	// The second is a record that time order has merged.
	if i := r.nextMerged; i < len(r.output.Merged) {
		merged := &r.output.Merged[i]
		r.nextMerged++

		r.rec.Bytes = merged.Bytes()
		if r.output.SameOrigin {
			r.rec.Pos.Offset = merged.Offset()
		} else {
			r.rec.Schema = merged.Schema()
			merged.Locate(&r.rec.Pos)
		}
		return true
	}

	if r.byteOrder == header.BigEndian && r.nextBigEndian() {
		return true
	}
	return r.nextOutput()
}

// nextBigEndian advances to a kernel record that follows the current one, if there is one.
func (r *Reader) nextBigEndian() bool {
	rest := r.output.Data[r.at:]
	size := frame.KernelSize(rest, header.BigEndian)
	if size == 0 {
		return false
	}

	r.rec.Bytes = rest[:size:size]
	*r.offset = r.baseOffset + int64(r.at)
	r.at += size
	return true
}

// nextOutput advances to the first record of the producer's next output, or ends the reading.
func (r *Reader) nextOutput() bool {
	if r.ended {
		return false
	}
	if r.file.background.Closed() {
		r.end(fs.ErrClosed)
		return false
	}

	unused := len(r.output.Data) - r.at
	err := r.producer.Next(&r.output, unused)

	// A cancelled walker ends as a damaged one does, so whatever the producer made of that does not count.
	if r.file.opts.Context.Err() != nil {
		r.end(r.file.opts.cancelled())
		return false
	}
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is damage, not the end
		// The records are sound, but the recording is only if the rest of it is too.
		r.end(order.JoinErrors(r.file.faults))
		return false
	}
	if err != nil {
		r.end(err)
		return false
	}

	if r.output.Merged != nil {
		r.startMerged()
	} else {
		r.startConsecutive()
	}
	return true
}

// startConsecutive makes the first record of an output's delivery the current one.
func (r *Reader) startConsecutive() {
	d := &r.output.Delivery
	r.rec.Bytes = d.Data[:d.FirstSize:d.FirstSize]
	r.rec.Schema = d.Schema
	r.rec.Pos = d.Pos

	r.at = d.FirstSize
	r.offset = frame.RecordOffset(&r.rec.Pos)
	r.baseOffset = *r.offset
	if r.byteOrder == header.LittleEndian {
		r.littleData = d.Data
	}
}

// startMerged makes the first of an output's merged records the current one.
func (r *Reader) startMerged() {
	first := &r.output.Merged[0]
	r.rec.Bytes = first.Bytes()
	r.rec.Schema = first.Schema()
	first.Locate(&r.rec.Pos)

	r.nextMerged = 1
	r.littleData = nil
	r.at = 0
}

// end stops the reading with err, which is nil for a clean or an early end. It may be called again.
func (r *Reader) end(err error) {
	for _, walker := range r.walkers {
		walker.Close()
	}
	r.ended = true
	r.err = err

	// Leave Next nothing to step through.
	r.rec.Bytes = nil
	r.output = order.Output{}
	r.littleData = nil
	r.at = 0
}

// Record returns the current record. It is borrowed: the next call of Next or
// Close changes it, and the caller must not.
func (r *Reader) Record() *records.Record { return &r.rec }

// Err returns nil if the recording was read to a clean end. Damage is a [*FormatError], or several
// joined; other errors are from I/O or from [Options.Context]. It is also nil before the end, and
// after an early Close.
func (r *Reader) Err() error { return r.err }

// Meta is [File.Meta] with all that the records read so far have added, such as an event that perf
// inject declares in mid-stream. Events keep their index. Each call makes a copy.
func (r *Reader) Meta() Meta {
	// The workers of Parallel may call it.
	r.turn.Lock()
	defer r.turn.Unlock()

	if r.meta.stale {
		r.meta.compile()
	}
	return r.meta.Clone()
}

// Order returns the order that the reader was made with.
func (r *Reader) Order() Order { return r.order }

// Options returns the options of the recording, as [File.Options] does.
func (r *Reader) Options() Options { return r.file.opts }

// Layout returns the arrangement of the recording, as [File.Layout] does.
func (r *Reader) Layout() (*Layout, error) { return r.file.Layout() }

// Close ends the reading, and waits for any decompression that runs ahead. A
// reader from [NewReader] needs it. For one from [File.Records] it is optional, as that work
// also ends with [File.Close], and when the reader is garbage collected.
func (r *Reader) Close() error {
	r.end(r.err)
	if r.ownsFile {
		return r.file.Close()
	}
	return nil
}
