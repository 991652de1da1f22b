package edit

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/goperfdata/go-perfdata/internal/counters"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

// A SampleFunc is a step that keeps, drops or changes samples. It is called once for each sample
// that a session gives, in that order and on the goroutine of [Copy]. The sample is valid during
// the call. An error ends the copy, which returns it wrapped.
//
// To change a sample, change its Record. A change that cannot be stored is an error: one to another
// field of the sample, to a field that the event does not record, or to Event, ID, Time or Read.
// If the user frames are deferred, Record.Callchain lacks them. To change those or the thread, set it
// to a copy of the sample's Callchain.
//
// Each member of a counter group is a sample of its own, and those that are kept keep their
// periods. They share a record, so a change to one holds for all, and two different changes are an error.
//
// Of the other records, the output has those that a [Filter] would keep for the resulting samples.
// Hardware trace is kept whole, and the function does not see its samples.
type SampleFunc func(sample *session.Sample) (keep bool, err error)

// plan deals with the samples alone. What they need is known only after the last call, so a prune step follows.
func (f SampleFunc) plan(j *job) ([]stage, error) {
	if f == nil {
		return nil, errors.New("the SampleFunc is nil")
	}

	s := session.New(j.file, nil)
	j.releases = append(j.releases, func() { _ = s.Close() }) // it only reads
	j.order = perfdata.TimeOrder
	return []stage{&funcStage{
		job:     j,
		call:    f,
		samples: sampleCursor{session: s},
		counts:  newRecounter(nil, new(sampleChoice)),
	}}, nil
}

// prune is the step that drops the records which no sample needs.
type prune struct{}

func (prune) plan(j *job) ([]stage, error) {
	j.pruning = true
	return Filter{}.plan(j)
}

// withPruneSteps puts a prune step after each SampleFunc.
func withPruneSteps(steps []Step) []Step {
	var all []Step
	for _, step := range steps {
		all = append(all, step)
		switch step.(type) {
		case SampleFunc, *SampleFunc:
			all = append(all, prune{})
		}
	}
	return all
}

// A funcStage shows samples to a SampleFunc, and passes on the records of those that it keeps.
//
// The samples come from a session that reads the same records, and that keeps step with the stage: a
// SAMPLE record stands for the session's next sample, or for one for each of its counters that moved.
type funcStage struct {
	*job
	call    SampleFunc
	samples sampleCursor
	counts  *recounter
	newKeys counters.Tracker // names the counters of changed samples; its differences are unused

	// Of the current record.
	stored  records.Sample
	kept    bool
	changed *records.Sample // nil if no kept sample was changed

	shown session.Sample // what the function gets
	out   encoder
}

func (s *funcStage) record(rec *records.Record, next emit) error {
	if rec.Type() != records.TypeSample {
		return next(rec)
	}
	if err := s.stored.Decode(rec); err != nil {
		if s.damageOK {
			return next(rec) // the session skips it too
		}
		return err
	}

	// A pipe may declare events in mid-stream. At its next sample, the session knows those of this record.
	s.samples.peek()
	s.counts.events = s.samples.session.Events()
	hasCounters := s.counts.read(rec)

	if err := s.judgeRecord(hasCounters); err != nil {
		return fmt.Errorf("%v: %w", rec.Pos, err)
	}
	switch {
	case !s.kept:
		return s.drop(rec)
	case s.changed != nil:
		return s.emitChanged(rec, hasCounters, next)
	case hasCounters:
		return s.counts.emit(rec, next)
	}
	return next(rec)
}

func (*funcStage) finish(emit) error { return nil }

// judgeRecord calls the function for each sample of a record. The counter of a dropped one stands still.
func (s *funcStage) judgeRecord(hasCounters bool) error {
	s.kept = false
	s.changed = nil
	if !hasCounters {
		_, err := s.judgeSample()
		return err
	}

	for i := range s.counts.deltas {
		delta := &s.counts.deltas[i]
		if delta.Event < 0 || delta.Value == 0 {
			continue
		}
		keep, err := s.judgeSample()
		if err != nil {
			return err
		}
		if !keep {
			delta.Value = 0
		}
	}
	return nil
}

// judgeSample calls the function for the session's next sample, and notes what it has changed.
func (s *funcStage) judgeSample() (keep bool, err error) {
	original := s.samples.peek()
	if original == nil {
		return false, errors.Join(errors.New("this sample cannot be resolved"), s.samples.session.Err())
	}
	s.samples.pending = false

	// The function gets a copy, since the original shares memory with the input and the rest of its group.
	s.shown = *original
	s.shown.Callchain = slices.Clone(original.Callchain)
	s.shown.Record = original.Record.Clone()

	keep, err = s.call(&s.shown)
	if err != nil || !keep {
		return false, err
	}
	s.kept = true

	if !sameOutsideRecord(original, &s.shown) {
		return false, errors.New("a SampleFunc may change only the Record of a sample")
	}
	if reflect.DeepEqual(original.Record, s.shown.Record) {
		return true, nil
	}
	if err := checkChange(original.Record, s.shown.Record); err != nil {
		return false, err
	}
	if s.changed != nil && !reflect.DeepEqual(s.changed, s.shown.Record) {
		return false, errors.New("the samples of a counter group share a record, but were changed differently")
	}
	s.changed = s.shown.Record.Clone()
	return true, nil
}
