package frame

import (
	"io/fs"
	"sync"
	"sync/atomic"

	"github.com/goperfdata/go-perfdata/internal/fault"
	"github.com/goperfdata/go-perfdata/perfdata/internal/input"
)

// Background tracks the goroutines that read ahead in an open file, for all its
// readers, so that the file is not unmapped under them. The zero value is ready.
type Background struct {
	closed     atomic.Bool
	goroutines sync.WaitGroup
	staged     sync.Map // its keys are the stagedDecoders that have goroutines
}

// Close tells the goroutines to end and waits for them. It reports whether this was the first call.
func (b *Background) Close() bool {
	if b.closed.Swap(true) {
		return false
	}
	b.goroutines.Wait()
	for decoder := range b.staged.Range {
		decoder.(*stagedDecoder).stop()
	}
	return true
}

// Closed reports whether Close has been called.
func (b *Background) Closed() bool { return b.closed.Load() }

// readAheadBatches is how many batches decompression may run ahead. Time order
// reads in bursts of a round, and the second core should not wait for that.
const readAheadBatches = 12

// A readAhead runs an inflater ahead of its walker, on a second core.
//
// Batches go round: from the free list to the goroutine, which fills them;
// through a channel to the walker; and back to the free list. The goroutine
// never waits. It ends when no batch is free, and the walker starts another
// when it gives one back. So it does not outlast an abandoned reader.
//
// While the goroutine runs, it alone uses the inflater, with its framer and window.
type readAhead struct {
	inflater   *inflater
	background *Background
	filled     chan *batch // has room for every batch
	goroutine  sync.WaitGroup

	mu      sync.Mutex // guards the fields below
	free    []*batch
	running bool // there is a goroutine that will look at free again
	ended   bool // the input has ended, or the walker has stopped
}

func newReadAhead(z *inflater, background *Background) *readAhead {
	r := &readAhead{
		inflater:   z,
		background: background,
		filled:     make(chan *batch, readAheadBatches+1), // the walker brings one of its own
	}
	for range readAheadBatches {
		r.free = append(r.free, new(batch))
	}
	return r
}

// swap gives back a batch that has been read, and waits for the next.
func (r *readAhead) swap(used *batch) *batch {
	r.mu.Lock()
	r.free = append(r.free, used)
	if !r.running && !r.ended {
		r.running = true
		r.goroutine.Add(1)
		r.background.goroutines.Go(r.fillFreeBatches)
	}
	r.mu.Unlock()

	return <-r.filled
}

// fillFreeBatches is the body of the goroutine.
func (r *readAhead) fillFreeBatches() {
	defer r.goroutine.Done()

	for {
		b := r.takeFree()
		if b == nil {
			return
		}

		r.fill(b)
		if b.err != nil {
			r.end()
		}
		r.filled <- b
	}
}

// takeFree returns a batch to fill, or nil if the goroutine must end.
func (r *readAhead) takeFree() *batch {
	r.mu.Lock()
	defer r.mu.Unlock()

	if r.ended || len(r.free) == 0 {
		r.running = false
		return nil
	}
	last := len(r.free) - 1
	b := r.free[last]
	r.free = r.free[:last]
	return b
}

// fill runs the inflater. The caller's guard against SIGBUS does not cover this
// goroutine, so it has its own.
func (r *readAhead) fill(b *batch) {
	if r.background.Closed() {
		*b = batch{err: fs.ErrClosed}
		return
	}

	err := fault.Guard(func() error {
		r.inflater.fill(b)
		return nil
	})
	if err != nil {
		b.err = input.Shrank(r.inflater.stored.Pos)
	}
}

// end makes sure that no further batch is filled.
func (r *readAhead) end() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended = true
}

// stop ends the goroutine and waits for it.
func (r *readAhead) stop() {
	r.end()
	r.goroutine.Wait()
}
