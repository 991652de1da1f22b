package compat

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
)

// pageSize is what a strict reader wants the size of a ring buffer to be a multiple of.
const pageSize = 4096

// judgeFeatures finds what strict readers refuse. The others pass over a bad feature.
func (j *Judge) judgeFeatures(set features.Set) {
	for _, sec := range set.Sections() {
		// perf skips the features that it does not know, and does without these two.
		unknown := sec.ID > features.IDClnSize
		optional := sec.ID == features.IDBuildID || sec.ID == features.IDEventDesc
		if unknown || optional {
			continue
		}

		if problem := featureProblem(set, sec); problem != "" {
			j.refuse(strictVersions, fmt.Sprintf("feature %v %s", sec.ID, problem))
		}
	}
}

// featureProblem returns what a strict reader holds against a feature, or "".
func featureProblem(set features.Set, sec features.Section) string {
	feature, err := set.Decode(sec.ID)

	switch f := feature.(type) {
	case *features.Auxtrace:
		if f.Uncounted {
			return "has no count"
		}
	case *features.Compressed:
		if f.MmapLen == 0 || f.MmapLen%pageSize != 0 {
			return fmt.Sprintf("has mmap_len %d", f.MmapLen)
		}
	case *features.NrCPUs:
		if f.Online > f.Available {
			return "has more CPUs online than available"
		}
	case *features.CPUTopology:
		if set.Get(new(features.NrCPUs)) != nil {
			return "comes without NRCPUS"
		}
	case *features.Cmdline:
		if f.Joined {
			return "is one string instead of a list"
		}
	case *features.BranchStack, *features.Stat:
		// These are flags, which are meant to be empty.
	default:
		if err != nil || len(sec.Data) == 0 {
			return "is empty or does not parse"
		}
	}
	return ""
}

// judgeTracingData looks for an empty header page, which perf takes for a failed read.
// It then has no formats, which is fatal in a pipe and for any tracepoint.
func (j *Judge) judgeTracingData(meta *perfdata.Meta) {
	if !meta.Features.Has(features.IDTracingData) {
		return
	}
	data, _ := tracefmt.FromFeatures(meta.Features) // damage before the header page leaves that empty too
	if data.HeaderPage != "" {
		return
	}

	hasTracepoint := slices.ContainsFunc(meta.Events, func(e header.Event) bool {
		return e.Attr.Type == header.TypeTracepoint
	})
	refusers := strictVersions
	if j.pipe || hasTracepoint {
		refusers = everyVersion
	}
	j.refuse(refusers, "its tracing data has no header page")
}

func (j *Judge) judgeBranchCounters(meta *perfdata.Meta) {
	hasCounters := slices.ContainsFunc(meta.Events, func(e header.Event) bool {
		return e.Attr.BranchSampleType&header.BranchCounters != 0
	})
	hasCaps := meta.Features.Has(features.IDCPUPMUCaps) || meta.Features.Has(features.IDPMUCaps)

	if hasCounters && !hasCaps {
		knowsCounters := func(v *Version) bool { return v.LastBranch >= header.BranchCounters }
		j.refuse(knowsCounters, "it crashes on branch counters without the PMU's capabilities")
	}
}

// judgeAttrs looks at the events in the header of a file.
func (j *Judge) judgeAttrs(meta *perfdata.Meta, layout *perfdata.Layout) {
	if len(meta.Events) == 0 {
		j.refuse(everyVersion, "it has no events")
	}

	// perf wants the formats when it opens a file, so those in its records come too late.
	formats, _ := tracefmt.FromFeatures(meta.Features) // a damaged format is a missing one
	formatsAreLate := layout.Inline.Has(uint8(features.IDTracingData))

	for i := range meta.Events {
		attr := &meta.Events[i].Attr

		hasSmallerAttrs := func(v *Version) bool { return v.AttrSize < attr.Size }
		j.refuse(hasSmallerAttrs, fmt.Sprintf("its attrs have %d bytes, more than this perf's own", attr.Size))

		// With one event, perf never looks at the ids.
		fillsSlot := uint64(attr.Size)+header.SectionSize == layout.Header.AttrSize
		if !fillsSlot && len(meta.Events) > 1 {
			j.refuse(everyVersion, "its attrs are smaller than their slots, so perf misreads the ids")
		}

		if attr.Type == header.TypeTracepoint && (formatsAreLate || formats.Format(attr.Config) == nil) {
			j.refuse(everyVersion, "the header has no format for a tracepoint")
		}
	}
}

// judgeHeaderFaults looks at the damage that was found when a file was opened.
func (j *Judge) judgeHeaderFaults(faults []error) {
	for _, err := range faults {
		e, ok := errors.AsType[*header.FormatError](err)
		if !ok {
			continue
		}

		switch causeOf(e) {
		case unfinished:
			j.refuse(everyVersion, "the recording was not finished")
		case headerBroken:
			j.refuse(everyVersion, "the header is damaged: "+e.Field)
		case mainFileAlone:
			j.refuse(strictVersions, "it is the main file of a directory, opened alone")
		case featureOutside:
			j.refuse(strictVersions, e.Field+" lies outside the file")
		}
	}
}

// judgeDirectory looks for files such as data.old, since perf reads every name that starts like a data file's.
func (j *Judge) judgeDirectory(layout *perfdata.Layout) {
	if len(layout.DataFiles) == 0 {
		return
	}

	entries, _ := os.ReadDir(layout.Dir) // it was listed a moment ago, when the recording was opened
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, "data.") && !slices.Contains(layout.DataFiles, name) {
			j.refuse(everyVersion, fmt.Sprintf("perf takes the stray file %q for records", name))
		}
	}
}
