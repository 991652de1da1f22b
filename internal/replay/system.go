package replay

import (
	"fmt"

	"github.com/goperfdata/go-perfdata/records"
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
	modules []*Map
}

func newSystem(id SystemID) *system {
	return &system{id: id, threads: newThreadTable(), objects: newObjectTable()}
}

// addMap applies a map record and returns its map, or nil if perf ignores it.
func (s *system) addMap(r *records.Mmap2) *Map {
	kind := KindOf(r)
	m := s.objects.newMap(kind, r)

	switch kind {
	case MapIgnored:
	case MapImage:
		s.setImage(m.Object)
		s.addKernelCode(m)
	case MapTrampoline:
		s.addKernelCode(m)
	case MapModule:
		s.kernelMaps = s.kernelMaps.insert(m)
		if len(s.modules) < maxModules {
			s.modules = append(s.modules, m)
		}
	default:
		p := s.threads.get(r.PID, r.TID).process
		p.maps = p.maps.insert(m)
	}
	return m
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
		m := &Map{Start: k.Addr, End: k.Addr + uint64(k.Len), Object: s.objects.get(ObjectKsymbol, k.Name, nil)}
		s.kernelMaps = s.kernelMaps.insert(m)
		return m
	}

	if old := s.kernelMaps.find(k.Addr); old != nil && old.Object.Kind == ObjectKsymbol {
		s.kernelMaps = s.kernelMaps.replace(old.Start, old.End, nil)
	}
	return nil
}
