package order

import (
	"fmt"
	"math"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata/internal/frame"
	"github.com/goperfdata/go-perfdata/perfdata/internal/input"
	"github.com/goperfdata/go-perfdata/records"
)

const (
	// queueFactor is how many bytes may be queued for each byte of input, beyond the base allowance.
	queueFactor = 256
	// directoryRound is how many bytes of a directory's file make a round.
	directoryRound = 128 << 10
	// maxMerged is how many merged records one output has at most.
	maxMerged = 256
	// maxRevisited is how many bytes of records may bring dropped pages back, before those are dropped again.
	maxRevisited = 4 << 20
)

// TimeConfig is what time order needs to know besides the records.
type TimeConfig struct {
	ByteOrder header.ByteOrder
	// Events returns the events of the schema that the walkers deliver at that moment.
	Events func() []header.Event
	// MaxQueue limits the bytes that are held in memory. If it is 0, the limit follows from InputSize.
	MaxQueue int64
	// InputSize is the size of all files, or 0 for a stream.
	InputSize int64
}

// A file is what a sorter knows of one file of the recording.
type file struct {
	walker *frame.Walker
	pages  *input.Pages // nil if no delivery is stable
	number uint64

	delivery frame.Delivery // the walker's last
	unused   int            // how many bytes of it are neither queued nor delivered
	times    timeReader     // for its schema

	newest uint64 // the latest time that was queued
	safe   uint64 // no record to come is expected at or before this time

	// These are for a file of a directory.
	nextSafe   uint64 // what safe becomes at the end of this round
	roundBytes int    // queued in this round
}

// A sorter delivers records in time order. Each ring buffer's records are
// sorted already, so it queues whole runs of them and merges the runs. A record
// without a time is not queued, but delivered as soon as it is read.
//
// It takes turns at two things: reading until a round ends, and flushing the
// queued records that have become safe, in that no earlier one is expected.
//
// A single file follows perf's rule: at a FINISHED_ROUND, all records up to the
// latest time of the round before are safe. The files of a directory have no
// such records, but each is one ring buffer and so nearly sorted. There, a round is
// a fixed number of bytes, taken from the file that is furthest behind, and a
// record is safe when it is safe in every file.
type sorter struct {
	config TimeConfig

	files   []*file
	reading []*file // those that have not ended, with the one that is furthest behind in front
	damage  damageList

	// roundsBySize says that a round ends after roundSize bytes, and not at a FINISHED_ROUND.
	roundsBySize bool
	roundSize    int

	queue      runQueue
	flushing   bool
	flushLimit uint64   // the latest time to deliver, while flushing
	merged     []Merged // the buffer for Output.Merged

	origins   int // how many pairs of file and schema there have been
	revisited int // bytes delivered from dropped pages, since those were last dropped again
}

// NewTimeOrder returns a producer that sorts the records of all files by time.
func NewTimeOrder(walkers []*frame.Walker, config TimeConfig) Producer {
	s := &sorter{
		config:       config,
		roundsBySize: len(walkers) > 1,
		roundSize:    directoryRound,
		merged:       make([]Merged, 0, maxMerged),
	}
	for i, walker := range walkers {
		s.files = append(s.files, &file{walker: walker, pages: walker.Pages(), number: uint64(i)})
	}
	s.reading = slices.Clone(s.files)

	// With --overwrite a buffer is stored newest first, so nothing is safe before the end.
	if slices.ContainsFunc(config.Events(), writesBackward) {
		s.roundSize = math.MaxInt
	}
	return s
}

func writesBackward(e header.Event) bool { return e.Attr.Flags&header.FlagWriteBackward != 0 }

func (s *sorter) Next(out *Output, unused int) error {
	// A run has whole kernel records only, so the caller stops inside one only if it has changed.
	if unused > 0 {
		s.damage.add(out.Vanished(len(out.Data) - unused))
	}

	for {
		if s.flushing && !s.queue.hasDue(s.flushLimit) {
			s.flushing = false
		}

		var filled bool
		switch {
		case s.flushing:
			filled = s.deliverQueued(out)
		case len(s.reading) > 0:
			filled = s.read(out, s.reading[0])
		default:
			return s.damage.end()
		}
		if filled {
			return nil
		}
	}
}

// read takes the next run from f and queues it. If the next record cannot
// start a run, it puts that in out instead and reports true.
func (s *sorter) read(out *Output, f *file) bool {
	d := &f.delivery
	if err := f.walker.Next(d, f.unused); err != nil {
		f.walker.Close()
		s.damage.add(err)
		s.reading = s.reading[1:]
		s.startFlush()
		return false
	}

	extent := s.findRun(f)
	if extent.size > 0 {
		f.unused = len(d.Data) - extent.size
		s.enqueue(f, extent)
		return false
	}

	f.unused = len(d.Data) - d.FirstSize
	*out = Output{Delivery: *d}
	out.Data = d.Data[:d.FirstSize]

	endsRound := !s.roundsBySize && frame.TypeOf(d.Data, s.config.ByteOrder) == records.TypeFinishedRound
	if endsRound && !s.queue.isEmpty() { // as in perf, a round with an empty queue does not count
		s.startFlush()
		f.safe = f.newest
	}
	return true
}

