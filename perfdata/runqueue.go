package perfdata

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/prefetch"
	"github.com/goperfdata/go-perfdata/records"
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
	at    int    // of the next record
	last  uint64 // the time of its last record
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

// push queues the first size bytes of a feed's delivery, whose times go from time to last.
func (q *runQueue) push(f *feed, size int, time, last uint64) {
	var r *run
	if n := len(q.freeRuns); n > 0 {
		r, q.freeRuns = q.freeRuns[n-1], q.freeRuns[:n-1]
	} else {
		r = new(run)
	}
	*r = run{span: f.d.span, clock: f.clock, last: last, feed: f}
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

// rival returns the index of the run that is second in order, or 0 if there is none, and the earliest time of all the others.
func (q *runQueue) rival() (i int, others uint64) {
	h := q.heap
	if i = min(len(h)-1, 1); len(h) > 2 && h[2].before(&h[1]) {
		i = 2
	}
	others = math.MaxUint64
	for _, j := range [...]int{3 - i, 2*i + 1, 2*i + 2} {
		if j < len(h) {
			others = min(others, h[j].time)
		}
	}
	return i, others
}

// topIsWhole reports whether all that is left of the first run comes before everything else, and not after limit.
func (q *runQueue) topIsWhole(limit uint64) bool {
	i, _ := q.rival()
	last := q.heap[0].run.last
	return last <= limit && (i == 0 || last < q.heap[i].time)
}

// pop removes the first run, which stays valid until the next push.
func (q *runQueue) pop() {
	q.retire(q.heap[0].run)
	q.heap[0] = q.heap[len(q.heap)-1]
	q.heap = q.heap[:len(q.heap)-1]
	q.sink(0)
}

// merge appends records in order to out, until it is full or the next is later than limit.
// They stay valid until the next push.
func (q *runQueue) merge(out []merged, limit uint64, order header.ByteOrder) []merged {
	if i, others := q.rival(); i != 0 {
		out = q.mergePair(out, i, min(limit, others-1))
	}
	for most := min(len(out)+64, cap(out)); len(out) < most && q.due(limit); {
		top := &q.heap[0]
		r := top.run
		size := int(order.Uint16(r.data[r.at+6:]))
		if size < records.HeaderSize { // it has vanished
			break
		}
		out = append(out, merged{r, r.at, r.at + size})
		prefetch.Lines(&r.data[r.at])
		r.at += size
		b := r.data[r.at:]
		if len(b) == 0 {
			q.pop()
			continue
		}
		if r.isTimedSample(b) {
			top.time = order.Uint64(b[r.sampleTime:])
		} else {
			top.time = r.time(b[:order.Uint16(b[6:])])
		}
		q.sink(0)
	}
	return out
}

// mergePair is merge for the first run and its rival alone, while both go on with
// samples up to limit. Which is next cannot be predicted, so it chooses without a branch.
func (q *runQueue) mergePair(out []merged, rival int, limit uint64) []merged {
	pair := [2]*head{&q.heap[0], &q.heap[rival]}
	if pair[0].seq > pair[1].seq { // a tie goes to the first
		pair[0], pair[1] = pair[1], pair[0]
	}
	if pair[0].run.sampleTime == records.MaxSize || pair[1].run.sampleTime == records.MaxSize {
		return out
	}
	for len(out) < cap(out) {
		_, second := bits.Sub64(pair[1].time, pair[0].time, 0)
		h := pair[second&1]
		r := h.run
		end := r.at + int(binary.LittleEndian.Uint16(r.data[r.at+6:]))
		if h.time > limit || end == len(r.data) || !r.isTimedSample(r.data[end:]) {
			break
		}
		out = append(out, merged{r, r.at, end})
		prefetch.Lines(&r.data[end])
		r.at, h.time = end, binary.LittleEndian.Uint64(r.data[end+r.sampleTime:])
	}
	q.sink(rival)
	q.sink(0)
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

// sink restores the heap after entry i has become later.
func (q *runQueue) sink(i int) {
	heap := q.heap
	if len(heap) < 2 {
		return
	}
	h := heap[i]
	for child := 2*i + 1; child < len(heap); child = 2*i + 1 {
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
