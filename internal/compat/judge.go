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
	"github.com/goperfdata/go-perfdata/records"
)

// A Verdict says whether one version of perf refuses a recording.
type Verdict struct {
	Version string   `json:"version"`
	Refuses bool     `json:"refuses"`
	Reasons []string `json:"reasons"`
	// Caveat is set if only some of perf's commands stop.
	Caveat string `json:"caveat,omitempty"`
}

// A Judge collects the verdicts on one recording.
type Judge struct {
	Verdicts []Verdict

	pipe, sawAttr bool
	compression   bool // the feature is there
	seen          map[records.Type]bool
}

func all(*Version) bool      { return true }
func strict(v *Version) bool { return v.Strict }

func (j *Judge) refuse(who func(*Version) bool, reason string) {
	const most = 8
	for i := range Versions {
		if v := &j.Verdicts[i]; who(&Versions[i]) && len(v.Reasons) < most && !slices.Contains(v.Reasons, reason) {
			v.Refuses, v.Reasons = true, append(v.Reasons, reason)
		}
	}
}

// NewJudge looks at everything but the records.
func NewJudge(f *perfdata.File, layout *perfdata.Layout) *Judge {
	meta := f.Meta()
	j := &Judge{pipe: layout.Pipe(), sawAttr: !layout.Pipe(), compression: meta.Features.Has(features.IDCompressed), seen: map[records.Type]bool{}}
	for _, v := range Versions {
		j.Verdicts = append(j.Verdicts, Verdict{Version: v.Name, Reasons: []string{}})
	}
	if f.Schema().Ambiguous() && !meta.Features.Has(features.IDStat) && !j.pipe {
		j.refuse(all, "the events do not agree on where a record has its id")
	}
	j.features(meta.Features)
	if slices.ContainsFunc(meta.Events, func(e header.Event) bool { return e.Attr.BranchSampleType&header.BranchCounters != 0 }) &&
		!meta.Features.Has(features.IDCPUPMUCaps) && !meta.Features.Has(features.IDPMUCaps) {
		j.refuse(func(v *Version) bool { return v.LastBranch >= header.BranchCounters }, "it crashes on branch counters without the PMU's capabilities")
	}
	if j.pipe {
		return j
	}
	j.attrs(&meta, layout)
	for _, err := range f.Faults() {
		field := ""
		if e, ok := errors.AsType[*header.FormatError](err); ok {
			field = e.Field
		}
		switch {
		case field == "header.data.size":
			j.refuse(all, "the recording was not finished")
		case field == "feature table" || strings.HasPrefix(field, "attrs") || strings.HasPrefix(field, "header"):
			j.refuse(all, "the header is damaged: "+field)
		case field == "DIR_FORMAT":
			j.refuse(strict, "it is the main file of a directory, opened alone")
		case strings.HasPrefix(field, "feature "):
			j.refuse(strict, field+" lies outside the file")
		}
	}
	entries, _ := os.ReadDir(layout.Dir)
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), "data.") && len(layout.DataFiles) > 0 && !slices.Contains(layout.DataFiles, e.Name()) {
			j.refuse(all, fmt.Sprintf("perf takes the stray file %q for records", e.Name()))
		}
	}
	return j
}

func (j *Judge) attrs(meta *perfdata.Meta, layout *perfdata.Layout) {
	formats, _ := tracefmt.FromFeatures(meta.Features)
	if len(meta.Events) == 0 {
		j.refuse(all, "it has no events")
	}
	for i := range meta.Events {
		e := &meta.Events[i]
		j.refuse(func(v *Version) bool { return e.Attr.Size > v.AttrSize }, fmt.Sprintf("its attrs have %d bytes, more than this perf's own", e.Attr.Size))
		if uint64(e.Attr.Size)+header.SectionSize != layout.Header.AttrSize && len(meta.Events) > 1 {
			j.refuse(all, "its attrs are smaller than their slots, so perf misreads the ids")
		}
		if e.Attr.Type == header.TypeTracepoint && (formats.Format(e.Attr.Config) == nil || layout.Inline.Has(uint8(features.IDTracingData))) {
			j.refuse(all, "the header has no format for a tracepoint")
		}
	}
}

