package session

import (
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/spesource"
	"github.com/goperfdata/go-perfdata/records/spe"
)

// A stream is the SPE trace of one CPU or thread, decoded one record ahead.
type stream struct {
	idx      uint32
	cpu, tid int32
	pos      header.Position // of its latest piece
	core     spesource.Core
	decoder  pieceDecoder

	hasHead bool       // if so, the stream is in the heap
	head    spe.Record // the next record
	time    uint64     // of head, in nanoseconds
}

// A streamHeap has the streams that have a head, with the earliest first. It implements [heap.Interface].
type streamHeap []*stream

func (h streamHeap) Len() int      { return len(h) }
func (h streamHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }

func (h streamHeap) Less(i, j int) bool {
	if h[i].time != h[j].time {
		return h[i].time < h[j].time
	}
	return h[i].idx < h[j].idx
}

func (h *streamHeap) Push(x any) { *h = append(*h, x.(*stream)) }

func (h *streamHeap) Pop() any {
	last := len(*h) - 1
	st := (*h)[last]
	*h = (*h)[:last]
	return st
}
