package session

import (
	"strconv"

	"github.com/goperfdata/go-perfdata/records"
)

// A process is the address space that threads share. It goes with its last thread.
type process struct {
	maps       *node
	threads    int
	leaderGone bool
}

type thread struct {
	pid, tid int32
	comm     string
	named    bool // comm is from a record
	process  *process
}

// maxModules is far more than a kernel loads, and bounds what repeated records can cost.
const maxModules = 1 << 14

// A machine replays the records that describe threads and maps, by perf's rules.
type machine struct {
	threads   map[int32]*thread
	processes map[int32]*process
	last      *thread
	objects   objects

	kernel, guest *node
	modules       []*Map // they lie on top of the kernel's map, whichever comes first
	lowestKernel  uint64
}

func newMachine() *machine {
	m := &machine{
		threads: map[int32]*thread{}, processes: map[int32]*process{},
		objects: objects{byKey: map[string]*Object{}, buildIDs: map[string]string{}},
	}
	idle := m.thread(0, 0)
	idle.comm, idle.named = "swapper", true
	return m
}

// thread returns the thread with the tid, which comes into being when it is first mentioned.
func (m *machine) thread(pid, tid int32) *thread {
	t := m.last
	if t == nil || t.tid != tid {
		if t = m.threads[tid]; t == nil {
			t = &thread{pid: -1, tid: tid, comm: ":" + strconv.Itoa(int(tid)), process: new(process)}
			m.threads[tid] = t
		}
		m.last = t
	}
	if t.pid == -1 && pid != -1 {
		if m.processes[pid] == nil {
			m.processes[pid] = t.process
		}
		t.pid, t.process = pid, m.processes[pid]
		t.process.threads++
	}
	return t
}

func (m *machine) maps(t *thread) Maps { return Maps{t.process.maps, m.kernel, m.guest} }

func (m *machine) remove(tid int32) {
	t := m.threads[tid]
	if t == nil {
		return
	}
	delete(m.threads, tid)
	m.last = nil
	// A process whose main thread was never mentioned may have others that were not either.
	if t.process.threads--; t.process.threads <= 0 && m.processes[t.pid] == t.process && (t.process.leaderGone || t.pid == t.tid) {
		delete(m.processes, t.pid)
	}
	t.process.leaderGone = t.process.leaderGone || t.pid == t.tid
}

func (m *machine) fork(f *records.Fork) {
	parent := m.thread(f.PPID, f.PTID)
	if parent.pid != f.PPID { // its EXIT was lost, and the tid is in use again
		m.remove(f.PTID)
		parent = m.thread(f.PPID, f.PTID)
	}
	inherited := parent.process.maps
	m.remove(f.TID)
	if f.PID != f.PPID && f.PID == f.TID {
		delete(m.processes, f.PID)
	}
	child := m.thread(f.PID, f.TID)
	if parent.named {
		child.comm, child.named = parent.comm, true
	}
	// For a task that already existed, perf goes on to list the real maps.
	if child.process.maps == nil && (f.Misc&records.MiscForkExec == 0 || f.PID == f.PPID) {
		child.process.maps = inherited
	}
}

// comm leaves the maps alone even for an exec, as perf does: old ones last until new ones cover them.
func (m *machine) comm(c *records.Comm) {
	t := m.thread(c.PID, c.TID)
	if t.named = true; t.comm != string(c.Comm) {
		t.comm = string(c.Comm)
	}
}

func (m *machine) mmap(r *records.Mmap2) {
	mode := r.Misc.Mode()
	if mode != records.ModeKernel && mode != records.ModeGuestKernel {
		p := m.thread(r.PID, r.TID).process
		p.maps = p.maps.insert(m.objects.userMap(r))
		return
	}
	k := m.objects.kernelMap(r)
	switch {
	case k == nil:
	case mode == records.ModeGuestKernel:
		m.guest = m.guest.insert(k)
	case k.Object.Kind == ObjectKernel:
		m.kernel = m.kernel.insert(k)
		for _, module := range m.modules {
			m.kernel = m.kernel.insert(module)
		}
		m.modules = nil
		m.noteKernelAddress(max(k.Start, k.Object.RefAddress))
	default:
		if m.kernel = m.kernel.insert(k); len(m.modules) < maxModules {
			m.modules = append(m.modules, k)
		}
		m.noteKernelAddress(k.Start)
	}
}

func (m *machine) noteKernelAddress(addr uint64) {
	if addr != 0 && (m.lowestKernel == 0 || addr < m.lowestKernel) {
		m.lowestKernel = addr
	}
}

func (m *machine) ksymbol(k *records.Ksymbol) {
	const unregister = 1
	end := k.Addr + uint64(k.Len)
	if k.Flags&unregister == 0 {
		m.kernel = m.kernel.insert(&Map{k.Addr, end, 0, m.objects.get(ObjectKsymbol, k.Name, nil)})
	} else if old := m.kernel.find(k.Addr); old != nil && old.Object.Kind == ObjectKsymbol {
		m.kernel = m.kernel.replace(old.Start, old.End, nil)
	}
}

// apply replays a record, if it is one that describes threads or maps.
func (m *machine) apply(body records.Body) {
	switch b := body.(type) {
	case *records.Mmap:
		r := records.Mmap2{Misc: b.Misc, PID: b.PID, TID: b.TID, Addr: b.Addr, Len: b.Len, Pgoff: b.Pgoff, Filename: b.Filename}
		if b.Misc&records.MiscMmapData == 0 {
			r.Prot = protExec
		}
		m.mmap(&r)
	case *records.Mmap2:
		m.mmap(b)
	case *records.Comm:
		m.comm(b)
	case *records.Fork:
		m.fork(b)
	case *records.Ksymbol:
		m.ksymbol(b)
	case *records.BuildID:
		m.objects.setBuildID(b.Misc, string(b.Filename), b.BuildID)
	}
}
