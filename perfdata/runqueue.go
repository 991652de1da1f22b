package perfdata

import (
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/prefetch"
)

const (
	chunkSize    = 1 << 20
	maxCopiedRun = 128 << 10
	runCost      = 160 // bytes that a run and its heap entry take
)

// A run is a stretch of kernel records whose times do not decrease.
type run struct {
	span
	clock
	at    int // of the next record
	feed  *feed
	chunk *chunk // holds the bytes, unless they are stable
}

// A chunk holds copies of runs that came from a reused buffer.
type chunk struct {
	data []byte
	runs int
}

// A head is a run's place in the heap: the time of its first record, then its place in the file.
type head struct {
	time, seq uint64
	run       *run
}

func (h *head) before(o *head) bool { return h.time < o.time || h.time == o.time && h.seq < o.seq }

// A runQueue merges runs. It reuses its runs and chunks.
type runQueue struct {
	heap []head
	seq  uint64

	freeRuns   []*run
	current    *chunk
	freeChunks []*chunk
	chunks     int
}

func (q *runQueue) memory() int64 { return int64(q.chunks)*chunkSize + int64(len(q.heap))*runCost }

func (q *runQueue) due(limit uint64) bool { return len(q.heap) > 0 && q.heap[0].time <= limit }

// push queues the first size bytes of a feed's delivery, which start at the given time.
func (q *runQueue) push(f *feed, size int, time uint64) {
	var r *run
	if n := len(q.freeRuns); n > 0 {
		r, q.freeRuns = q.freeRuns[n-1], q.freeRuns[:n-1]
	} else {
		r = new(run)
	}
	*r = run{span: f.d.span, clock: f.clock, feed: f}
	if r.data = r.data[:size]; !r.stable {
		q.store(r)
	}
	q.seq++
	h := head{time, f.index<<44 | q.seq, r}
	i := len(q.heap)
	q.heap = append(q.heap, h)
	for ; i > 0 && h.before(&q.heap[(i-1)/2]); i = (i - 1) / 2 {
		q.heap[i] = q.heap[(i-1)/2]
	}
	q.heap[i] = h
}

// store copies a run's bytes into a chunk.
func (q *runQueue) store(r *run) {
	c := q.current
	if c != nil && c.runs == 0 {
		c.data = c.data[:0]
	}
	if c == nil || len(r.data) > cap(c.data)-len(c.data) {
		if n := len(q.freeChunks); n > 0 {
			c, q.freeChunks = q.freeChunks[n-1], q.freeChunks[:n-1]
		} else {
			c = &chunk{data: make([]byte, 0, chunkSize)}
		}
		q.current = c
		q.chunks++
	}
	c.data = append(c.data, r.data...)
	c.runs++
	r.data, r.chunk = c.data[len(c.data)-len(r.data):], c
}

// A merged is one record of a run.
type merged struct {
	run        *run
	start, end int
}

// merge appends records in order to out, until it is full or the next is later than limit.
// They stay valid until the next push.
func (q *runQueue) merge(out []merged, limit uint64, order header.ByteOrder) []merged {
	const maxBytes = 1 << 20
	for bytes := 0; len(out) < cap(out) && bytes < maxBytes && q.due(limit); {
		top := &q.heap[0]
		r := top.run
		size := int(order.Uint16(r.data[r.at+6:]))
		out = append(out, merged{r, r.at, r.at + size})
		if size > 64 {
			prefetch.Lines(&r.data[r.at])
		}
		r.at, bytes = r.at+size, bytes+size
		if b := r.data[r.at:]; len(b) == 0 {
			q.retire(r)
			*top = q.heap[len(q.heap)-1]
			q.heap = q.heap[:len(q.heap)-1]
		} else if r.isTimedSample(b) {
			top.time = order.Uint64(b[r.sampleTime:])
		} else {
			top.time = r.time(b[:order.Uint16(b[6:])])
		}
		if h := q.heap; len(h) > 1 && (h[1].time <= h[0].time || len(h) > 2 && h[2].time <= h[0].time) {
			q.sink()
		}
	}
	return out
}

func (q *runQueue) retire(r *run) {
	q.freeRuns = append(q.freeRuns, r)
	if c := r.chunk; c != nil {
		if c.runs--; c.runs == 0 && c != q.current {
			c.data = c.data[:0]
			q.freeChunks = append(q.freeChunks, c)
			q.chunks--
		}
	}
}

// sink restores the heap after its top has changed.
func (q *runQueue) sink() {
	heap := q.heap
	if len(heap) < 2 {
		return
	}
	h, i := heap[0], 0
	for child := 1; child < len(heap); child = 2*i + 1 {
		if child+1 < len(heap) && heap[child+1].before(&heap[child]) {
			child++
		}
		if !heap[child].before(&h) {
			break
		}
		heap[i], i = heap[child], child
	}
	heap[i] = h
}
