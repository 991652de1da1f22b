package session

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/records"
)

// A waiter is a live thread. It goes round three steps: a sample gives the stack with which
// it is about to leave its CPU, it leaves, and it returns. The last step completes a wait.
type waiter struct {
	// sample becomes that of the wait. It points to record, and owns its callchain.
	sample   Sample
	record   records.Sample
	hasStack bool // sample is for the present wait, or the one that is about to begin

	away      bool
	since     uint64
	preempted bool
	reporter  int // the event that reported the leaving
}

// keep copies what a wait needs of a sample. That leaves out the copy of the stack, which is unwound by now.
func (w *waiter) keep(from *Sample) {
	chain := append(w.sample.Callchain[:0], from.Callchain...)
	w.record = records.Sample{Misc: from.Record.Misc.Mode(), IP: from.Record.IP, Cgroup: from.Record.Cgroup}
	w.sample = *from
	w.sample.Callchain = chain
	w.sample.Record = &w.record
}

// keepThread is for a wait that no sample led into.
func (w *waiter) keepThread(t Thread, cpu int32) {
	w.record = records.Sample{}
	w.sample = Sample{
		PID: t.PID, TID: t.TID, CPU: cpu, Comm: t.Comm, Maps: t.Maps,
		Callchain: w.sample.Callchain[:0],
		Record:    &w.record,
	}
}

// recentExits is how many exited threads are remembered at least. One needs to be only until its last switch.
const recentExits = 4096

// A waitTable pairs each thread's leaving of a CPU with its return. Its methods are called in time order.
type waitTable struct {
	threads map[int32]*waiter

	// A thread leaves its CPU once more after its EXIT, and that is no wait.
	// When exited is full, it takes the place of exitedEarlier.
	exited, exitedEarlier map[int32]bool

	waitCounts
}

// waitCounts say how the waits so far were timed.
type waitCounts struct {
	total, preemptedTime uint64 // nanoseconds

	stackless  int // timed, but no sample led into them
	unfinished int // timed up to the end of the recording
	begunEarly int // not timed: they began before the recording
	unpaired   int // not timed: one end is missing
	acrossLoss int // not timed: records were lost meanwhile
}

func newWaitTable() waitTable {
	return waitTable{threads: map[int32]*waiter{}, exited: map[int32]bool{}}
}

// ignores reports whether an id is that of the idle task, of none, or of a thread that has exited.
func (t *waitTable) ignores(tid int32) bool {
	return tid <= 0 || t.exited[tid] || t.exitedEarlier[tid]
}

// running returns a thread that is seen on a CPU, or nil if it is ignored.
func (t *waitTable) running(tid int32) *waiter {
	if t.ignores(tid) {
		return nil
	}

	w := t.threads[tid]
	if w == nil {
		w = new(waiter)
		t.threads[tid] = w
	}
	if w.away {
		t.unpaired++
		w.away = false
		w.hasStack = false
	}
	return w
}

// start notes a thread that is new, or has a new name. Its id may be that of one that exited.
func (t *waitTable) start(tid int32) {
	delete(t.exited, tid)
	delete(t.exitedEarlier, tid)
	if tid > 0 && t.threads[tid] == nil {
		t.threads[tid] = new(waiter)
	}
}

// forget drops a thread that has ended.
func (t *waitTable) forget(tid int32) {
	t.running(tid)
	delete(t.threads, tid)
}

// exit drops a thread that is about to end, and ignores the rest of its life.
func (t *waitTable) exit(tid int32) {
	t.forget(tid)
	if len(t.exited) == recentExits {
		t.exitedEarlier = t.exited
		t.exited = map[int32]bool{}
	}
	t.exited[tid] = true
}

// lose gives up the open waits: among the lost records, any thread may have run and left again.
func (t *waitTable) lose() {
	for _, w := range t.threads {
		if w.away {
			t.acrossLoss++
		}
		w.away = false
		w.hasStack = false
	}
}

