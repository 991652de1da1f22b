package edit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
)

// scrubMeta scrubs the events and features of the job.
func (s *scrubber) scrubMeta() error {
	for i := range s.meta.Events {
		s.scrubEvent(&s.meta.Events[i])
	}

	set := &s.meta.Features
	s.formats, _ = tracefmt.FromFeatures(*set) // raw data without a format is opaque
	for _, section := range set.Sections() {
		feature, err := set.Decode(section.ID)
		if err != nil {
			feature = &features.Unknown{FeatureID: section.ID, Data: section.Data}
		}
		if !s.scrubFeature(feature) {
			set.Delete(section.ID)
			continue
		}
		if err := set.Put(feature); err != nil {
			return err
		}
	}
	return nil
}

func (s *scrubber) scrubEvent(event *header.Event) {
	attr := &event.Attr

	const knownFields = header.SampleArch1 - 1
	hasUnknownFields := attr.SampleType&^knownFields != 0 && !event.PointerAuth
	if (attr.Tail != "" || hasUnknownFields) && s.take(ClassOpaque) {
		attr.Tail = ""
		attr.SampleType &= knownFields
	}

	// A breakpoint has its address in the attr, and in its name unless it was given one.
	if attr.Type == header.TypeBreakpoint {
		watched := attr.Config1
		attr.Config1 = s.codeAddress(s.kernels.host, watched, false)
		if attr.Config1 != watched && strings.HasPrefix(event.Name, "mem:") {
			event.Name = attr.DefaultName()
		}
	}
}

// A featureRule scrubs a feature in place, and reports whether it stays.
type featureRule func(*scrubber, features.Feature) bool

// featureRules has the decision for each feature. One without a rule is opaque.
var featureRules = map[features.ID]featureRule{
	features.IDHostname:           ruleForFeature((*scrubber).scrubHostname),
	features.IDCmdline:            ruleForFeature((*scrubber).scrubCmdline),
	features.IDOSRelease:          ruleForFeature((*scrubber).scrubOSRelease),
	features.IDVersion:            ruleForFeature((*scrubber).scrubVersion),
	features.IDBuildID:            ruleForFeature((*scrubber).scrubBuildIDs),
	features.IDTracingData:        ruleForFeature((*scrubber).scrubTracingData),
	features.IDBPFProgInfo:        ruleForFeature((*scrubber).scrubBPFPrograms),
	features.IDBPFBTF:             ruleForFeature((*scrubber).scrubBTF),
	features.IDSimpleperfMetaInfo: ruleForFeature((*scrubber).scrubMetaInfo),
	features.IDSimpleperfFile:     (*scrubber).scrubEmbeddedSymbols,
	features.IDSimpleperfFile2:    (*scrubber).scrubEmbeddedSymbols,

	// These describe the hardware.
	features.IDArch:           keepFeature,
	features.IDEMachine:       keepFeature,
	features.IDNrCPUs:         keepFeature,
	features.IDCPUDesc:        keepFeature,
	features.IDCPUID:          keepFeature,
	features.IDTotalMem:       keepFeature,
	features.IDCache:          keepFeature,
	features.IDClnSize:        keepFeature,
	features.IDCPUTopology:    keepFeature,
	features.IDNUMATopology:   keepFeature,
	features.IDMemTopology:    keepFeature,
	features.IDHybridTopology: keepFeature,
	features.IDCPUDomainInfo:  keepFeature,
	features.IDPMUMappings:    keepFeature,
	features.IDCPUPMUCaps:     keepFeature,
	features.IDPMUCaps:        keepFeature,

	// These describe the clock, the container and the kind of recording.
	features.IDClockID:     keepFeature,
	features.IDClockData:   keepFeature,
	features.IDSampleTime:  keepFeature,
	features.IDCompressed:  keepFeature,
	features.IDDirFormat:   keepFeature,
	features.IDAuxtrace:    keepFeature,
	features.IDBranchStack: keepFeature,
	features.IDStat:        keepFeature,

	// The writer makes these anew from the scrubbed events.
	features.IDEventDesc: keepFeature,
	features.IDGroupDesc: keepFeature,
}

