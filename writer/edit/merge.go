package edit

import (
	"errors"
	"fmt"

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
// compressed only on request. Many compressed recordings that overlap in time
// pass through a temporary file.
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
	m := &merger{job: j, lastChange: map[int32]uint64{}}
	if err := m.surveyInputs(files); err != nil {
		return nil, err
	}

	j.file = files[0]
	j.pipe = j.opts.Mode == PipeMode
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

	m.spill.tempDir = output.TempDir
	if err := m.interleave(w); err != nil {
		return nil, err
	}
	return j.finish(w)
}

// A merger unites the metadata of its inputs, and then rewrites their records for the united events.
type merger struct {
	*job
	inputs []*mergeInput

	// lastChange has, for each pid and tid, when any input last forks, names or maps it.
	lastChange map[int32]uint64

	units          map[eventKey][]*unitedUnit // the events of the output, by the first of each unit
	addsIdentifier bool                       // samples get an IDENTIFIER that they lacked

	schema           *records.Schema // of the output
	decoder          records.Decoder
	offCPU           replay.OffCPU
	unpackingReaders int // how many compressed inputs have a reader
	spill            spillFile
}

// surveyInputs reads each file once, and fails unless all of them can share an output.
func (m *merger) surveyInputs(files []*perfdata.File) error {
	if len(files) == 0 {
		return errors.New("nothing to merge")
	}

	var provenances provenanceCheck
	names := processNames{}
	for i, f := range files {
		survey, err := surveyInput(f)
		if err != nil {
			return err
		}
		in := survey.mergeInput
		if err := provenances.add(in); err != nil {
			return err
		}

		m.inputs = append(m.inputs, in)
		names.add(i, in, survey.nameChanges)
		for id, time := range survey.lastChange {
			m.lastChange[id] = max(m.lastChange[id], time, in.startTime())
		}
	}
	return names.check(m.inputs)
}

// addRecord adds a record of an input to its batch, in the layout of the output.
func (m *merger) addRecord(in *mergeInput, rec *records.Record) error {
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
	default:
		body = in.withOwnBuildID(body)
		in.rewriteTrailer(body)
		in.rewriteBody(body)
	}

	if err := in.batch.add(m.schema, body, in.time, rec.Pos.Compressed); err != nil {
		return fmt.Errorf("%v: %w", rec.Pos, err)
	}
	return nil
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
	if max(m.lastChange[ids[0]], m.lastChange[ids[1]]) > in.lastTime {
		sample.Time = in.lastTime
		m.tally("off-CPU samples that got the time of their recording's end, as a later recording has their thread id")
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
