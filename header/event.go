package header

import (
	"fmt"

	"github.com/goperfdata/go-perfdata/internal/wire"
)

// An Event is one thing that a recording measured. Records name an event by its index in the
// recording's list. Assigning an Event shares its IDs.
type Event struct {
	Attr Attr
	// IDs are the kernel's ids of the event, one for each CPU or thread it was
	// opened on. With several events, they tie a record to its event.
	IDs  []uint64
	Name string
	// Group is 0 outside a counter group. Neighbours in the list that have the
	// same other value form a group, and the first of them leads it.
	Group     int
	GroupName string
	// PointerAuth reads and writes [SampleArch1] as the arm64 pointer
	// authentication field. No file says that, so it is off unless asked for.
	PointerAuth bool
}

// An EventType is the kind of counter in an attr (PERF_TYPE_*). Higher values
// are PMUs, which the PMU_MAPPINGS feature names.
type EventType uint32

// The fixed event types.
const (
	TypeHardware EventType = iota
	TypeSoftware
	TypeTracepoint
	TypeHWCache
	TypeRaw
	TypeBreakpoint
)

// String returns a name such as "software", or the number of a PMU.
func (t EventType) String() string {
	return wire.EnumName(uint64(t), []string{"hardware", "software", "tracepoint", "hw-cache", "raw", "breakpoint"})
}

var (
	hardwareNames = []string{
		"cycles", "instructions", "cache-references", "cache-misses", "branches", "branch-misses",
		"bus-cycles", "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles",
	}
	softwareNames = []string{
		"cpu-clock", "task-clock", "page-faults", "context-switches", "cpu-migrations", "minor-faults",
		"major-faults", "alignment-faults", "emulation-faults", "dummy", "bpf-output", "cgroup-switches",
	}
	cacheNames   = []string{"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"}
	cacheResults = [][2]string{{"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}}
)

// DefaultName returns the name that perf gives an event whose recording stores none, such as "cycles:u".
func (a Attr) DefaultName() string {
	// On hybrid CPUs the upper half of a generic config selects the PMU.
	config := a.Config & 0xffffffff
	cache, op, result := config&0xff, config>>8&0xff, config>>16
	var name string
	switch {
	case a.Type == TypeHardware && config < uint64(len(hardwareNames)):
		name = hardwareNames[config]
	case a.Type == TypeSoftware && a.Config < uint64(len(softwareNames)):
		name = softwareNames[config]
	case a.Type == TypeHWCache && cache < uint64(len(cacheNames)) && op < 3 && result < 2:
		name = cacheNames[cache] + "-" + cacheResults[op][result]
	case a.Type == TypeRaw:
		name = fmt.Sprintf("raw %#x", a.Config)
	case a.Type == TypeBreakpoint:
		name = fmt.Sprintf("mem:%#x", a.Config1)
	default:
		return fmt.Sprintf("%v/config=%#x/", a.Type, a.Config)
	}
	if m := a.modifiers(); m != "" {
		name += ":" + m
	}
	return name
}

func (a Attr) modifiers() string {
	var m string
	add := func(letter string, exclude Flags) {
		if a.Flags&exclude == 0 {
			m += letter
		}
	}
	if a.Flags&(FlagExcludeKernel|FlagExcludeUser|FlagExcludeHV) != 0 {
		add("k", FlagExcludeKernel)
		add("u", FlagExcludeUser)
		add("h", FlagExcludeHV)
	}
	m += "ppp"[:min(a.PreciseIP, 3)]
	if a.Flags&FlagExcludeHost != 0 {
		add("G", FlagExcludeGuest)
	}
	return m
}
