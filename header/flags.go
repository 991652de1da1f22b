package header

import "github.com/goperfdata/go-perfdata/internal/wire"

// A SampleType selects the fields of a sample (PERF_SAMPLE_*).
// SampleArch1 was proposed and never merged; see [Event.PointerAuth].
type SampleType uint64

// The bits of a [SampleType].
const (
	SampleIP SampleType = 1 << iota
	SampleTID
	SampleTime
	SampleAddr
	SampleRead
	SampleCallchain
	SampleID
	SampleCPU
	SamplePeriod
	SampleStreamID
	SampleRaw
	SampleBranchStack
	SampleRegsUser
	SampleStackUser
	SampleWeight
	SampleDataSrc
	SampleIdentifier
	SampleTransaction
	SampleRegsIntr
	SamplePhysAddr
	SampleAux
	SampleCgroup
	SampleDataPageSize
	SampleCodePageSize
	SampleWeightStruct
	SampleArch1
)

var sampleTypeNames = []string{
	"IP", "TID", "TIME", "ADDR", "READ", "CALLCHAIN", "ID",
	"CPU", "PERIOD", "STREAM_ID", "RAW", "BRANCH_STACK", "REGS_USER", "STACK_USER",
	"WEIGHT", "DATA_SRC", "IDENTIFIER", "TRANSACTION", "REGS_INTR", "PHYS_ADDR", "AUX",
	"CGROUP", "DATA_PAGE_SIZE", "CODE_PAGE_SIZE", "WEIGHT_STRUCT",
}

// String returns the kernel's names of the set bits, joined by "|".
func (s SampleType) String() string { return wire.FlagNames(uint64(s), sampleTypeNames) }

// A ReadFormat selects what comes with a counter value (PERF_FORMAT_*).
type ReadFormat uint64

// The bits of a [ReadFormat].
const (
	ReadTotalTimeEnabled ReadFormat = 1 << iota
	ReadTotalTimeRunning
	ReadID
	ReadGroup
	ReadLost
)

var readFormatNames = []string{
	"TOTAL_TIME_ENABLED", "TOTAL_TIME_RUNNING", "ID", "GROUP", "LOST",
}

// String returns the kernel's names of the set bits, joined by "|".
func (r ReadFormat) String() string { return wire.FlagNames(uint64(r), readFormatNames) }

// A BranchSampleType selects the branches of a branch stack (PERF_SAMPLE_BRANCH_*).
type BranchSampleType uint64

// The bits of a [BranchSampleType].
const (
	BranchUser BranchSampleType = 1 << iota
	BranchKernel
	BranchHV
	BranchAny
	BranchAnyCall
	BranchAnyReturn
	BranchIndCall
	BranchAbortTx
	BranchInTx
	BranchNoTx
	BranchCond
	BranchCallStack
	BranchIndJump
	BranchCall
	BranchNoFlags
	BranchNoCycles
	BranchTypeSave
	BranchHWIndex
	BranchPrivSave
	BranchCounters
)

var branchSampleNames = []string{
	"USER", "KERNEL", "HV", "ANY", "ANY_CALL", "ANY_RETURN", "IND_CALL",
	"ABORT_TX", "IN_TX", "NO_TX", "COND", "CALL_STACK", "IND_JUMP", "CALL",
	"NO_FLAGS", "NO_CYCLES", "TYPE_SAVE", "HW_INDEX", "PRIV_SAVE", "COUNTERS",
}

// String returns the kernel's names of the set bits, joined by "|".
func (b BranchSampleType) String() string { return wire.FlagNames(uint64(b), branchSampleNames) }

// Flags are the one-bit fields of an attr, at their little-endian positions
// in either byte order. The two bits of precise_ip are in [Attr.PreciseIP].
type Flags uint64

// The bits of [Flags].
const (
	FlagDisabled Flags = 1 << iota
	FlagInherit
	FlagPinned
	FlagExclusive
	FlagExcludeUser
	FlagExcludeKernel
	FlagExcludeHV
	FlagExcludeIdle
	FlagMmap
	FlagComm
	FlagFreq
	FlagInheritStat
	FlagEnableOnExec
	FlagTask
	FlagWatermark
	_
	_
	FlagMmapData
	FlagSampleIDAll
	FlagExcludeHost
	FlagExcludeGuest
	FlagExcludeCallchainKernel
	FlagExcludeCallchainUser
	FlagMmap2
	FlagCommExec
	FlagUseClockID
	FlagContextSwitch
	FlagWriteBackward
	FlagNamespaces
	FlagKsymbol
	FlagBPFEvent
	FlagAuxOutput
	FlagCgroup
	FlagTextPoke
	FlagBuildID
	FlagInheritThread
	FlagRemoveOnExec
	FlagSigtrap
	FlagDeferCallchain
	FlagDeferOutput
)

var flagNames = []string{
	"disabled", "inherit", "pinned", "exclusive", "exclude_user", "exclude_kernel", "exclude_hv",
	"exclude_idle", "mmap", "comm", "freq", "inherit_stat", "enable_on_exec", "task",
	"watermark", "", "", "mmap_data", "sample_id_all", "exclude_host", "exclude_guest",
	"exclude_callchain_kernel", "exclude_callchain_user", "mmap2", "comm_exec", "use_clockid",
	"context_switch", "write_backward", "namespaces", "ksymbol", "bpf_event", "aux_output",
	"cgroup", "text_poke", "build_id",
	"inherit_thread", "remove_on_exec", "sigtrap", "defer_callchain", "defer_output",
}

// String returns the kernel's names of the set bits, joined by "|".
func (f Flags) String() string { return wire.FlagNames(uint64(f), flagNames) }
