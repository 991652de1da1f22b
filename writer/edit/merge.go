package edit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// Merge writes the records of several recordings to out, in time order.
//
// Equal events become one, ids that collide are renumbered, and build ids and
// tracepoint formats are united. Recordings from different machines or boots
// are refused, since their process ids, kernel maps and clocks have nothing to
// do with each other. The output is a file unless opts asks for a pipe, and is
// compressed only on request.
func Merge(files []*perfdata.File, out Output, opts *Options) (*Report, error) {
	if len(files) == 0 {
		return nil, errors.New("nothing to merge")
	}
	inputs := make([]*input, len(files))
	for i, f := range files {
		var err error
		if inputs[i], err = examine(f); err != nil {
			return nil, err
		}
		for _, earlier := range inputs[:i] {
			if why := earlier.conflict(inputs[i]); why != "" {
				return nil, fmt.Errorf("cannot merge %s and %s: %s", earlier.name, inputs[i].name, why)
			}
		}
	}
	j := newJob(opts)
	j.file, j.pipe = files[0], j.opts.Mode == PipeMode
	if err := j.uniteMeta(inputs); err != nil {
		return nil, err
	}
	j.swap()
	j.changeMode(&perfdata.Layout{})
	w, err := out.Create(j.meta, &writer.Options{Pipe: j.pipe, Zstd: j.opts.Zstd})
	if err != nil {
		return nil, err
	}
	defer w.Abort()
	if err := j.interleave(inputs, w); err != nil {
		return nil, err
	}
	return j.finish(w)
}

func (j *job) interleave(inputs []*input, w *writer.Writer) error {
	var live []*input
	for _, in := range inputs {
		in.reader = in.file.Records(perfdata.TimeOrder)
		defer in.reader.Close()
		if in.time = max(in.first, 1) - 1; in.advance() {
			live = append(live, in)
		}
	}
	m := merger{job: j, schema: w.Schema(), rounds: j.markRounds(), seen: map[records.Type]bool{}}
	for sink := j.writeTo(w); len(live) > 0; j.report.In++ {
		in := slices.MinFunc(live, func(a, b *input) int { return cmp.Compare(a.time, b.time) })
		if err := m.record(in, in.reader.Record(), sink); err != nil {
			return err
		}
		if !in.advance() {
			live = slices.DeleteFunc(live, func(other *input) bool { return other == in })
		}
	}
	var errs []error
	for _, in := range inputs {
		errs = append(errs, in.reader.Err())
	}
	return errors.Join(errs...)
}

// advance moves to the next record. One without a time stays next to the one before it.
func (in *input) advance() bool {
	if !in.reader.Next() {
		return false
	}
	if t, _ := in.reader.Record().Time(); t != 0 && t != math.MaxUint64 {
		in.time = t
	}
	return true
}

// A merger rewrites the records of the inputs for the united events.
type merger struct {
	*job
	schema  *records.Schema
	rounds  stage
	seen    map[records.Type]bool
	decoder records.Decoder
	out     encoder
}

func (m *merger) record(in *input, rec *records.Record, next emit) error {
	body, err := m.decoder.Decode(rec)
	if err != nil {
		return err
	}
	if declaresMeta(body) {
		return m.fold()
	}
	switch b := body.(type) {
	case *records.Sample:
		b.Event, b.ID, b.StreamID = in.events[b.Event], in.id(b.ID), in.id(b.StreamID)
		if b.ID == 0 {
			b.ID = in.firstID[b.Event]
		}
		in.renumber(&b.Read)
		// The largest samples have no room for the id that tells events apart.
		if stack := &b.StackUser; len(rec.Bytes)+8 > records.MaxSize && stack.Size >= 16 && m.widened {
			stack.Size -= 8
			stack.Data = stack.Data[:min(uint64(len(stack.Data)), stack.Size)]
			m.tally("stack copies that were shortened by 8 bytes")
		}
	case *records.FinishedRound:
		return m.drop(rec)
	case *records.FinishedInit, *records.ThreadMap, *records.CPUMap, *records.TimeConv:
		if m.seen[rec.Type()] { // perf expects one of each
			return m.drop(rec)
		}
		m.seen[rec.Type()] = true
	default:
		in.rewrite(body)
	}
	from := records.Record{Schema: m.schema, Pos: rec.Pos}
	return m.out.emit(&from, body, func(rec *records.Record) error { return m.rounds.record(rec, next) })
}

func (in *input) id(old uint64) uint64 {
	if id, ok := in.ids[old]; ok {
		return id
	}
	return old
}

func (in *input) renumber(c *records.Counts) {
	for i := range c.Values {
		c.Values[i].ID = in.id(c.Values[i].ID)
	}
}

func (in *input) rewrite(body records.Body) {
	if t := fieldOf[records.SampleID](body, "SampleID"); t != nil {
		t.Event, t.ID, t.StreamID = in.events[t.Event], in.id(t.ID), in.id(t.StreamID)
		if !in.taken[t.ID] {
			t.ID = 0
		}
		// What perf synthesized describes the start of this recording, not of the merged one.
		if t.Time == 0 {
			t.Time = in.time
		}
	}
	switch b := body.(type) {
	case *records.Mmap2:
		if id, ok := in.ownBuildIDs[string(b.Filename)]; ok && len(b.BuildID) == 0 {
			b.BuildID = id
		}
	case *records.Read:
		in.renumber(&b.Counts)
	case *records.Lost:
		b.ID = in.id(b.ID)
	case *records.Throttle:
		b.ID, b.StreamID = in.id(b.ID), in.id(b.StreamID)
	case *records.Unthrottle:
		b.ID, b.StreamID = in.id(b.ID), in.id(b.StreamID)
	case *records.EventUpdate:
		b.ID = in.id(b.ID)
	case *records.IDIndex:
		for i := range b.Entries {
			b.Entries[i].ID = in.id(b.Entries[i].ID)
		}
	}
}
