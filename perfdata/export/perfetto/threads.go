package perfetto

import (
	"maps"

	"github.com/goperfdata/go-perfdata/perfdata/internal/timeline"
)

// maxExited is how many threads may exit before they are forgotten. Samples can follow an exit.
const maxExited = 4096

// A thread is what the trace has said about one.
type thread struct {
	pid, tid  int32
	parentPID int32 // of a main thread; 0 if it is not known
	comm      string
	exited    bool

	track    uint64           // 0 until it is needed
	counters map[int]*counter // by event
}

// A threadTable has the threads that live, and some that have exited.
type threadTable struct {
	byTID  map[int32]*thread
	last   *thread // a shortcut to byTID
	exited int
}

func (tt *threadTable) exit(tid int32) {
	if tt.exited == maxExited {
		maps.DeleteFunc(tt.byTID, func(_ int32, th *thread) bool { return th.exited })
		tt.last = nil
		tt.exited = 0
	}

	if th := tt.byTID[tid]; th != nil {
		th.exited = true
		tt.exited++
	}
}

// thread returns a thread, after writing its process and name if those are news. comm may be "".
func (t *trace) thread(pid, tid int32, comm string, time uint64) *thread {
	th := t.threads.last
	if th == nil || th.tid != tid {
		th = t.threads.byTID[tid]
	}

	isNew := th == nil || (th.pid != pid && pid != timeline.Unknown)
	if isNew {
		th = &thread{pid: pid, tid: tid}
		t.threads.byTID[tid] = th
	}
	t.threads.last = th

	renamed := comm != "" && comm != th.comm
	if renamed {
		th.comm = comm
	}
	if isNew || renamed {
		t.describeThread(th, time)
	}
	return th
}

// startThread replaces any earlier thread that had the id.
func (t *trace) startThread(c *timeline.Change, time uint64) {
	th := &thread{pid: c.PID, tid: c.TID, comm: c.Comm}
	if c.ParentPID != c.PID {
		th.parentPID = max(c.ParentPID, 0)
	}

	t.threads.byTID[c.TID] = th
	t.threads.last = th
	t.describeThread(th, time)
}

// known reports whether Perfetto can be told of the thread. It has its own idle thread.
func (th *thread) known() bool { return th.pid > 0 && th.tid > 0 }

// describeThread names a process after its main thread.
func (t *trace) describeThread(th *thread, time uint64) {
	if !th.known() {
		return
	}
	named := th.comm != "" && timeline.IsNamed(th.comm, th.tid)

	t.openPacket(mainSequence, time)
	t.open(packetProcessTree)
	if named && th.tid == th.pid {
		t.open(treeProcess)
		t.int(processPID, th.pid)
		t.int(processParent, th.parentPID)
		t.string(processCmdline, th.comm)
		t.close()
	}

	t.open(treeThread)
	t.int(threadTID, th.tid)
	t.int(threadPID, th.pid)
	if named {
		t.string(threadName, th.comm)
	}
	t.close()
	t.close()
	t.closePacket()
}
