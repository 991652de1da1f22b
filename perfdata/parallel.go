package perfdata

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/fault"
	"github.com/goperfdata/go-perfdata/internal/prefetch"
	"github.com/goperfdata/go-perfdata/records"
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
	// Parcels start small, so that a small file is shared out too. Together they stay well
	// within lagSteps, as a page that is touched after its release stays resident.
	const smallest = 16 << 10
	largest := min(max(4*stepSize(len(r.walkers))/workers, smallest), stepSize(1))
	var failure atomic.Pointer[error]
	var wg sync.WaitGroup
	for worker := range workers {
		wg.Go(func() {
			err := fault.Guard(func() (err error) {
				p := parcel{worker: worker, visit: visit, order: r.order, failure: &failure}
				for size := smallest; err == nil && failure.Load() == nil && r.pack(&p, size); size = min(size+size/4, largest) {
					for i := 0; i < len(p.parts) && err == nil; i++ {
						err = p.each(&p.parts[i])
					}
				}
				return err
			})
			if err != nil {
				failure.CompareAndSwap(nil, &err)
			}
		})
	}
	wg.Wait()
	var err error
	if failed := failure.Load(); failed != nil {
		err = *failed
	}
	r.end(cmp.Or(r.err, err))
	return cmp.Or(err, r.err)
}

// A parcel is one worker's next records. The worker packs it too, which brings them into its own cache.
type parcel struct {
	parts  []delivery // each holds whole records alone
	copies []byte
	rec    records.Record

	worker  int
	visit   func(int, *records.Record) error
	order   header.ByteOrder
	failure *atomic.Pointer[error]
}

// pack fills p with about size bytes of records, and reports whether there were any.
func (r *Reader) pack(p *parcel, size int) bool {
	const partCost = 128
	r.packing.Lock()
	defer r.packing.Unlock()
	p.parts, p.copies = p.parts[:0], p.copies[:0]
	for size > 0 && r.Next() {
		part := delivery{span: span{data: r.rec.Bytes, pos: r.rec.Pos}, first: len(r.rec.Bytes), schema: r.rec.Schema}
		if r.d.merged == nil {
			start := r.at - part.first
			r.at = skipKernelRecords(r.d.data, r.at, size, r.order)
			part.data = r.d.data[start:r.at]
		}
		if !r.d.stable {
			p.copies = append(p.copies, part.data...)
			part.data = slices.Clip(p.copies[len(p.copies)-len(part.data):])
		}
		p.parts = append(p.parts, part)
		size -= len(part.data) + partCost
	}
	return len(p.parts) > 0
}

// skipKernelRecords returns the end of about size bytes of whole kernel records from offset at.
func skipKernelRecords(data []byte, at, size int, order header.ByteOrder) int {
	for end := min(at+size, len(data)); at < end; {
		prefetch.Lines(&data[at])
		for stop := min(at+prefetch.Every, end); at < stop; {
			n := kernelRecord(data[at:], order)
			if n == 0 {
				return at
			}
			at += n
		}
	}
	return at
}

// each visits the records of one part, until a worker has failed.
func (p *parcel) each(part *delivery) error {
	p.rec.Schema, p.rec.Pos = part.schema, part.pos
	offset, base := cursor(&p.rec.Pos), *cursor(&part.pos)
	for at, end := 0, part.first; p.failure.Load() == nil; at, end = end, end+int(p.order.Uint16(part.data[end+6:end+8])) {
		if end-at < records.HeaderSize {
			return part.vanished(at)
		}
		*offset = base + int64(at)
		p.rec.Bytes = part.data[at:end:end]
		if err := p.visit(p.worker, &p.rec); err != nil || end == len(part.data) {
			return err
		}
	}
	return nil
}
