package features

import (
	"strconv"
	"strings"
)

// An ID is the number of a feature: its bit in the file header (HEADER_*).
type ID uint8

// The features of perf.
const (
	IDTracingData ID = iota + 1
	IDBuildID
	IDHostname
	IDOSRelease
	IDVersion
	IDArch
	IDNrCPUs
	IDCPUDesc
	IDCPUID
	IDTotalMem
	IDCmdline
	IDEventDesc
	IDCPUTopology
	IDNUMATopology
	IDBranchStack
	IDPMUMappings
	IDGroupDesc
	IDAuxtrace
	IDStat
	IDCache
	IDSampleTime
	IDMemTopology
	IDClockID
	IDDirFormat
	IDBPFProgInfo
	IDBPFBTF
	IDCompressed
	IDCPUPMUCaps
	IDClockData
	IDHybridTopology
	IDPMUCaps
	IDCPUDomainInfo
	IDEMachine
	IDClnSize
)

// The features of Android's simpleperf that have a struct.
const (
	IDSimpleperfFile     ID = 128
	IDSimpleperfMetaInfo ID = 129
	IDSimpleperfFile2    ID = 132
)

// A Feature is a decoded section: a pointer to one of this package's structs.
type Feature interface {
	// ID returns the number of the feature.
	ID() ID

	layout(c *codec)
}

// A kind is an entry of the table of features.
type kind struct {
	name string         // perf's, without "HEADER_"
	make func() Feature // returns a zero struct
}

// featurePointer is satisfied by *T where T is the struct of a feature.
// It lets a generic function make a T and use it as a [Feature].
type featurePointer[T any] interface {
	*T
	Feature
}

// kindOf returns the table's entry for the struct T.
func kindOf[T any, P featurePointer[T]](name string) kind {
	return kind{
		name: name,
		make: func() Feature { return P(new(T)) },
	}
}

// kinds has every feature that has a struct.
var kinds = map[ID]kind{
	IDTracingData:        kindOf[TracingData]("TRACING_DATA"),
	IDBuildID:            kindOf[BuildID]("BUILD_ID"),
	IDHostname:           kindOf[Hostname]("HOSTNAME"),
	IDOSRelease:          kindOf[OSRelease]("OSRELEASE"),
	IDVersion:            kindOf[Version]("VERSION"),
	IDArch:               kindOf[Arch]("ARCH"),
	IDNrCPUs:             kindOf[NrCPUs]("NRCPUS"),
	IDCPUDesc:            kindOf[CPUDesc]("CPUDESC"),
	IDCPUID:              kindOf[CPUID]("CPUID"),
	IDTotalMem:           kindOf[TotalMem]("TOTAL_MEM"),
	IDCmdline:            kindOf[Cmdline]("CMDLINE"),
	IDEventDesc:          kindOf[EventDesc]("EVENT_DESC"),
	IDCPUTopology:        kindOf[CPUTopology]("CPU_TOPOLOGY"),
	IDNUMATopology:       kindOf[NUMATopology]("NUMA_TOPOLOGY"),
	IDBranchStack:        kindOf[BranchStack]("BRANCH_STACK"),
	IDPMUMappings:        kindOf[PMUMappings]("PMU_MAPPINGS"),
	IDGroupDesc:          kindOf[GroupDesc]("GROUP_DESC"),
	IDAuxtrace:           kindOf[Auxtrace]("AUXTRACE"),
	IDStat:               kindOf[Stat]("STAT"),
	IDCache:              kindOf[Cache]("CACHE"),
	IDSampleTime:         kindOf[SampleTime]("SAMPLE_TIME"),
	IDMemTopology:        kindOf[MemTopology]("MEM_TOPOLOGY"),
	IDClockID:            kindOf[ClockID]("CLOCKID"),
	IDDirFormat:          kindOf[DirFormat]("DIR_FORMAT"),
	IDBPFProgInfo:        kindOf[BPFProgInfo]("BPF_PROG_INFO"),
	IDBPFBTF:             kindOf[BPFBTF]("BPF_BTF"),
	IDCompressed:         kindOf[Compressed]("COMPRESSED"),
	IDCPUPMUCaps:         kindOf[CPUPMUCaps]("CPU_PMU_CAPS"),
	IDClockData:          kindOf[ClockData]("CLOCK_DATA"),
	IDHybridTopology:     kindOf[HybridTopology]("HYBRID_TOPOLOGY"),
	IDPMUCaps:            kindOf[PMUCaps]("PMU_CAPS"),
	IDCPUDomainInfo:      kindOf[CPUDomainInfo]("CPU_DOMAIN_INFO"),
	IDEMachine:           kindOf[EMachine]("E_MACHINE"),
	IDClnSize:            kindOf[ClnSize]("CLN_SIZE"),
	IDSimpleperfFile:     kindOf[SimpleperfFile]("SIMPLEPERF_FILE"),
	IDSimpleperfMetaInfo: kindOf[SimpleperfMetaInfo]("SIMPLEPERF_META_INFO"),
	IDSimpleperfFile2:    kindOf[SimpleperfFile2]("SIMPLEPERF_FILE2"),
}

// String returns perf's name of the feature, such as "HOSTNAME", or "UNKNOWN_" and the number.
func (id ID) String() string {
	if k, ok := kinds[id]; ok {
		return k.name
	}
	return "UNKNOWN_" + strconv.Itoa(int(id))
}

// Known reports whether the feature has a struct in this package.
func (id ID) Known() bool { return kinds[id].make != nil }

// ParseID is the inverse of [ID.String]. It ignores case, and also takes a
// number or perf's spelling, such as "HEADER_HOSTNAME".
func ParseID(name string) (ID, bool) {
	name = strings.ToUpper(name)
	name = strings.TrimPrefix(name, "HEADER_")
	name = strings.TrimPrefix(name, "UNKNOWN_")

	for id, k := range kinds {
		if k.name == name {
			return id, true
		}
	}

	n, err := strconv.ParseUint(name, 10, 8)
	return ID(n), err == nil
}

// Unknown is a feature that this package has no struct for.
type Unknown struct {
	FeatureID ID
	Data      []byte
}

// ID returns f.FeatureID.
func (f *Unknown) ID() ID { return f.FeatureID }

func (f *Unknown) layout(c *codec) { c.Rest("data", &f.Data) }

// newFeature returns a zero struct for the feature, which is an [*Unknown] if it has none of its own.
func newFeature(id ID) Feature {
	if k, ok := kinds[id]; ok {
		return k.make()
	}
	return &Unknown{FeatureID: id}
}
