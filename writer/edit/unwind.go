package edit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
)

// withUnwindStep adds the step that unwinds, if the options ask for it. It comes first, so that the
// others see whole stacks in a small recording. Only a Repair at the start stays ahead, as it reports the damage.
func (o Options) withUnwindStep(steps []Step) []Step {
	if o.Unwind == nil {
		return steps
	}

	place := 0
	if len(steps) > 0 && isRepair(steps[0]) {
		place = 1
	}
	return slices.Insert(slices.Clone(steps), place, Step(unwindStacks{opts: *o.Unwind}))
}

// unwindStacks is the step that replaces the copies of user stacks by callchains.
type unwindStacks struct{ opts symbolize.Options }

func (o unwindStacks) plan(j *job) ([]stage, error) {
	j.lateMeta()
	converted, defers := j.convertEventsToCallchains()
	if !slices.Contains(converted, true) {
		j.note("there is nothing to unwind: no event has registers and a copy of the stack")
		return nil, nil
	}

	// A session gives whole callchains, after which the deferred parts would belong to no sample.
	var stages []stage
	if defers {
		stages = j.joinDeferred()
	}

	stacks := newStackSource(j.file, o.opts)
	j.releases = append(j.releases, stacks.close)
	j.order = perfdata.TimeOrder
	return append(stages, &stackReplacer{
		job:       j,
		converted: converted,
		schema:    records.NewSchema(j.meta.ByteOrder, j.meta.Events),
		stacks:    stacks,
	}), nil
}

// A stackSource is a session that unwinds a recording, and that keeps step with a stage
// which gets the same records in time order. So it holds one stack at a time.
//
// A session gives its samples in the order of their records, one for each. The exception is a record
// with read values, which gives one for each counter that has moved, and so perhaps none. Its samples
// are known by those values: if the next record has the same, no counter has moved and it gives none.
type stackSource struct {
	sampleCursor
	symbolizer *symbolize.Symbolizer

	chain records.Callchain // of the sample that was taken last
}

func newStackSource(f *perfdata.File, opts symbolize.Options) *stackSource {
	opts.Unwind = true
	s := session.New(f, nil)
	return &stackSource{sampleCursor: sampleCursor{session: s}, symbolizer: symbolize.New(s, &opts)}
}

func (s *stackSource) close() {
	// Both only read, so a failure does no harm to the result.
	_ = s.symbolizer.Close()
	_ = s.session.Close()
}

// take must be called for each SAMPLE record that decodes. It returns the record's whole
// callchain, which is valid until the next call. found is false if the record gives no sample.
func (s *stackSource) take(stored *records.Sample) (chain records.Callchain, cut session.StackCut, found bool) {
	hasCounters := len(stored.Read.Values) > 0
	for {
		sample := s.peek()
		if sample == nil || !sameReading(sample.Record, stored) {
			return s.chain, cut, found
		}
		s.pending = false
		if !hasCounters {
			return sample.Callchain, sample.StackCut, true
		}

		s.chain = append(s.chain[:0], sample.Callchain...)
		cut = sample.StackCut
		found = true
	}
}

// sameReading reports whether two samples read the same values from the same counters, or both none.
func sameReading(a, b *records.Sample) bool {
	if a.Event != b.Event || !slices.Equal(a.Read.Values, b.Read.Values) {
		return false
	}
	return len(a.Read.Values) == 0 || (a.ID == b.ID && a.TID == b.TID && a.Time == b.Time)
}

// A stackReplacer writes the samples of the converted events anew, with the callchains of a session.
type stackReplacer struct {
	*job
	converted []bool          // by event
	schema    *records.Schema // of the converted events
	stacks    *stackSource

	unwound     int64
	cut         int64 // of those, the stacks that end early
	foreignArch int64 // of those, the ones that do so for their architecture

	decoder records.Decoder
	scratch []byte
	out     encoder
}

func (r *stackReplacer) record(rec *records.Record, next emit) error {
	body, err := r.decoder.Decode(rec)
	if err != nil {
		return r.passOnDamaged(rec, err, next)
	}
	if declaresMeta(body) {
		return r.fold() // it would bring the old attr back
	}
	sample, isSample := body.(*records.Sample)
	if !isSample {
		return next(rec)
	}

	chain, cut, found := r.stacks.take(sample)
	if !found && len(sample.Read.Values) == 0 {
		return errors.Join(fmt.Errorf("%v: this sample cannot be unwound", rec.Pos), r.stacks.session.Err())
	}
	if !r.converted[sample.Event] {
		return next(rec)
	}

	if found {
		r.count(sample, cut)
	} else {
		chain = sample.Callchain
		r.tally("samples that were not unwound, as no counter moved and no reader shows them")
	}
	return r.emitWith(rec, sample, chain, next)
}

// passOnDamaged leaves a record that does not decode to a later [Repair], unless its layout would have to change.
func (r *stackReplacer) passOnDamaged(rec *records.Record, cause error, next emit) error {
	if !r.damageOK {
		return cause
	}
	if rec.Type() != records.TypeSample {
		return next(rec)
	}
	r.tally("records that do not decode")
	return r.drop(rec)
}

func (r *stackReplacer) count(sample *records.Sample, cut session.StackCut) {
	if sample.RegsUser.ABI != 0 { // a kernel thread has no user stack
		r.unwound++
	}
	if cut != 0 {
		r.cut++
	}
	if cut == session.CutArch {
		r.foreignArch++
	}
}

// emitWith passes on a sample in the layout of its converted event, with as much of chain as a record holds.
func (r *stackReplacer) emitWith(rec *records.Record, sample *records.Sample, chain records.Callchain, next emit) error {
	// The decoder reuses the sample's own list, so it must not be left with the session's.
	own := sample.Callchain
	defer func() { sample.Callchain = own }()

	sample.Callchain = nil
	var err error
	r.scratch, err = r.schema.Append(r.scratch[:0], sample)
	if err != nil {
		return fmt.Errorf("%v: %w", rec.Pos, err)
	}

	room := (records.MaxSize - len(r.scratch)) / callchainEntrySize
	if len(chain) > room {
		chain = chain[:room]
		r.tally("unwound stacks that lost their outermost frames to fit in a record")
	}

	sample.Callchain = chain
	inOutput := records.Record{Schema: r.schema, Pos: rec.Pos}
	return r.out.emit(&inOutput, sample, next)
}

func (r *stackReplacer) finish(emit) error {
	if err := r.stacks.session.Err(); err != nil && !r.damageOK {
		return err
	}
	if r.unwound > 0 && r.foreignArch == r.unwound {
		return errors.New("the stacks of this architecture cannot be unwound, and their copies would be lost")
	}

	r.note(fmt.Sprintf("unwound %d stacks", r.unwound))
	if r.cut > 0 {
		r.note(r.stacks.symbolizer.CutSummary())
		r.note(fmt.Sprintf("the output has no copy from which to complete the %d stacks that are cut", r.cut))
	}
	return nil
}
