package order

import (
	"errors"
	"io"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata/internal/frame"
	"github.com/goperfdata/go-perfdata/records"
)

// A Producer yields the records of a recording in some order.
type Producer interface {
	// Next fills out, which is valid until the next call. unused is how many bytes at
	// the end of the last output's delivery the caller did not use.
	//
	// At the end it returns io.EOF, or else the damage of all files. Damage in one
	// file does not cost the records of another.
	Next(out *Output, unused int) error
}

// An Output is the next records: consecutive ones as a delivery, or else a list of merged ones.
type Output struct {
	// Delivery has no data if there are merged records. Its Stable then holds for all of those.
	frame.Delivery

	// Merged is records from several runs, in order.
	Merged []Merged
	// SameOrigin says that the merged records have one schema and one file, and
	// are not compressed. So of their positions, only the offsets differ.
	SameOrigin bool
}

// A Merged is one record of a run.
type Merged struct {
	run        *run
	start, end int // in run.Data
}

// Bytes returns the record.
func (m *Merged) Bytes() []byte { return m.run.Data[m.start:m.end:m.end] }

// Schema returns the schema of the record.
func (m *Merged) Schema() *records.Schema { return m.run.times.schema }

// Offset returns the offset of a record that is not compressed.
func (m *Merged) Offset() int64 { return m.run.Pos.Offset + int64(m.start) }

// Locate sets pos to the position of the record.
func (m *Merged) Locate(pos *header.Position) {
	*pos = m.run.Pos
	*frame.RecordOffset(pos) += int64(m.start)
}

// A damageList collects what ended the files of a recording.
type damageList []error

// add keeps err, unless it is a clean end.
func (l *damageList) add(err error) {
	if err != io.EOF { //nolint:errorlint // a wrapped EOF is damage, not the end
		*l = append(*l, err)
	}
}

// end returns the error with which a producer ends.
func (l damageList) end() error {
	if len(l) == 0 {
		return io.EOF
	}
	return JoinErrors(l)
}

// JoinErrors is [errors.Join] for errors that are not nil, but leaves a single error as it is.
func JoinErrors(errs []error) error {
	if len(errs) == 1 {
		return errs[0]
	}
	return errors.Join(errs...)
}
