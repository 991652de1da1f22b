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

// scrubFeature scrubs a feature in place, and reports whether it stays.
func (s *scrubber) scrubFeature(feature features.Feature) bool {
	switch f := feature.(type) {
	case *features.Hostname:
		return !s.takeText(ClassHostname, f.Name)
	case *features.Cmdline:
		return !s.takeText(ClassCmdline, strings.Join(f.Args, " "))
	case *features.OSRelease:
		return !s.takeText(ClassRelease, f.Release)
	case *features.Version:
		return !s.takeText(ClassRelease, f.Version)
	case *features.BuildID:
		s.scrubBuildIDs(f)
	case *features.TracingData:
		return s.scrubTracingData(f)
	case *features.BPFProgInfo:
		if len(f.Programs) > 0 && s.take(ClassOpaque) {
			f.Programs = nil
		}
	case *features.BPFBTF:
		if len(f.Objects) > 0 && s.take(ClassOpaque) {
			f.Objects = nil
		}
	case *features.SimpleperfMetaInfo:
		s.scrubMetaInfo(f)
	case *features.SimpleperfFile, *features.SimpleperfFile2:
		return s.embeddedSymbolsStay()
	case *features.Unknown:
		return !s.takeText(ClassOpaque, fmt.Sprint("feature ", f.FeatureID))
	}
	return true
}

func (s *scrubber) scrubBuildIDs(f *features.BuildID) {
	for i := range f.Entries {
		entry := &f.Entries[i]
		entry.Filename = s.fileName(entry.Filename)
		entry.BuildID = s.buildID(entry.BuildID)
	}
}

// neededMetaInfo has the keys of simpleperf's metadata that are needed to understand the records.
var neededMetaInfo = []string{
	"event_type_info", "simpleperf_version", "clockid", "trace_offcpu", "system_wide_collection", "arm64_pac_mask",
}

func (s *scrubber) scrubMetaInfo(f *features.SimpleperfMetaInfo) {
	f.Entries = slices.DeleteFunc(f.Entries, func(entry features.MetaInfoEntry) bool {
		if slices.Contains(neededMetaInfo, entry.Key) {
			return false
		}
		return s.takeText(ClassHostname, entry.Key+"="+entry.Value)
	})
}

// embeddedSymbolsStay decides on simpleperf's symbols, which it ties to full paths and to the kernel's addresses.
func (s *scrubber) embeddedSymbolsStay() bool {
	if s.takeText(ClassPaths, "simpleperf's embedded symbols") {
		return false
	}
	return !s.removes[ClassKernelAddress] && !s.removes[ClassNames]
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

	f.Data, err = data.Append(nil)
	return err == nil
}
