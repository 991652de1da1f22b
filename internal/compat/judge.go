package compat

import (
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// maxReasons is the number of reasons that a Verdict lists.
const maxReasons = 8

// A Verdict says whether one version of perf refuses a recording.
type Verdict struct {
	Version string   `json:"version"`
	Refuses bool     `json:"refuses"`
	Reasons []string `json:"reasons"`
	// Caveat is set if perf reads the recording only in part, or only with some commands.
	Caveat string `json:"caveat,omitempty"`
}

// A Judge collects the verdicts on one recording. [NewJudge] judges its header.
// The caller then shows it every record as it is stored, every record as it is
// decoded, and the damage that ended the reading, if any did.
type Judge struct {
	// Verdicts has an element for each of Versions.
	Verdicts []Verdict

	pipe           bool
	hasCompression bool // the COMPRESSED feature has come
	sawAttr        bool // the events have begun: always in a file, and from the first ATTR record in a pipe
	seenTypes      map[records.Type]bool

	// These are for a big-endian pipe.
	swappedPipe   bool
	swappedEvents int // how many it has declared
	misreadIDs    map[uint64]bool
}

// NewJudge looks at everything but the records.
func NewJudge(f *perfdata.File, layout *perfdata.Layout) *Judge {
	meta := f.Meta()
	j := &Judge{
		Verdicts:       newVerdicts(),
		pipe:           layout.Pipe(),
		hasCompression: meta.Features.Has(features.IDCompressed),
		sawAttr:        !layout.Pipe(),
		seenTypes:      map[records.Type]bool{},
		swappedPipe:    layout.Pipe() && meta.ByteOrder == header.BigEndian,
		misreadIDs:     map[uint64]bool{},
	}

	// perf stat writes no samples, so it needs no ids.
	needsIDs := !j.pipe && !meta.Features.Has(features.IDStat)
	if needsIDs && f.Schema().Ambiguous() {
		j.refuse(everyVersion, "the events do not agree on where a record has its id")
	}
	j.judgeFeatures(meta.Features)
	j.judgeTracingData(&meta)
	j.judgeBranchCounters(&meta)

	if !j.pipe {
		j.judgeAttrs(&meta, layout)
		j.judgeHeaderFaults(f.Faults())
		j.judgeDirectory(layout)
	}
	return j
}

// Unopened returns the verdicts on a file that is too damaged to open.
func Unopened() []Verdict {
	j := Judge{Verdicts: newVerdicts()}
	j.refuse(everyVersion, "it has no usable header")
	return j.Verdicts
}

func newVerdicts() []Verdict {
	verdicts := make([]Verdict, len(Versions))
	for i := range Versions {
		verdicts[i] = Verdict{Version: Versions[i].Name, Reasons: []string{}}
	}
	return verdicts
}

// A versionSet picks the versions that a finding applies to.
type versionSet func(*Version) bool

func everyVersion(*Version) bool     { return true }
func strictVersions(v *Version) bool { return v.Strict }

// refuse notes a reason for which some versions refuse the recording.
func (j *Judge) refuse(applies versionSet, reason string) {
	for i := range Versions {
		if !applies(&Versions[i]) {
			continue
		}

		verdict := &j.Verdicts[i]
		verdict.Refuses = true
		if len(verdict.Reasons) < maxReasons && !slices.Contains(verdict.Reasons, reason) {
			verdict.Reasons = append(verdict.Reasons, reason)
		}
	}
}

// qualify gives the verdicts of some versions a caveat, in place of any earlier one.
func (j *Judge) qualify(applies versionSet, caveat string) {
	for i := range Versions {
		if applies(&Versions[i]) {
			j.Verdicts[i].Caveat = caveat
		}
	}
}
