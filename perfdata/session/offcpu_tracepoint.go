package session

import "github.com/goperfdata/go-perfdata/features/tracefmt"

// Bits of sched_switch's prev_state.
const (
	stateDead    = 0x30 // EXIT_DEAD and EXIT_ZOMBIE
	stateBlocked = 0xff // any reason not to run; higher bits mark a preemption
)

// A switchTrace times waits by sched_switch samples alone. Each says that one thread leaves and another returns.
//
// That needs every switch of a CPU, and no attr says whether an event was opened on CPUs or on tasks. The
// samples do: if none is missing, the thread that leaves a CPU is the one that the last sample put there.
type switchTrace struct {
	event int

	onCPU         map[int32]int32 // the thread that each CPU runs
	joined, apart int             // samples that follow from the last one of their CPU, and those that do not

	// namespaced is set if the ids in the raw data, which are the kernel's, differ from those of the records.
	namespaced bool
}

// apply returns the wait that a sample completes, or nil.
func (st *switchTrace) apply(waits *waitTable, role *eventRole, s *Sample) *Sample {
	prev, hasPrev := integerField(role.prevPID, s)
	next, hasNext := integerField(role.nextPID, s)
	state, hasState := integerField(role.prevState, s)
	if !hasPrev || !hasNext || !hasState || prev == next {
		waits.unpaired++
		return nil
	}

	if expected, ok := st.onCPU[s.CPU]; ok {
		if expected == prev {
			st.joined++
		} else {
			st.apart++
			if !waits.ignores(expected) {
				waits.unpaired++ // it left unseen
			}
		}
	}
	st.onCPU[s.CPU] = next
	if s.TID > 0 && s.TID != prev {
		st.namespaced = true
	}

	switch w := waits.running(prev); {
	case w == nil:
	case state&stateDead != 0 || s.TID < 0:
		waits.forget(prev)
	case s.TID > 0: // a thread outside the recorder's namespace has the id of the idle task
		w.keep(s)
		w.hasStack = true
		w.away = true
		w.since = s.Time
		w.preempted = state&stateBlocked == 0
	}
	return waits.resume(next, s.Time)
}

func integerField(field *tracefmt.Field, s *Sample) (int32, bool) {
	value, err := field.Value(s.Record.Raw)
	if err != nil {
		return 0, false
	}
	return int32(value.Int(0)), true
}

// coversCPUs reports whether the samples so far are those of whole CPUs. It allows for a few that are missing.
func (st *switchTrace) coversCPUs() bool {
	const joinedForEachApart = 10
	return st.joined > st.apart*joinedForEachApart
}
