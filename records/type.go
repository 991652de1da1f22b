package records

import (
	"strconv"
	"strings"
)

// A Type is the kind of a record (PERF_RECORD_*).
type Type uint32

// The records that the kernel writes.
const (
	TypeMmap Type = iota + 1
	TypeLost
	TypeComm
	TypeExit
	TypeThrottle
	TypeUnthrottle
	TypeFork
	TypeRead
	TypeSample
	TypeMmap2
	TypeAux
	TypeItraceStart
	TypeLostSamples
	TypeSwitch
	TypeSwitchCPUWide
	TypeNamespaces
	TypeKsymbol
	TypeBPFEvent
	TypeCgroup
	TypeTextPoke
	TypeAuxOutputHWID
	TypeCallchainDeferred
)

// The records that perf adds.
const (
	TypeAttr Type = iota + 64
	TypeEventType
	TypeTracingData
	TypeBuildID
	TypeFinishedRound
	TypeIDIndex
	TypeAuxtraceInfo
	TypeAuxtrace
	TypeAuxtraceError
	TypeThreadMap
	TypeCPUMap
	TypeStatConfig
	TypeStat
	TypeStatRound
	TypeEventUpdate
	TypeTimeConv
	TypeFeature
	TypeCompressed
	TypeFinishedInit
	TypeCompressed2
	TypeBPFMetadata
	TypeSchedstatCPU
	TypeSchedstatDomain
)

// The records that Android's simpleperf adds.
const (
	TypeSimpleperfKernelSymbol Type = iota + 32769
	TypeSimpleperfDSO
	TypeSimpleperfSymbol
	TypeSimpleperfSplit
	TypeSimpleperfSplitEnd
	TypeSimpleperfEventID
	TypeSimpleperfCallchain
	TypeSimpleperfUnwindingResult
	TypeSimpleperfTracingData
	TypeSimpleperfDebug
)

// A kind is an entry of the table of record types.
type kind struct {
	name string
	make func() Body
}

func kindOf[T any, P interface {
	*T
	Body
}](name string) kind {
	return kind{name, func() Body { return P(new(T)) }}
}

