package perfscript

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
)

// The kernel's names of types and configs, by their number and without their common prefix.
var (
	typeConstants = map[header.EventType]string{
		header.TypeHardware:   "HARDWARE",
		header.TypeSoftware:   "SOFTWARE",
		header.TypeTracepoint: "TRACEPOINT",
		header.TypeHWCache:    "HW_CACHE",
		header.TypeBreakpoint: "BREAKPOINT",
	}
	hardwareConstants = strings.Fields(`CPU_CYCLES INSTRUCTIONS CACHE_REFERENCES CACHE_MISSES BRANCH_INSTRUCTIONS
		BRANCH_MISSES BUS_CYCLES STALLED_CYCLES_FRONTEND STALLED_CYCLES_BACKEND REF_CPU_CYCLES`)
	softwareConstants = strings.Fields(`CPU_CLOCK TASK_CLOCK PAGE_FAULTS CONTEXT_SWITCHES CPU_MIGRATIONS PAGE_FAULTS_MIN
		PAGE_FAULTS_MAJ ALIGNMENT_FAULTS EMULATION_FAULTS DUMMY BPF_OUTPUT CGROUP_SWITCHES`)
	cacheConstants       = strings.Fields("L1D L1I LL DTLB ITLB BPU NODE")
	cacheOpConstants     = strings.Fields("READ WRITE PREFETCH")
	cacheResultConstants = strings.Fields("ACCESS MISS")
)

// The bits of a sample_type that perf names, in its order. It leaves out TRANSACTION.
var sampleTypeOrder = strings.Fields(`IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER
	STACK_USER IDENTIFIER REGS_INTR DATA_SRC WEIGHT PHYS_ADDR AUX CGROUP DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT`)

// pmuTypeShift is where the config of a generic event has the type of its PMU, on a hybrid machine.
const pmuTypeShift = 32

// attrNames names the numbers in an attr that differ between machines.
// perf looks them up on the machine that reads the recording; these are the recording's.
type attrNames struct {
	pmus        map[header.EventType]string
	tracepoints *tracefmt.Data // nil if the recording has no formats
}

func newAttrNames(set features.Set) attrNames {
	names := attrNames{pmus: map[header.EventType]string{header.TypeRaw: "cpu"}}

	// A name that a missing or damaged feature would have given is left out.
	var mappings features.PMUMappings
	if set.Get(&mappings) == nil {
		for _, pmu := range mappings.PMUs {
			names.pmus[header.EventType(pmu.Type)] = pmu.Name
		}
	}
	if formats, err := tracefmt.FromFeatures(set); err == nil {
		names.tracepoints = formats
	}
	return names
}

// eventLines has a line for each event, with the fields of its attr that are not zero.
func eventLines(f *features.EventDesc, meta perfdata.Meta) string {
	names := newAttrNames(meta.Features)

	var b attrLine
	for i := range f.Events {
		event := &f.Events[i]
		b.WriteString("# event : name = " + event.Name + ", ")

		var ids []string
		for _, id := range event.IDs {
			ids = append(ids, strconv.FormatUint(id, 10))
		}
		if len(ids) > 0 {
			b.field("id", "{ "+strings.Join(ids, ", ")+" }")
		}

		attr := &event.Attr
		b.field("type", annotated(fmt.Sprint(uint32(attr.Type)), names.ofType(attr.Type)))
		b.decimal("size", uint64(attr.Size))
		b.field("config", annotated(prefixedHex(attr.Config), names.ofConfig(event)))
		b.settings(attr)
		b.WriteByte('\n')
	}
	return b.String()
}

func annotated(number, name string) string {
	if name == "" {
		return number
	}
	return number + " (" + name + ")"
}

func (n attrNames) ofType(t header.EventType) string {
	if constant, isFixed := typeConstants[t]; isFixed {
		return "PERF_TYPE_" + constant
	}
	return n.pmus[t]
}

func (n attrNames) ofConfig(event *features.EventDescEntry) string {
	config := event.Attr.Config
	switch event.Attr.Type {
	case header.TypeHardware:
		return n.onPMU(config, constantName("PERF_COUNT_HW_", hardwareConstants, uint64(uint32(config))))
	case header.TypeHWCache:
		return n.onPMU(config, cacheConfigName(config))
	case header.TypeSoftware:
		return constantName("PERF_COUNT_SW_", softwareConstants, config)
	case header.TypeTracepoint:
		return n.ofTracepoint(event)
	}
	return ""
}

