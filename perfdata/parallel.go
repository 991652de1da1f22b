package perfdata

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/goperfdata/go-perfdata/internal/fault"
	"github.com/goperfdata/go-perfdata/records"
)

// A parcel is a run of records for one worker.
type parcel struct {
	records []records.Record
	copies  []byte
}

const parcelBytes = 256 << 10

// Parallel hands the remaining records to visit on several goroutines, for jobs
// that do much work per record and do not depend on the order. If workers is 0
// or less, there are [runtime.GOMAXPROCS] of them.
//
// worker is below that number, and no two calls with the same one overlap, so
// it can index state that needs no lock. rec is valid until visit returns.
// Parallel returns when all goroutines have ended: with the first error from
// visit, which stops the others, or else with [Reader.Err].
func (r *Reader) Parallel(workers int, visit func(worker int, rec *records.Record) error) error {
	if workers <= 0 {
		workers = runtime.GOMAXPROCS(0)
	}
	full, free := make(chan *parcel, 2*workers), make(chan *parcel, 2*workers)
	for range cap(free) {
		free <- &parcel{copies: make([]byte, 0, parcelBytes)}
	}
	var failure atomic.Pointer[error]
	var wg sync.WaitGroup
	for worker := range workers {
		wg.Go(func() {
			for p := range full {
				err := fault.Guard(func() (err error) {
					for i := 0; i < len(p.records) && err == nil && failure.Load() == nil; i++ {
						err = visit(worker, &p.records[i])
					}
					return err
				})
				if err != nil {
					failure.CompareAndSwap(nil, &err)
				}
				free <- p
			}
		})
	}
	err := fault.Guard(func() error {
		defer wg.Wait()
		defer close(full)
		for more := true; more && failure.Load() == nil; {
			p := <-free
			more = r.pack(p)
			full <- p
		}
		return nil
	})
	if failed := failure.Load(); failed != nil {
		err = *failed
	}
	r.end(cmp.Or(r.err, err))
	return cmp.Or(err, r.err)
}

// pack fills p, and reports whether more records may follow.
func (r *Reader) pack(p *parcel) bool {
	p.records, p.copies = p.records[:0], p.copies[:0]
	for size := 0; size < parcelBytes-records.MaxSize; size += len(r.rec.Bytes) {
		if !r.Next() {
			return false
		}
		rec := r.rec
		if !r.d.stable {
			p.copies = append(p.copies, rec.Bytes...)
			rec.Bytes = slices.Clip(p.copies[len(p.copies)-len(rec.Bytes):])
		}
		p.records = append(p.records, rec)
	}
	return true
}
