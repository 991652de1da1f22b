package perfscript

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/perfdata"
)

// A featureText returns the lines of --header for one feature, or the reason why that does not decode.
type featureText func(perfdata.Meta) (string, error)

// featureTexts has every feature that --header prints.
var featureTexts = map[features.ID]featureText{
	features.IDHostname:    labelled("hostname ", func(f *features.Hostname) string { return f.Name }),
	features.IDOSRelease:   labelled("os release ", func(f *features.OSRelease) string { return f.Release }),
	features.IDVersion:     labelled("perf version ", func(f *features.Version) string { return f.Version }),
	features.IDArch:        labelled("arch ", func(f *features.Arch) string { return f.Name }),
	features.IDCPUDesc:     labelled("cpudesc ", func(f *features.CPUDesc) string { return f.Desc }),
	features.IDCPUID:       labelled("cpuid ", func(f *features.CPUID) string { return f.CPUID }),
	features.IDTotalMem:    labelled("total memory ", func(f *features.TotalMem) string { return fmt.Sprint(f.KiB, " kB") }),
	features.IDClnSize:     labelled("cacheline size", func(f *features.ClnSize) string { return fmt.Sprint(f.Bytes) }),
	features.IDCmdline:     labelled("cmdline ", cmdlineText),
	features.IDPMUMappings: labelled("pmu mappings", pmuMappingsText),
	features.IDClockID:     labelled("clockid frequency", clockFrequencyText),
	features.IDCompressed:  labelled("compressed ", compressionText),
	features.IDDirFormat: labelled("directory data version ",
		func(f *features.DirFormat) string { return fmt.Sprint(f.Version) }),

	features.IDNrCPUs:      decoded(cpuCountLines),
	features.IDEventDesc:   decoded(eventLines),
	features.IDGroupDesc:   decoded(groupLines),
	features.IDSampleTime:  decoded(sampleTimeLines),
	features.IDBPFProgInfo: decoded(bpfProgramLines),
	features.IDBPFBTF:      decoded(btfLines),
	features.IDCPUPMUCaps:  decoded(cpuCapabilityLines),
	features.IDClockData:   decoded(clockLines),
	features.IDPMUCaps:     decoded(pmuCapabilityLines),
	features.IDEMachine:    decoded(machineLines),

	features.IDBranchStack: fixedText("# contains samples with branch stack\n"),
	features.IDAuxtrace:    fixedText("# contains AUX area data (e.g. instruction trace)\n"),
	features.IDStat:        fixedText("# contains stat data\n"),

	features.IDCPUTopology:    mentioned(features.IDCPUTopology),
	features.IDNUMATopology:   mentioned(features.IDNUMATopology),
	features.IDCache:          mentioned(features.IDCache),
	features.IDMemTopology:    mentioned(features.IDMemTopology),
	features.IDHybridTopology: mentioned(features.IDHybridTopology),
	features.IDCPUDomainInfo:  mentioned(features.IDCPUDomainInfo),
}

// appendFeature appends the lines of a feature. One that is damaged gets a comment that says so.
func appendFeature(b []byte, meta perfdata.Meta, id features.ID) []byte {
	text, isPrinted := featureTexts[id]
	if !isPrinted {
		return b
	}

	lines, err := text(meta)
	if err != nil {
		return fmt.Appendf(b, "# %s is unreadable: %v\n", id, err)
	}
	return append(b, lines...)
}

// featurePointer is satisfied by *T where T is the struct of a feature.
type featurePointer[T any] interface {
	*T
	features.Feature
}

// decoded is for a feature whose lines are a function of its struct.
func decoded[T any, P featurePointer[T]](lines func(P, perfdata.Meta) string) featureText {
	return func(meta perfdata.Meta) (string, error) {
		feature := P(new(T))
		if err := meta.Features.Get(feature); err != nil {
			return "", err
		}
		return lines(feature, meta), nil
	}
}

// labelled is for a feature of one line. Some of perf's labels have a space before the colon.
func labelled[T any, P featurePointer[T]](label string, value func(P) string) featureText {
	return decoded(func(feature P, _ perfdata.Meta) string { return "# " + label + ": " + value(feature) + "\n" })
}

func fixedText(lines string) featureText {
	return func(perfdata.Meta) (string, error) { return lines, nil }
}

// mentioned is for a feature that perf spells out only on request.
func mentioned(id features.ID) featureText {
	return fixedText(fmt.Sprintf("# %s info available, use -I to display\n", id))
}

func cmdlineText(f *features.Cmdline) string {
	var text strings.Builder
	for _, arg := range f.Args {
		text.WriteString(strings.ReplaceAll(arg, "'", `\'`) + " ")
	}
	return text.String()
}

// listText joins the items of a line.
func listText(items []string) string {
	if len(items) == 0 {
		return "not available"
	}
	return strings.Join(items, ", ")
}

