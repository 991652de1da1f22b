package edit

import (
	"fmt"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/compat"
	"github.com/goperfdata/go-perfdata/internal/counters"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// Retarget is a step that makes a recording readable by one version of perf.
// It shrinks attrs, joins deferred callchains, and drops the records and
// features that the version would stop at. The [Report] says what changed.
// A record that does not decode is an error; [Repair] drops such records.
type Retarget struct {
	// Version is that of perf, such as "6.1". One that lies between 6.1, 6.12 and 7.3 counts as the older.
	Version string
}

func (r Retarget) plan(j *job) ([]stage, error) {
	version, err := compat.Find(r.Version)
	if err != nil {
		return nil, err
	}
	j.lateMeta()

	var stages []stage
	if !version.Knows(records.TypeCallchainDeferred) {
		stages = append(stages, j.joinDeferred()...)
	}
	if err := j.fitMeta(&version); err != nil {
		return nil, err
	}
	if !version.ThreadCounts {
		stages = append(stages, j.sumThreadCounts()...)
	}

	mending, err := j.mend()
	if err != nil {
		return nil, err
	}
	return append(stages, &recordFitter{job: j, version: version, mending: mending}), nil
}

// fitMeta removes from the events and features what the version would stop at.
func (j *job) fitMeta(version *compat.Version) error {
	for i := range j.meta.Events {
		if err := j.fitAttr(&j.meta.Events[i], version); err != nil {
			return err
		}
	}
	for _, section := range j.meta.Features.Sections() {
		hasFeatureRecord := j.pipe && section.ID != features.IDSimpleperfFile2
		if hasFeatureRecord && section.ID > version.LastFeature {
			j.dropFeature(section.ID, "perf "+version.Name+" stops at it in a pipe")
		}
	}
	return nil
}

// fitAttr clears the settings of an event that the version does not know.
func (j *job) fitAttr(event *header.Event, version *compat.Version) error {
	attr := &event.Attr
	before := *attr

	attr.Flags &= bitsUpTo(version.LastFlag)
	attr.BranchSampleType &= bitsUpTo(version.LastBranch)
	attr.SampleType &= bitsUpTo(header.SampleWeightStruct)
	if attr.Size > version.AttrSize || attr.MinSize() > version.AttrSize {
		if err := j.shrinkAttr(attr, version.AttrSize); err != nil {
			return err
		}
	}

	before.Size = attr.Size // a smaller size alone loses no setting
	if before != *attr {
		j.note(fmt.Sprintf("cleared the settings of event %s that perf %s does not know", event.Name, version.Name))
		j.opts.Reencode = true // some of them change the layout of samples
	}
	return nil
}

// bitsUpTo returns a mask of the given bit and all below it.
func bitsUpTo[T ~uint64](highest T) T { return highest<<1 - 1 }

// shrinkAttr clears the fields that lie beyond size bytes.
func (j *job) shrinkAttr(attr *header.Attr, size uint32) error {
	encoded, err := attr.Append(nil, header.LittleEndian)
	if err != nil {
		return err
	}
	if err := attr.Decode(encoded[:size], header.LittleEndian); err != nil {
		return err
	}
	j.note(fmt.Sprintf("shrank attrs from %d to %d bytes", len(encoded), size))
	return nil
}

// A recordFitter drops the records, and the parts of samples, that a version does not know.
// It sends the rest through the stages that mend a recording for any perf.
type recordFitter struct {
	*job
	version compat.Version
	mending []stage
	entries []emit // leads into each of mending; made when the first record comes

	decoder records.Decoder
	out     encoder
}

func (f *recordFitter) record(rec *records.Record, next emit) error {
	if !f.version.Knows(rec.Type()) {
		return f.drop(rec)
	}
	body, err := f.decoder.Decode(rec)
	if err != nil && !f.damageOK {
		return err
	}

	switch body := body.(type) {
	case *records.Auxtrace:
		if f.pipe && !f.version.SkipsStoredTrace {
			f.note("perf " + f.version.Name + " reads a pipe with hardware trace only from standard input; " +
				"--file lets it open the output by name")
		}
	case *records.Sample:
		hasSIMD := (body.RegsUser.ABI|body.RegsIntr.ABI)&records.ABISIMD != 0
		if hasSIMD && f.opts.Reencode {
			body.RegsUser.ABI &^= records.ABISIMD
			body.RegsIntr.ABI &^= records.ABISIMD
			f.tally("samples that lost their SIMD registers")
			return f.out.emit(rec, body, f.mendInto(next)[0])
		}
		if !compat.Misaligned(rec) {
			return next(rec) // there is nothing to mend, and this saves decoding it again
		}
	}
	return f.mendInto(next)[0](rec)
}

func (f *recordFitter) mendInto(next emit) []emit {
	if f.entries == nil {
		f.entries = link(f.mending, next)
	}
	return f.entries
}

func (f *recordFitter) finish(next emit) error {
	return finishAll(f.mending, f.mendInto(next))
}

// A threadSummer turns the read values of inherited events, which count each thread
// apart, into one running total for each id, of which an older perf takes the differences.
type threadSummer struct {
	events  []header.Event // as the input has them
	tracker counters.Tracker
	totals  map[counters.Key]uint64 // by keys without an owner
	sample  records.Sample
	out     encoder
}

// sumThreadCounts returns a threadSummer if the recording needs one.
func (j *job) sumThreadCounts() []stage {
	countsByThread := func(e header.Event) bool {
		return e.Attr.Flags&header.FlagInherit != 0 && e.Attr.SampleType&header.SampleRead != 0
	}
	if !slices.ContainsFunc(j.meta.Events, countsByThread) {
		return nil
	}
	summer := &threadSummer{events: j.meta.Clone().Events, totals: map[counters.Key]uint64{}}

	// Without the flag, no reader takes the totals for a thread's.
	for i, event := range j.meta.Events {
		if countsByThread(event) {
			j.meta.Events[i].Attr.Flags &^= header.FlagInherit
		}
	}
	j.order = perfdata.TimeOrder
	j.note("summed the read values of inherited events over their threads")
	return []stage{summer}
}

func (s *threadSummer) record(rec *records.Record, next emit) error {
	sample := &s.sample
	if rec.Type() != records.TypeSample || sample.Decode(rec) != nil {
		return next(rec)
	}
	if len(sample.Read.Values) == 0 || sample.Event >= len(s.events) {
		return next(rec)
	}

	for i, delta := range s.tracker.Deltas(rec.Schema, s.events, sample) {
		key := delta.Key
		key.Owner = 0
		s.totals[key] += delta.Value
		sample.Read.Values[i].Value = s.totals[key]
	}
	return s.out.emit(rec, sample, next)
}

func (*threadSummer) finish(emit) error { return nil }
