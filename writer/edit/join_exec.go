package edit

import (
	"fmt"
	"slices"

	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/records"
)

// maxVisitChanges is far more names and maps than an exec makes. It bounds what a lost chain can cost.
const maxVisitChanges = 1024

// A visitTracker keeps the names of frames whose thread ran exec while their sample waited.
//
// A deferred chain is taken when the thread leaves the kernel, and it has the name and maps of
// that moment. Once it is joined, readers use those of the sample's time, which are the old
// program's. So the COMM and map records that the thread made in between move ahead of the
// first sample that waited, and take its time. If they would pass another sample of the
// process, which would then change, they stay where they are and the report says so.
type visitTracker struct {
	*job
	open    map[int32]*visit // by tid
	decoder records.Decoder

	// samples counts, for each pid, the samples that have been queued.
	samples map[int32]int
}

// A visit is one stay of a thread in the kernel, from its first sample with a cookie.
type visit struct {
	pid    int32
	cookie uint64
	time   uint64
	first  *queuedRecord

	changes []*queuedRecord // the COMM and map records that the thread has made since
	renamed bool
	mapped  []addressRange

	// expected is what the process's count of samples is for as long as all are of this visit.
	expected int
	// passesOthers says that a sample from outside the visit precedes one of the changes.
	passesOthers bool
}

type addressRange struct{ start, length uint64 }

func newVisitTracker(j *job) visitTracker {
	return visitTracker{job: j, open: map[int32]*visit{}, samples: map[int32]int{}}
}

// observe takes each record that enters the joiner's queue.
func (t *visitTracker) observe(queued *queuedRecord, body records.Body) {
	switch body := body.(type) {
	case *records.Sample:
		t.observeSample(queued, body)
		return
	case *records.Comm:
		if v := t.addChange(queued, body.TID); v != nil {
			v.renamed = true
		}
		return
	}

	if m, isMap := replay.AsMap(body); isMap && !replay.IsKernelMode(m.Misc) {
		if v := t.addChange(queued, m.TID); v != nil {
			v.mapped = append(v.mapped, addressRange{start: m.Addr, length: m.Len})
		}
	}
}

func (t *visitTracker) observeSample(queued *queuedRecord, sample *records.Sample) {
	earlier := t.samples[sample.PID]
	t.samples[sample.PID]++

	cookie, waits := sample.Callchain.Cookie()
	if !waits {
		return
	}
	v := t.open[sample.TID]
	if v == nil || v.cookie != cookie {
		v = &visit{pid: sample.PID, cookie: cookie, time: sample.Time, first: queued, expected: earlier}
		t.open[sample.TID] = v
	}
	v.expected++
}

// addChange adds a record to the visit of its thread, and returns that visit or nil.
func (t *visitTracker) addChange(queued *queuedRecord, tid int32) *visit {
	v := t.open[tid]
	if v == nil || replay.IsGuestMode(queued.rec.Misc()) || len(v.changes) == maxVisitChanges {
		return nil
	}
	v.changes = append(v.changes, queued)
	v.passesOthers = t.samples[v.pid] != v.expected
	return v
}

// abandon forgets the visit of a thread that has ended.
func (t *visitTracker) abandon(tid int32) { delete(t.open, tid) }

// end closes the visit that a chain belongs to, before its samples leave the queue.
func (t *visitTracker) end(chain *records.CallchainDeferred) error {
	v := t.open[chain.SampleID.TID]
	delete(t.open, chain.SampleID.TID)
	if v == nil || v.cookie != chain.Cookie || !v.affects(chain.IPs) {
		return nil
	}
	if v.passesOthers || v.first.gone {
		t.tally("joined callchains whose samples have the thread name and maps from before an exec or rename")
		return nil
	}

	for _, change := range v.changes {
		if change.gone {
			continue // the sample has waited so long that the record went ahead already
		}
		moved, err := t.withTime(change.rec, v.time)
		if err != nil {
			return err
		}
		change.gone = true
		v.first.ahead = append(v.first.ahead, moved)
		t.tally("COMM and map records of an exec that were moved ahead of the samples taken during it")
	}
	return nil
}

// affects reports whether the changes of the visit matter to a sample with these user frames.
func (v *visit) affects(frames records.Callchain) bool {
	if v.renamed {
		return true
	}
	for _, r := range v.mapped {
		if slices.ContainsFunc(frames, func(pc uint64) bool { return pc-r.start < r.length }) {
			return true
		}
	}
	return false
}

// withTime returns a copy of a COMM or map record that has another time.
func (t *visitTracker) withTime(rec *records.Record, time uint64) (*records.Record, error) {
	body, err := t.decoder.Decode(rec)
	if err != nil {
		return nil, err
	}
	switch body := body.(type) {
	case *records.Comm:
		body.SampleID.Time = time
	case *records.Mmap:
		body.SampleID.Time = time
	case *records.Mmap2:
		body.SampleID.Time = time
	}

	encoded, err := rec.Schema.Append(nil, body)
	if err != nil {
		return nil, fmt.Errorf("%v: %w", rec.Pos, err)
	}
	return &records.Record{Bytes: encoded, Schema: rec.Schema, Pos: rec.Pos}, nil
}
