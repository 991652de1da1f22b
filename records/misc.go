package records

import (
	"github.com/goperfdata/go-perfdata/internal/text"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

// Misc is the misc field of a record header: a CPU mode and flags whose
// meaning depends on the record type (PERF_RECORD_MISC_*).
type Misc uint16

// The CPU modes, as [Misc.Mode] returns them. 0 is unknown.
const (
	ModeKernel Misc = iota + 1
	ModeUser
	ModeHypervisor
	ModeGuestKernel
	ModeGuestUser

	// ModeMask covers the bits of the mode.
	ModeMask Misc = 7
)

// The flags.
const (
	MiscProcMapTimeout Misc = 1 << 12 // MMAP, MMAP2: the list of maps is incomplete
	MiscMmapData       Misc = 1 << 13 // MMAP, MMAP2: not executable
	MiscCommExec       Misc = 1 << 13 // COMM: caused by exec
	MiscForkExec       Misc = 1 << 13 // FORK: synthesized for a task that already existed
	MiscSwitchOut      Misc = 1 << 13 // SWITCH, SWITCH_CPU_WIDE: the task leaves the CPU
	MiscExactIP        Misc = 1 << 14 // SAMPLE: no skid
	MiscMmapBuildID    Misc = 1 << 14 // MMAP2: a build id instead of device and inode
	MiscSwitchPreempt  Misc = 1 << 14 // SWITCH, SWITCH_CPU_WIDE: the task was still runnable
	MiscBuildIDSize    Misc = 1 << 15 // BUILD_ID: the length byte is valid
	MiscLostSamplesBPF Misc = 1 << 15 // LOST_SAMPLES: dropped by a filter, not lost
)

// Mode returns the CPU mode alone.
func (m Misc) Mode() Misc { return m & ModeMask }

// ModeName returns the CPU mode as text, such as "user".
func (m Misc) ModeName() string {
	return wire.EnumName(uint64(m.Mode()), modeNames)
}

var modeNames = []string{"unknown", "kernel", "user", "hypervisor", "guest-kernel", "guest-user"}

// quotedModeNames has each ModeName as a record's text shows it.
var quotedModeNames = func() (names [ModeMask + 1][]byte) {
	for mode := range names {
		names[mode] = text.Quote(nil, Misc(mode).ModeName())
	}
	return names
}()
