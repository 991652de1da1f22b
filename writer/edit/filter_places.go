package edit

import (
	"maps"
	"slices"

	"github.com/goperfdata/go-perfdata/records"
)

// places are the addresses and cgroups that a few kept samples refer to. They
// are not told apart by process, so a map that a child inherits counts for it.
type places struct {
	// all is set if the samples are many, or may refer to addresses that do not show here.
	all     bool
	count   int
	addrs   []uint64
	cgroups map[uint64]bool
}

func (p *places) add(s *records.Sample) {
	// Beyond this, maps are a small part of the output.
	const mostSamples, mostAddrs = 4096, 1 << 18
	if p.all {
		return
	}
	_, deferred := s.Callchain.Cookie()
	if p.count++; p.count > mostSamples || len(p.addrs) > mostAddrs || deferred ||
		len(s.StackUser.Data)+len(s.Raw)+len(s.Aux)+len(s.Extra) > 0 {
		*p = places{all: true}
		return
	}
	p.addrs = append(p.addrs, s.IP, s.Addr)
	for _, pc := range s.Callchain {
		// A return address may be looked up as the call before it, or without its signature.
		p.addrs = append(p.addrs, pc, pc-1, pc&(1<<48-1), pc&(1<<39-1))
	}
	for _, b := range s.BranchStack {
		p.addrs = append(p.addrs, b.From, b.To)
	}
	p.addrs = append(append(p.addrs, s.RegsUser.Values...), s.RegsIntr.Values...)
	p.cgroups[s.Cgroup] = true
}

// within reports whether a sample may refer to a range. The addresses must have been sorted.
func (p *places) within(start, length uint64) bool {
	i, _ := slices.BinarySearch(p.addrs, start)
	return p.all || length == 0 || i < len(p.addrs) && p.addrs[i]-start < length
}

// A mapping is a range of a process's memory, or the kernel's.
type mapping struct {
	pid        int32
	name       string
	kernel     bool
	addr, size uint64
}

// mappings collects what decides which files the kept samples need.
type mappings struct {
	seen map[mapping]bool // true for a program, which is the first map after an exec
	past map[int32]bool   // processes whose program has been seen
}

func (m *mappings) add(misc records.Misc, pid int32, name []byte, addr, size uint64) {
	const most = 1 << 17
	key := mapping{pid, string(name), kernelMode(misc), addr, size}
	if len(m.seen) > most {
		key.addr, key.size = 0, 0 // which is within reach of every sample
	}
	m.seen[key] = m.seen[key] || !key.kernel && !m.past[pid]
	m.past[pid] = true
}

// needed returns the names of the files that hold a place or are a process's program.
func (m *mappings) needed(n *needs) map[string]bool {
	files := map[string]bool{}
	for key, program := range m.seen {
		files[key.name] = files[key.name] || (key.kernel || n.processes[key.pid] > 0) && (program || n.places.within(key.addr, key.size))
	}
	maps.DeleteFunc(files, func(_ string, needed bool) bool { return !needed })
	return files
}
