package records

import "github.com/goperfdata/go-perfdata/internal/wire"

// task runs a process id and a thread id.
func (c *codec) task(pid, tid *int32) {
	c.I32("pid", pid)
	c.threadID("tid", tid, *pid)
}

// threadID runs the id of a thread of the process pid. Text that leaves it out means the main thread.
func (c *codec) threadID(name string, tid *int32, pid int32) {
	c.I32(name, tid)
	if c.Parsing() && !c.Has(name) {
		*tid = pid
	}
}

// A Comm names a thread (PERF_RECORD_COMM).
type Comm struct {
	Misc     Misc
	PID, TID int32
	Comm     []byte
	SampleID SampleID
}

// Type returns [TypeComm].
func (*Comm) Type() Type { return TypeComm }

// Decode implements [Body].
func (m *Comm) Decode(r *Record) error {
	c := r.decoder(TypeComm, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *Comm) layout(c *codec) {
	c.misc(&m.Misc)
	c.task(&m.PID, &m.TID)
	c.name("comm", &m.Comm)
	c.trailer(&m.SampleID)
}

// A Fork is a new process or, if PID equals PPID, a new thread (PERF_RECORD_FORK).
// Its trailer names the parent, and has the time that records are sorted by.
type Fork struct {
	Misc      Misc
	PID, PPID int32
	TID, PTID int32
	Time      uint64
	Extra     []byte
	SampleID  SampleID
}

// Type returns [TypeFork].
func (*Fork) Type() Type { return TypeFork }

// Decode implements [Body].
func (m *Fork) Decode(r *Record) error {
	c := r.decoder(TypeFork, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *Fork) layout(c *codec) {
	c.misc(&m.Misc)
	c.I32("pid", &m.PID)
	c.I32("ppid", &m.PPID)
	c.threadID("tid", &m.TID, m.PID)
	c.threadID("ptid", &m.PTID, m.PPID)
	c.U64("time", &m.Time)
	c.extra(&m.Extra)
	c.trailer(&m.SampleID)
}

// An Exit is the end of a thread (PERF_RECORD_EXIT). Samples of it may still follow.
type Exit Fork

// Type returns [TypeExit].
func (*Exit) Type() Type { return TypeExit }

// Decode implements [Body].
func (m *Exit) Decode(r *Record) error {
	c := r.decoder(TypeExit, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *Exit) layout(c *codec) { (*Fork)(m).layout(c) }

// A Switch says that the task in the trailer enters or, with [MiscSwitchOut], leaves a CPU (PERF_RECORD_SWITCH).
type Switch struct {
	Misc     Misc
	Extra    []byte
	SampleID SampleID
}

// Type returns [TypeSwitch].
func (*Switch) Type() Type { return TypeSwitch }

// Decode implements [Body].
func (m *Switch) Decode(r *Record) error {
	c := r.decoder(TypeSwitch, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *Switch) layout(c *codec) {
	c.misc(&m.Misc)
	c.extra(&m.Extra)
	c.trailer(&m.SampleID)
}

// A SwitchCPUWide is a [Switch] that also names the other task: the next one
// on the way out, the previous one on the way in (PERF_RECORD_SWITCH_CPU_WIDE).
type SwitchCPUWide struct {
	Misc                     Misc
	NextPrevPID, NextPrevTID int32
	Extra                    []byte
	SampleID                 SampleID
}

// Type returns [TypeSwitchCPUWide].
func (*SwitchCPUWide) Type() Type { return TypeSwitchCPUWide }

// Decode implements [Body].
func (m *SwitchCPUWide) Decode(r *Record) error {
	c := r.decoder(TypeSwitchCPUWide, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *SwitchCPUWide) layout(c *codec) {
	c.misc(&m.Misc)
	c.I32("next_prev_pid", &m.NextPrevPID)
	c.threadID("next_prev_tid", &m.NextPrevTID, m.NextPrevPID)
	c.extra(&m.Extra)
	c.trailer(&m.SampleID)
}

// Namespaces lists those of a thread (PERF_RECORD_NAMESPACES).
type Namespaces struct {
	Misc     Misc
	PID, TID int32
	Links    []NamespaceLink // net, uts, ipc, pid, user, mnt, cgroup
	Extra    []byte
	SampleID SampleID
}

// A NamespaceLink identifies a namespace.
type NamespaceLink struct{ Dev, Inode uint64 }

// Type returns [TypeNamespaces].
func (*Namespaces) Type() Type { return TypeNamespaces }

// Decode implements [Body].
func (m *Namespaces) Decode(r *Record) error {
	c := r.decoder(TypeNamespaces, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *Namespaces) layout(c *codec) {
	c.misc(&m.Misc)
	c.task(&m.PID, &m.TID)
	for i := range wire.Counted(&c.Codec, "link_info", &m.Links, 8, 2*wordSize) {
		c.Item(i)
		c.U64("dev", &m.Links[i].Dev)
		c.U64("inode", &m.Links[i].Inode)
	}
	c.EndItems(len(m.Links))
	c.extra(&m.Extra)
	c.trailer(&m.SampleID)
}

// A Cgroup gives the path of the id in [Sample.Cgroup] (PERF_RECORD_CGROUP).
type Cgroup struct {
	Misc     Misc
	ID       uint64
	Path     []byte
	SampleID SampleID
}

// Type returns [TypeCgroup].
func (*Cgroup) Type() Type { return TypeCgroup }

// Decode implements [Body].
func (m *Cgroup) Decode(r *Record) error {
	c := r.decoder(TypeCgroup, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *Cgroup) layout(c *codec) {
	c.misc(&m.Misc)
	c.U64("id", &m.ID)
	c.name("path", &m.Path)
	c.trailer(&m.SampleID)
}
