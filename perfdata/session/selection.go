package session

import (
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/internal/selection"
	"github.com/goperfdata/go-perfdata/records"
)

// A Selection keeps the samples that meet all its conditions, by the rule of edit.Filter. An empty list or
// a nil end sets no condition. A sample that lacks a field, such as its CPU, does not meet a condition on it.
// If no sample is kept, [Session.Warnings] says what there is.
type Selection struct {
	PIDs, TIDs, CPUs []int32
	Comms            []string // thread names at the time of the sample
	From, To         *Instant // both are included
}

// An Instant is one end of the time of a [Selection]. An edit.Instant converts to it.
type Instant struct {
	NS       uint64
	Relative bool // NS counts from the first sample
}

// rule returns nil for a nil Selection.
func (s *Selection) rule() *selection.Rule {
	if s == nil {
		return nil
	}
	return selection.New(selection.Conditions{
		PIDs:  s.PIDs,
		TIDs:  s.TIDs,
		CPUs:  s.CPUs,
		Comms: s.Comms,
		From:  (*selection.Instant)(s.From),
		To:    (*selection.Instant)(s.To),
	})
}

// skipsSample reports whether the current sample is left out. It is small enough to be inlined.
func (s *Session) skipsSample() bool { return s.selection != nil && !s.admitSample() }

func (s *Session) admitSample() bool {
	sample := &s.sample
	admitted := s.selection.Admit(selection.Sample{
		PID:  sample.PID,
		TID:  sample.TID,
		CPU:  sample.CPU,
		Comm: sample.Comm,
		Time: sample.Time,
	})
	if !admitted {
		s.unselected++
	}
	return admitted
}

// withoutUnselectedSwitches returns a function that calls show, except for the switches that the selection leaves out.
func (s *Session) withoutUnselectedSwitches(show func(*records.Record, records.Body)) func(*records.Record, records.Body) {
	if s.selection == nil || show == nil {
		return show
	}

	return func(rec *records.Record, body records.Body) {
		switch body.(type) {
		case *records.Switch, *records.SwitchCPUWide:
			if !s.selects(rec) {
				return
			}
		}
		show(rec, body)
	}
}

// selects reports whether the selection has the thread, CPU and time of a record that is no sample.
func (s *Session) selects(rec *records.Record) bool {
	if s.selection == nil {
		return true
	}

	pid, tid, ok := rec.Task()
	if !ok {
		pid, tid = replay.Unknown, replay.Unknown
	}
	cpu, ok := rec.CPU()
	if !ok {
		cpu = replay.Unknown
	}
	time, _ := rec.Time()
	thread, _ := s.Thread(tid)

	return s.selection.HasThread(pid, tid, thread.Comm) && s.selection.HasCPU(cpu) && s.selection.HasTime(replay.Time(time))
}
