package records

import (
	"strconv"
	"strings"
	"sync"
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

// A typeInfo is an entry of the table of record types.
type typeInfo struct {
	name    string
	newBody func() Body
}

// bodyPointer is the constraint "*T is a Body".
type bodyPointer[T any] interface {
	*T
	Body
}

// describe returns the entry of the record type whose struct is T.
func describe[T any, P bodyPointer[T]](name string) typeInfo {
	return typeInfo{
		name:    name,
		newBody: func() Body { return P(new(T)) },
	}
}

// sampleName is the name of nearly all records, which is worth telling without a table.
const sampleName = "SAMPLE"

// knownTypes has every record type that has a struct.
var knownTypes = map[Type]typeInfo{
	TypeMmap:                      describe[Mmap]("MMAP"),
	TypeLost:                      describe[Lost]("LOST"),
	TypeComm:                      describe[Comm]("COMM"),
	TypeExit:                      describe[Exit]("EXIT"),
	TypeThrottle:                  describe[Throttle]("THROTTLE"),
	TypeUnthrottle:                describe[Unthrottle]("UNTHROTTLE"),
	TypeFork:                      describe[Fork]("FORK"),
	TypeRead:                      describe[Read]("READ"),
	TypeSample:                    describe[Sample](sampleName),
	TypeMmap2:                     describe[Mmap2]("MMAP2"),
	TypeAux:                       describe[Aux]("AUX"),
	TypeItraceStart:               describe[ItraceStart]("ITRACE_START"),
	TypeLostSamples:               describe[LostSamples]("LOST_SAMPLES"),
	TypeSwitch:                    describe[Switch]("SWITCH"),
	TypeSwitchCPUWide:             describe[SwitchCPUWide]("SWITCH_CPU_WIDE"),
	TypeNamespaces:                describe[Namespaces]("NAMESPACES"),
	TypeKsymbol:                   describe[Ksymbol]("KSYMBOL"),
	TypeBPFEvent:                  describe[BPFEvent]("BPF_EVENT"),
	TypeCgroup:                    describe[Cgroup]("CGROUP"),
	TypeTextPoke:                  describe[TextPoke]("TEXT_POKE"),
	TypeAuxOutputHWID:             describe[AuxOutputHWID]("AUX_OUTPUT_HW_ID"),
	TypeCallchainDeferred:         describe[CallchainDeferred]("CALLCHAIN_DEFERRED"),
	TypeAttr:                      describe[Attr]("ATTR"),
	TypeEventType:                 describe[EventType]("EVENT_TYPE"),
	TypeTracingData:               describe[TracingData]("TRACING_DATA"),
	TypeBuildID:                   describe[BuildID]("BUILD_ID"),
	TypeFinishedRound:             describe[FinishedRound]("FINISHED_ROUND"),
	TypeIDIndex:                   describe[IDIndex]("ID_INDEX"),
	TypeAuxtraceInfo:              describe[AuxtraceInfo]("AUXTRACE_INFO"),
	TypeAuxtrace:                  describe[Auxtrace]("AUXTRACE"),
	TypeAuxtraceError:             describe[AuxtraceError]("AUXTRACE_ERROR"),
	TypeThreadMap:                 describe[ThreadMap]("THREAD_MAP"),
	TypeCPUMap:                    describe[CPUMap]("CPU_MAP"),
	TypeStatConfig:                describe[StatConfig]("STAT_CONFIG"),
	TypeStat:                      describe[Stat]("STAT"),
	TypeStatRound:                 describe[StatRound]("STAT_ROUND"),
	TypeEventUpdate:               describe[EventUpdate]("EVENT_UPDATE"),
	TypeTimeConv:                  describe[TimeConv]("TIME_CONV"),
	TypeFeature:                   describe[Feature]("FEATURE"),
	TypeCompressed:                describe[Compressed]("COMPRESSED"),
	TypeFinishedInit:              describe[FinishedInit]("FINISHED_INIT"),
	TypeCompressed2:               describe[Compressed2]("COMPRESSED2"),
	TypeBPFMetadata:               describe[BPFMetadata]("BPF_METADATA"),
	TypeSchedstatCPU:              describe[SchedstatCPU]("SCHEDSTAT_CPU"),
	TypeSchedstatDomain:           describe[SchedstatDomain]("SCHEDSTAT_DOMAIN"),
	TypeSimpleperfKernelSymbol:    describe[SimpleperfKernelSymbol]("SIMPLEPERF_KERNEL_SYMBOL"),
	TypeSimpleperfDSO:             describe[SimpleperfDSO]("SIMPLEPERF_DSO"),
	TypeSimpleperfSymbol:          describe[SimpleperfSymbol]("SIMPLEPERF_SYMBOL"),
	TypeSimpleperfSplit:           describe[SimpleperfSplit]("SIMPLEPERF_SPLIT"),
	TypeSimpleperfSplitEnd:        describe[SimpleperfSplitEnd]("SIMPLEPERF_SPLIT_END"),
	TypeSimpleperfEventID:         describe[SimpleperfEventID]("SIMPLEPERF_EVENT_ID"),
	TypeSimpleperfCallchain:       describe[SimpleperfCallchain]("SIMPLEPERF_CALLCHAIN"),
	TypeSimpleperfUnwindingResult: describe[SimpleperfUnwindingResult]("SIMPLEPERF_UNWINDING_RESULT"),
	TypeSimpleperfTracingData:     describe[SimpleperfTracingData]("SIMPLEPERF_TRACING_DATA"),
	TypeSimpleperfDebug:           describe[SimpleperfDebug]("SIMPLEPERF_DEBUG"),
}

// String returns perf's name of the type, such as "MMAP2", or "UNKNOWN_" and the number.
func (t Type) String() string {
	if t == TypeSample {
		return sampleName
	}
	if info, ok := knownTypes[t]; ok {
		return info.name
	}
	return "UNKNOWN_" + strconv.FormatUint(uint64(t), 10)
}

// Known reports whether the type has a struct in this package.
func (t Type) Known() bool { return knownTypes[t].newBody != nil }

// Kernel reports whether records of the type come from the kernel and so belong to an event.
func (t Type) Kernel() bool { return t < TypeAttr }

// simpleperf reports whether the type keeps the upper half of its size in misc.
func (t Type) simpleperf() bool {
	return t >= TypeSimpleperfKernelSymbol && t <= TypeSimpleperfDebug
}

var typesByName = sync.OnceValue(func() map[string]Type {
	types := make(map[string]Type, len(knownTypes))
	for t, info := range knownTypes {
		types[info.name] = t
	}
	return types
})

// ParseType is the inverse of [Type.String]. It ignores case, and also takes a
// number or the kernel's spelling, such as "PERF_RECORD_HEADER_ATTR".
func ParseType(name string) (Type, bool) {
	if name == sampleName {
		return TypeSample, true
	}

	name = strings.ToUpper(name)
	for _, prefix := range []string{"PERF_RECORD_", "HEADER_", "UNKNOWN_"} {
		name = strings.TrimPrefix(name, prefix)
	}

	if t, ok := typesByName()[name]; ok {
		return t, true
	}

	n, err := strconv.ParseUint(name, 10, 32)
	return Type(n), err == nil
}
