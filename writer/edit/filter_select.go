package edit

import (
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/internal/selection"
	"github.com/goperfdata/go-perfdata/perfdata"
)

// A sampleChoice has the conditions of a filter: those that it shares with sessions, and its events.
type sampleChoice struct {
	*selection.Rule
	events []int
}

// newSampleChoice returns the conditions of a filter for a recording.
func newSampleChoice(f *Filter, file *perfdata.File) *sampleChoice {
	rule := selection.New(selection.Conditions{
		PIDs:  f.PIDs,
		TIDs:  f.TIDs,
		CPUs:  f.CPUs,
		Comms: f.Comms,
		From:  (*selection.Instant)(f.Time.From),
		To:    (*selection.Instant)(f.Time.To),
	})
	if rule.NeedsStart() {
		rule.Start(firstSampleTime(file))
	}
	return &sampleChoice{Rule: rule, events: f.Events}
}

// firstSampleTime returns the time of the first sample that has one, or 0.
// It ignores damage, which shows when the recording is read again.
func firstSampleTime(file *perfdata.File) uint64 {
	reader := file.Records(perfdata.TimeOrder)
	defer reader.Close()
	replayer := newReplayer(reader)

	for more := true; more; {
		more = reader.Next()
		if more {
			_, _ = replayer.Push(reader.Record())
		} else {
			replayer.End()
		}

		for replayer.Next() {
			if time := replayer.Sample().Time; time != 0 {
				return time
			}
		}
	}
	return 0
}

func (c *sampleChoice) matches(s *replay.Sample) bool {
	return c.hasEvent(s.Event) &&
		c.Admit(selection.Sample{PID: s.PID, TID: s.TID, CPU: s.CPU, Comm: s.Comm, Time: s.Time})
}

func (c *sampleChoice) hasEvent(event int) bool { return selection.Allows(c.events, event) }
