// Package edit converts, cuts, cleans, repairs, merges and compares recordings.
//
// [Copy] passes a recording through any number of steps, such as a [Filter]
// and then a [Scrub], into the container that its [Options] ask for. [Merge]
// and [Diff] take several recordings. All of them stream, take any container
// that package perfdata reads, and report what they did.
package edit

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// An Output is where an operation writes.
type Output struct {
	// Path is replaced once the operation has succeeded. It may be an input.
	Path string
	Perm fs.FileMode // for Path; 0 means 0600
	// Writer is used instead of Path if it is not nil.
	Writer io.Writer
}

// Create starts a recording at o, whose Perm stands for that of opts.
func (o Output) Create(meta perfdata.Meta, opts *writer.Options) (*writer.Writer, error) {
	if o.Writer != nil {
		return writer.New(o.Writer, meta, opts)
	}
	own := *cmp.Or(opts, &writer.Options{})
	own.Perm = o.Perm
	return writer.Create(o.Path, meta, &own)
}

// A Mode is a kind of container.
type Mode uint8

// The modes.
const (
	SameMode Mode = iota // that of the input; a directory becomes a file if there are steps
	FileMode
	PipeMode
)

// Options choose the container of the output. nil keeps that of the input.
type Options struct {
	Mode Mode
	// Zstd compresses at this level, and Decompress not at all. With neither,
	// the output is compressed if the input is.
	Zstd       int
	Decompress bool
	ByteOrder  *header.ByteOrder
	// Reencode decodes every record and feature and writes it in canonical form.
	Reencode bool
}

// A Report says what an operation did. In plus Added is Out plus Dropped plus Folded.
type Report struct {
	In      int64 `json:"records_in"`
	Out     int64 `json:"records_out"`
	Dropped int64 `json:"records_dropped"`
	Added   int64 `json:"records_added"`
	// Folded counts records of a pipe's metadata that the output has in its own form.
	Folded        int64            `json:"records_folded"`
	DroppedByType map[string]int64 `json:"dropped_by_type"`
	// Notes describe other changes and losses, a sentence each.
	Notes []string `json:"notes"`
}

// String returns the counts on one line.
func (r *Report) String() string {
	s := fmt.Sprintf("%d records in, %d out, %d dropped", r.In, r.Out, r.Dropped)
	for i, name := range slices.Sorted(maps.Keys(r.DroppedByType)) {
		s += fmt.Sprintf("%s%d %s", map[bool]string{true: " (", false: ", "}[i == 0], r.DroppedByType[name], name)
	}
	if r.Dropped > 0 {
		s += ")"
	}
	if r.Added > 0 {
		s += fmt.Sprintf(", %d added", r.Added)
	}
	if r.Folded > 0 {
		s += fmt.Sprintf(", %d folded into the header", r.Folded)
	}
	return s
}

// A Step is one operation of [Copy]: [Filter], [Scrub], [Retarget] or [Repair].
type Step interface {
	// plan changes the job's metadata and returns the stages that change the records.
	plan(j *job) ([]stage, error)
}

// An emit passes a record on. The record is valid only during the call.
type emit func(*records.Record) error

// A stage is a link in the chain that the records go through.
type stage interface {
	record(rec *records.Record, next emit) error
	// finish passes on what the stage still holds.
	finish(next emit) error
}

// stageFunc is a stage that holds nothing.
type stageFunc func(rec *records.Record, next emit) error

func (f stageFunc) record(rec *records.Record, next emit) error { return f(rec, next) }
func (stageFunc) finish(emit) error                             { return nil }

// A job is one run of an operation.
type job struct {
	file     *perfdata.File
	meta     perfdata.Meta
	opts     Options
	pipe     bool // the output is one
	order    perfdata.Order
	planned  int  // steps before the one that is being planned
	widened  bool // samples get an IDENTIFIER that they lacked
	damageOK bool // the input's damage is noted instead of returned

	report  Report
	dropped map[records.Type]*int64
	tallies map[string]int64
}

func newJob(opts *Options) *job {
	return &job{opts: *cmp.Or(opts, &Options{}), dropped: map[records.Type]*int64{}, tallies: map[string]int64{}}
}

// drop counts a record that goes no further. It returns nil, so that a stage can end with it.
func (j *job) drop(rec *records.Record) error {
	n := j.dropped[rec.Type()]
	if n == nil {
		n = new(int64)
		j.dropped[rec.Type()] = n
	}
	*n++
	return nil
}

func (j *job) note(text string) {
	const most = 100
	if len(j.report.Notes) < most && !slices.Contains(j.report.Notes, text) {
		j.report.Notes = append(j.report.Notes, text)
	}
}

// tally counts an occurrence for a note of the form "what: n".
func (j *job) tally(what string) { j.tallies[what]++ }

func (j *job) dropFeature(id features.ID, why string) {
	j.meta.Features.Delete(id)
	j.note(fmt.Sprintf("dropped feature %v: %s", id, why))
}

// An encoder passes on changed records. Each stage has its own, because the next may still be reading its bytes.
type encoder struct{ rec records.Record }

func (e *encoder) emit(from *records.Record, body records.Body, next emit) error {
	b, err := from.Schema.Append(e.rec.Bytes[:0], body)
	if err != nil {
		return fmt.Errorf("%v: %w", from.Pos, err)
	}
	e.rec = records.Record{Bytes: b, Schema: from.Schema, Pos: from.Pos}
	return next(&e.rec)
}

// finish closes the output and completes the report.
func (j *job) finish(w *writer.Writer) (*Report, error) {
	r := &j.report
	r.Out, r.DroppedByType = w.Written(), map[string]int64{}
	for t, n := range j.dropped {
		r.Dropped += *n
		r.DroppedByType[t.String()] = *n
	}
	r.Folded = r.In + r.Added - r.Out - r.Dropped
	for _, what := range slices.Sorted(maps.Keys(j.tallies)) {
		r.Notes = append(r.Notes, fmt.Sprintf("%s: %d", what, j.tallies[what]))
	}
	if r.Notes == nil {
		r.Notes = []string{}
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	return r, nil
}
