package edit

import (
	"slices"

	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata"
)

// maxCommLength is how many bytes of a thread's name the kernel keeps.
const maxCommLength = 15

// A selection chooses resolved samples by thread, CPU, time and event. It has no state
// and knows nothing of editing. An empty list sets no condition.
type selection struct {
	pids, tids, cpus []int32
	comms            []string
	events           []int
	from, to         uint64 // both are included
}

// newSelection returns the conditions of a filter for a recording.
func newSelection(f *Filter, file *perfdata.File) *selection {
	s := &selection{pids: f.PIDs, tids: f.TIDs, cpus: f.CPUs, events: f.Events}

	// The user may give all of a name that the kernel has cut.
	for _, name := range f.Comms {
		s.comms = append(s.comms, name)
		if len(name) > maxCommLength {
			s.comms = append(s.comms, name[:maxCommLength])
		}
	}

	var start uint64
	if f.Time.relative() {
		start = firstSampleTime(file)
	}
	s.from, s.to = f.Time.bounds(start)
	if f.Time.From == nil && f.Time.To != nil {
		s.from = 1 // 0 stands for no time, which is not before anything
	}
	return s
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

func (s *selection) matches(sample *replay.Sample) bool {
	return s.hasEvent(sample.Event) &&
		s.hasThread(sample.PID, sample.TID, sample.Comm) &&
		s.hasCPU(sample.CPU) &&
		s.hasTime(sample.Time)
}

func (s *selection) hasThread(pid, tid int32, comm string) bool {
	return allows(s.pids, pid) && allows(s.tids, tid) && allows(s.comms, comm)
}

func (s *selection) hasEvent(event int) bool  { return allows(s.events, event) }
func (s *selection) hasCPU(cpu int32) bool    { return allows(s.cpus, cpu) }
func (s *selection) hasTime(time uint64) bool { return s.from <= time && time <= s.to }

// allows reports whether a value meets the condition that a list stands for.
func allows[T comparable](list []T, value T) bool {
	return len(list) == 0 || slices.Contains(list, value)
}
