package order

import (
	"math/bits"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/prefetch"
	"github.com/goperfdata/go-perfdata/perfdata/internal/frame"
	"github.com/goperfdata/go-perfdata/records"
)

// maxHeapMerges is how many records merge takes through the heap. After that many it
// returns, because one of the cheaper ways may have become possible.
const maxHeapMerges = 64

// merge appends records in time order to out, and stops at the latest when out is
// full or the next record is later than limit.
//
// For each record it takes the next one of the top run, and lets that run sink to
// its new place. Often only two runs overlap, and those are first merged without the heap.
func (q *runQueue) merge(out []Merged, limit uint64, byteOrder header.ByteOrder) []Merged {
	if len(q.heap) > 1 {
		second := q.second()
		beforeOthers := q.thirdTime(second) - 1
		out = q.mergeTwo(out, second, min(limit, beforeOthers))
	}

	most := min(len(out)+maxHeapMerges, cap(out))
	for len(out) < most && q.hasDue(limit) {
		top := &q.heap[0]
		r := top.run

		size := frame.SizeOf(r.Data[r.at:], byteOrder)
		if size < records.HeaderSize {
			break // the record has vanished, which the sorter reports when it comes back for it
		}
		out = append(out, Merged{run: r, start: r.at, end: r.at + size})
		prefetch.Lines(&r.Data[r.at])
		r.at += size

		rest := r.Data[r.at:]
		if len(rest) == 0 {
			q.pop()
			continue
		}
		if isTimedSample(frame.LittleHeader(rest), r.times.sampleTime) {
			top.time = header.LittleEndian.Uint64(rest[r.times.sampleTime:])
		} else {
			top.time = r.times.timeOf(rest[:frame.SizeOf(rest, byteOrder)])
		}
		q.sink(0)
	}
	return out
}

// mergeTwo is merge for the top run and the second alone. No other run may have a
// record up to limit. It leaves a record to merge if that ends its run, or if the
// time of the next one is not at the usual offset.
//
// Which of the two runs is next cannot be predicted, and a wrong guess costs more
// than all else here. So it chooses by arithmetic, without a branch.
func (q *runQueue) mergeTwo(out []Merged, second int, limit uint64) []Merged {
	// Equal times go to pair[0].
	pair := [2]*entry{&q.heap[0], &q.heap[second]}
	if pair[0].rank > pair[1].rank {
		pair[0], pair[1] = pair[1], pair[0]
	}
	if !pair[0].run.times.hasSampleTime() || !pair[1].run.times.hasSampleTime() {
		return out
	}

	for len(out) < cap(out) {
		// The subtraction borrows 1 exactly if pair[1] is earlier.
		_, borrow := bits.Sub64(pair[1].time, pair[0].time, 0)
		earlier := pair[borrow&1]
		r := earlier.run

		start := r.at
		end := start + frame.LittleHeader(r.Data[start:start+records.HeaderSize]).Size()
		if earlier.time > limit || end == len(r.Data) {
			break
		}
		rest := r.Data[end:]
		sampleTime := r.times.sampleTime
		if !isTimedSample(frame.LittleHeader(rest), sampleTime) {
			break
		}

		out = append(out, Merged{run: r, start: start, end: end})
		r.at = end
		earlier.time = header.LittleEndian.Uint64(rest[sampleTime : sampleTime+timeSize])
		prefetch.Lines(&rest[0])
	}

	q.sink(second)
	q.sink(0)
	return out
}