func (j *Judge) features(set features.Set) {
	var cpus features.NrCPUs
	hasCPUs := set.Get(&cpus) == nil
	for _, sec := range set.Sections() {
		f, err := set.Decode(sec.ID)
		if sec.ID > features.IDClnSize || sec.ID == features.IDBuildID || sec.ID == features.IDEventDesc {
			continue
		}
		problem := ""
		switch f := f.(type) {
		case *features.Auxtrace:
			if f.Uncounted {
				problem = "has no count"
			}
		case *features.Compressed:
			if f.MmapLen == 0 || f.MmapLen%4096 != 0 {
				problem = fmt.Sprintf("has mmap_len %d", f.MmapLen)
			}
		case *features.NrCPUs:
			if f.Online > f.Available {
				problem = "has more CPUs online than available"
			}
		case *features.CPUTopology:
			if !hasCPUs {
				problem = "comes without NRCPUS"
			}
		case *features.Cmdline:
			if f.Joined {
				problem = "is one string instead of a list"
			}
		case *features.BranchStack, *features.Stat:
		default:
			if err != nil || len(sec.Data) == 0 {
				problem = "is empty or does not parse"
			}
		}
		if problem != "" {
			j.refuse(strict, fmt.Sprintf("feature %v %s", sec.ID, problem))
		}
	}
}

// Stored looks at a record as it is on disk.
func (j *Judge) Stored(rec *records.Record) {
	t := rec.Type()
	j.sawAttr = j.sawAttr || t == records.TypeAttr
	if !j.sawAttr && t >= records.TypeIDIndex && t < records.TypeFeature {
		j.refuse(all, "a vendor's perf sent its features under numbers that now mean other records")
	}
	if (t == records.TypeCompressed || t == records.TypeCompressed2) && !j.compression {
		j.refuse(all, "it has compressed records but no COMPRESSED feature")
	}
	for i := range Versions {
		if t == records.TypeAuxtrace && j.pipe && Versions[i].Name == "6.1" {
			j.Verdicts[i].Caveat = "only from standard input, as it cannot skip trace data in a stored pipe"
		}
	}
	if t == records.TypeTracingData && !j.pipe {
		j.refuse(all, "it has a TRACING_DATA record, which only a pipe may have")
	}
	j.framing(rec, t)
}

func (j *Judge) framing(rec *records.Record, t records.Type) {
	if Misaligned(rec) {
		j.refuse(strict, fmt.Sprintf("the size of a %v record is not a multiple of 8", t))
	}
	if !j.seen[t] && len(j.seen) < 1024 {
		j.seen[t] = true
		j.refuse(func(v *Version) bool { return !v.Knows(t) && (t.Kernel() || !v.Strict) }, fmt.Sprintf("it does not know %v records", t))
	}
}

// Decoded looks at a record of file order, with the results of decoding it.
func (j *Judge) Decoded(rec *records.Record, body records.Body, err error) {
	if rec.Pos.Compressed {
		j.framing(rec, rec.Type())
	}
	if errors.Is(err, records.ErrUnknownEvent) {
		j.refuse(all, "a sample has an id that no event has")
	} else if err != nil && rec.Type() == records.TypeSample {
		j.refuse(all, "a sample does not parse")
	}
	switch b := body.(type) {
	case *records.IDIndex:
		for _, e := range b.Entries {
			if _, ok := rec.Schema.EventByID(e.ID); !ok && !j.pipe {
				j.refuse(all, "ID_INDEX has an id that no event has")
			}
		}
	case *records.Feature:
		for i, v := range Versions {
			if b.FeatID > uint64(v.LastFeature)+1 { // the next number is its end marker
				j.Verdicts[i].Caveat = "perf report stops at a FEATURE record that it does not know, while perf script goes on"
			}
		}
	}
}

// Broken notes that the records end in damage. A pipe that is only cut is read up to there.
func (j *Judge) Broken(onlyCut bool) {
	if !j.pipe || !onlyCut {
		j.refuse(all, "the records are damaged")
	}
}
