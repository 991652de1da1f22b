package session

import (
	"fmt"

	"github.com/goperfdata/go-perfdata/records"
)

// Losses count what the kernel dropped during a recording. Records and Samples
// describe the same drops in two ways, and need not agree: do not add them.
type Losses struct {
	Records  uint64 `json:"records"`  // from LOST records
	Samples  uint64 `json:"samples"`  // from LOST_SAMPLES records
	Filtered uint64 `json:"filtered"` // samples that a BPF filter dropped on purpose
}

// Add counts a record, if it is one that reports a loss.
func (l *Losses) Add(body records.Body) {
	switch b := body.(type) {
	case *records.Lost:
		l.Records += b.Lost
	case *records.LostSamples:
		if b.Misc&records.MiscLostSamplesBPF != 0 {
			l.Filtered += b.Lost
		} else {
			l.Samples += b.Lost
		}
	}
}

// String describes the losses in a sentence. It is empty if there were none.
func (l Losses) String() string {
	switch {
	case l.Records != 0 && l.Samples != 0:
		return fmt.Sprintf("the kernel lost %d records during recording (%d samples by the events' own count)", l.Records, l.Samples)
	case l.Records != 0:
		return fmt.Sprintf("the kernel lost %d records during recording", l.Records)
	case l.Samples != 0:
		return fmt.Sprintf("the kernel lost %d samples during recording", l.Samples)
	}
	return ""
}

// Losses returns the losses that the records so far have reported.
func (s *Session) Losses() Losses { return s.losses }

// A ReadTotal is the sum of an event's READ records, which perf record -s writes for each child task that exits.
type ReadTotal struct {
	Value, TimeEnabled, TimeRunning uint64
}

// ReadTotals returns a ReadTotal for each event, from the records so far. [Options.Scale] applies to the
// values. The slice is a copy. These are not the sums of [Sample.Period]: without READ records, all
// are zero.
func (s *Session) ReadTotals() []ReadTotal {
	totals := make([]ReadTotal, len(s.Events()))
	copy(totals, s.totals)
	return totals
}

func (s *Session) addRead(read *records.Read) {
	event, value, ok := s.replay.OwnReading(read)
	if !ok {
		return
	}
	if event >= len(s.totals) {
		s.totals = s.ReadTotals()
	}

	total := &s.totals[event]
	total.Value += value
	total.TimeEnabled += read.Counts.TimeEnabled
	total.TimeRunning += read.Counts.TimeRunning
}
