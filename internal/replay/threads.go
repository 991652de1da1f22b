package replay

import (
	"strconv"

	"github.com/goperfdata/go-perfdata/records"
)

// A process is the address space that threads share.
type process struct {
	maps        *node
	liveThreads int
	leaderGone  bool

	program *Map // the first code that was mapped since the last exec; see hugetext.go

	// These are kept only while jitdumps are read; see jit.go.
	started    uint64      // the time of the last fork or exec, or 0
	jit        *jitProcess // nil without a dump
	generated  []*Object   // of its executable memory without a file
	forkedFrom *node       // its parent's maps at the fork, if that had generated code
}

type thread struct {
	pid, tid int32
	comm     string
	named    bool // comm is from a record
	process  *process
}

// A threadTable follows the threads and processes of one system.
//
// A thread comes into being when a record first mentions it. Samples can follow its
// EXIT: the kernel samples the rest of the exit, and perf appends off-CPU samples at
// the very end. So, as in perf report, it keeps its name and maps until its id is
// reused. To bound memory, only so many exited threads stay.
type threadTable struct {
	live      map[int32]*thread
	processes map[int32]*process // those that may still get threads
	recent    *thread            // the result of the last lookup

	exited    map[int32]*thread
	exitOrder []*thread // oldest first; it also has those whose id was reused
}

func newThreadTable() threadTable {
	table := threadTable{
		live:      map[int32]*thread{},
		processes: map[int32]*process{},
		exited:    map[int32]*thread{},
	}
	idle := table.get(0, 0)
	idle.comm = "swapper"
	idle.named = true
	return table
}

// defaultComm is the name of a thread that no record has named.
func defaultComm(tid int32) string { return ":" + strconv.Itoa(int(tid)) }

// get returns the thread that a record mentions. pid may be Unknown.
func (tt *threadTable) get(pid, tid int32) *thread {
	if t := tt.recent; t != nil && t.tid == tid && t.pid == pid {
		return t
	}

	t := tt.find(pid, tid)
	if t == nil {
		t = &thread{pid: Unknown, tid: tid, comm: defaultComm(tid), process: new(process)}
		tt.live[tid] = t
		delete(tt.exited, tid)
	}
	if t.pid == Unknown && pid != Unknown {
		tt.joinProcess(t, pid)
	}

	tt.recent = t
	return t
}

// find returns nil for a thread that is not known. The id of an exited thread is in
// use again if it shows up in another process.
func (tt *threadTable) find(pid, tid int32) *thread {
	if t := tt.live[tid]; t != nil {
		return t
	}
	if t := tt.exited[tid]; t != nil && (t.pid == pid || pid == Unknown) {
		return t
	}
	return nil
}

func (tt *threadTable) joinProcess(t *thread, pid int32) {
	if tt.processes[pid] == nil {
		tt.processes[pid] = t.process
	}
	t.pid = pid
	t.process = tt.processes[pid]
	t.process.liveThreads++
}

// forget frees a thread id for a new thread. It returns the live thread that had it, or nil.
func (tt *threadTable) forget(tid int32) *thread {
	tt.recent = nil
	delete(tt.exited, tid)

	t := tt.live[tid]
	if t == nil {
		return nil
	}
	delete(tt.live, tid)

	p := t.process
	p.liveThreads--
	if t.pid == t.tid {
		p.leaderGone = true
	}

	// A process whose main thread was never mentioned may have others that were not either.
	ended := p.liveThreads <= 0 && p.leaderGone
	if ended && tt.processes[t.pid] == p {
		delete(tt.processes, t.pid)
	}
	return t
}

// exit moves a thread among the exited ones, of which the newest keep stay.
func (tt *threadTable) exit(tid int32, keep int) {
	if tt.live[tid] == nil {
		return // each event of a recording may report the same exit
	}
	t := tt.forget(tid)
	tt.exited[tid] = t
	tt.exitOrder = append(tt.exitOrder, t)

	for len(tt.exitOrder) > keep {
		oldest := tt.exitOrder[0]
		tt.exitOrder[0] = nil
		tt.exitOrder = tt.exitOrder[1:]
		if tt.exited[oldest.tid] == oldest {
			delete(tt.exited, oldest.tid)
		}
	}
}

// drop forgets a thread at its exit. The maps of a process go with its main thread, but for the threads that have them.
func (tt *threadTable) drop(tid int32) {
	if t := tt.forget(tid); t != nil && t.pid == tid {
		delete(tt.processes, tid)
	}
}

// fork starts a thread with its parent's name and, in a new process, its parent's maps.
func (tt *threadTable) fork(f *records.Fork) {
	parent := tt.get(f.PPID, f.PTID)
	if parent.pid != f.PPID { // its EXIT was lost, and the tid is in use again
		tt.forget(f.PTID)
		parent = tt.get(f.PPID, f.PTID)
	}
	inherited := parent.process.maps

	tt.forget(f.TID)
	newProcess := f.PID != f.PPID
	if newProcess && f.PID == f.TID {
		delete(tt.processes, f.PID)
	}

	child := tt.get(f.PID, f.TID)
	if parent.named {
		child.comm = parent.comm
		child.named = true
	}

	// For a process that existed before the recording, perf goes on to list the real maps.
	mapsFollow := newProcess && f.Misc&records.MiscForkExec != 0
	if child.process.maps == nil && !mapsFollow {
		child.process.maps = inherited
		child.process.program = parent.process.program
	}
}

// rename leaves the maps alone even for an exec, as perf does: old ones last until new ones cover them.
func (tt *threadTable) rename(c *records.Comm) {
	if tt.exited[c.TID] != nil {
		// Only a live thread gets a name, so the id was reused without a FORK that we saw.
		tt.forget(c.TID)
	}

	t := tt.get(c.PID, c.TID)
	if c.Misc&records.MiscCommExec != 0 {
		t.process.program = nil
	}
	t.named = true
	if t.comm != string(c.Comm) { // the comparison does not allocate
		t.comm = string(c.Comm)
	}
}