// ofTracepoint falls back on the name of the event, because a pipe has its formats after its features.
func (n attrNames) ofTracepoint(event *features.EventDescEntry) string {
	if n.tracepoints != nil {
		if format := n.tracepoints.Format(event.Attr.Config); format != nil {
			return format.System + ":" + format.Name
		}
	}
	return event.Name
}

// onPMU puts the name of a generic event inside that of the PMU that its config selects, if any.
func (n attrNames) onPMU(config uint64, name string) string {
	pmuType := header.EventType(config >> pmuTypeShift)
	pmu := n.pmus[pmuType]
	if pmuType == 0 || pmu == "" {
		return name
	}

	if name == "" {
		name = "config=" + prefixedHex(config)
	}
	return pmu + "/" + name + "/"
}

// constantName returns "" for a number that has no name.
func constantName(prefix string, names []string, number uint64) string {
	if number >= uint64(len(names)) {
		return ""
	}
	return prefix + names[number]
}

// cacheConfigName names the three low bytes of a config: the cache, the operation and the result.
func cacheConfigName(config uint64) string {
	configByte := func(index int) uint64 { return uint64(byte(config >> (8 * index))) }

	cache := constantName("PERF_COUNT_HW_CACHE_", cacheConstants, configByte(0))
	op := constantName("PERF_COUNT_HW_CACHE_OP_", cacheOpConstants, configByte(1))
	result := constantName("PERF_COUNT_HW_CACHE_RESULT_", cacheResultConstants, configByte(2))
	if cache == "" || op == "" || result == "" {
		return ""
	}
	return result + " | " + op + " | " + cache
}

// An attrLine collects the fields of attrs.
type attrLine struct{ strings.Builder }

func (b *attrLine) field(name, value string) { b.WriteString(", " + name + " = " + value) }

func (b *attrLine) decimal(name string, value uint64) {
	if value != 0 {
		b.field(name, strconv.FormatUint(value, 10))
	}
}

func (b *attrLine) hex(name string, value uint64) {
	if value != 0 {
		b.field(name, prefixedHex(value))
	}
}

// settings adds all that follows the config.
func (b *attrLine) settings(a *header.Attr) {
	b.decimal("{ sample_period, sample_freq }", a.SamplePeriod)
	if a.SampleType != 0 {
		b.field("sample_type", sampleTypeText(a.SampleType))
	}
	if a.ReadFormat != 0 {
		b.field("read_format", a.ReadFormat.String())
	}
	b.flags(a)

	b.decimal("{ wakeup_events, wakeup_watermark }", uint64(a.WakeupEvents))
	b.decimal("bp_type", uint64(a.BPType))
	b.hex("{ bp_addr, config1 }", a.Config1)
	b.hex("{ bp_len, config2 }", a.Config2)
	if a.BranchSampleType != 0 {
		b.field("branch_sample_type", a.BranchSampleType.String())
	}

	b.hex("sample_regs_user", a.SampleRegsUser)
	b.decimal("sample_stack_user", uint64(a.SampleStackUser))
	if a.ClockID != 0 {
		b.field("clockid", strconv.Itoa(int(a.ClockID)))
	}
	b.hex("sample_regs_intr", a.SampleRegsIntr)
	b.decimal("aux_watermark", uint64(a.AuxWatermark))
	b.decimal("sample_max_stack", uint64(a.SampleMaxStack))
	b.decimal("aux_sample_size", uint64(a.AuxSampleSize))
	b.decimal("sig_data", a.SigData)
	for bit, name := range []string{"aux_start_paused", "aux_pause", "aux_resume"} {
		b.decimal(name, uint64(a.AuxAction>>bit&1))
	}
}

// flags adds the bit fields in the order of the attr, where precise_ip follows watermark.
func (b *attrLine) flags(a *header.Attr) {
	for flag := header.FlagDisabled; flag <= header.FlagDeferOutput; flag <<= 1 {
		if a.Flags&flag != 0 {
			b.field(flag.String(), "1")
		}
		if flag == header.FlagWatermark {
			b.decimal("precise_ip", uint64(a.PreciseIP))
		}
	}
}

func sampleTypeText(sampleType header.SampleType) string {
	set := "|" + sampleType.String() + "|"

	var names []string
	for _, name := range sampleTypeOrder {
		if strings.Contains(set, "|"+name+"|") {
			names = append(names, name)
		}
	}
	return strings.Join(names, "|")
}