// resume notes that a thread is back on a CPU. It returns the wait that this completes, or nil.
func (t *waitTable) resume(tid int32, now uint64) *Sample {
	if t.ignores(tid) {
		return nil
	}

	w := t.threads[tid]
	if w == nil {
		t.begunEarly++
		t.start(tid)
		return nil
	}

	hadStack := w.hasStack
	wasAway := w.away
	w.away = false
	w.hasStack = false
	if !wasAway && !hadStack {
		return nil // its first run, or a second report of this return
	}
	if !wasAway || now < w.since {
		t.unpaired++
		return nil
	}

	w.sample.Time = now
	w.sample.Period = now - w.since
	t.total += w.sample.Period
	if w.preempted {
		t.preemptedTime += w.sample.Period
	}
	if !hadStack {
		t.stackless++
	}
	return &w.sample
}

// awayBefore returns the threads that left before a time and are not back, in the order of their ids.
func (t *waitTable) awayBefore(end uint64) []int32 {
	tids := slices.Sorted(maps.Keys(t.threads))
	return slices.DeleteFunc(tids, func(tid int32) bool {
		w := t.threads[tid]
		return !w.away || w.since >= end
	})
}

func (c *waitCounts) warnings() []string {
	var warnings []string
	say := func(count int, what string) {
		if count > 0 {
			warnings = append(warnings, fmt.Sprintf("%s: %s: %d", OffCPUEvent, what, count))
		}
	}
	say(c.begunEarly, "waits left out because they began before the recording")
	say(c.unpaired, "waits left out because their start or end was not recorded")
	say(c.acrossLoss, "waits left out because records were lost meanwhile")
	say(c.unfinished, "waits that outlast the recording, and count up to its end")
	say(c.stackless, "waits without a stack ("+offCPURecipe+" takes one for each)")

	// A busy machine can pass for a program that blocks.
	const notableShare = 10 // one part in so many
	if c.preemptedTime > c.total/notableShare {
		const format = "%s: for %v of the %v, threads were not blocked but preempted, and waited for a CPU"
		warnings = append(warnings, fmt.Sprintf(format, OffCPUEvent, rounded(c.preemptedTime), rounded(c.total)))
	}
	return warnings
}

func rounded(nanoseconds uint64) time.Duration {
	return time.Duration(nanoseconds).Round(time.Microsecond)
}

// A threadChange is what a record other than a sample means for the waits.
type threadChange struct {
	kind   changeKind
	index  int64 // of its record, as in replay.Origin
	time   uint64
	thread Thread // only TID is set, unless it leaves

	cpu       int32
	preempted bool
	reporter  int // the event of the record
}

type changeKind uint8

const (
	threadLeaves changeKind = iota + 1
	threadReturns
	threadStarts
	threadExits
	recordsLost
)

// apply returns the wait that a change completes, or nil.
func (t *waitTable) apply(c *threadChange) *Sample {
	switch c.kind {
	case threadLeaves:
		t.leave(c)
	case threadReturns:
		return t.resume(c.thread.TID, c.time)
	case threadStarts:
		t.start(c.thread.TID)
	case threadExits:
		t.exit(c.thread.TID)
	case recordsLost:
		t.lose()
	}
	return nil
}

func (t *waitTable) leave(c *threadChange) {
	// Each event that asks for switch records reports the same switch.
	if w := t.threads[c.thread.TID]; w != nil && w.away && w.reporter != c.reporter {
		return
	}

	w := t.running(c.thread.TID)
	if w == nil {
		return
	}
	if !w.hasStack {
		w.keepThread(c.thread, c.cpu)
	}
	w.away = true
	w.since = c.time
	w.preempted = c.preempted
	w.reporter = c.reporter
}

// aboutToLeave takes the stack of a sample that leads into a wait.
// If two events sample one switch, the deeper stack stays.
func (t *waitTable) aboutToLeave(s *Sample) {
	w := t.running(s.TID)
	if w == nil {
		return
	}

	otherEventHasMore := w.hasStack && w.sample.Event != s.Event && len(w.sample.Callchain) > len(s.Callchain)
	if !otherEventHasMore {
		w.keep(s)
		w.hasStack = true
	}
}

// threadOrUnnamed returns a thread that a switch record names, which no other record may have.
func (s *Session) threadOrUnnamed(pid, tid int32) Thread {
	t, ok := s.Thread(tid)
	if !ok {
		return Thread{PID: pid, TID: tid, Comm: fmt.Sprintf(":%d", tid)}
	}
	if t.PID == replay.Unknown {
		t.PID = pid
	}
	return t
}
