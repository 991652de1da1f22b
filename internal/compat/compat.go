// Package compat knows what the readers in perf 6.1, 6.12 and 7.3 demand of a recording.
package compat

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

// A Version is what one perf can read.
type Version struct {
	Name         string
	major, minor int

	AttrSize             uint32
	LastKernel, LastUser records.Type
	LastFeature          features.ID
	// The highest known bit of each of an attr's masks.
	LastFlag   header.Flags
	LastBranch header.BranchSampleType
	// Strict readers check alignment and features, and skip user records that they do not know.
	Strict bool
	// ThreadCounts readers keep the read values of an inherited event apart by thread.
	ThreadCounts bool
}

// Versions are those whose behaviour was measured, oldest first.
var Versions = []Version{
	{"6.1", 6, 1, 128, records.TypeAuxOutputHWID, records.TypeFinishedInit, features.IDPMUCaps, header.FlagSigtrap, header.BranchPrivSave, false, false},
	{"6.12", 6, 12, 136, records.TypeAuxOutputHWID, records.TypeFinishedInit, features.IDPMUCaps, header.FlagSigtrap, header.BranchCounters, false, false},
	{"7.3", 7, 3, 144, records.TypeCallchainDeferred, records.TypeSchedstatDomain, features.IDClnSize, header.FlagDeferOutput, header.BranchCounters, true, true},
}

// Find returns the newest of Versions that is no newer than a version such as "6.8" or "6.1.187".
func Find(name string) (Version, error) {
	parts := append(strings.Split(strings.TrimPrefix(name, "v"), "."), "0")
	major, err1 := strconv.Atoi(parts[0])
	minor, err2 := strconv.Atoi(parts[1])
	for i := len(Versions) - 1; i >= 0 && err1 == nil && err2 == nil; i-- {
		if v := Versions[i]; major > v.major || major == v.major && minor >= v.minor {
			return v, nil
		}
	}
	return Version{}, fmt.Errorf("%q is not a perf version from 6.1 on, such as 6.1, 6.12 or 7.3", name)
}

// Knows reports whether the version has the record type.
func (v *Version) Knows(t records.Type) bool {
	return t != 0 && t <= v.LastKernel || !t.Kernel() && t <= v.LastUser
}

// Misaligned reports whether a strict reader refuses a record for its size.
func Misaligned(rec *records.Record) bool {
	t := rec.Type()
	return rec.Schema.ByteOrder().Uint16(rec.Bytes[6:])%8 != 0 && t != records.TypeTracingData && t != records.TypeFeature && t != records.TypeCompressed
}