// ruleForFeature makes a rule of a method for one type of feature.
func ruleForFeature[F features.Feature](scrub func(*scrubber, F) bool) featureRule {
	return func(s *scrubber, feature features.Feature) bool { return scrub(s, feature.(F)) }
}

func keepFeature(*scrubber, features.Feature) bool { return true }

// scrubFeature applies the rule for a feature.
func (s *scrubber) scrubFeature(feature features.Feature) bool {
	rule := featureRules[feature.ID()]
	if _, unknown := feature.(*features.Unknown); unknown || rule == nil {
		return !s.takeText(ClassOpaque, fmt.Sprint("feature ", feature.ID()))
	}
	return rule(s, feature)
}

func (s *scrubber) scrubHostname(f *features.Hostname) bool {
	return !s.takeText(ClassHostname, f.Name)
}

func (s *scrubber) scrubCmdline(f *features.Cmdline) bool {
	return !s.takeText(ClassCmdline, strings.Join(f.Args, " "))
}

func (s *scrubber) scrubOSRelease(f *features.OSRelease) bool {
	return !s.takeText(ClassRelease, f.Release)
}

func (s *scrubber) scrubVersion(f *features.Version) bool {
	return !s.takeText(ClassRelease, f.Version)
}

func (s *scrubber) scrubBuildIDs(f *features.BuildID) bool {
	for i := range f.Entries {
		entry := &f.Entries[i]
		entry.Filename = s.listedName(entry.Misc, entry.Filename)
		entry.BuildID = s.buildID(entry.BuildID)
	}
	return true
}

func (s *scrubber) scrubBPFPrograms(f *features.BPFProgInfo) bool {
	if len(f.Programs) > 0 && s.take(ClassOpaque) {
		f.Programs = nil
	}
	return true
}

func (s *scrubber) scrubBTF(f *features.BPFBTF) bool {
	if len(f.Objects) > 0 && s.take(ClassOpaque) {
		f.Objects = nil
	}
	return true
}

// neededMetaInfo has the keys of simpleperf's metadata that are needed to understand the records.
var neededMetaInfo = []string{
	"event_type_info", "simpleperf_version", "clockid", "trace_offcpu", "system_wide_collection", "arm64_pac_mask",
}

func (s *scrubber) scrubMetaInfo(f *features.SimpleperfMetaInfo) bool {
	f.Entries = slices.DeleteFunc(f.Entries, func(entry features.MetaInfoEntry) bool {
		if slices.Contains(neededMetaInfo, entry.Key) {
			return false
		}
		return s.takeText(ClassHostname, entry.Key+"="+entry.Value)
	})
	return true
}

// scrubEmbeddedSymbols decides on stored symbols, which are tied to paths, build ids and the kernel's addresses.
// Those that were stored for this scrub do not come here: see [scrubKeepingSymbols].
func (s *scrubber) scrubEmbeddedSymbols(features.Feature) bool {
	losesPaths := s.takeText(ClassPaths, "stored names of functions (kept if you give --symbols)")
	if losesPaths || s.removes[ClassKernelAddress] || s.removes[ClassNames] || s.removes[ClassBuildIDs] {
		s.note("dropped the stored names of functions; --symbols keeps them")
		return false
	}
	return true
}

// scrubTracingData leaves the formats of the tracepoints, and reports whether the feature stays.
func (s *scrubber) scrubTracingData(f *features.TracingData) bool {
	data, err := tracefmt.Parse(f.Data)
	if err != nil {
		return !s.takeText(ClassOpaque, "damaged tracing data")
	}

	for _, table := range []*string{&data.PrintkFormats, &data.SavedCmdlines, &data.Kallsyms} {
		firstLine, _, _ := strings.Cut(strings.TrimSpace(*table), "\n")
		if s.takeText(ClassPrintk, firstLine) {
			*table = ""
		}
	}

	// The saved command lines are names of threads.
	if data.SavedCmdlines != "" && s.take(ClassNames) {
		data.SavedCmdlines = ""
	}

	f.Data, err = data.Append(nil)
	return err == nil
}
