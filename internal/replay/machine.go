package replay

import (
	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/arch"
)

// How many exited threads of a system keep their names and maps. The kernel's own samples
// follow an exit within microseconds. Off-CPU samples and a trace can come at the very end.
const (
	keepExitedBriefly = 1 << 12
	keepExitedLong    = 1 << 18
)

// A Thread is what is known of a thread at one moment.
type Thread struct {
	PID, TID int32 // PID is Unknown until a record ties the thread to its process
	// Comm is the thread's name, or a colon and the TID if no record gave one.
	Comm string
	Maps Maps
}

// A Machine follows the records that describe threads and maps, by perf's rules.
// It keeps the host and each guest apart.
type Machine struct {
	host      *system
	guests    map[SystemID]*system
	guestByID map[uint64]SystemID // by sample id, from ID_INDEX records
	perfMaps  map[int32]*storedPerfMap

	arch       arch.Arch
	layout     KernelLayout
	keepExited int
	settler    *settler
	// dropsExited is the rule of perf script, by which no thread outlasts its EXIT.
	dropsExited bool
}

// NewMachine returns the machine of a recording with the given features, before its first record.
func NewMachine(set features.Set) *Machine {
	settler := new(settler)
	m := &Machine{
		settler:    settler,
		host:       newSystem(Host, settler),
		guests:     map[SystemID]*system{},
		guestByID:  map[uint64]SystemID{},
		perfMaps:   storedPerfMaps(set),
		arch:       Arch(set),
		keepExited: keepExitedBriefly,
	}
	for _, e := range set.BuildIDs() {
		m.setBuildID(e.Misc, e.PID, e.Filename, e.BuildID)
	}
	return m
}

// Arch returns the architecture, with the KernelStart that the maps so far show.
func (m *Machine) Arch() arch.Arch { return m.arch }

// Kernel returns the image of the host's kernel, or nil if no record so far has mapped it.
func (m *Machine) Kernel() *Object { return m.host.image }

// ExpectLateSamples says that samples may come long after their threads have exited.
func (m *Machine) ExpectLateSamples() { m.keepExited = keepExitedLong }

// An Effect says what a record was about.
type Effect struct {
	System SystemID
	// Map is the map that the record added, or nil. A later map may trim it to another with the same Object.
	Map *Map
}

// Apply replays a record, if it is one that describes threads, maps or guests.
func (m *Machine) Apply(body records.Body) Effect {
	if r, ok := AsMap(body); ok {
		return m.applyMap(&r)
	}

	effect := Effect{System: Host}
	switch b := body.(type) {
	case *records.Comm:
		effect.System = m.SystemOf(b.Misc, b.SampleID.ID)
		m.system(effect.System).threads.rename(b)
	case *records.Fork:
		effect.System = m.SystemOf(b.Misc, b.SampleID.ID)
		m.system(effect.System).threads.fork(b)
	case *records.Exit:
		effect.System = m.SystemOf(b.Misc, b.SampleID.ID)
		if threads := &m.system(effect.System).threads; m.dropsExited {
			threads.drop(b.TID)
		} else {
			threads.exit(b.TID, m.keepExited)
		}
	case *records.Ksymbol:
		effect.System = m.SystemOf(b.Misc, b.SampleID.ID)
		effect.Map = m.system(effect.System).applyKsymbol(b)
	case *records.BuildID:
		effect.System = m.setBuildID(b.Misc, b.PID, string(b.Filename), b.BuildID)
	case *records.IDIndex:
		m.indexGuests(b)
	}
	return effect
}

func (m *Machine) applyMap(r *records.Mmap2) Effect {
	id := m.SystemOf(r.Misc, r.SampleID.ID)
	if id == DefaultGuest && IsKernelMode(r.Misc) {
		// perf kvm gives the maps of a guest's kernel the pid of its hypervisor.
		id = GuestOfPID(r.PID)
	}

	if id == Host {
		m.addStoredPerfMap(r)
		m.layout.Add(r)
		m.arch.KernelStart = m.layout.Start()
	}
	return Effect{System: id, Map: m.system(id).addMap(r, m.arch)}
}

func (m *Machine) setBuildID(misc records.Misc, pid int32, name string, buildID []byte) SystemID {
	id := SystemOfBuildID(misc, pid)
	m.system(id).objects.setBuildID(BuildIDName(misc, name), buildID)
	return id
}

