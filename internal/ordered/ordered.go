// Package ordered converts batches on all cores, and delivers the results in order.
package ordered

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/goperfdata/go-perfdata/internal/fault"
)

const (
	// maxCores bounds the memory on a large machine. One goroutine that reads cannot feed more.
	maxCores = 8
	// batchesPerCore lets the workers go on while the caller reads, writes or converts.
	batchesPerCore = 4
)

// A Pipeline runs batches of the type B, which has room for both input and result, through three steps.
// The caller fills a batch, any core converts it, and the caller's goroutine delivers it.
//
// The batches form a ring, so memory does not grow with the input. A caller that comes round to a batch
// that is not converted yet converts waiting ones itself. So there is one worker less than there are
// cores, and none on a single core or for a single batch. All methods are for one goroutine.
type Pipeline[B any] struct {
	newConverter func() func(*B)
	deliver      func(*B) error

	ring      []*slot[B]
	submitted int // how many batches, so far
	delivered int

	waiting chan *slot[B] // submitted, and not yet taken by a converter
	convert func(*B)      // the caller's own converter

	unstarted int // workers
	workers   sync.WaitGroup

	err    error
	broken bool // an error or a panic has ended the deliveries
}

// A slot is a batch with the outcome of its conversion.
type slot[B any] struct {
	batch B
	done  chan struct{} // gets one value for each conversion

	err      error
	panicked string // the value and the stack
}

// New returns a pipeline, which the caller must close. It calls newConverter on the caller's
// goroutine, at most once for each core. Each converter gets its batches one at a time, and in order.
// A panic in a converter is raised again in the caller, except that SIGBUS is an error.
func New[B any](newConverter func() func(*B), deliver func(*B) error) *Pipeline[B] {
	cores := min(runtime.GOMAXPROCS(0), maxCores)
	ring := make([]*slot[B], cores*batchesPerCore)
	for i := range ring {
		ring[i] = &slot[B]{done: make(chan struct{}, 1)}
	}

	return &Pipeline[B]{
		newConverter: newConverter,
		deliver:      deliver,
		ring:         ring,
		waiting:      make(chan *slot[B], len(ring)),
		convert:      newConverter(),
		unstarted:    cores - 1,
	}
}

// Batch returns the batch to fill. It is zero at first, and later as its last delivery left it.
func (o *Pipeline[B]) Batch() *B { return &o.ring[o.submitted%len(o.ring)].batch }

// Err returns the error that ended the deliveries, if one has.
func (o *Pipeline[B]) Err() error { return o.err }

// Submit hands over the batch that was filled, and returns when another is free.
// After an error, it does nothing.
func (o *Pipeline[B]) Submit() {
	if o.broken {
		return
	}

	hasBacklog := len(o.waiting) > 0
	if hasBacklog && o.unstarted > 0 {
		o.startWorker()
	}
	o.waiting <- o.ring[o.submitted%len(o.ring)]
	o.submitted++

	if o.submitted-o.delivered == len(o.ring) {
		o.deliverOldest()
	}
}

// Flush delivers all batches that were submitted. Unless that fails, no converter runs afterwards.
func (o *Pipeline[B]) Flush() {
	for o.delivered < o.submitted && !o.broken {
		o.deliverOldest()
	}
}

// Close drops the batches that were not delivered, and waits for the workers to end. It may be called again.
func (o *Pipeline[B]) Close() {
	if o.waiting == nil {
		return
	}

	close(o.waiting)
	for s := range o.waiting {
		s.done <- struct{}{} // without the work
	}
	o.workers.Wait()
	o.waiting = nil
	o.broken = true
}

func (o *Pipeline[B]) startWorker() {
	o.unstarted--
	convert := o.newConverter()
	waiting := o.waiting

	o.workers.Go(func() {
		for s := range waiting {
			s.run(convert)
		}
	})
}

func (o *Pipeline[B]) deliverOldest() {
	s := o.ring[o.delivered%len(o.ring)]
	o.await(s)
	o.delivered++

	// Unless the delivery succeeds, the workers end here, also for a panic.
	succeeded := false
	defer func() {
		if !succeeded {
			o.Close()
		}
	}()

	if s.panicked != "" {
		panic(s.panicked)
	}
	o.err = s.err
	if o.err == nil {
		o.err = o.deliver(&s.batch)
	}
	succeeded = o.err == nil
}

// await converts waiting batches until the given one is done.
func (o *Pipeline[B]) await(s *slot[B]) {
	for len(s.done) == 0 {
		select {
		case <-s.done:
			return
		case other := <-o.waiting:
			other.run(o.convert)
		}
	}
	<-s.done
}

func (s *slot[B]) run(convert func(*B)) {
	defer func() {
		if p := recover(); p != nil {
			s.panicked = fmt.Sprintf("%v\n\n%s", p, debug.Stack())
		}
		s.done <- struct{}{}
	}()

	s.err = fault.Guard(func() error {
		convert(&s.batch)
		return nil
	})
}
