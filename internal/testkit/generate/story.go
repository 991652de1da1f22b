package generate

import (
	"math/rand/v2"
	"slices"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

const (
	storyLength = 150 // actions

	// Ids are few, so that they are soon used again.
	firstID = 10
	idCount = 8

	// Files are mapped into a few slots, so that they often cover each other.
	userBase  = 0x400000
	slotSize  = 0x10000
	slotCount = 5

	kernelSize = 0x100000
	protExec   = 4
)

var (
	threadNames = []string{"shell", "server", "worker", "fifteen-letters"}
	modules     = []string{"/lib/modules/net/fast-net.ko", "/lib/modules/fs/slowfs.ko"}
)

// A task is a thread that is alive.
type task struct{ pid, tid int32 }

// A story makes up a recording one action at a time. It knows only which tasks are alive, not
// their names or maps: addresses are drawn from all slots, and some of them have no map.
type story struct {
	random *rand.Rand
	traits Traits
	meta   perfdata.Meta
	events eventIndexes
	bodies []records.Body

	programs, libraries []string
	kernelStart         uint64

	now    uint64
	alive  []task
	cookie uint64    // of the last deferred callchain
	totals [2]uint64 // of the group's counters
}

func newStory(seed uint64, traits Traits) *story {
	s := &story{
		random:      rand.New(rand.NewPCG(seed, 1)),
		traits:      traits,
		programs:    []string{"/opt/one/app", "/usr/bin/tool"},
		libraries:   []string{"/opt/one/libwork.so", "/usr/lib/libc.so.6", "/usr/lib/libm.so.6"},
		kernelStart: 0xffffffff81000000,
		now:         1e9,
	}
	if traits.EqualBaseNames {
		s.programs = append(s.programs, "/opt/two/app")
		s.libraries = append(s.libraries, "/opt/two/libwork.so")
	}
	if traits.Leaks32 {
		s.kernelStart = 0xc0008000
	}
	s.declareEvents()
	s.declareFeatures()
	return s
}

// An action is something that a task does, and how often.
type action struct {
	possible bool
	weight   int
	do       func(task)
}

func (s *story) tell() {
	var choices []func(task)
	for _, a := range []action{
		{possible: true, weight: 10, do: s.sampleClock},
		{possible: true, weight: 2, do: s.fork},
		{possible: true, weight: 2, do: s.exit},
		{possible: true, weight: 1, do: s.exec},
		{possible: true, weight: 1, do: s.rename},
		{possible: true, weight: 3, do: s.mapLibrary},
		{possible: true, weight: 2, do: s.switchOut},
		{possible: true, weight: 1, do: s.finishRound},
		{possible: s.traits.OffCPU, weight: 2, do: s.sampleOffCPU},
		{possible: s.traits.Guests, weight: 3, do: s.runGuest},
		{possible: s.traits.Groups, weight: 3, do: s.sampleGroup},
		{possible: s.traits.Deferred, weight: 4, do: s.sampleDeferred},
		{possible: s.traits.AbsentFields, weight: 2, do: s.sampleBare},
		{possible: s.traits.Leaks32, weight: 2, do: s.sampleUserOnly},
	} {
		if a.possible {
			choices = append(choices, slices.Repeat([]func(task){a.do}, a.weight)...)
		}
	}

	s.begin()
	for range storyLength {
		do := pick(s, choices)
		do(pick(s, s.alive))
	}
	if s.traits.OffCPU {
		s.sumUpOffCPU()
	}
}

// begin describes the machine, a task with a name and maps, and a task with neither.
func (s *story) begin() {
	if s.traits.Guests {
		s.add(&records.IDIndex{
			Entries: []records.IDIndexEntry{{ID: idOf(0), TID: -1}, {ID: guestID, Idx: 1, TID: guestMachine}},
			Guests:  []records.IDIndexGuest{{VCPU: -1}, {MachinePID: guestMachine}},
		})
	}

	kernel := task{pid: -1}
	s.mapFile(kernel, records.ModeKernel, kernelName+"_text", s.kernelStart, kernelSize, s.kernelStart)
	for i, name := range modules {
		s.mapFile(kernel, records.ModeKernel, name, s.moduleStart(i), slotSize, 0)
	}

	s.alive = []task{{pid: firstID, tid: firstID}, {pid: firstID + 1, tid: firstID + 1}}
	s.exec(s.alive[0])
	s.mapLibrary(s.alive[0])
}

func (s *story) moduleStart(index int) uint64 {
	return s.kernelStart + kernelSize + uint64(index)*slotSize
}

func pick[T any](s *story, from []T) T { return from[s.random.IntN(len(from))] }

func (s *story) oneIn(n int) bool { return s.random.IntN(n) == 0 }

func (s *story) add(body records.Body) { s.bodies = append(s.bodies, body) }

// tick returns a time that is later than all before.
func (s *story) tick() uint64 {
	s.now += 1 + s.random.Uint64N(1e6)
	return s.now
}

func (s *story) trailer(t task) records.SampleID {
	return records.SampleID{PID: t.pid, TID: t.tid, Time: s.tick(), CPU: s.random.Int32N(cpuCount)}
}

func (s *story) finishRound(task) { s.add(&records.FinishedRound{}) }

// fork starts a thread or a process under an id that no living task or process has.
func (s *story) fork(parent task) {
	id := firstID + s.random.Int32N(idCount)
	if slices.ContainsFunc(s.alive, func(t task) bool { return t.tid == id || t.pid == id }) {
		return
	}

	child := task{pid: id, tid: id}
	if s.oneIn(2) {
		child.pid = parent.pid
	}
	s.alive = append(s.alive, child)

	at := s.trailer(parent)
	s.add(&records.Fork{PID: child.pid, TID: child.tid, PPID: parent.pid, PTID: parent.tid, Time: at.Time, SampleID: at})
}

// exit ends a task, unless it is the last. The kernel may sample it once more on its way out.
func (s *story) exit(t task) {
	if len(s.alive) == 1 {
		return
	}
	s.alive = slices.DeleteFunc(s.alive, func(other task) bool { return other == t })

	at := s.trailer(t)
	s.add(&records.Exit{PID: t.pid, TID: t.tid, PPID: t.pid, PTID: t.pid, Time: at.Time, SampleID: at})
	if s.oneIn(3) {
		s.sampleClock(t)
	}
}

// exec starts another program, if the task is the main thread of its process.
func (s *story) exec(t task) {
	if t.pid != t.tid {
		return
	}
	s.setName(t, records.MiscCommExec)
	s.mapFile(t, records.ModeUser, pick(s, s.programs), userBase, slotSize, 0)
}

func (s *story) rename(t task) { s.setName(t, 0) }

func (s *story) setName(t task, misc records.Misc) {
	s.add(&records.Comm{Misc: misc, PID: t.pid, TID: t.tid, Comm: []byte(pick(s, threadNames)), SampleID: s.trailer(t)})
}

// mapLibrary maps a library or anonymous memory, over half a slot or a whole one.
func (s *story) mapLibrary(t task) {
	name := pick(s, s.libraries)
	if s.oneIn(6) {
		name = "//anon"
	}
	start := userBase + (1+s.random.Uint64N(slotCount-1))*slotSize
	size := pick(s, []uint64{slotSize / 2, slotSize})
	offset := pick(s, []uint64{0, 0x1000})
	s.mapFile(t, records.ModeUser, name, start, size, offset)
}

// mapFile adds an MMAP or an MMAP2.
func (s *story) mapFile(t task, mode records.Misc, name string, start, size, offset uint64) {
	if s.oneIn(2) {
		s.add(&records.Mmap{
			Misc: mode, PID: t.pid, TID: t.tid, SampleID: s.trailer(t),
			Addr: start, Len: size, Pgoff: offset, Filename: []byte(name),
		})
		return
	}
	s.add(&records.Mmap2{
		Misc: mode, PID: t.pid, TID: t.tid, SampleID: s.trailer(t),
		Addr: start, Len: size, Pgoff: offset, Filename: []byte(name), Prot: protExec,
	})
}

func (s *story) switchOut(t task) {
	s.add(&records.Switch{Misc: records.MiscSwitchOut, SampleID: s.trailer(t)})
}

// runGuest names, maps or samples the guest's process that has the pid of a host's task.
// The guest has no forks or exits, so each of its ids stays with one process.
func (s *story) runGuest(host task) {
	const mode = records.ModeGuestUser
	t := task{pid: host.pid, tid: host.pid}
	at := s.trailer(t)
	at.ID = guestID

	switch s.random.IntN(3) {
	case 0:
		s.add(&records.Comm{Misc: mode, PID: t.pid, TID: t.tid, Comm: []byte("guestd"), SampleID: at})
	case 1:
		s.add(&records.Mmap{
			Misc: mode, PID: t.pid, TID: t.tid, SampleID: at,
			Addr: userBase, Len: slotCount * slotSize, Filename: []byte("/guest/guestd"),
		})
	default:
		sample := s.newSample(0, t)
		sample.Misc = mode
		sample.ID = guestID
		s.add(sample)
	}
}
