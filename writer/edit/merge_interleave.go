package edit

import (
	"cmp"
	"slices"

	"github.com/goperfdata/go-perfdata/internal/cancel"
	"github.com/goperfdata/go-perfdata/internal/private"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// A reader of compressed records holds up to some tens of MB, so many of them at once would be most
// of a merge's memory. Further compressed inputs are read to their end in one go, into a temporary file.
// That is not done to a large one, which would take much more room there than its reader takes.
const (
	maxUnpackingReaders = 4
	maxSpilledInput     = 32 << 20
)

// The inputs share a budget of mapped bytes that they have read. A smaller share than minResident would cost time.
const (
	maxResident = 64 << 20
	minResident = 512 << 10
)

// interleave always writes the earliest of the inputs' next records, and among equals
// that of the first input. A record that its own reader gives late keeps that place.
//
// Each input is read in time order and rewritten a batch at a time, so that its state stays in the
// CPU's cache however many others there are. It has a reader only from the time at which it
// starts until its last batch, so recordings that follow each other are read one by one.
func (m *merger) interleave(w *writer.Writer) error {
	m.schema = w.Schema()
	next := link([]stage{m.keepOneOfEach(), m.markRounds(), &orderKeeper{job: m.job}}, m.writeTo(w))[0]
	defer m.closeInputs()

	rec := &records.Record{Schema: m.schema}
	queue := newInputQueue(m.inputs)
	for len(queue) > 0 {
		in := m.inputs[queue[0].input]

		// Only an input that has not started is in the queue with an empty batch.
		if !in.batch.empty() {
			in.batch.take(rec)
			rec.Pos.File = in.name
			if err := next(rec); err != nil {
				return err
			}
		}
		if in.batch.empty() {
			if err := m.refill(in); err != nil {
				return err
			}
		}

		if in.batch.empty() {
			in.batch = recordBatch{}
			queue.removeFirst()
		} else {
			queue.setFirstTime(in.batch.nextTime())
		}
	}
	return nil
}

// keepOneOfEach returns a stage that drops the repeats of records of which perf expects one.
func (m *merger) keepOneOfEach() stage {
	seen := map[records.Type]bool{}
	return stageFunc(func(rec *records.Record, next emit) error {
		switch t := rec.Type(); t {
		case records.TypeFinishedInit, records.TypeThreadMap, records.TypeCPUMap, records.TypeTimeConv:
			if seen[t] {
				return m.drop(rec)
			}
			seen[t] = true
		}
		return next(rec)
	})
}

// refill gives an input its next batch, which is empty at its end.
func (m *merger) refill(in *mergeInput) error {
	if !in.started {
		if err := m.start(in); err != nil {
			return err
		}
	}
	if len(in.spilled) == 0 {
		return m.readBatch(in)
	}

	// No reader is there to notice.
	if err := cancel.Err(in.file.Options().Context, in.name); err != nil {
		return err
	}
	extent := in.spilled[0]
	in.spilled = in.spilled[1:]
	return m.spill.load(&in.batch, extent)
}

// start gives an input its reader, and moves all its records to the temporary file if readers are too many.
func (m *merger) start(in *mergeInput) error {
	in.started = true
	in.reader = in.file.Records(perfdata.TimeOrder)
	in.time = in.startTime()
	if !in.compressed {
		return nil
	}

	m.unpackingReaders++
	if m.unpackingReaders <= maxUnpackingReaders || in.recordBytes > maxSpilledInput {
		return nil
	}
	for in.reader != nil {
		if err := m.readBatch(in); err != nil {
			return err
		}
		extent, err := m.spill.store(&in.batch)
		if err != nil {
			return err
		}
		in.spilled = append(in.spilled, extent)
	}
	return nil
}

// readBatch replaces an input's batch by the next records of its reader, and ends the reader after the last.
func (m *merger) readBatch(in *mergeInput) error {
	in.batch.reset()
	for in.reader != nil && !in.batch.full() {
		if !in.reader.Next() {
			return m.endReader(in)
		}
		m.report.In++

		// A record without a time stays next to the one before it.
		rec := in.reader.Record()
		if when, ok := timeOf(rec); ok {
			in.time = when
		}
		if err := m.addRecord(in, rec); err != nil {
			return err
		}
		in.resident += len(rec.Bytes)
	}

	if in.resident > max(maxResident/len(m.inputs), minResident) {
		private.Of(in.file).DropPages()
		in.resident = 0
	}
	return nil
}

// endReader frees an input's reader, and returns the error that it ended with.
func (m *merger) endReader(in *mergeInput) error {
	reader := in.reader
	defer private.Of(in.file).DropPages()
	defer reader.Close()

	in.reader = nil
	if in.compressed {
		m.unpackingReaders--
	}
	return reader.Err()
}

// closeInputs frees what the inputs hold, also after an error.
func (m *merger) closeInputs() {
	for _, in := range m.inputs {
		if in.reader != nil {
			_ = m.endReader(in) // it has not reached its end, so it has no error
		}
	}
	m.spill.discard()
}

// An inputQueue is a binary heap of the unfinished inputs, with the one whose turn it is in front.
// It is not a container/heap, because it changes for each record and calls through an interface would show.
type inputQueue []queuedInput

type queuedInput struct {
	time  uint64 // of its next record; before it has started, a time that none of its records precedes
	input int    // its index
}

func (a queuedInput) before(b queuedInput) bool {
	if a.time != b.time {
		return a.time < b.time
	}
	return a.input < b.input
}

func newInputQueue(inputs []*mergeInput) inputQueue {
	var queue inputQueue
	for i, in := range inputs {
		queue = append(queue, queuedInput{time: in.startTime(), input: i})
	}

	// A sorted list is a heap.
	slices.SortStableFunc(queue, func(a, b queuedInput) int { return cmp.Compare(a.time, b.time) })
	return queue
}

// setFirstTime gives the first input another time, and lets it sink to its place.
func (q inputQueue) setFirstTime(time uint64) {
	sinking := queuedInput{time: time, input: q[0].input}
	place := 0
	for {
		child := 2*place + 1
		if child+1 < len(q) && q[child+1].before(q[child]) {
			child++
		}
		if child >= len(q) || sinking.before(q[child]) {
			break
		}
		q[place] = q[child]
		place = child
	}
	q[place] = sinking
}

func (q *inputQueue) removeFirst() {
	queue := *q
	last := len(queue) - 1
	queue[0] = queue[last]

	*q = queue[:last]
	if last > 0 {
		q.setFirstTime(queue[0].time)
	}
}
