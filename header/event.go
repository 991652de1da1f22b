package header

import (
	"fmt"
	"strings"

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
func (t EventType) String() string { return wire.EnumName(uint64(t), eventTypeNames) }

var eventTypeNames = []string{"hardware", "software", "tracepoint", "hw-cache", "raw", "breakpoint"}

// The names of the generic events, by their config.
var (
	hardwareNames = []string{
		"cycles", "instructions", "cache-references", "cache-misses", "branches", "branch-misses",
		"bus-cycles", "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles",
	}
	softwareNames = []string{
		"cpu-clock", "task-clock", "page-faults", "context-switches", "cpu-migrations", "minor-faults",
		"major-faults", "alignment-faults", "emulation-faults", "dummy", "bpf-output", "cgroup-switches",
	}
	cacheNames = []string{"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"}
	// cacheResults has a row for each operation: all of them, and those that missed.
	cacheResults = [][2]string{
		{"loads", "load-misses"},
		{"stores", "store-misses"},
		{"prefetches", "prefetch-misses"},
	}
)

// DefaultName returns the name that perf gives an event whose recording stores none, such as "cycles:u".
func (a Attr) DefaultName() string {
	name, ok := a.baseName()
	if !ok {
		return fmt.Sprintf("%v/config=%#x/", a.Type, a.Config)
	}

	if modifiers := a.modifiers(); modifiers != "" {
		name += ":" + modifiers
	}
	return name
}

// baseName returns the name of an event that is the same on every machine, without modifiers.
func (a Attr) baseName() (string, bool) {
	// On hybrid CPUs the upper half of a generic config selects the PMU.
	generic := uint64(uint32(a.Config))

	switch a.Type {
	case TypeHardware:
		return nameAt(hardwareNames, generic)
	case TypeSoftware:
		return nameAt(softwareNames, a.Config)
	case TypeHWCache:
		return cacheEventName(generic)
	case TypeRaw:
		return fmt.Sprintf("raw %#x", a.Config), true
	case TypeBreakpoint:
		return fmt.Sprintf("mem:%#x", a.Config1), true
	}
	return "", false
}

func nameAt(names []string, index uint64) (string, bool) {
	if index >= uint64(len(names)) {
		return "", false
	}
	return names[index], true
}

// cacheEventName names a config whose bytes are, lowest first, a cache, an operation and its result.
func cacheEventName(config uint64) (string, bool) {
	cache, ok := nameAt(cacheNames, config&0xff)
	operation := (config >> 8) & 0xff
	if !ok || operation >= uint64(len(cacheResults)) {
		return "", false
	}

	result, ok := nameAt(cacheResults[operation][:], config>>16)
	return cache + "-" + result, ok
}

// modifiers returns the letters after the colon of a name. They list what the event does count.
func (a Attr) modifiers() string {
	var letters string
	addUnless := func(excluded Flags, letter string) {
		if a.Flags&excluded == 0 {
			letters += letter
		}
	}

	if a.Flags&(FlagExcludeKernel|FlagExcludeUser|FlagExcludeHV) != 0 {
		addUnless(FlagExcludeKernel, "k")
		addUnless(FlagExcludeUser, "u")
		addUnless(FlagExcludeHV, "h")
	}

	letters += strings.Repeat("p", int(min(a.PreciseIP, maxPreciseIP)))

	if a.Flags&FlagExcludeHost != 0 {
		addUnless(FlagExcludeGuest, "G")
	}
	return letters
}
