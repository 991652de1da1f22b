package edit

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// maxNotes bounds the notes of a report, as a damaged recording could cause one for each record.
const maxNotes = 100

// A job is one run of one step, or of a merge, from its input to its output.
//
// The step first plans: it may read the file as often as it likes, changes meta into that of the
// output, and returns its stages. Then the records run through the stages into a writer. On the
// way the job counts what becomes of each record, and collects the notes of the report.
type job struct {
	file     *perfdata.File // holds exactly the records that the first stage will get
	meta     perfdata.Meta  // of the output
	opts     Options
	pipe     bool           // the output is a pipe
	order    perfdata.Order // in which the stages get the records
	damageOK bool           // the input's damage is noted instead of returned
	pruning  bool           // the samples were chosen by the step before
	releases []func()       // free what the plan has opened, when the job ends

	report    Report
	metaNotes int                     // how many of the report's notes were there before the first record ran
	dropped   map[records.Type]*int64 // pointers, so that a drop costs one lookup
	tallies   map[string]int64
}

func newJob(opts *Options) *job {
	j := &job{
		dropped: map[records.Type]*int64{},
		tallies: map[string]int64{},
	}
	if opts != nil {
		j.opts = *opts
	}
	return j
}

func (j *job) release() {
	for _, release := range j.releases {
		release()
	}
}

// drop counts a record that goes no further. It returns nil, so that a stage can end with it.
func (j *job) drop(rec *records.Record) error {
	count := j.dropped[rec.Type()]
	if count == nil {
		count = new(int64)
		j.dropped[rec.Type()] = count
	}
	*count++
	return nil
}

// fold counts a record of metadata that goes no further because the output has
// it in its own form. It returns nil, so that a stage can end with it.
func (j *job) fold() error {
	j.report.Folded++
	return nil
}

// note adds a sentence to the report, unless it is there already.
func (j *job) note(text string) {
	if len(j.report.Notes) < maxNotes && !slices.Contains(j.report.Notes, text) {
		j.report.Notes = append(j.report.Notes, text)
	}
}

// tally counts an occurrence for a note of the form "what: n".
func (j *job) tally(what string) { j.tallies[what]++ }

// dropFeature leaves a feature out of the output, and notes why.
func (j *job) dropFeature(id features.ID, why string) {
	j.meta.Features.Delete(id)
	j.note(fmt.Sprintf("dropped feature %v: %s", id, why))
}

// lateMeta adds the events, names, ids and features that records declare in mid-stream to the job's.
// It shows each record to the visitors on the way.
func (j *job) lateMeta(visitors ...func(*records.Record)) {
	reader := j.file.Records(perfdata.FileOrder)
	defer reader.Close()
	for reader.Next() { // damage shows when the records are read again
		for _, visit := range visitors {
			visit(reader.Record())
		}
	}
	atStart := j.file.Meta()
	atEnd := reader.Meta()

	for i, event := range atEnd.Events {
		if i < len(j.meta.Events) {
			j.meta.Events[i].Name = event.Name
			j.meta.Events[i].IDs = event.IDs
		} else {
			j.meta.Events = append(j.meta.Events, event)
		}
	}
	for _, section := range atEnd.Features.Sections() {
		if !atStart.Features.Has(section.ID) {
			j.meta.Features.PutSection(section)
		}
	}
}

// run reads the job's file through the stages.
func (j *job) run(stages []stage, sink emit) error {
	j.metaNotes = len(j.report.Notes)
	inputs := link(stages, sink)
	first := inputs[0]

	reader := j.file.Records(j.order)
	defer reader.Close()
	rec := reader.Record()
	for reader.Next() {
		j.report.In++
		if err := first(rec); err != nil {
			return err
		}
	}
	if err := j.damage(reader.Err()); err != nil {
		return err
	}
	return finishAll(stages, inputs)
}

// damage returns a reader's error, without the damage that the job is there to repair.
func (j *job) damage(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var remaining []error
		for _, part := range joined.Unwrap() {
			remaining = append(remaining, j.damage(part))
		}
		return errors.Join(remaining...)
	}

	isDamage := errors.Is(err, perfdata.ErrCorrupt) || errors.Is(err, perfdata.ErrTruncated)
	if isDamage && j.damageOK {
		j.note("lost what follows " + err.Error())
		return nil
	}
	return err
}

// writeTo returns the end of a chain. It counts the records of metadata that w takes into its header.
func (j *job) writeTo(w *writer.Writer) emit {
	return func(rec *records.Record) error {
		if t := rec.Type(); t.Kernel() || !replay.IsMetadata(t) {
			return w.Copy(rec)
		}

		before := w.Written()
		if err := w.Copy(rec); err != nil {
			return err
		}
		if w.Written() == before {
			return j.fold()
		}
		return nil
	}
}

// finish completes the report and closes the output. If a record is
// unaccounted for, it fails and leaves the output to be aborted.
func (j *job) finish(w *writer.Writer) (*Report, error) {
	report := &j.report
	report.Out = w.Written()

	report.DroppedByType = map[string]int64{}
	for t, count := range j.dropped {
		report.Dropped += *count
		report.DroppedByType[t.String()] += *count
	}

	for _, what := range slices.Sorted(maps.Keys(j.tallies)) {
		report.Notes = append(report.Notes, fmt.Sprintf("%s: %d", what, j.tallies[what]))
	}
	if report.Notes == nil {
		report.Notes = []string{} // a list in JSON, not null
	}

	if err := report.checkBalance(); err != nil {
		return nil, err
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	return report, nil
}
