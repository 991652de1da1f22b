package replay

import (
	"fmt"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

// Strays counts the SAMPLE records that have read a counter of no event. Such a value
// gives no sample, here or in perf. It is what a group without ids looks like.
type Strays struct {
	Records int
	First   error
}

// StrayCounterError describes the value at a place in a sample's read values as one of no event.
func StrayCounterError(rec *records.Record, s *records.Sample, place int) *header.FormatError {
	cause := fmt.Errorf("%w: value %d, with the id %d, is of no event", header.ErrCorrupt, place, s.Read.Values[place].ID)
	return &header.FormatError{Pos: rec.Pos, Field: "SAMPLE.read", Err: cause}
}

// Strays returns the count of the records so far.
func (r *Replayer) Strays() Strays { return r.strays }

func (r *Replayer) noteStrayCounters(rec *records.Record) {
	for place := range r.members {
		if r.members[place].Event >= 0 {
			continue
		}
		if r.strays.First == nil {
			r.strays.First = StrayCounterError(rec, &r.raw, place)
		}
		r.strays.Records++
		return
	}
}
