package perfdata

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/fault"
	"github.com/goperfdata/go-perfdata/internal/prefetch"
	"github.com/goperfdata/go-perfdata/perfdata/internal/frame"
	"github.com/goperfdata/go-perfdata/records"
)

// A share is the records that a worker takes from the reader in one turn.
const (
	// minShare is the size in bytes of a worker's first share. Shares start small,
	// so that a small file is spread over the workers too, and grow from there.
	minShare = 16 << 10
	// stepsInShares is how many steps of the input all shares together may have. That is well within the
	// steps that stay resident behind a window, as a page that is touched after it was dropped stays for good.
	stepsInShares = 4
	// deliveryCost is how many bytes a delivery counts for in a share, besides its records.
	deliveryCost = 128
)

// Parallel hands the remaining records to visit on several goroutines, for jobs that do not depend on
// the order. If workers is 0 or less, there are [runtime.GOMAXPROCS] of them.
//
// worker is below that number, and no two calls with the same one overlap, so it can index state that
// needs no lock. Each worker gets its share of the records in the reader's order. rec is valid until
// visit returns, and visit may call [Reader.Meta] but no other method of r.
// Parallel returns when all goroutines have ended: with the first error from
// visit, which stops the others, or else with [Reader.Err].
func (r *Reader) Parallel(workers int, visit func(worker int, rec *records.Record) error) error {
	if workers <= 0 {
		workers = runtime.GOMAXPROCS(0)
	}
	maxShare := stepsInShares * stepSize(len(r.walkers)) / workers
	maxShare = min(max(maxShare, minShare), maxStep)

	var failure atomic.Pointer[error] // the first error of any worker
	var running sync.WaitGroup
	for number := range workers {
		running.Go(func() {
			w := worker{number: number, reader: r, byteOrder: r.byteOrder, visit: visit, failure: &failure}

			// The caller's guard against SIGBUS does not cover this goroutine.
			err := fault.Guard(func() error { return w.run(maxShare) })
			if err != nil {
				failure.CompareAndSwap(nil, &err)
			}
		})
	}
	running.Wait()

	failed := failure.Load()
	if failed == nil {
		return r.err // the workers have read to the end
	}
	if r.err == nil { // damage that the reader has met stays its Err
		r.end(*failed)
	}
	return *failed
}

// A worker is one goroutine of [Reader.Parallel].
//
// No goroutine hands out records. The workers take turns at the reader instead:
// each walks the headers of its next share under the reader's lock, and visits the
// records after it has let go. So the walk brings them into the cache of the core that decodes them.
type worker struct {
	number    int
	reader    *Reader
	byteOrder header.ByteOrder // a copy, as the other workers keep writing next to the reader's
	visit     func(worker int, rec *records.Record) error
	failure   *atomic.Pointer[error]

	share  []frame.Delivery // each has whole records only
	copies []byte           // the bytes of those that were not stable
	rec    records.Record   // the one being visited
}

// run takes and visits shares, until the records end or any worker fails.
func (w *worker) run(maxShare int) error {
	size := minShare
	for w.failure.Load() == nil {
		w.takeShare(size)
		if len(w.share) == 0 {
			break
		}

		for i := range w.share {
			if err := w.visitAll(&w.share[i]); err != nil {
				return err
			}
		}
		size = min(size+size/4, maxShare)
	}
	return nil
}

// takeShare replaces the worker's share by about size bytes of the reader's next records.
func (w *worker) takeShare(size int) {
	r := w.reader
	r.turn.Lock()
	defer r.turn.Unlock()

	w.share = w.share[:0]
	w.copies = w.copies[:0]
	for size > 0 && r.Next() {
		d := frame.Delivery{
			Span:      frame.Span{Data: r.takeConsecutive(size), Pos: r.rec.Pos},
			FirstSize: len(r.rec.Bytes),
			Schema:    r.rec.Schema,
		}

		// The reader reuses its buffers while this worker is still visiting.
		if !r.output.Stable {
			start := len(w.copies)
			w.copies = append(w.copies, d.Data...)
			d.Data = slices.Clip(w.copies[start:])
		}

		w.share = append(w.share, d)
		size -= len(d.Data) + deliveryCost
	}
}

// takeConsecutive returns the current record with about size bytes of the kernel
// records that follow it directly, and moves the reader past those.
func (r *Reader) takeConsecutive(size int) []byte {
	if r.output.Merged != nil {
		return r.rec.Bytes
	}
	start := r.at - len(r.rec.Bytes)
	r.at = skipKernelRecords(r.output.Data, r.at, size, r.byteOrder)
	return r.output.Data[start:r.at]
}

// skipKernelRecords returns the end of about size bytes of whole kernel records from data[at].
// It prefetches once for each stretch of records.
func skipKernelRecords(data []byte, at, size int, byteOrder header.ByteOrder) int {
	end := min(at+size, len(data))
	for at < end {
		prefetch.Lines(&data[at])

		stretchEnd := min(at+prefetch.Every, end)
		for at < stretchEnd {
			recordSize := frame.KernelSize(data[at:], byteOrder)
			if recordSize == 0 {
				return at
			}
			at += recordSize
		}
	}
	return at
}

// visitAll visits the records of one delivery, until any worker has failed.
func (w *worker) visitAll(d *frame.Delivery) error {
	w.rec.Schema = d.Schema
	w.rec.Pos = d.Pos
	offset := frame.RecordOffset(&w.rec.Pos)
	baseOffset := *offset

	start := 0
	end := d.FirstSize
	for w.failure.Load() == nil {
		if end-start < records.HeaderSize {
			return d.Vanished(start)
		}

		*offset = baseOffset + int64(start)
		w.rec.Bytes = d.Data[start:end:end]
		if err := w.visit(w.number, &w.rec); err != nil {
			return err
		}

		if end == len(d.Data) {
			break
		}
		start = end
		end += frame.SizeOf(d.Data[start:start+records.HeaderSize], w.byteOrder)
	}
	return nil
}