// SystemOfBuildID returns the system whose file an entry in the list of build ids is for.
// perf inject 6.12 may give a host's file a guest's mode, but it still has the host's pid.
func SystemOfBuildID(misc records.Misc, pid int32) SystemID {
	if IsGuestMode(misc) && SystemID(pid) != Host {
		return GuestOfPID(pid)
	}
	return Host
}

// GuestOfPID returns the guest that the hypervisor with the given pid runs.
func GuestOfPID(pid int32) SystemID { return max(SystemID(pid), DefaultGuest) }

// indexGuests notes the sample ids that perf inject --guest-data gave to the records of guests.
func (m *Machine) indexGuests(index *records.IDIndex) {
	for i, guest := range index.Guests {
		pid := int32(guest.MachinePID)
		if pid > 0 && i < len(index.Entries) && index.Entries[i].ID != 0 { // 0 is the id of records that have none
			m.guestByID[index.Entries[i].ID] = SystemID(pid)
		}
	}
}

// SystemOf returns the system that a record with the given misc field and sample id belongs to.
func (m *Machine) SystemOf(misc records.Misc, sampleID uint64) SystemID {
	if guest, ok := m.guestByID[sampleID]; ok {
		return guest
	}
	if IsGuestMode(misc) {
		return DefaultGuest
	}
	return Host
}

func (m *Machine) system(id SystemID) *system {
	if id == Host {
		return m.host
	}
	if m.guests[id] == nil {
		m.guests[id] = newSystem(id, m.settler)
	}
	return m.guests[id]
}

// Mention returns a thread of the host as a sample of it would, and so ties it to its process.
// pid may be Unknown.
func (m *Machine) Mention(pid, tid int32) Thread {
	t := m.host.threads.get(pid, tid)
	return Thread{PID: t.pid, TID: tid, Comm: t.comm, Maps: m.hostMaps(t)}
}

// Thread returns a thread of the host, if it is known, without changing anything.
func (m *Machine) Thread(tid int32) (Thread, bool) {
	t := m.host.threads.find(Unknown, tid)
	if t == nil {
		return Thread{}, false
	}
	return Thread{PID: t.pid, TID: tid, Comm: t.comm, Maps: m.hostMaps(t)}, true
}

// Comm returns the name that a sample of a thread would have, without changing anything.
func (m *Machine) Comm(id SystemID, pid, tid int32) string {
	if t := m.system(id).threads.find(pid, tid); t != nil {
		return t.comm
	}
	return defaultComm(tid)
}

func (m *Machine) hostMaps(t *thread) Maps {
	return Maps{user: t.process.maps, kernel: m.host.kernelMaps}
}

// locate fills in the name and maps of a sample that has its PID and TID. It returns the system of its thread.
func (m *Machine) locate(out *Sample, raw *records.Sample) SystemID {
	id := Host
	if len(m.guestByID) > 0 || IsGuestMode(raw.Misc) { // most recordings need no lookup
		id = m.SystemOf(raw.Misc, raw.ID)
	}
	if id != Host {
		return m.locateInGuest(out, id)
	}

	t := m.host.threads.get(out.PID, out.TID)
	out.Comm = t.comm
	out.Maps = m.hostMaps(t)
	return Host
}

// locateInGuest is locate for a sample of a guest's code. One that was taken inside the
// guest has the guest's pid. One that the host took has that of the hypervisor's thread.
func (m *Machine) locateInGuest(out *Sample, id SystemID) SystemID {
	guest := m.system(id)

	// Every system has an idle thread, so that one tells nothing.
	guestKnowsThread := out.TID != 0 && guest.threads.find(out.PID, out.TID) != nil
	if id != DefaultGuest || guestKnowsThread {
		t := guest.threads.get(out.PID, out.TID)
		out.Comm = t.comm
		out.Maps = Maps{guestUser: t.process.maps, guestKernel: guest.kernelMaps}
		return id
	}

	if own := m.guests[GuestOfPID(out.PID)]; own != nil && own.kernelMaps != nil {
		guest = own
	}
	t := m.host.threads.get(out.PID, out.TID)
	out.Comm = t.comm
	out.Maps = m.hostMaps(t)
	out.Maps.guestKernel = guest.kernelMaps
	return Host
}
