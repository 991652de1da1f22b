package edit

import (
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/counters"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/records"
)

// A filterStage drops the records that a survey found no need for. It
// must get the records that the survey read, in the same order.
type filterStage struct {
	*job
	needs   *needs
	counts  *recounter // nil if no sample has read values, so that none needs to be decoded
	decoder records.Decoder

	nextIndex   int64
	nextUserMap int  // in needs.userMaps
	roundEmpty  bool // nothing was kept since the last FINISHED_ROUND
}

func newFilterStage(j *job, n *needs) *filterStage {
	s := &filterStage{job: j, needs: n}
	if slices.ContainsFunc(n.events, readsCounters) {
		s.counts = newRecounter(n.events, n.selection)
	}
	return s
}

func (s *filterStage) record(rec *records.Record, next emit) error {
	index := s.nextIndex
	s.nextIndex++

	t := rec.Type()
	recount := t == records.TypeSample && s.counts != nil && s.counts.read(rec)
	if !s.keeps(rec, t, index) {
		return s.drop(rec)
	}

	s.roundEmpty = t == records.TypeFinishedRound
	if recount {
		return s.counts.emit(rec, next)
	}
	return next(rec)
}

func (s *filterStage) keeps(rec *records.Record, t records.Type, index int64) bool {
	switch t {
	case records.TypeSample, records.TypeCallchainDeferred:
		return s.needs.chosen.has(index)
	case records.TypeFinishedRound:
		return !s.roundEmpty
	}

	if s.needs.isUserMap.has(index) {
		m := s.needs.userMaps[s.nextUserMap]
		s.nextUserMap++
		if m.object.Kind == replay.ObjectFile {
			return s.needs.fileMap(m.pid, m.object.Path, index)
		}
	}

	body, err := s.decoder.Decode(rec)
	if err != nil {
		return false // the survey has reported it
	}
	return s.needs.record(rec, body, index)
}

func (*filterStage) finish(emit) error { return nil }

// A recounter rewrites the read values of the samples that are kept.
//
// Read values are running totals, and a sample's period is the difference from the sample
// before, which may be gone. So the recounter follows the differences of all samples, and
// adds up only those of the kept ones. A counter whose event is not wanted stands still.
type recounter struct {
	events    []header.Event
	selection *sampleChoice
	tracker   counters.Tracker
	totals    map[counters.Key]*counters.Reading // of the samples kept so far

	// The sample that was read last.
	sample records.Sample
	deltas []counters.Delta

	out encoder
}

func newRecounter(events []header.Event, selection *sampleChoice) *recounter {
	return &recounter{events: events, selection: selection, totals: map[counters.Key]*counters.Reading{}}
}

// read takes each SAMPLE record, kept or not, and reports whether it has read values.
func (r *recounter) read(rec *records.Record) bool {
	err := r.sample.Decode(rec)
	if err != nil || len(r.sample.Read.Values) == 0 || r.sample.Event >= len(r.events) {
		return false
	}
	r.deltas = r.tracker.Deltas(rec.Schema, r.events, &r.sample)
	return true
}

// emit passes on the sample that was read last, with the new totals.
func (r *recounter) emit(rec *records.Record, next emit) error {
	counts := &r.sample.Read
	for i, delta := range r.deltas {
		total := r.totals[delta.Key]
		if total == nil {
			total = new(counters.Reading)
			r.totals[delta.Key] = total
		}

		if r.selection.hasEvent(delta.Event) {
			total.Value += delta.Value
		}
		total.Enabled += delta.Enabled
		total.Running += delta.Running

		counts.Values[i].Value = total.Value
		if i == 0 { // a group has the times of its leader
			counts.TimeEnabled = total.Enabled
			counts.TimeRunning = total.Running
		}
	}
	return r.out.emit(rec, &r.sample, next)
}
