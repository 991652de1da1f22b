package edit

import (
	"errors"

	"github.com/goperfdata/go-perfdata/internal/cancel"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/writer"
)

// Copy writes f to out through the steps, in order. With no steps and no
// options, out gets the same bytes. Unless a step is [Repair], damage in f is
// an error, and a Path is then left as it was. Without steps, records are decoded
// only to be encoded anew, so one whose content is damaged may be passed on as it is.
//
// Several steps give what one call for each would. Between two of them the
// recording is in a temporary file, uncompressed. The TempDir and the Context of
// the [perfdata.Options] that f was opened with hold for the whole edit.
func Copy(f *perfdata.File, out Output, opts *Options, steps ...Step) (*Report, error) {
	j := newJob(opts)
	steps = j.opts.withImpliedSteps(steps)
	switch len(steps) {
	case 0:
		return j.copy(f, out, nil)
	case 1:
		return j.copy(f, out, steps[0])
	}
	return copyInTurn(f, out, j.opts, steps)
}

// copy writes f to out through one step, which may be nil.
func (j *job) copy(f *perfdata.File, out Output, step Step) (*Report, error) {
	layout, err := f.Layout()
	if err != nil {
		return nil, err
	}
	defer j.release()
	j.file = f
	j.meta = f.Meta()
	j.pipe = j.opts.wantsPipe(layout)

	c := copier{job: j, layout: layout, hasStep: step != nil, toStream: out.Writer != nil}
	c.output = writer.Options{Pipe: j.pipe, Zstd: j.opts.zstdLevel(j.meta, layout), TempDir: f.Options().TempDir}
	if c.hasStep {
		c.stages, err = step.plan(j)

		// A plan ignores what stops its readers, so after a cancellation it may rest on part of the input.
		if stop := cancel.Err(f.Options().Context, f.Options().Name); stop != nil {
			return nil, stop
		}
		if err != nil {
			return nil, err
		}
	}
	if faults := f.Faults(); len(faults) > 0 && !j.damageOK {
		return nil, errors.Join(faults...)
	}

	swapped := j.swap()
	c.reencode = swapped || j.opts.Reencode
	c.chooseStrategy()
	return c.write(out)
}

// A copier decides how the output of a job is laid out, and writes it.
// Each of its strategies sets the order of reading, the last stages and the writer's options.
type copier struct {
	*job
	layout   *perfdata.Layout // of the input
	hasStep  bool
	toStream bool // the output has no path, so it cannot be a directory
	reencode bool // records and features are decoded and encoded again

	stages []stage
	output writer.Options
}

// chooseStrategy applies the strategy that keeps as much of the input's layout as the job allows.
func (c *copier) chooseStrategy() {
	isDirectory := c.layout.Dir != ""
	staysDirectory := !c.hasStep && c.opts.Mode == SameMode && !c.toStream
	changesMode := c.pipe != c.layout.Pipe()
	changesCompression := c.opts.Zstd != 0 || c.opts.Decompress

	switch {
	case isDirectory && !staysDirectory:
		c.flatten()
	case c.hasStep || changesMode:
		c.rebuild()
	case c.reencode && (isDirectory || c.layout.Pipe()):
		c.keepOutline()
	case c.reencode:
		c.rebuild()
	case changesCompression:
		c.keepLayout()
	default:
		c.keepBytes()
	}
}

// keepBytes copies the records as they are stored, without even decompressing them.
func (c *copier) keepBytes() {
	c.order = perfdata.Stored
	c.output.Like = c.layout
	c.output.Zstd = 0
}

// keepLayout unpacks the records, and leaves everything around them where it is.
func (c *copier) keepLayout() {
	c.output.Like = c.layout
	if c.pipe {
		c.stages = append(c.stages, &pipeFeatures{copier: c, features: c.meta.Features})
	}
}

// keepOutline keeps the first records of a pipe and the files of a directory, but no gaps.
func (c *copier) keepOutline() {
	c.layout.Parts = nil
	c.layout.Header.Version1 = false
	c.keepLayout()
}

// flatten makes one file or pipe of a directory.
func (c *copier) flatten() {
	c.order = perfdata.TimeOrder
	c.stages = append(c.stages, c.markRounds())
	c.note("made one file of the directory, without any kcore_dir")
	c.rebuild()
}

// rebuild leaves the layout to the writer.
func (c *copier) rebuild() {
	c.changeMode(c.layout)
	c.preserveOrder()
}

// write runs the records through the stages into out.
func (c *copier) write(out Output) (*Report, error) {
	if c.reencode {
		if err := c.reencodeFeatures(); err != nil {
			return nil, err
		}
	}

	w, err := out.Create(c.meta, &c.output)
	if err != nil {
		return nil, err
	}
	defer w.Abort()

	if c.reencode {
		c.stages = append(c.stages, &reencoder{job: c.job, writer: w})
	}
	if err := c.run(c.stages, c.writeTo(w)); err != nil {
		return nil, err
	}
	return c.finish(w)
}
