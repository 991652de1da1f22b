package export

import (
	"sync"

	"github.com/goperfdata/go-perfdata/internal/private"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

const (
	// framesInRound is about how many frames a ranker reads before it names them.
	framesInRound = 1 << 17
	// batchesAhead is how far reading may run ahead. It covers the time that the end of a round takes.
	batchesAhead = 8
	// roomForLastChain is how far the usual batch goes over its limit of words.
	roomForLastChain = 1 << 10
)

// A ranker adds samples to rows without keeping their stacks, so that its memory grows only with the rows.
//
// The caller's goroutine reads the session, and a second one does the rest, in rounds. It holds each stack
// as a list of the places that its frames are at. At the end of a round it finds the rows of the
// new places, and counts the held stacks in them. Naming waits that long because the kernel's
// symbols may still be loading, and so that a short recording is named when all of it is known.
type ranker struct {
	table  *topTable          // numbers the rows, and has no counts until the end
	counts map[int]*rowCounts // by event, since which events the result is about is known only at the end

	places     *placeTable
	held       []heldSample
	heldPlaces []placeID // the stacks of held, end to end

	frames, lastFrames []session.Frame // of the sample that is being held, and of the one before
}

// A heldSample is a sample of this round. It is counted once its places have their rows.
type heldSample struct {
	event  int
	depth  int
	period uint64
}

// rowCounts has what the samples of one event add to each row.
type rowCounts struct {
	rows    []rowCount
	samples uint64
}

type rowCount struct {
	samples, self, total uint64
	// lastSample is the number of the last sample that is in total, or 0.
	// A row that recursion repeats on a stack thus counts once.
	lastSample uint64
}

func newRanker(by Grouping) *ranker {
	return &ranker{
		table:  newTopTable(by),
		counts: map[int]*rowCounts{},
		places: newPlaceTable(),
	}
}

// A rankerTask is a batch on its way to the second goroutine.
type rankerTask struct {
	batch     *sampleBatch
	endsRound bool
}

// run counts all samples of src. The second goroutine has ended when it returns, even by a panic.
func (r *ranker) run(src *source) {
	tasks := make(chan rankerTask, batchesAhead)
	free := make(chan *sampleBatch, batchesAhead)
	for range batchesAhead {
		free <- &sampleBatch{words: make([]uint64, 0, maxBatchWords+roomForLastChain)}
	}

	var second sync.WaitGroup
	var naming sync.WaitGroup // the tasks that end a round, until they have named its places
	second.Go(func() {
		for task := range tasks {
			r.holdBatch(task.batch)
			free <- task.batch
			if task.endsRound {
				r.places.namePending(src, r.table)
				naming.Done()
				r.countHeld()
			}
		}
	})
	defer second.Wait()
	defer close(tasks)

	readsAhead := private.Of(src.Session).ReadAhead(naming.Wait)
	defer private.Of(src.Session).ReadAhead(nil)

	var times timeSpan // fill needs one, though a ranking has no times
	frames := 0
	for more := true; more; {
		b := <-free
		more = b.fill(src, &times)
		frames += len(b.words) + len(b.samples)

		endsRound := frames >= framesInRound || !more
		if endsRound {
			frames = 0
			naming.Add(1)
		}
		tasks <- rankerTask{batch: b, endsRound: endsRound}
		if !readsAhead {
			naming.Wait()
		}
	}
}

func (r *ranker) holdBatch(b *sampleBatch) {
	var record records.Sample
	sample := session.Sample{Record: &record}

	chainStart := 0
	for i := range b.samples {
		s := &b.samples[i]
		context := &b.contexts[s.context]
		record.Misc = context.mode
		record.IP = s.ip
		sample.Maps = context.maps
		sample.Callchain = b.words[chainStart:s.chainEnd]
		chainStart = s.chainEnd

		r.frames = sample.AppendStack(r.frames[:0])
		r.holdFrames()
		r.held = append(r.held, heldSample{event: context.event, depth: len(r.frames), period: s.period})
		r.frames, r.lastFrames = r.lastFrames, r.frames
	}
}

// holdFrames appends the places of r.frames to the held ones.
// Most outer frames are those of the sample before, and need no lookup.
func (r *ranker) holdFrames() {
	own := len(r.frames)
	last := len(r.lastFrames)
	for own > 0 && last > 0 && r.frames[own-1] == r.lastFrames[last-1] {
		own--
		last--
	}
	shared := r.heldPlaces[len(r.heldPlaces)-len(r.frames[own:]):]

	for _, f := range r.frames[:own] {
		r.heldPlaces = append(r.heldPlaces, r.places.idOf(f))
	}
	r.heldPlaces = append(r.heldPlaces, shared...)
}

// countHeld adds the held samples to their rows, and forgets them.
func (r *ranker) countHeld() {
	places := r.heldPlaces
	for _, s := range r.held {
		r.count(s, places[:s.depth])
		places = places[s.depth:]
	}

	r.held = r.held[:0]
	r.heldPlaces = r.heldPlaces[:0]
	r.lastFrames = r.lastFrames[:0]
	r.places.endRound()
}

// count gives a sample's period to the innermost row of its stack as self, and to all as total.
func (r *ranker) count(s heldSample, stack []placeID) {
	counts := r.counts[s.event]
	if counts == nil {
		counts = new(rowCounts)
		r.counts[s.event] = counts
	}
	counts.samples++

	links := r.places.links
	innermost := true
	for _, place := range stack {
		for link := r.places.firstLink(place); link != 0; link = links[link].outer {
			c := counts.of(int(links[link].row))
			if innermost {
				innermost = false
				c.samples++
				c.self += s.period
			}
			if c.lastSample != counts.samples {
				c.lastSample = counts.samples
				c.total += s.period
			}
		}
	}
}

// of returns the counts of a row. They are valid until the next call.
func (c *rowCounts) of(row int) *rowCount {
	if row >= len(c.rows) {
		c.rows = append(c.rows, make([]rowCount, row+1-len(c.rows))...)
	}
	return &c.rows[row]
}

// ranking returns the rows of the first series that has samples.
func (r *ranker) ranking(src *source) Ranking {
	sampled := map[int]bool{}
	for event := range r.counts {
		sampled[event] = true
	}
	p := &Profile{series: src.series()}
	p.dropUnsampledSeries(sampled)

	result := newTopTable(r.table.by)
	if len(sampled) > 0 {
		for _, event := range p.series[0].events {
			r.addCounts(result, event)
		}
	}
	return Ranking{Events: p.Events(), Rows: result.sortedRows()}
}

// addCounts adds to a table the rows that the samples of an event are in.
func (r *ranker) addCounts(to *topTable, event int) {
	counts := r.counts[event]
	if counts == nil {
		return
	}

	for i, c := range counts.rows {
		if c.lastSample == 0 {
			continue
		}
		number := to.row(r.table.rows[i].Name, r.table.rows[i].DSO)
		row := &to.rows[number]
		row.Samples += c.samples
		row.Self += c.self
		row.Total += c.total
	}
}