var kinds = map[Type]kind{
	TypeMmap:                      kindOf[Mmap]("MMAP"),
	TypeLost:                      kindOf[Lost]("LOST"),
	TypeComm:                      kindOf[Comm]("COMM"),
	TypeExit:                      kindOf[Exit]("EXIT"),
	TypeThrottle:                  kindOf[Throttle]("THROTTLE"),
	TypeUnthrottle:                kindOf[Unthrottle]("UNTHROTTLE"),
	TypeFork:                      kindOf[Fork]("FORK"),
	TypeRead:                      kindOf[Read]("READ"),
	TypeSample:                    kindOf[Sample]("SAMPLE"),
	TypeMmap2:                     kindOf[Mmap2]("MMAP2"),
	TypeAux:                       kindOf[Aux]("AUX"),
	TypeItraceStart:               kindOf[ItraceStart]("ITRACE_START"),
	TypeLostSamples:               kindOf[LostSamples]("LOST_SAMPLES"),
	TypeSwitch:                    kindOf[Switch]("SWITCH"),
	TypeSwitchCPUWide:             kindOf[SwitchCPUWide]("SWITCH_CPU_WIDE"),
	TypeNamespaces:                kindOf[Namespaces]("NAMESPACES"),
	TypeKsymbol:                   kindOf[Ksymbol]("KSYMBOL"),
	TypeBPFEvent:                  kindOf[BPFEvent]("BPF_EVENT"),
	TypeCgroup:                    kindOf[Cgroup]("CGROUP"),
	TypeTextPoke:                  kindOf[TextPoke]("TEXT_POKE"),
	TypeAuxOutputHWID:             kindOf[AuxOutputHWID]("AUX_OUTPUT_HW_ID"),
	TypeCallchainDeferred:         kindOf[CallchainDeferred]("CALLCHAIN_DEFERRED"),
	TypeAttr:                      kindOf[Attr]("ATTR"),
	TypeEventType:                 kindOf[EventType]("EVENT_TYPE"),
	TypeTracingData:               kindOf[TracingData]("TRACING_DATA"),
	TypeBuildID:                   kindOf[BuildID]("BUILD_ID"),
	TypeFinishedRound:             kindOf[FinishedRound]("FINISHED_ROUND"),
	TypeIDIndex:                   kindOf[IDIndex]("ID_INDEX"),
	TypeAuxtraceInfo:              kindOf[AuxtraceInfo]("AUXTRACE_INFO"),
	TypeAuxtrace:                  kindOf[Auxtrace]("AUXTRACE"),
	TypeAuxtraceError:             kindOf[AuxtraceError]("AUXTRACE_ERROR"),
	TypeThreadMap:                 kindOf[ThreadMap]("THREAD_MAP"),
	TypeCPUMap:                    kindOf[CPUMap]("CPU_MAP"),
	TypeStatConfig:                kindOf[StatConfig]("STAT_CONFIG"),
	TypeStat:                      kindOf[Stat]("STAT"),
	TypeStatRound:                 kindOf[StatRound]("STAT_ROUND"),
	TypeEventUpdate:               kindOf[EventUpdate]("EVENT_UPDATE"),
	TypeTimeConv:                  kindOf[TimeConv]("TIME_CONV"),
	TypeFeature:                   kindOf[Feature]("FEATURE"),
	TypeCompressed:                kindOf[Compressed]("COMPRESSED"),
	TypeFinishedInit:              kindOf[FinishedInit]("FINISHED_INIT"),
	TypeCompressed2:               kindOf[Compressed2]("COMPRESSED2"),
	TypeBPFMetadata:               kindOf[BPFMetadata]("BPF_METADATA"),
	TypeSchedstatCPU:              kindOf[SchedstatCPU]("SCHEDSTAT_CPU"),
	TypeSchedstatDomain:           kindOf[SchedstatDomain]("SCHEDSTAT_DOMAIN"),
	TypeSimpleperfKernelSymbol:    kindOf[SimpleperfKernelSymbol]("SIMPLEPERF_KERNEL_SYMBOL"),
	TypeSimpleperfDSO:             kindOf[SimpleperfDSO]("SIMPLEPERF_DSO"),
	TypeSimpleperfSymbol:          kindOf[SimpleperfSymbol]("SIMPLEPERF_SYMBOL"),
	TypeSimpleperfSplit:           kindOf[SimpleperfSplit]("SIMPLEPERF_SPLIT"),
	TypeSimpleperfSplitEnd:        kindOf[SimpleperfSplitEnd]("SIMPLEPERF_SPLIT_END"),
	TypeSimpleperfEventID:         kindOf[SimpleperfEventID]("SIMPLEPERF_EVENT_ID"),
	TypeSimpleperfCallchain:       kindOf[SimpleperfCallchain]("SIMPLEPERF_CALLCHAIN"),
	TypeSimpleperfUnwindingResult: kindOf[SimpleperfUnwindingResult]("SIMPLEPERF_UNWINDING_RESULT"),
	TypeSimpleperfTracingData:     kindOf[SimpleperfTracingData]("SIMPLEPERF_TRACING_DATA"),
	TypeSimpleperfDebug:           kindOf[SimpleperfDebug]("SIMPLEPERF_DEBUG"),
}

// String returns perf's name of the type, such as "MMAP2", or "UNKNOWN_" and the number.
func (t Type) String() string {
	if k, ok := kinds[t]; ok {
		return k.name
	}
	return "UNKNOWN_" + strconv.FormatUint(uint64(t), 10)
}

// Known reports whether the type has a struct in this package.
func (t Type) Known() bool { return kinds[t].make != nil }

// Kernel reports whether records of the type come from the kernel and so belong to an event.
func (t Type) Kernel() bool { return t < TypeAttr }

// simpleperf reports whether the type keeps the upper half of its size in misc.
func (t Type) simpleperf() bool {
	return t >= TypeSimpleperfKernelSymbol && t <= TypeSimpleperfDebug
}

// ParseType is the inverse of [Type.String]. It ignores case, and also takes a
// number or the kernel's spelling, such as "PERF_RECORD_HEADER_ATTR".
func ParseType(name string) (Type, bool) {
	name = strings.ToUpper(name)
	for _, prefix := range []string{"PERF_RECORD_", "HEADER_", "UNKNOWN_"} {
		name = strings.TrimPrefix(name, prefix)
	}
	for t, k := range kinds {
		if k.name == name {
			return t, true
		}
	}
	n, err := strconv.ParseUint(name, 10, 32)
	return Type(n), err == nil
}
