package edit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// Merge writes the records of several recordings to out, in time order.
//
// Equal events become one, ids that collide are renumbered, and build ids, stored symbols and
// tracepoint formats are united. Recordings from different machines or boots
// are refused, since their process ids, kernel maps and clocks have nothing to
// do with each other. The output is a file unless opts asks for a pipe, and is
// compressed only on request.
func Merge(files []*perfdata.File, out Output, opts *Options) (*Report, error) {
	j := newJob(opts)
	steps := j.opts.withImpliedSteps(nil)
	if len(steps) == 0 || len(files) == 0 {
		return j.merge(files, out)
	}

	first := newJob(&Options{Mode: j.opts.Mode})
	input := &stepInput{file: files[0]}
	defer input.discard()
	write := func(merged Output) (*Report, error) { return first.merge(files, merged) }
	if err := input.advance(first, write, "the merged recording"); err != nil {
		return nil, err
	}
	return input.runSteps([]*job{first}, steps, out, j.opts)
}

// merge is Merge without the steps that its options imply.
func (j *job) merge(files []*perfdata.File, out Output) (*Report, error) {
	inputs, err := surveyInputs(files)
	if err != nil {
		return nil, err
	}

	j.file = files[0]
	j.pipe = j.opts.Mode == PipeMode
	m := &merger{job: j, inputs: inputs, seen: map[records.Type]bool{}}
	if err := m.uniteMeta(); err != nil {
		return nil, err
	}
	j.swap()
	j.changeMode(&perfdata.Layout{})

	output := writer.Options{Pipe: j.pipe, Zstd: j.opts.Zstd, TempDir: j.file.Options().TempDir}
	w, err := out.Create(j.meta, &output)
	if err != nil {
		return nil, err
	}
	defer w.Abort()
	if err := m.interleave(w); err != nil {
		return nil, err
	}
	return j.finish(w)
}

// surveyInputs reads each file once, and fails unless all of them can share an output.
func surveyInputs(files []*perfdata.File) ([]*mergeInput, error) {
	if len(files) == 0 {
		return nil, errors.New("nothing to merge")
	}

	var inputs []*mergeInput
	for _, f := range files {
		in, err := newMergeInput(f)
		if err != nil {
			return nil, err
		}
		for _, earlier := range inputs {
			if why := mergeConflict(earlier, in); why != "" {
				return nil, fmt.Errorf("cannot merge %s and %s: %s", earlier.name, in.name, why)
			}
		}
		inputs = append(inputs, in)
	}
	return inputs, nil
}

// A merger unites the metadata of its inputs, and then rewrites their records for the united events.
type merger struct {
	*job
	inputs []*mergeInput

	addsIdentifier bool                  // samples get an IDENTIFIER that they lacked
	seen           map[records.Type]bool // of the types that the output has only one record of

	schema  *records.Schema // of the output
	decoder records.Decoder
	offCPU  replay.OffCPU
	out     encoder
}

// interleave reads all inputs side by side, each in time order, and always writes the earliest
// of their current records. Inputs are few, so it looks at each of them instead of keeping a heap.
// A record that its own reader gives late keeps that place.
func (m *merger) interleave(w *writer.Writer) error {
	m.schema = w.Schema()
	next := link([]stage{m.markRounds(), &orderKeeper{job: m.job}}, m.writeTo(w))[0]

	var unfinished []*mergeInput
	for _, in := range m.inputs {
		in.open()
		defer in.reader.Close()
		if in.advance() {
			unfinished = append(unfinished, in)
		}
	}

	for len(unfinished) > 0 {
		in := slices.MinFunc(unfinished, func(a, b *mergeInput) int { return cmp.Compare(a.time, b.time) })
		m.report.In++
		if err := m.record(in, in.reader.Record(), next); err != nil {
			return err
		}
		if !in.advance() {
			unfinished = slices.DeleteFunc(unfinished, func(other *mergeInput) bool { return other == in })
		}
	}

	var errs []error
	for _, in := range m.inputs {
		errs = append(errs, in.reader.Err())
	}
	return errors.Join(errs...)
}

// record passes on a record of an input in the layout of the output.
func (m *merger) record(in *mergeInput, rec *records.Record, next emit) error {
	body, err := m.decoder.Decode(rec)
	if err != nil {
		return err
	}
	if declaresMeta(body) {
		return m.fold()
	}

	switch b := body.(type) {
	case *records.Sample:
		m.keepBeforeReuse(in, b, rec.Schema.ByteOrder())
		in.rewriteSample(b)
		m.makeRoomForIdentifier(b, len(rec.Bytes))
	case *records.FinishedRound:
		return m.drop(rec) // the output has rounds of its own
	case *records.FinishedInit, *records.ThreadMap, *records.CPUMap, *records.TimeConv:
		if m.seen[rec.Type()] {
			return m.drop(rec) // perf expects one of each
		}
		m.seen[rec.Type()] = true
	default:
		body = in.withOwnBuildID(body)
		in.rewriteTrailer(body)
		in.rewriteBody(body)
	}

	inOutput := records.Record{Schema: m.schema, Pos: rec.Pos}
	return m.out.emit(&inOutput, body, next)
}

// keepBeforeReuse protects an off-CPU sample at perf's dummy time, which readers sort after all
// else. If another input goes on to change its thread, the sample would get that thread's later
// name and maps. It then gets the time at which its own recording ends.
func (m *merger) keepBeforeReuse(in *mergeInput, sample *records.Sample, order header.ByteOrder) {
	hasDummyTime := sample.Time != replay.Time(sample.Time)
	if !hasDummyTime || !replay.IsOffCPU(&in.meta.Events[sample.Event]) {
		return
	}

	ids := [...]int32{sample.PID, sample.TID}
	if m.offCPU.Decode(sample.Raw, order) {
		ids = [...]int32{m.offCPU.PID, m.offCPU.TID}
	}
	for _, other := range m.inputs {
		if other.changesAfter(ids[0], in.lastTime) || other.changesAfter(ids[1], in.lastTime) {
			sample.Time = in.lastTime
			m.tally("off-CPU samples that got the time of their recording's end, as a later recording has their thread id")
			return
		}
	}
}

// makeRoomForIdentifier shortens the stack copy of a sample that is too large to take the id that tells events apart.
func (m *merger) makeRoomForIdentifier(sample *records.Sample, recordSize int) {
	const idSize = 8

	stack := &sample.StackUser
	fits := !m.addsIdentifier || recordSize+idSize <= records.MaxSize
	if fits || stack.Size < 2*idSize {
		return
	}
	stack.Size -= idSize
	if uint64(len(stack.Data)) > stack.Size {
		stack.Data = stack.Data[:stack.Size]
	}
	m.tally("stack copies that were shortened by 8 bytes")
}
