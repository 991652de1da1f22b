package inspect

import (
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/counters"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/records"
)

// strayCounter returns the fault of a sample that has read a counter of no event, or nil.
func strayCounter(rec *records.Record, s *records.Sample, events []header.Event) *header.FormatError {
	for place, value := range s.Read.Values {
		if counters.Event(rec.Schema, events, s.Event, place, value.ID) < 0 {
			return replay.StrayCounterError(rec, s, place)
		}
	}
	return nil
}
