package timeline

import (
	"strconv"
	"strings"

	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

// A State says why a thread left the CPU. It is the prev_state of sched_switch, which has further bits.
type State int64

// The states that switch records tell apart.
const (
	Runnable State = 0
	Sleeping State = 1 // for a switch record, any wait
	Dead     State = 0x10

	waitBits State = 0xff // a bit above these marks a preempted thread
)

// Preempted reports whether the thread could have run on.
func (s State) Preempted() bool { return s&waitBits == Runnable }

// IsNamed reports whether comm is a thread's name, and not what a session puts in place of one.
func IsNamed(comm string, tid int32) bool {
	number, ok := strings.CutPrefix(comm, ":")
	return !ok || number != strconv.Itoa(int(tid))
}

// beginSwitch makes the current change that of a switch record.
func (r *Reader) beginSwitch(rec *records.Record) {
	r.switchRecords = true

	misc := rec.Misc()
	if misc&records.MiscSwitchOut == 0 {
		r.beginByTrailer(SwitchIn, rec)
		return
	}

	r.beginByTrailer(SwitchOut, rec)
	if misc&records.MiscSwitchPreempt == 0 {
		r.change.State = Sleeping
	}
}

func isSchedSwitch(format *tracefmt.Format) bool {
	return format.Name == "sched_switch" && format.System == "sched"
}

// schedSwitch reports the two halves of a switch, unless the sample lacks one of the threads.
func (r *Reader) schedSwitch(s *session.Sample, format *tracefmt.Format) {
	field := func(name string) (tracefmt.Value, bool) {
		f := format.Field(name)
		if f == nil {
			return tracefmt.Value{}, false
		}
		value, err := f.Value(s.Record.Raw)
		return value, err == nil
	}
	half := func(kind Kind, tid tracefmt.Value, commField, priorityField string) {
		r.change = Change{Kind: kind, Time: s.Time, PID: Unknown, TID: int32(tid.Int(0)), CPU: s.CPU}
		if thread, ok := r.session.Thread(r.change.TID); ok {
			r.change.PID = thread.PID
		}
		if comm, ok := field(commField); ok {
			r.change.Comm = string(comm.Text())
		}
		if priority, ok := field(priorityField); ok {
			r.change.Priority = int32(priority.Int(0))
			r.change.HasPriority = true
		}
	}

	prev, hasPrev := field("prev_pid")
	next, hasNext := field("next_pid")
	if !hasPrev || !hasNext {
		return
	}

	half(SwitchOut, prev, "prev_comm", "prev_prio")
	if state, ok := field("prev_state"); ok {
		r.change.State = State(state.Int(0))
	}
	r.report(&r.change)

	half(SwitchIn, next, "next_comm", "next_prio")
	r.report(&r.change)
}
