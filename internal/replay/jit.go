package replay

import (
	"bytes"
	"strconv"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/jitdump"
)

// A JIT compiler announces its jitdump by mapping the file. From then on, each load in the dump
// becomes a map of the process when the replay reaches the load's time, as if perf inject --jit
// had written a record for it. The map's Object is the dump and its Offset that of the code in
// the dump, so a frame's file offset says which load it is in, wherever the code has moved.
//
// A process is brought up to date only when a record is about it.

// jitReplay is the state that all processes share.
type jitReplay struct {
	open     func(announcement *Map) *jitdump.Dump // nil if dumps are not read
	active   bool                                  // some process has a dump
	timeConv records.TimeConv
	notes    jitNotes
	owners   map[*Object]*process // see jit_owner.go
}

// ReadJITDumps makes the code in jitdumps into maps. open returns a dump that a process has announced, or nil.
func (r *Replayer) ReadJITDumps(open func(announcement *Map) *jitdump.Dump) { r.jit.open = open }

// AdvanceJIT maps the code that a thread's process has loaded up to a time. Push does so for its own samples.
func (r *Replayer) AdvanceJIT(pid, tid int32, time uint64) {
	if !r.jit.active {
		return
	}
	p := r.processOf(pid, tid)
	if p == nil || p.jit == nil {
		return
	}

	if len(p.generated) > 0 && p.jit.hasDue(time) {
		r.settler.settle() // Owner gives out the maps that are about to change
	}
	p.jit.advance(p, time)
}

// processOf returns the process of a thread of the host, or nil. It changes nothing.
func (r *Replayer) processOf(pid, tid int32) *process {
	if t := r.host.threads.find(pid, tid); t != nil {
		return t.process
	}
	return r.host.threads.processes[pid]
}

// applyWithJIT is Apply with the rules for generated code around it.
func (r *Replayer) applyWithJIT(body records.Body) Effect {
	if m, ok := AsMap(body); ok {
		return r.applyMapWithJIT(body, &m)
	}

	switch b := body.(type) {
	case *records.TimeConv:
		r.jit.timeConv = *b
	case *records.Fork:
		return r.applyForkWithJIT(b)
	case *records.Exit:
		r.AdvanceJIT(b.PID, b.TID, b.Time)
	case *records.Comm:
		effect := r.Apply(b)
		if effect.System == Host && b.Misc&records.MiscCommExec != 0 {
			p := r.processOf(b.PID, b.TID)
			p.startProgram(Time(b.SampleID.Time))
			r.jit.disown(p)
		}
		return effect
	}
	return r.Apply(body)
}

// applyForkWithJIT gives a new process the code that its parent has at that moment, but not the parent's dumps.
func (r *Replayer) applyForkWithJIT(f *records.Fork) Effect {
	r.AdvanceJIT(f.PPID, f.PTID, f.Time)
	effect := r.Apply(f)

	synthesized := f.Misc&records.MiscForkExec != 0
	if effect.System != Host || f.PID == f.PPID || synthesized {
		return effect
	}

	child := r.processOf(f.PID, f.TID)
	child.started = Time(f.SampleID.Time)

	switch parent := r.processOf(f.PPID, f.PTID); {
	case parent == nil:
	case parent.jit != nil && parent.jit.code != nil:
		child.jit = &jitProcess{code: parent.jit.code}
	case len(parent.generated) > 0:
		r.jit.inheritGenerated(child, parent, f.PID)
	}
	return effect
}

func (r *Replayer) applyMapWithJIT(body records.Body, m *records.Mmap2) Effect {
	if IsKernelMode(m.Misc) || r.SystemOf(m.Misc, m.SampleID.ID) != Host {
		return r.Apply(body)
	}

	time := Time(m.SampleID.Time)
	r.AdvanceJIT(m.PID, m.TID, time)
	if r.repeatsLoad(m) {
		return Effect{System: Host}
	}
	effect := r.Apply(body)

	p := r.processOf(m.PID, m.TID)
	if p == nil || effect.Map == nil {
		return effect
	}
	if effect.Map.Object.Kind == ObjectGenerated {
		r.jit.own(p, effect.Map.Object)
	}
	if p.jit != nil {
		p.jit.mapped(p, effect.Map)
	}
	if namedPID, ok := jitdumpPID(m.Filename); ok {
		r.addDump(p, announcement{marker: *effect.Map, pid: m.PID, namedPID: namedPID, time: time})
	}
	return effect
}

