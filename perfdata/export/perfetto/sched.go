package perfetto

import (
	"cmp"
	"maps"
	"slices"

	"github.com/goperfdata/go-perfdata/perfdata/internal/timeline"
)

// normalPriority is that of a thread with nice 0. It stands in where a switch has none, since 0 means real time.
const normalPriority = 120

// idle stands for the time between runs.
var idle = timeline.Change{Comm: "swapper"}

// A scheduler pairs the switches into runs. Perfetto wants an unbroken chain of switches for each CPU, and a
// recording may have only those of some threads. So a run is written once both of its ends are known,
// and the idle thread gets the time between runs.
type scheduler struct {
	cpus map[int32]*cpuState
	// Where switches do not name their CPU, the start of each run in progress is kept by TID.
	unplaced map[int32]timeline.Change
}

// A cpuState has the switches of a CPU that are not written yet.
type cpuState struct {
	in      timeline.Change // the start of the run in progress
	running bool

	// The end of the last run waits, since the next run may start with the same switch.
	out     timeline.Change
	waiting bool
}

// enter starts a run. An Exec does so too, since perf starts to record a program while that is on a CPU.
func (t *trace) enter(c *timeline.Change) {
	if c.Time == 0 || c.Unselected {
		return
	}
	isExec := c.Kind == timeline.Exec

	if c.CPU < 0 {
		_, running := t.scheduler.unplaced[c.TID]
		if isExec && running {
			return
		}
		t.scheduler.unplaced[c.TID] = *c
		return
	}

	cpu := t.scheduler.cpus[c.CPU]
	if cpu == nil {
		cpu = &cpuState{}
		t.scheduler.cpus[c.CPU] = cpu
	}
	if isExec && cpu.running && cpu.in.TID == c.TID {
		return
	}
	cpu.in = *c
	cpu.running = c.TID > 0
}

// leave ends a run, if its start is known.
func (t *trace) leave(c *timeline.Change) {
	if c.CPU < 0 {
		if in, running := t.scheduler.unplaced[c.TID]; running {
			delete(t.scheduler.unplaced, c.TID)
			t.unplacedRun(&in, c.Time)
		}
		return
	}

	cpu := t.scheduler.cpus[c.CPU]
	if cpu == nil || !cpu.running {
		return
	}
	cpu.running = false

	// A thread that has exited has no id by the time of its last switch.
	out := *c
	if out.TID == timeline.Unknown {
		out.TID = cpu.in.TID
		out.State = timeline.Dead
	}
	if out.TID == cpu.in.TID && out.Time >= cpu.in.Time {
		t.run(cpu, &out)
	}
}

// run writes the start of the run in progress, and keeps its end.
func (t *trace) run(cpu *cpuState, out *timeline.Change) {
	in := &cpu.in
	if t.threads.byTID[in.TID] == nil {
		t.thread(in.PID, in.TID, in.Comm, in.Time)
	}

	previous := &idle
	if cpu.waiting && cpu.out.Time == in.Time {
		previous = &cpu.out
	} else if cpu.waiting {
		t.schedSwitch(in.CPU, cpu.out.Time, &cpu.out, &idle)
	}
	t.schedSwitch(in.CPU, in.Time, previous, in)

	cpu.out = *out
	cpu.out.Comm = cmp.Or(out.Comm, in.Comm)
	cpu.waiting = true
}

// unplacedRun writes a run as a slice on its thread's track.
func (t *trace) unplacedRun(in *timeline.Change, end uint64) {
	if in.TID <= 0 || end < in.Time {
		return
	}
	track := t.threadTrack(t.thread(in.PID, in.TID, "", in.Time), in.Time)

	t.openEvent(typeBegin, track, in.Time)
	t.string(eventName, "running")
	t.closeMessageAndPacket()
	t.openEvent(typeEnd, track, end)
	t.closeMessageAndPacket()
}

// forgetRun drops the run of a thread that has left the selection, as by a new name, since its end will not come.
func (t *trace) forgetRun(c *timeline.Change) {
	delete(t.scheduler.unplaced, c.TID)
	if cpu := t.scheduler.cpus[c.CPU]; cpu != nil && cpu.in.TID == c.TID {
		cpu.running = false
	}
}

// forgetRuns drops the runs in progress whose end may be among the records that a CPU has lost.
func (t *trace) forgetRuns(lossCPU int32) {
	clear(t.scheduler.unplaced)
	if cpu := t.scheduler.cpus[lossCPU]; cpu != nil {
		cpu.running = false
	}
}

// endRuns writes what is left at the end of the recording. With switch records, a thread that has not left is
// still running. That is not so with sched_switch, which also shows switches to threads that are not recorded.
func (t *trace) endRuns() {
	stillRuns := func(in *timeline.Change) bool { return t.reader.HasSwitchRecords() && in.Time < t.latest }

	for _, tid := range slices.Sorted(maps.Keys(t.scheduler.unplaced)) {
		if in := t.scheduler.unplaced[tid]; stillRuns(&in) {
			t.unplacedRun(&in, t.latest)
		}
	}

	for _, number := range slices.Sorted(maps.Keys(t.scheduler.cpus)) {
		cpu := t.scheduler.cpus[number]
		if cpu.running && stillRuns(&cpu.in) {
			t.run(cpu, &timeline.Change{Time: t.latest, TID: cpu.in.TID, State: timeline.Runnable})
		}
		if cpu.waiting {
			t.schedSwitch(number, cpu.out.Time, &cpu.out, &idle)
		}
	}
}

func (t *trace) schedSwitch(cpu int32, time uint64, prev, next *timeline.Change) {
	t.openPacket(mainSequence, time)
	t.open(packetFtraceBundle)
	t.int(bundleCPU, cpu)
	t.open(bundleEvent)
	t.uint(ftraceTimestamp, time)
	t.int(ftraceTID, prev.TID)

	t.open(ftraceSchedSwitch)
	t.string(switchPrevComm, prev.Comm)
	t.int(switchPrevTID, prev.TID)
	t.int(switchPrevPriority, priority(prev))
	t.uint(switchPrevState, uint64(prev.State))
	t.string(switchNextComm, next.Comm)
	t.int(switchNextTID, next.TID)
	t.int(switchNextPriority, priority(next))
	t.close()

	t.close()
	t.closeMessageAndPacket()
}

func priority(c *timeline.Change) int32 {
	if !c.HasPriority {
		return normalPriority
	}
	return c.Priority
}