// findRun returns the run that f's delivery starts with.
func (s *sorter) findRun(f *file) runExtent {
	d := &f.delivery
	if f.times.schema != d.Schema {
		f.times = newTimeReader(d.Schema, s.config.Events())
		s.origins++
	}

	// A run that is copied must fit a slab, and one of a directory must not stretch its round.
	data := d.Data
	if !d.Stable || s.roundsBySize {
		data = data[:min(len(data), maxCopiedRun)]
	}
	return f.times.findRun(data, s.config.ByteOrder)
}

// enqueue queues a run of f, which may fill the queue or end a round.
func (s *sorter) enqueue(f *file, extent runExtent) {
	s.queue.push(f, extent)
	f.newest = max(f.newest, extent.last)

	if limit := s.queueLimit(f); s.queue.memory() > limit {
		s.giveUp(f, limit)
		return
	}

	if s.roundsBySize {
		f.roundBytes += extent.size
		if f.roundBytes >= s.roundSize {
			s.endDirectoryRound(f)
		}
	}
}

// queueLimit returns how many bytes the queue may hold, while f is being read.
func (s *sorter) queueLimit(f *file) int64 {
	if s.config.MaxQueue != 0 {
		return s.config.MaxQueue
	}
	// A stream has no size, so what has been read of it counts.
	inputSize := max(s.config.InputSize, f.delivery.Pos.Offset)
	return input.BaseAllowance + queueFactor*inputSize
}

// giveUp stops reading because the queue is full. What is in it is still delivered.
func (s *sorter) giveUp(f *file, limit int64) {
	detail := fmt.Sprintf("time order needs more than %d bytes of queue; raise the limit or read in file order", limit)
	s.damage.add(input.Damage(f.delivery.Pos, "", header.ErrLimit, detail))
	s.reading = nil
	s.startFlush()
}

// endDirectoryRound ends a round of f, which is the first of s.reading.
func (s *sorter) endDirectoryRound(f *file) {
	f.roundBytes = 0
	f.safe = f.nextSafe
	f.nextSafe = f.newest - 1 // more records may come with the newest time

	// Move f behind the files that are not ahead of it.
	place := 0
	for place+1 < len(s.reading) && s.reading[place+1].safe <= f.safe {
		s.reading[place] = s.reading[place+1]
		place++
	}
	s.reading[place] = f

	s.startFlush()
}

// startFlush starts to deliver what is safe in every file. Once all have ended, that is everything.
func (s *sorter) startFlush() {
	s.flushing = true
	s.flushLimit = math.MaxUint64
	for _, f := range s.reading {
		s.flushLimit = min(s.flushLimit, f.safe)
	}
}

// deliverQueued fills out with the earliest queued records, and reports whether there were any.
func (s *sorter) deliverQueued(out *Output) bool {
	r := s.queue.top()
	firstSize := frame.KernelSize(r.Data[r.at:], s.config.ByteOrder)
	if firstSize == 0 {
		s.damage.add(r.Vanished(r.at))
		s.queue.pop()
		return false
	}

	if s.revisited >= maxRevisited {
		s.dropRevisitedPages()
	}

	// A run that overlaps no other is delivered in one piece, as file order would.
	if s.queue.topNeedsNoMerge(s.flushLimit) {
		s.queue.pop()
		*out = Output{Delivery: frame.Delivery{Span: r.Span, FirstSize: firstSize, Schema: r.times.schema}}
		out.Skip(r.at)
		if r.Stable {
			s.noteTouched(r.pages, out.Pos.Offset, len(out.Data))
		}
		return true
	}

	s.merged = s.queue.merge(s.merged[:0], s.flushLimit, s.config.ByteOrder)
	stable := s.noteMergedTouched()
	*out = Output{Merged: s.merged, SameOrigin: stable && s.origins == 1}
	out.Stable = stable
	return len(s.merged) > 0
}

// noteMergedTouched calls noteTouched for the stable records of s.merged, and reports whether all are stable.
func (s *sorter) noteMergedTouched() (allStable bool) {
	allStable = true
	for i := range s.merged {
		m := &s.merged[i]
		if !m.run.Stable {
			allStable = false
			continue
		}
		s.noteTouched(m.run.pages, m.Offset(), m.end-m.start)
	}
	return allStable
}

// noteTouched counts stable bytes that are about to be delivered, if that brings dropped pages back.
func (s *sorter) noteTouched(pages *input.Pages, offset int64, size int) {
	if pages.Passed(offset) {
		pages.Revisit(offset, size)
		s.revisited += size
	}
}

// dropRevisitedPages keeps resident memory flat when records are delivered long after they were queued.
func (s *sorter) dropRevisitedPages() {
	s.revisited = 0
	for _, f := range s.files {
		if f.pages != nil {
			f.pages.DropRevisited()
		}
	}
}