// repeatsLoad reports whether a record maps code that its dump has placed already. An edit that stores
// symbols writes such records for readers without the dump. The dump's own map has the lines too.
func (r *Replayer) repeatsLoad(m *records.Mmap2) bool {
	p := r.processOf(m.PID, m.TID)
	if p == nil || p.jit == nil {
		return false
	}
	code := p.maps.find(m.Addr)
	isLoad := code != nil && code.Object.Kind == ObjectJITDump
	return isLoad && code.Object.Path == string(m.Filename) && code.FileOffset(m.Addr) == m.Pgoff
}

// jitdumpPID returns the number in a path that ends in jit-PID.dump. In a container it is the inner pid.
func jitdumpPID(path []byte) (pid int32, ok bool) {
	name, ok := bytes.CutSuffix(bytes.TrimSuffix(path, []byte(" (deleted)")), []byte(".dump"))
	if !ok {
		return 0, false
	}
	digits, ok := bytes.CutPrefix(name[bytes.LastIndexByte(name, '/')+1:], []byte("jit-"))
	if !ok {
		return 0, false
	}

	// Some compilers put a random suffix behind the pid.
	digits, _, _ = bytes.Cut(digits, []byte("-"))
	n, err := strconv.ParseInt(string(digits), 10, 32)
	return int32(n), err == nil
}

// IsJITDump reports whether a map of the file at a path announces a jitdump.
func IsJITDump(path []byte) bool {
	_, ok := jitdumpPID(path)
	return ok
}

// An announcement is the map record of a dump.
type announcement struct {
	marker        Map
	pid, namedPID int32
	time          uint64 // 0 if the process had the dump before the recording began
}

// addDump starts to follow a dump, unless it is of another run.
func (r *Replayer) addDump(p *process, a announcement) {
	if p.jit == nil {
		p.jit = new(jitProcess)
	}
	if !p.jit.announce(a.marker.Object.Path) {
		return
	}

	// Each process gets an Object of its own, because in two containers one path is two files.
	object := *a.marker.Object
	object.Kind = ObjectJITDump
	object.PID = a.pid
	a.marker.Object = &object
	if r.perf.on {
		return // perf script reads no dump
	}
	dump := r.jit.open(&a.marker)
	if dump == nil || len(dump.Loads) == 0 {
		return
	}

	clock := r.jitClock(dump)
	timeline := newJITTimeline(&object, dump, clock)
	otherPID := dump.Header.PID != a.namedPID && dump.Header.PID != a.pid
	if otherPID || (clock != nil && timeline.predates(p.started, a.time)) {
		r.jit.notes.otherRun.add(object.Name)
		return
	}

	r.jit.active = true
	if clock == nil {
		r.jit.notes.addUntimed(object.Name, dump.Header.Flags, p.jit.addUntimed(p, timeline))
		return
	}
	timeline.unproven = a.time == 0
	p.jit.timelines = append(p.jit.timelines, timeline)
	r.jit.notes.watch(timeline)
}

// jitClock returns the function that turns the times of a dump into those of the recording, or nil if there is none.
func (r *Replayer) jitClock(dump *jitdump.Dump) func(uint64) uint64 {
	const clockMonotonic = 1
	countsCycles := dump.Header.Flags&jitdump.FlagArchTimestamp != 0

	for i := range r.events {
		attr := &r.events[i].Attr
		ownClock := attr.Flags&header.FlagUseClockID != 0
		matches := ownClock && attr.ClockID == clockMonotonic
		if countsCycles {
			matches = !ownClock // TIME_CONV is about the kernel's default clock
		}
		if !matches || attr.SampleType&header.SampleTime == 0 {
			return nil
		}
	}
	if !countsCycles {
		return func(time uint64) uint64 { return time }
	}

	conv := r.jit.timeConv
	if conv.TimeMult == 0 || (!conv.Short && conv.CapUserTimeZero == 0) {
		return nil
	}
	return conv.Nanoseconds
}
