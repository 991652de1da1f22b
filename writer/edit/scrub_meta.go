package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
)

func (s *scrubber) scrubMeta() error {
	for i := range s.meta.Events {
		e := &s.meta.Events[i]
		a := &e.Attr
		if known := header.SampleArch1 - 1; s.hit(ClassOpaque, a.Tail != "" || a.SampleType&^known != 0 && !e.PointerAuth) {
			a.Tail, a.SampleType = "", a.SampleType&known
		}
		// A breakpoint has its address here, and in its name unless it was given one.
		if old := *a; a.Type == header.TypeBreakpoint {
			if a.Config1 = s.address(a.Config1, false); old != *a && strings.HasPrefix(e.Name, "mem:") {
				e.Name = a.DefaultName()
			}
		}
	}
	set := &s.meta.Features
	s.formats, _ = tracefmt.FromFeatures(*set) // raw data without a format is opaque
	var errs []error
	for _, sec := range set.Sections() {
		f, err := set.Decode(sec.ID)
		if err != nil {
			f = &features.Unknown{FeatureID: sec.ID, Data: sec.Data}
		}
		if s.keepFeature(f) {
			errs = append(errs, set.Put(f))
		} else {
			set.Delete(sec.ID)
		}
	}
	return errors.Join(errs...)
}

// harmlessKeys are those of simpleperf's metadata that are needed to understand the records.
var harmlessKeys = []string{"event_type_info", "simpleperf_version", "clockid", "trace_offcpu", "system_wide_collection", "arm64_pac_mask"}

// keepFeature scrubs a feature, or reports that it must go.
func (s *scrubber) keepFeature(feature features.Feature) bool {
	switch f := feature.(type) {
	case *features.Hostname:
		return !s.hitText(ClassHostname, f.Name)
	case *features.Cmdline:
		return !s.hitText(ClassCmdline, strings.Join(f.Args, " "))
	case *features.OSRelease:
		return !s.hitText(ClassRelease, f.Release)
	case *features.Version:
		return !s.hitText(ClassRelease, f.Version)
	case *features.BuildID:
		for i := range f.Entries {
			e := &f.Entries[i]
			e.Filename, e.BuildID = s.fileName(e.Filename), s.buildID(e.BuildID)
		}
	case *features.TracingData:
		return s.scrubTracingData(f)
	case *features.BPFProgInfo:
		if s.hit(ClassOpaque, len(f.Programs) > 0) {
			f.Programs = nil
		}
	case *features.BPFBTF:
		if s.hit(ClassOpaque, len(f.Objects) > 0) {
			f.Objects = nil
		}
	case *features.SimpleperfMetaInfo:
		f.Entries = slices.DeleteFunc(f.Entries, func(e features.MetaInfoEntry) bool {
			return !slices.Contains(harmlessKeys, e.Key) && s.hitText(ClassHostname, e.Key+"="+e.Value)
		})
	case *features.SimpleperfFile, *features.SimpleperfFile2:
		// These tie symbols to full paths and to the kernel's addresses.
		return !s.hitText(ClassPaths, "simpleperf's embedded symbols") && !s.remove[ClassKernelAddress] && !s.remove[ClassNames]
	case *features.Unknown:
		return !s.hitText(ClassOpaque, fmt.Sprint("feature ", f.FeatureID))
	}
	return true
}

func (s *scrubber) scrubTracingData(f *features.TracingData) bool {
	data, err := tracefmt.Parse(f.Data)
	if err != nil {
		return !s.hitText(ClassOpaque, "damaged tracing data")
	}
	for _, text := range []*string{&data.PrintkFormats, &data.SavedCmdlines, &data.Kallsyms} {
		if first, _, _ := strings.Cut(strings.TrimSpace(*text), "\n"); s.hitText(ClassPrintk, first) {
			*text = ""
		}
	}
	f.Data, err = data.Append(nil)
	return err == nil
}
