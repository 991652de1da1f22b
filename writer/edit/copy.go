package edit

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// Copy writes f to out through the steps, in order. With no steps and no
// options, out gets the same bytes. Unless a step is [Repair], damage in f is
// an error, and a Path is then left as it was.
func Copy(f *perfdata.File, out Output, opts *Options, steps ...Step) (*Report, error) {
	layout, err := f.Layout()
	if err != nil {
		return nil, err
	}
	j := newJob(opts)
	j.file, j.meta = f, f.Meta()
	j.pipe = j.opts.Mode == PipeMode || j.opts.Mode == SameMode && layout.Pipe()
	level := j.level(layout)
	var stages []stage
	for _, step := range steps {
		more, err := step.plan(j)
		if err != nil {
			return nil, err
		}
		stages = append(stages, more...)
		j.planned++
	}
	if faults := f.Faults(); len(faults) > 0 && !j.damageOK {
		return nil, errors.Join(faults...)
	}

	wo := writer.Options{Pipe: j.pipe, Zstd: level}
	swap := j.swap()
	flatten := layout.Dir != "" && (len(steps) > 0 || j.opts.Mode != SameMode || out.Writer != nil)
	switch {
	case flatten:
		j.order, stages = perfdata.TimeOrder, append(stages, j.markRounds())
		j.note("made one file of the directory, without any kcore_dir")
		fallthrough
	case len(steps) > 0 || j.pipe != layout.Pipe():
		j.changeMode(layout)
	case !j.opts.Reencode && !swap:
		if wo.Like = layout; j.opts.Zstd == 0 && !j.opts.Decompress {
			j.order, wo.Zstd = perfdata.Stored, 0
		}
	case layout.Pipe() || layout.Dir != "":
		// Keep the records of a pipe and the files of a directory, but no gaps.
		layout.Parts, layout.Header.Version1 = nil, false
		wo.Like = layout
	}
	if wo.Like != nil && j.order != perfdata.Stored && j.pipe {
		stages = append(stages, j.pipeFeatures(swap))
	}
	if j.opts.Reencode || swap {
		if err := j.reencodeFeatures(); err != nil {
			return nil, err
		}
	}
	w, err := out.Create(j.meta, &wo)
	if err != nil {
		return nil, err
	}
	defer w.Abort()
	if err := j.run(stages, j.sink(w, j.opts.Reencode || swap)); err != nil {
		return nil, err
	}
	return j.finish(w)
}

// level returns the compression level of the output.
func (j *job) level(layout *perfdata.Layout) int {
	var c features.Compressed
	switch err := j.meta.Features.Get(&c); {
	case j.opts.Zstd != 0 || j.opts.Decompress:
		return j.opts.Zstd
	case err == nil && c.Type != 0:
		return int(min(max(c.Level, 1), 22))
	case err != nil && layout.Header.Features.Has(uint8(features.IDCompressed)):
		return 1 // a killed recording has the bit but not the section
	}
	return 0
}

// swap sets the byte order of the output, and reports whether it differs from the input's.
func (j *job) swap() bool {
	if j.opts.ByteOrder == nil || *j.opts.ByteOrder == j.meta.ByteOrder {
		return false
	}
	if j.meta.ByteOrder = *j.opts.ByteOrder; j.pipe && j.meta.ByteOrder == header.BigEndian {
		j.note("on a little-endian machine, perf exchanges pid and tid in a big-endian pipe, and stops at raw data; it reads a file correctly")
	}
	return true
}

// sink returns the end of the chain.
func (j *job) sink(w *writer.Writer, reencode bool) emit {
	write := j.writeTo(w)
	if !reencode {
		return write
	}
	var d records.Decoder
	var out records.Record
	return func(rec *records.Record) error {
		body, err := d.Decode(rec)
		if err != nil {
			return err
		}
		if _, unknown := body.(*records.Unknown); unknown && rec.Schema.ByteOrder() != j.meta.ByteOrder {
			j.tally("records of unknown types whose content keeps the old byte order")
		}
		out.Schema, out.Pos = w.Schema(), rec.Pos
		if out.Bytes, err = out.Schema.Append(out.Bytes[:0], body); err != nil {
			return fmt.Errorf("%v: %w", rec.Pos, err)
		}
		return write(&out)
	}
}

func (j *job) reencodeFeatures() error {
	for _, sec := range j.meta.Features.Sections() {
		if !sec.ID.Known() && sec.ByteOrder != j.meta.ByteOrder {
			j.note(fmt.Sprintf("the content of feature %v keeps the old byte order", sec.ID))
		}
		if err := j.meta.Features.Reencode(sec.ID, j.meta.ByteOrder); err != nil {
			return err
		}
	}
	return nil
}

// pipeFeatures treats the FEATURE records of a pipe that keeps its records as the Meta is treated.
func (j *job) pipeFeatures(swap bool) stage {
	var f records.Feature
	var e encoder
	set := j.meta.Features
	return stageFunc(func(rec *records.Record, next emit) error {
		if rec.Type() != records.TypeFeature || f.Decode(rec) != nil || len(f.Data) == 0 || f.FeatID > 255 {
			return next(rec)
		}
		id := features.ID(f.FeatID)
		if id == features.IDCompressed {
			return j.fold() // the writer sends its own, if it compresses
		}
		if !j.opts.Reencode && !swap {
			return next(rec)
		}
		one := set
		one.PutSection(features.Section{ID: id, Data: f.Data, ByteOrder: rec.Schema.ByteOrder(), Pos: rec.Pos})
		if err := one.Reencode(id, j.meta.ByteOrder); err != nil {
			return err
		}
		sec, _ := one.Section(id)
		f.Data = sec.Data
		return e.emit(rec, &f, next)
	})
}

// markRounds ends a round after each megabyte of records that are in time order, so that readers need not queue them all.
func (j *job) markRounds() stage {
	var e encoder
	size := 0
	return stageFunc(func(rec *records.Record, next emit) error {
		if size += len(rec.Bytes); size < 1<<20 {
			return next(rec)
		}
		size = 0
		j.report.Added++
		return cmp.Or(next(rec), e.emit(rec, &records.FinishedRound{}, next))
	})
}

// changeMode makes up for the features that a pipe cannot carry.
func (j *job) changeMode(from *perfdata.Layout) {
	set := &j.meta.Features
	if j.pipe {
		for _, sec := range set.Sections() {
			switch sec.ID {
			case features.IDTracingData, features.IDBuildID, features.IDEventDesc:
			default:
				if len(sec.Data) > records.MaxSize-16 {
					j.dropFeature(sec.ID, "it is too large for a pipe")
				}
			}
		}
		return
	}
	for i := 0; i < len(j.meta.Events) && from.Pipe(); i++ {
		if j.meta.Events[i].Attr.BranchSampleType != 0 {
			set.PutSection(features.Section{ID: features.IDBranchStack, ByteOrder: j.meta.ByteOrder})
		}
	}
	if from.Pipe() && hasStatRecords(j.file) {
		set.PutSection(features.Section{ID: features.IDStat, ByteOrder: j.meta.ByteOrder})
	}
}

// hasStatRecords reports whether perf stat made the recording, which says so before its first data.
func hasStatRecords(f *perfdata.File) bool {
	r := f.Records(perfdata.Stored)
	defer r.Close()
	for r.Next() && !r.Record().Type().Kernel() {
		if r.Record().Type() == records.TypeStatConfig {
			return true
		}
	}
	return false
}
