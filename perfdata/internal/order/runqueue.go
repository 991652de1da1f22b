package order

import (
	"math"

	"github.com/goperfdata/go-perfdata/perfdata/internal/frame"
	"github.com/goperfdata/go-perfdata/perfdata/internal/input"
)

const (
	// runCost is about how many bytes a run and its heap entry take.
	runCost = 160
	// fileRankShift puts the number of a run's file above the count of runs in a rank.
	fileRankShift = 44
)

// A run is a stretch of one file's kernel records whose times do not decrease.
type run struct {
	frame.Span
	times timeReader

	at       int    // of the first record that has not been delivered
	lastTime uint64 // of its last record

	pages *input.Pages // where the bytes are, if they are stable
	slab  *slab        // where they are otherwise
}

// An entry is a run's place in the heap.
type entry struct {
	time uint64 // of the run's next record
	rank uint64 // decides between equal times: by file, and then by place in the file
	run  *run
}

func (e *entry) before(other *entry) bool {
	return e.time < other.time || (e.time == other.time && e.rank < other.rank)
}

// A runQueue holds the runs that have been read and not yet delivered.
//
// They are in a binary min-heap, by the time of their next record, so the
// earliest record of all is the next one of the top run. The heap is written out
// here because container/heap would cost several indirect calls for each record.
//
// The queue reuses its runs and slabs. So a record that was taken from it stays
// valid only until the next push.
type runQueue struct {
	heap   []entry
	pushed uint64 // how many runs there have been

	freeRuns []*run
	slabs    slabPool
}

func parentOf(i int) int     { return (i - 1) / 2 }
func firstChildOf(i int) int { return 2*i + 1 }

func (q *runQueue) isEmpty() bool { return len(q.heap) == 0 }

// top returns the run with the earliest record.
func (q *runQueue) top() *run { return q.heap[0].run }

// memory returns about how many bytes the queue holds.
func (q *runQueue) memory() int64 {
	return int64(q.slabs.inUse)*slabSize + int64(len(q.heap))*runCost
}

// hasDue reports whether there is a record at or before limit.
func (q *runQueue) hasDue(limit uint64) bool { return len(q.heap) > 0 && q.heap[0].time <= limit }

// push queues the run that a file's delivery starts with.
func (q *runQueue) push(f *file, extent runExtent) {
	r := q.newRun()
	*r = run{Span: f.delivery.Span, times: f.times, lastTime: extent.last, pages: f.pages}
	r.Data = r.Data[:extent.size]
	if !r.Stable {
		r.Data, r.slab = q.slabs.store(r.Data)
	}

	q.pushed++
	e := entry{time: extent.first, rank: f.number<<fileRankShift | q.pushed, run: r}

	// Move the later parents down, until the new entry has its place.
	i := len(q.heap)
	q.heap = append(q.heap, e)
	for i > 0 && e.before(&q.heap[parentOf(i)]) {
		q.heap[i] = q.heap[parentOf(i)]
		i = parentOf(i)
	}
	q.heap[i] = e
}

func (q *runQueue) newRun() *run {
	if len(q.freeRuns) == 0 {
		return new(run)
	}
	last := len(q.freeRuns) - 1
	r := q.freeRuns[last]
	q.freeRuns = q.freeRuns[:last]
	return r
}

// pop removes the top run.
func (q *runQueue) pop() {
	r := q.top()
	q.freeRuns = append(q.freeRuns, r)
	if r.slab != nil {
		q.slabs.release(r.slab)
	}

	last := len(q.heap) - 1
	q.heap[0] = q.heap[last]
	q.heap = q.heap[:last]
	q.sink(0)
}

// sink restores the heap after entry i has become later.
func (q *runQueue) sink(i int) {
	heap := q.heap
	if len(heap) < 2 {
		return
	}

	// Move the earlier children up, until the entry has its place.
	e := heap[i]
	for {
		child := firstChildOf(i)
		if child >= len(heap) {
			break
		}
		if child+1 < len(heap) && heap[child+1].before(&heap[child]) {
			child++
		}
		if !heap[child].before(&e) {
			break
		}
		heap[i] = heap[child]
		i = child
	}
	heap[i] = e
}

// second returns the index of the run that is second in order, which is a child
// of the top. There must be two runs.
func (q *runQueue) second() int {
	if len(q.heap) > 2 && q.heap[2].before(&q.heap[1]) {
		return 2
	}
	return 1
}

// thirdTime returns the earliest time in all runs but the top one and the second,
// whose index is given. It is the second's sibling that has it, or one of the second's children.
func (q *runQueue) thirdTime(second int) uint64 {
	sibling := 3 - second // they are 1 and 2
	child := firstChildOf(second)

	time := uint64(math.MaxUint64)
	for _, i := range [...]int{sibling, child, child + 1} {
		if i < len(q.heap) {
			time = min(time, q.heap[i].time)
		}
	}
	return time
}

// topNeedsNoMerge reports whether all that is left of the top run comes before
// every other record, and not after limit.
func (q *runQueue) topNeedsNoMerge(limit uint64) bool {
	lastTime := q.top().lastTime
	if lastTime > limit {
		return false
	}
	return len(q.heap) == 1 || lastTime < q.heap[q.second()].time
}
