package session

import (
	"fmt"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records/spe"
)

// A stream is the SPE trace of one CPU or thread, decoded one record ahead.
type stream struct {
	idx      uint32
	cpu, tid int32
	pos      header.Position // of its latest piece
	decoder  spe.Decoder

	hasHead bool       // if so, the stream is in the heap
	head    spe.Record // the next record
	time    uint64     // of head, in nanoseconds
}

// damage returns an error for bytes that did not decode. allRead says that no more pieces will come.
func (st *stream) damage(allRead bool) error {
	var cause error
	switch skipped := st.decoder.Skipped(); {
	case skipped > 0:
		cause = fmt.Errorf("%w: SPE stream %d has %d bytes that are no packet", header.ErrCorrupt, st.idx, skipped)
	case allRead && !st.hasHead && st.decoder.Unfinished():
		cause = fmt.Errorf("%w: SPE stream %d stops inside a record", header.ErrTruncated, st.idx)
	default:
		return nil
	}
	return &header.FormatError{Pos: st.pos, Field: "AUXTRACE.data", Err: cause}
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
