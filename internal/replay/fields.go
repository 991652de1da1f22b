package replay

import (
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/arch"
)

// Unknown stands for a pid, tid or CPU that was not recorded.
const Unknown = -1

// firstDummyTime is where perf record --off-cpu starts to number the samples that it
// appends to a recording. It only makes them sort last.
const firstDummyTime = 0xffffffff_00000000

// Time returns the time that a record's time field stands for, or 0 if it is none.
func Time(field uint64) uint64 {
	if field >= firstDummyTime {
		return 0
	}
	return field
}

// Period returns how much of its event a sample without read values stands for.
func Period(attr *header.Attr, s *records.Sample) uint64 {
	if attr.SampleType&header.SamplePeriod == 0 && s.Period == 0 {
		return attr.SamplePeriod
	}
	return s.Period
}

// CountsNanoseconds reports whether the periods of an event are nanoseconds.
// The event that a session makes of waits has the attr of a clock.
func CountsNanoseconds(e *header.Event) bool { return IsClock(&e.Attr) || IsOffCPU(e) }

// IsClock reports whether an event is one of the kernel's software clocks.
func IsClock(attr *header.Attr) bool {
	const (
		cpuClock  = 0 // PERF_COUNT_SW_CPU_CLOCK
		taskClock = 1 // PERF_COUNT_SW_TASK_CLOCK
	)
	return attr.Type == header.TypeSoftware && (attr.Config == cpuClock || attr.Config == taskClock)
}

// FrameMode returns the CPU mode of the frames after a marker in the callchain of a sample with the
// given mode. A sample that was taken inside a guest keeps the markers that the guest's kernel wrote.
func FrameMode(sample records.Misc, marker records.Context) records.Misc {
	mode := marker.Mode()
	switch {
	case !IsGuestMode(sample):
		return mode
	case mode == records.ModeKernel:
		return records.ModeGuestKernel
	case mode == records.ModeUser:
		return records.ModeGuestUser
	}
	return mode
}

// Arch returns the architecture that a recording states, in either of the two features for it.
func Arch(set features.Set) arch.Arch {
	named := arch.Parse(set.Arch())
	if named.Family != arch.Unknown {
		return named
	}

	var machine features.EMachine
	if set.Get(&machine) != nil {
		return named
	}
	return arch.FromELF(machine.Machine)
}

// NeedsHistory reports whether the samples of a recording can differ from its SAMPLE
// records in number, event, period, time, callchain or leaks. If not, they can be
// counted in any order, with [Time], [Period] and [Arch] alone.
func NeedsHistory(set features.Set, events []header.Event) bool {
	// Only the maps tell where a 32-bit kernel starts, and so what a leak is.
	if Arch(set).Is32 {
		return true
	}

	return slices.ContainsFunc(events, func(e header.Event) bool {
		readsCounters := e.Attr.SampleType&header.SampleRead != 0 || e.Attr.Flags&header.FlagInheritStat != 0
		defersStacks := e.Attr.Flags&header.FlagDeferCallchain != 0
		mayTrace := e.Attr.Type > header.TypeBreakpoint // a PMU with a type of its own, such as Arm SPE
		return readsCounters || defersStacks || mayTrace || IsOffCPU(&e) || HasCallStacks(&e.Attr)
	})
}