func pmuMappingsText(f *features.PMUMappings) string {
	var items []string
	for _, pmu := range f.PMUs {
		items = append(items, fmt.Sprintf("%s = %d", pmu.Name, pmu.Type))
	}
	return listText(items)
}

// clockFrequencyText multiplies, as perf does, which is right for the usual resolution of 1 ns.
func clockFrequencyText(f *features.ClockID) string {
	const megahertzAtOneNanosecond = 1000
	return fmt.Sprintf("%d MHz", f.ResolutionNS*megahertzAtOneNanosecond)
}

func compressionText(f *features.Compressed) string {
	const zstd = 1
	method := "Unknown"
	if f.Type == zstd {
		method = "Zstd"
	}
	return fmt.Sprintf("%s, level = %d, ratio = %d", method, int32(f.Level), int32(f.Ratio))
}

func cpuCountLines(f *features.NrCPUs, _ perfdata.Meta) string {
	return fmt.Sprintf("# nrcpus online : %d\n# nrcpus avail : %d\n", f.Online, f.Available)
}

func machineLines(f *features.EMachine, _ perfdata.Meta) string {
	return fmt.Sprintf("# e_machine : %d\n#   e_flags : %d\n", f.Machine, f.Flags)
}

func groupLines(f *features.GroupDesc, meta perfdata.Meta) string {
	var lines strings.Builder
	for _, group := range f.Groups {
		end := uint64(group.Leader) + uint64(group.Members)
		if group.Members < 2 || end > uint64(len(meta.Events)) {
			continue
		}

		var members []string
		for _, event := range meta.Events[group.Leader:end] {
			members = append(members, event.Name)
		}
		name := strings.TrimPrefix(group.Name, "{anon_group}")
		fmt.Fprintf(&lines, "# group: %s{%s}\n", name, strings.Join(members, ","))
	}
	return lines.String()
}

// secondsText gives nanoseconds as seconds with six decimals.
func secondsText(ns uint64) string {
	const second, microsecond = uint64(time.Second), uint64(time.Microsecond)
	return fmt.Sprintf("%d.%06d", ns/second, ns%second/microsecond)
}

func sampleTimeLines(f *features.SampleTime, _ perfdata.Meta) string {
	milliseconds := float64(f.Last-f.First) / float64(time.Millisecond)
	return fmt.Sprintf("# time of first sample : %s\n", secondsText(f.First)) +
		fmt.Sprintf("# time of last sample : %s\n", secondsText(f.Last)) +
		fmt.Sprintf("# sample duration : %10.3f ms\n", milliseconds)
}

// clockNames has the clocks that perf record -k takes, by their clockid_t.
var clockNames = map[uint32]string{0: "realtime", 1: "monotonic", 4: "monotonic_raw", 7: "boottime", 11: "tai"}

func clockLines(f *features.ClockData, _ perfdata.Meta) string {
	name, known := clockNames[f.ClockID]
	if !known {
		name = "(not found)"
	}

	const second = uint64(time.Second)
	date := time.Unix(0, int64(f.WallNS)).Format("2006-01-02 15:04:05.000000")
	return fmt.Sprintf("# clockid: %s (%d)\n", name, f.ClockID) +
		fmt.Sprintf("# reference time: %s = %s (TOD) = %d.%09d (%s)\n",
			date, secondsText(f.WallNS), f.ClockNS/second, f.ClockNS%second, name)
}

func capabilityLine(pmu string, capabilities []features.Capability) string {
	var items []string
	for _, c := range capabilities {
		items = append(items, c.Name+"="+c.Value)
	}
	return fmt.Sprintf("# %s pmu capabilities: %s\n", pmu, listText(items))
}

func cpuCapabilityLines(f *features.CPUPMUCaps, _ perfdata.Meta) string {
	return capabilityLine("cpu", f.Caps)
}

func pmuCapabilityLines(f *features.PMUCaps, meta perfdata.Meta) string {
	var lines strings.Builder
	for _, pmu := range f.PMUs {
		lines.WriteString(capabilityLine(pmu.Name, pmu.Caps))
	}
	if preciseEventsNeedIBS(meta.Features) {
		lines.WriteString("# AMD systems uses ibs_op// PMU for some precise events, e.g.: cycles:p, " +
			"see the 'perf list' man page for further details.\n")
	}
	return lines.String()
}

// preciseEventsNeedIBS reports whether the machine has AMD's IBS, and a core PMU without precise events.
func preciseEventsNeedIBS(set features.Set) bool {
	var mappings features.PMUMappings
	var core features.CPUPMUCaps
	if set.Get(&mappings) != nil || set.Get(&core) != nil {
		return false
	}

	hasIBS := slices.ContainsFunc(mappings.PMUs, func(pmu features.PMUMapping) bool { return pmu.Name == "ibs_op" })
	return hasIBS && slices.ContainsFunc(core.Caps, func(c features.Capability) bool {
		level, _ := strconv.Atoi(c.Value) // what is no number counts as 0
		return c.Name == "max_precise" && level == 0
	})
}
