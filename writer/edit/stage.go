package edit

import (
	"fmt"
	"slices"

	"github.com/goperfdata/go-perfdata/records"
)

// An emit passes a record on. The record is valid only during the call.
type emit func(*records.Record) error

// A stage is a link in the chain that the records go through. It must account for each record
// that it is given: it passes the record on, or counts it with [job.drop] or [job.fold].
type stage interface {
	record(rec *records.Record, next emit) error
	// finish passes on what the stage still holds.
	finish(next emit) error
}

// stageFunc is a stage that holds nothing.
type stageFunc func(rec *records.Record, next emit) error

func (f stageFunc) record(rec *records.Record, next emit) error { return f(rec, next) }
func (stageFunc) finish(emit) error                             { return nil }

// link joins stages into a chain that ends in sink. Element i of the
// result leads into stage i, and the last element is the sink.
func link(stages []stage, sink emit) []emit {
	inputs := make([]emit, len(stages)+1)
	inputs[len(stages)] = sink
	for i, s := range slices.Backward(stages) {
		next := inputs[i+1]
		inputs[i] = func(rec *records.Record) error { return s.record(rec, next) }
	}
	return inputs
}

// finishAll lets each stage of a chain pass on what it still holds. inputs is the result of link.
func finishAll(stages []stage, inputs []emit) error {
	for i, s := range stages {
		if err := s.finish(inputs[i+1]); err != nil {
			return err
		}
	}
	return nil
}

// An encoder passes on changed records. Each stage has its own,
// because the next may still be reading its bytes.
type encoder struct{ rec records.Record }

// emit passes on body in the layout, and with the position, of the record that it was made from.
func (e *encoder) emit(from *records.Record, body records.Body, next emit) error {
	encoded, err := from.Schema.Append(e.rec.Bytes[:0], body)
	if err != nil {
		return fmt.Errorf("%v: %w", from.Pos, err)
	}
	e.rec = records.Record{Bytes: encoded, Schema: from.Schema, Pos: from.Pos}
	return next(&e.rec)
}
