package input

import (
	"math"
	"sync"
)

// faultAround is how far from a touched byte the kernel may map other pages too.
const faultAround = 2 << 20

// DropPages drops all pages of a mapped source.
func (s *Source) DropPages() {
	if s.mapped {
		s.dropPages(0, s.size)
	}
}

// Pages keeps the resident part of a mapped file small, for one window.
//
// The window drops the pages that lie well behind it. A dropped page comes back
// when it is touched, so that is always safe. But time order may deliver a
// record long after the window has passed it, as in a file without rounds, and
// the page would then stay for good. So it reports such records with
// [Pages.Revisit], and now and then calls [Pages.DropRevisited].
//
// Only the goroutine that uses the window may use its Pages.
type Pages struct {
	source *Source

	dropped   int64     // the pages before this offset may have been dropped
	revisited byteRange // what has been touched among those

	// Dropping pages costs as much as mapping them, so a short-lived goroutine
	// does it, one range at a time. Its function is made once, to save an allocation.
	pending     byteRange
	dropPending func()
	dropping    sync.WaitGroup
}

type byteRange struct{ from, to int64 }

// noRange is the range that any other one extends.
var noRange = byteRange{from: math.MaxInt64, to: 0}

func newPages(source *Source, dropped int64) *Pages {
	p := &Pages{source: source, dropped: dropped, revisited: noRange}
	p.dropPending = func() {
		defer source.dropping.Done()
		defer p.dropping.Done()
		source.dropPages(p.pending.from, p.pending.to)
	}
	return p
}

// Passed reports whether the page at an offset may have been dropped.
func (p *Pages) Passed(offset int64) bool { return offset < p.dropped }

// Revisit notes that bytes which were [Pages.Passed] are touched again.
func (p *Pages) Revisit(offset int64, size int) {
	p.revisited.from = min(p.revisited.from, offset)
	p.revisited.to = max(p.revisited.to, offset+int64(size))
}

// DropRevisited drops the pages that have come back since the last call.
func (p *Pages) DropRevisited() {
	if p.revisited == noRange {
		return
	}
	from := max(p.revisited.from-faultAround, 0)
	p.drop(byteRange{from: from, to: p.revisited.to + faultAround})
	p.revisited = noRange
}

// dropBefore drops the pages from the end of the last call's range up to an offset.
func (p *Pages) dropBefore(offset int64) {
	p.drop(byteRange{from: p.dropped, to: offset})
	p.dropped = offset
}

// drop starts a goroutine that drops a range, once the one before has ended.
func (p *Pages) drop(r byteRange) {
	if !p.source.mapped {
		return // the memory is the caller's
	}
	p.dropping.Wait()

	p.pending = r
	p.dropping.Add(1)
	p.source.dropping.Add(1)
	go p.dropPending()
}
