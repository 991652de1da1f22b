package records

import (
	"fmt"

	"github.com/goperfdata/go-perfdata/internal/wire"
)

// A CPUSetKind is an encoding of a [CPUSet].
type CPUSetKind uint16

// The encodings of a [CPUSet].
const (
	CPUList CPUSetKind = iota
	CPUMask
	CPURange
)

// "Any CPU" as a list holds it, and as Members returns it.
const (
	anyCPUInList = 0xffff
	anyCPU       = -1
)

// A CPUSet is a set of CPUs in one of perf's encodings (perf_record_cpu_map_data).
type CPUSet struct {
	Kind CPUSetKind

	List []uint16 // for CPUList; 0xffff is any CPU

	Mask32 []uint32 // for CPUMask, if Mask64 is empty
	Mask64 []uint64

	AnyCPU      uint8  // for CPURange
	First, Last uint16 // Last is included
}

// Members returns the CPUs of the set. -1 stands for any CPU.
func (s *CPUSet) Members() []int {
	var cpus []int
	for _, cpu := range s.List {
		if cpu == anyCPUInList {
			cpus = append(cpus, anyCPU)
		} else {
			cpus = append(cpus, int(cpu))
		}
	}

	maskBits := max(32*len(s.Mask32), 64*len(s.Mask64))
	for cpu := range maskBits {
		if s.masksHave(cpu) {
			cpus = append(cpus, cpu)
		}
	}

	if s.AnyCPU != 0 {
		cpus = append(cpus, anyCPU)
	}
	if s.Kind == CPURange {
		for cpu := int(s.First); cpu <= int(s.Last); cpu++ {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}

// masksHave reports whether the bit of a CPU is set in either mask.
func (s *CPUSet) masksHave(cpu int) bool {
	in32 := cpu/32 < len(s.Mask32) && s.Mask32[cpu/32]&(1<<(cpu%32)) != 0
	in64 := cpu/64 < len(s.Mask64) && s.Mask64[cpu/64]&(1<<(cpu%64)) != 0
	return in32 || in64
}

// emptied returns an empty set with the capacity of s.
func (s *CPUSet) emptied() CPUSet {
	return CPUSet{List: s.List[:0], Mask32: s.Mask32[:0], Mask64: s.Mask64[:0]}
}

// layout runs a set that ends the record.
func (s *CPUSet) layout(c *codec) {
	if c.Decoding() {
		*s = s.emptied()
	}
	c.U16("map_type", (*uint16)(&s.Kind))
	switch s.Kind {
	case CPUList:
		wire.Integers(&c.Codec, "cpu", &s.List, c.Count("nr", 2, len(s.List)), 2)
	case CPUMask:
		s.layoutMask(c)
	case CPURange:
		c.U8("any_cpu", &s.AnyCPU)
		c.Reserved("pad", 1)
		c.U16("start_cpu", &s.First)
		c.U16("end_cpu", &s.Last)
	default:
		c.Invalid("map_type", fmt.Sprintf("%d is no known encoding", s.Kind))
	}
	c.Pad("padding", 8)
}

// layoutMask runs a mask, which is an array of the writing machine's longs.
func (s *CPUSet) layoutMask(c *codec) {
	longs := c.Count("nr", 2, max(len(s.Mask32), len(s.Mask64)))

	longSize := 4
	if len(s.Mask64) > 0 || c.Has("mask64") {
		longSize = 8
	}

	switch c.Count("long_size", 2, longSize) {
	case 4:
		wire.Integers(&c.Codec, "mask32", &s.Mask32, longs, 4)
	case 8:
		// The struct could not tell this from an empty mask of the other size.
		if c.Decoding() && longs == 0 {
			c.Invalid("nr", "the mask is empty")
		}
		c.Reserved("pad", 4)
		c.Hexes("mask64", &s.Mask64, longs)
	default:
		c.Invalid("long_size", "is neither 4 nor 8")
	}
}

// A CPUMap lists the CPUs that were recorded (PERF_RECORD_CPU_MAP).
type CPUMap struct{ CPUs CPUSet }

// Type returns [TypeCPUMap].
func (*CPUMap) Type() Type { return TypeCPUMap }

// Decode implements [Body].
func (m *CPUMap) Decode(r *Record) error {
	c := r.decoder(TypeCPUMap, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *CPUMap) layout(c *codec) { m.CPUs.layout(c) }

// A ThreadMap lists the threads that were recorded (PERF_RECORD_THREAD_MAP).
type ThreadMap struct {
	Entries []ThreadMapEntry
	Extra   []byte
}

// A ThreadMapEntry is one thread. PID is -1 for all.
type ThreadMapEntry struct {
	PID  int64
	Comm []byte
}

// Type returns [TypeThreadMap].
func (*ThreadMap) Type() Type { return TypeThreadMap }

// Decode implements [Body].
func (m *ThreadMap) Decode(r *Record) error {
	c := r.decoder(TypeThreadMap, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *ThreadMap) layout(c *codec) {
	const commSize = 16
	for i := range wire.Counted(&c.Codec, "entries", &m.Entries, 8, wordSize+commSize) {
		c.Item(i)
		c.I64("pid", &m.Entries[i].PID)
		wire.Chars(&c.Codec, "comm", &m.Entries[i].Comm, commSize)
	}
	c.EndItems(len(m.Entries))
	c.extra(&m.Extra)
}
