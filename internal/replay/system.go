package replay

import (
	"fmt"
	"math"

	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/arch"
)

// A SystemID names the host or one of its guests. Each has its own pids, files and kernel.
// A guest goes by the pid that its hypervisor has on the host.
type SystemID int32

const (
	// Host is the system that perf ran on.
	Host SystemID = -1
	// DefaultGuest has the records of guests that nothing tells apart.
	DefaultGuest SystemID = 0
)

// A system has the threads and maps of the host or of one guest.
type system struct {
	id      SystemID
	threads threadTable
	objects objectTable

	kernelMaps *node
	image      *Object // nil until a record maps the kernel image
	// modules came after the last map of the image. They lie on top of it, whichever comes first.
	modules   []*Map
	hasBPFMap bool
}

func newSystem(id SystemID, settler *settler) *system {
	return &system{id: id, threads: newThreadTable(), objects: newObjectTable(id, settler)}
}

// addMap applies a map record and returns its map, or nil if perf ignores it.
func (s *system) addMap(r *records.Mmap2, a arch.Arch) *Map {
	kind := KindOf(r)

	var m *Map
	if kind == MapFile && string(r.Filename) == VDSOName {
		m = s.objects.newVDSO(r, isCompatVDSO(a, r.Addr))
	} else {
		m = s.objects.newMap(kind, r)
	}

	switch kind {
	case MapIgnored:
	case MapImage:
		s.setImage(m.Object)
		s.addKernelCode(m)
	case MapTrampoline:
		s.addKernelCode(m)
	case MapModule:
		s.addModule(m)
	default:
		s.threads.get(r.PID, r.TID).process.addMap(m, r.Prot&protExec != 0)
	}
	return m
}

// isCompatVDSO reports whether a vdso is that of a 32-bit process under a 64-bit kernel.
// These architectures put the vdso of a 64-bit process above 4 GiB.
func isCompatVDSO(a arch.Arch, addr uint64) bool {
	mapsHigh := a.Family == arch.X86 || a.Family == arch.Arm64
	return mapsHigh && !a.Is32 && addr <= math.MaxUint32
}

// addModule maps a module. None is at address 0: there, kptr_restrict has hidden where it is,
// or it is simpleperf's "[bpf]", which stands for whatever no other map covers.
func (s *system) addModule(m *Map) {
	switch {
	case m.Start != 0:
		s.kernelMaps = s.kernelMaps.insert(m)
		if len(s.modules) < maxModules {
			s.modules = append(s.modules, m)
		}
	case m.Object.Path == "[bpf]" && !s.hasBPFMap:
		s.hasBPFMap = true
		s.kernelMaps = s.kernelMaps.layOver(leaf(m))
	}
}

// setImage gives a guest's kernel perf's name for it. A record that was made
// inside the guest calls it what the host's is called.
func (s *system) setImage(image *Object) {
	if s.id != Host && image.Name == KernelName {
		image.Name = guestKernelPrefix + "]"
		if s.id != DefaultGuest {
			image.Name = fmt.Sprintf("%s.%d]", guestKernelPrefix, s.id)
		}
		image.Path = image.Name
	}
	if s.id != Host || image.Name == KernelName {
		s.image = image
	}
}

// addKernelCode maps part of the kernel image, below the modules that it overlaps.
func (s *system) addKernelCode(m *Map) {
	s.kernelMaps = s.kernelMaps.insert(m)
	for _, module := range s.modules {
		s.kernelMaps = s.kernelMaps.insert(module)
	}
	s.modules = nil
}

// applyKsymbol maps or unmaps one function of the kernel. It returns the new map, or nil.
func (s *system) applyKsymbol(k *records.Ksymbol) *Map {
	const unregister = 1 // PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER

	if k.Flags&unregister == 0 {
		m := &Map{Start: k.Addr, End: k.Addr + uint64(k.Len), Object: s.objects.named(ObjectKsymbol, k.Name, 0)}
		s.kernelMaps = s.kernelMaps.insert(m)
		return m
	}

	if old := s.kernelMaps.find(k.Addr); old != nil && old.Object.Kind == ObjectKsymbol {
		s.kernelMaps = s.kernelMaps.replace(old.Start, old.End, nil)
	}
	return nil
}
