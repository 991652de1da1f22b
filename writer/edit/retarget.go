package edit

import (
	"fmt"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/compat"
	"github.com/goperfdata/go-perfdata/internal/counters"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// Retarget is a step that makes a recording readable by one version of perf.
// It shrinks attrs, joins deferred callchains, and drops the records and
// features that the version would stop at. The [Report] says what changed.
type Retarget struct {
	// Version is that of perf, such as "6.1". One that lies between 6.1, 6.12 and 7.3 counts as the older.
	Version string
}

func (r Retarget) plan(j *job) ([]stage, error) {
	v, err := compat.Find(r.Version)
	if err != nil {
		return nil, err
	}
	j.lateMeta()
	var stages []stage
	if !v.Knows(records.TypeCallchainDeferred) {
		stages = j.joinDeferred()
	}
	for i := range j.meta.Events {
		if err := j.fitAttr(&j.meta.Events[i], &v); err != nil {
			return nil, err
		}
	}
	for _, sec := range j.meta.Features.Sections() {
		if j.pipe && sec.ID > v.LastFeature {
			j.dropFeature(sec.ID, "perf "+v.Name+" stops at it in a pipe")
		}
	}
	if !v.ThreadCounts {
		stages = append(stages, j.sumThreadCounts()...)
	}
	var sample records.Sample
	var out encoder
	stages = append(stages, stageFunc(func(rec *records.Record, next emit) error {
		switch t := rec.Type(); {
		case !v.Knows(t):
			return j.drop(rec)
		case t == records.TypeAuxtrace && j.pipe && v.Name == "6.1":
			j.note("perf 6.1 reads a pipe with hardware trace only from standard input; --file lets it open the output by name")
		case t == records.TypeSample && j.opts.Reencode && sample.Decode(rec) == nil && (sample.RegsUser.ABI|sample.RegsIntr.ABI)&records.ABISIMD != 0:
			sample.RegsUser.ABI &^= records.ABISIMD
			sample.RegsIntr.ABI &^= records.ABISIMD
			j.tally("samples that lost their SIMD registers")
			return out.emit(rec, &sample, next)
		}
		return next(rec)
	}))
	mend, err := j.mend()
	return append(stages, mend...), err
}

// sumThreadCounts turns the read values of inherited events, which count each thread
// apart, into one running total for each id, of which an older perf takes the differences.
func (j *job) sumThreadCounts() []stage {
	if !slices.ContainsFunc(j.meta.Events, func(e header.Event) bool {
		return e.Attr.Flags&header.FlagInherit != 0 && e.Attr.SampleType&header.SampleRead != 0
	}) {
		return nil
	}
	events := j.meta.Clone().Events
	for i := range j.meta.Events {
		if a := &j.meta.Events[i].Attr; a.SampleType&header.SampleRead != 0 {
			a.Flags &^= header.FlagInherit // so that no reader takes the totals for a thread's
		}
	}
	j.order = perfdata.TimeOrder
	j.note("summed the read values of inherited events over their threads")
	var sample records.Sample
	var tracker counters.Tracker
	var out encoder
	totals := map[counters.Key]uint64{}
	return []stage{stageFunc(func(rec *records.Record, next emit) error {
		if rec.Type() != records.TypeSample || sample.Decode(rec) != nil || len(sample.Read.Values) == 0 || sample.Event >= len(events) {
			return next(rec)
		}
		for i, d := range tracker.Deltas(rec.Schema, events, &sample) {
			d.Key.Owner = 0
			totals[d.Key] += d.Value
			sample.Read.Values[i].Value = totals[d.Key]
		}
		return out.emit(rec, &sample, next)
	})}
}

// fitAttr clears what the version does not know.
func (j *job) fitAttr(e *header.Event, v *compat.Version) error {
	old := e.Attr
	a := &e.Attr
	a.Flags &= v.LastFlag<<1 - 1
	a.BranchSampleType &= v.LastBranch<<1 - 1
	a.SampleType &= header.SampleWeightStruct<<1 - 1
	if a.Size > v.AttrSize || a.MinSize() > v.AttrSize {
		b, err := a.Append(nil, header.LittleEndian)
		if err == nil {
			err = a.Decode(b[:v.AttrSize], header.LittleEndian)
		}
		if err != nil {
			return err
		}
		j.note(fmt.Sprintf("shrank attrs from %d to %d bytes", len(b), v.AttrSize))
	}
	if old.Size = a.Size; old != *a {
		j.note(fmt.Sprintf("cleared the settings of event %s that perf %s does not know", e.Name, v.Name))
		j.opts.Reencode = true // some of them change the layout of samples
	}
	return nil
}
