package perfdata

import (
	"fmt"
	"math"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/prefetch"
	"github.com/goperfdata/go-perfdata/records"
)

// A feed is a file that a sorter takes records from.
type feed struct {
	*walker
	index  uint64
	d      delivery
	clock  clock
	unused int

	newest   uint64 // the latest time queued
	safe     uint64 // no record to come is expected at or before this time
	previous uint64 // in a directory, what safe becomes after this round
	bytes    int    // queued since safe was set

	// The range of a mapping that delivery has touched again after it was released.
	touchedFrom, touchedTo int64
}

// A sorter delivers records in time order. Each ring buffer's records are
// sorted already, so it queues whole runs of them and merges the runs.
//
// A single file follows perf's rule: at a FINISHED_ROUND, all records up to the
// latest time of the round before are safe. The files of a directory have no
// rounds, but each is one ring buffer and so nearly sorted; there, a round is
// a fixed number of bytes, taken from the file that is furthest behind.
type sorter struct {
	feeds    []*feed // those that have not ended
	all      []*feed
	queue    runQueue
	batch    []merged
	order    header.ByteOrder
	flushing bool
	limit    uint64 // while flushing, the latest time to deliver
	errs     []error

	roundBytes int // 0 if rounds are marked
	maxQueue   int64
	inputSize  int64
	touched    int
	clocks     int // one for each file and schema that runs have come from
}

func newSorter(f *File, walkers []*walker) *sorter {
	s := &sorter{order: f.header.ByteOrder, maxQueue: f.opts.MaxQueue, inputSize: f.Size(), batch: make([]merged, 0, 256)}
	for i, w := range walkers {
		s.feeds = append(s.feeds, &feed{walker: w, index: uint64(i), touchedFrom: math.MaxInt64})
	}
	s.all = slices.Clone(s.feeds)
	if len(walkers) > 1 {
		s.roundBytes = 128 << 10
		// With --overwrite a buffer is stored newest first, so nothing is safe before the end.
		if slices.ContainsFunc(f.meta.Events, func(e header.Event) bool { return e.Attr.Flags&header.FlagWriteBackward != 0 }) {
			s.roundBytes = math.MaxInt
		}
	}
	return s
}

func (s *sorter) next(d *delivery, unused int) error {
	if unused > 0 { // of a whole run
		s.errs = append(s.errs, d.vanished(len(d.data)-unused))
	}
	for {
		if s.flushing = s.flushing && s.queue.due(s.limit); s.flushing {
			if s.deliver(d) {
				return nil
			}
			continue
		}
		if len(s.feeds) == 0 {
			return endOfInput(s.errs)
		}
		f := s.feeds[0]
		if err := f.next(&f.d, f.unused); err != nil {
			s.errs = append(s.errs, f.finish(err))
			s.feeds = s.feeds[1:]
			s.flush()
			continue
		}
		if n := s.enqueue(f); n > 0 {
			f.unused = len(f.d.data) - n
			s.queued(f, n)
			continue
		}
		*d, f.unused = f.d, len(f.d.data)-f.d.first
		d.data = d.data[:d.first]
		if s.roundBytes == 0 && records.Type(s.order.Uint32(d.data)) == records.TypeFinishedRound && len(s.queue.heap) > 0 {
			s.flush()
			f.safe = f.newest
		}
		return nil
	}
}

// deliver fills d with records from the queue, and reports whether there were any.
func (s *sorter) deliver(d *delivery) bool {
	r := s.queue.heap[0].run
	first := kernelRecord(r.data[r.at:], s.order)
	if first == 0 {
		s.errs = append(s.errs, r.vanished(r.at))
		s.queue.pop()
		return false
	}
	if s.queue.topIsWhole(s.limit) {
		s.queue.pop()
		s.batch = append(s.batch[:0], merged{r, r.at, len(r.data)})
		s.noteTouched()
		*d = delivery{span: r.span, first: first, schema: r.schema}
		d.skip(r.at)
		return true
	}
	s.batch = s.queue.merge(s.batch[:0], s.limit, s.order)
	*d = delivery{merged: s.batch}
	d.stable = s.noteTouched()
	d.alike = d.stable && s.clocks == 1
	return len(s.batch) > 0
}

// flush starts to deliver what is safe in every file.
func (s *sorter) flush() {
	s.flushing, s.limit = true, math.MaxUint64
	for _, f := range s.feeds {
		s.limit = min(s.limit, f.safe)
	}
}

// enqueue queues the run of sorted records that the feed's delivery starts with, and returns its size.
func (s *sorter) enqueue(f *feed) int {
	data := f.d.data
	if !f.d.stable || s.roundBytes != 0 {
		data = data[:min(len(data), maxCopiedRun)]
	}
	if f.clock.schema != f.d.schema {
		f.clock = newClock(f.d.schema, f.meta.Events)
		s.clocks++
	}
	clock := f.clock
	first, last, size := uint64(0), uint64(1), 0
	for {
		n := kernelRecord(data[size:], s.order)
		if n == 0 {
			break
		}
		prefetch.Lines(&data[size])
		t := clock.time(data[size : size+n])
		if t < last || t == math.MaxUint64 { // which, like 0, is no time
			break
		}
		if size == 0 {
			first = t
		}
		size, last = clock.skipSorted(data, size+n, t)
	}
	if size > 0 {
		s.queue.push(f, size, first, last)
		f.newest = max(f.newest, last)
	}
	return size
}

// queued checks the limit after n more bytes, and ends a round of a directory's file.
func (s *sorter) queued(f *feed, n int) {
	limit := s.maxQueue
	if limit == 0 {
		limit = baseAllowance + queueFactor*max(s.inputSize, f.d.pos.Offset)
	}
	if s.queue.memory() > limit {
		s.errs = append(s.errs, damage(f.d.pos, "", ErrLimit, fmt.Sprintf("time order needs more than %d bytes of queue; raise the limit or read in file order", limit)))
		s.feeds = nil
		s.flush()
		return
	}
	if f.bytes += n; s.roundBytes == 0 || f.bytes < s.roundBytes {
		return
	}
	f.bytes, f.safe, f.previous = 0, f.previous, f.newest-1
	// Keep the file that is furthest behind in front.
	i := 1
	for i < len(s.feeds) && s.feeds[i].safe <= f.safe {
		i++
	}
	copy(s.feeds, s.feeds[1:i])
	s.feeds[i-1] = f
	s.flush()
}

// noteTouched keeps resident memory flat when records are delivered long after
// they were queued, as in a file without rounds, and so bring their pages back.
// It reports whether the whole batch is stable.
func (s *sorter) noteTouched() (stable bool) {
	const budget, slop = 16 << 20, 2 << 20 // the kernel maps the pages around a fault too
	if s.touched >= budget {
		s.touched = 0
		for _, f := range s.all {
			if f.touchedTo != 0 {
				f.slices.release(max(f.touchedFrom-slop, 0), f.touchedTo+slop)
				f.touchedFrom, f.touchedTo = math.MaxInt64, 0
			}
		}
	}
	stable = true
	for i := range s.batch {
		m := &s.batch[i]
		if f, at := m.run.feed, m.run.pos.Offset+int64(m.start); !m.run.stable {
			stable = false
		} else if at < f.slices.released {
			f.touchedFrom, f.touchedTo = min(f.touchedFrom, at), max(f.touchedTo, at+int64(m.end-m.start))
			s.touched += m.end - m.start
		}
	}
	return stable
}
