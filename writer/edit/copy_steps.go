package edit

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/atomicfile"
	"github.com/goperfdata/go-perfdata/perfdata"
)

// withImpliedSteps adds the steps that the options and the other steps ask for.
func (o Options) withImpliedSteps(steps []Step) []Step {
	return o.withUnwindStep(o.withSymbolsStep(withPruneSteps(steps)))
}

// copyInTurn runs each of several steps as a job of its own, on the output of the one before.
//
// A step may read its whole input before it plans, as a Filter does to learn what its samples
// need. With a recording between any two steps, what it reads is what it will be given.
func copyInTurn(f *perfdata.File, out Output, opts Options, steps []Step) (*Report, error) {
	layout, err := f.Layout()
	if err != nil {
		return nil, err
	}

	opts.Zstd = opts.zstdLevel(f.Meta(), layout)

	input := &stepInput{file: f}
	defer input.discard()
	return input.runSteps(nil, steps, out, opts)
}

// runSteps runs the steps on the input, which the given jobs have made.
func (in *stepInput) runSteps(jobs []*job, steps []Step, out Output, opts Options) (*Report, error) {
	// Only the last step compresses and changes the byte order.
	between := Options{Mode: opts.Mode, Decompress: true}

	original := in.file.Options().Name
	for i, step := range steps[:len(steps)-1] {
		j := newJob(&between)
		j.damageOK = slices.ContainsFunc(steps[i:], isRepair)
		write := func(next Output) (*Report, error) { return j.copy(in.file, next, step) }
		if err := in.advance(j, write, outputName(original, i+1)); err != nil {
			return nil, err
		}
		jobs = append(jobs, j)
	}

	final := newJob(&opts)
	if _, err := final.copy(in.file, out, steps[len(steps)-1]); err != nil {
		return nil, err
	}
	return sumReports(append(jobs, final)), nil
}

// outputName returns what stands in errors for the recording that a step has made of an input.
func outputName(input string, step int) string {
	name := fmt.Sprintf("the output of step %d", step)
	if input != "" {
		name += " on " + input
	}
	return name
}

// sumReports returns one report for finished jobs of which each read the output of the one before.
func sumReports(jobs []*job) *Report {
	in := jobs[0].report.In
	total := &Report{In: in, Out: in, DroppedByType: map[string]int64{}, Notes: []string{}}
	for _, j := range jobs {
		// A pipe begins with records that its writer made of the metadata.
		madeByWriter := j.report.In - total.Out
		total.Added += madeByWriter + j.report.Added
		total.Out = j.report.Out
		total.Dropped += j.report.Dropped
		total.Folded += j.report.Folded
		for name, count := range j.report.DroppedByType {
			total.DroppedByType[name] += count
		}
	}

	// As in the report of one job, notes on the metadata come before those on the records.
	var onMeta, onRecords []string
	for _, j := range jobs {
		onMeta = append(onMeta, j.report.Notes[:j.metaNotes]...)
		onRecords = append(onRecords, j.report.Notes[j.metaNotes:]...)
	}
	for _, note := range slices.Concat(onMeta, onRecords) {
		if !slices.Contains(total.Notes, note) {
			total.Notes = append(total.Notes, note)
		}
	}
	return total
}

func isRepair(step Step) bool {
	switch step.(type) {
	case Repair, *Repair:
		return true
	}
	return false
}

// A stepInput is the recording that the next step reads: the caller's, and then a temporary one.
type stepInput struct {
	file *perfdata.File
	dir  string // the temporary folder that holds file; empty for the caller's
}

// advance runs a job by calling write, and puts its output in the place of the input. name stands for it in errors.
func (in *stepInput) advance(j *job, write func(Output) (*Report, error), name string) error {
	// The recording may not be scrubbed yet, so nobody else may read it, and it must not outlast a signal.
	outer := in.file.Options()
	dir, err := atomicfile.NewScratchDir(outer.TempDir, "perfdata-")
	if err != nil {
		return err
	}
	next := stepInput{dir: dir}
	path := filepath.Join(dir, "step.data")

	if _, err := write(Output{Path: path}); err != nil {
		next.discard()
		return err
	}

	// No file says whether its samples have this field.
	pointerAuth := slices.ContainsFunc(j.meta.Events, func(e header.Event) bool { return e.PointerAuth })
	next.file, err = perfdata.Open(path, &perfdata.Options{
		Name:        name,
		PointerAuth: pointerAuth,
		TempDir:     outer.TempDir,
		Context:     outer.Context,
	})
	if err != nil {
		next.discard()
		return err
	}

	in.discard()
	*in = next
	return nil
}

// discard removes a temporary recording. A failure to do so does no harm to the result.
func (in *stepInput) discard() {
	if in.dir == "" {
		return
	}
	if in.file != nil {
		_ = in.file.Close()
	}
	atomicfile.RemoveScratchDir(in.dir)
}
