package perfdata

import (
	"io/fs"
	"sync"

	"github.com/goperfdata/go-perfdata/internal/fault"
)

// prefetchDepth is how many batches decompression may run ahead. Time order
// reads in bursts of a round, and the second core should not wait for that.
const prefetchDepth = 12

// A prefetcher runs an inflater ahead of its reader, on a second core. Its
// goroutine never waits: it ends when no batch is free, and the reader starts
// another. So an abandoned reader leaves nothing behind.
type prefetcher struct {
	z    *inflater
	file *File
	full chan *batch

	mu      sync.Mutex
	free    []*batch
	running bool
	ended   bool
	work    sync.WaitGroup
}

func newPrefetcher(z *inflater, f *File) *prefetcher {
	p := &prefetcher{z: z, file: f, full: make(chan *batch, prefetchDepth+1)}
	for range prefetchDepth {
		p.free = append(p.free, new(batch))
	}
	return p
}

// swap gives back a batch that has been read, and waits for the next.
func (p *prefetcher) swap(used *batch) *batch {
	p.mu.Lock()
	p.free = append(p.free, used)
	if !p.running && !p.ended {
		p.running = true
		p.work.Add(1)
		p.file.work.Go(p.run)
	}
	p.mu.Unlock()
	return <-p.full
}

func (p *prefetcher) run() {
	defer p.work.Done()
	for b := p.claim(false); b != nil; {
		if p.file.closed.Load() {
			*b = batch{err: fs.ErrClosed}
		} else if fault.Guard(func() error { p.z.fill(b); return nil }) != nil {
			b.err = shrank(p.z.rest.pos)
		}
		last := b.err != nil
		p.full <- b
		b = p.claim(last)
	}
}

// claim returns a batch to fill, or nil if the goroutine should end.
func (p *prefetcher) claim(last bool) *batch {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ended = p.ended || last
	if p.ended || len(p.free) == 0 {
		p.running = false
		return nil
	}
	b := p.free[len(p.free)-1]
	p.free = p.free[:len(p.free)-1]
	return b
}

// stop ends the goroutine and waits for it.
func (p *prefetcher) stop() {
	p.mu.Lock()
	p.ended = true
	p.mu.Unlock()
	p.work.Wait()
}
