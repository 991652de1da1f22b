// Package compat knows what the readers in perf 6.1, 6.12 and 7.3 demand of a recording.
package compat

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

// A Version is what one perf can read.
type Version struct {
	Name    string
	release release

	// AttrSize is the size of its own attrs. It refuses a file with larger ones.
	AttrSize uint32

	// The highest record types and the highest feature that it knows.
	LastKernel  records.Type
	LastUser    records.Type
	LastFeature features.ID

	// The highest known bit of each of an attr's masks.
	LastFlag   header.Flags
	LastBranch header.BranchSampleType

	// Strict readers check alignment and features, and skip user records that they do not know.
	Strict bool
	// ThreadCounts readers keep the read values of an inherited event apart by thread.
	ThreadCounts bool
	// SkipsStoredTrace readers can skip the data of an AUXTRACE record in a pipe that was saved to a file.
	SkipsStoredTrace bool
	// swapsIDsAfterOwnAttr readers expect the ids of a big-endian ATTR record where their own attrs end.
	swapsIDsAfterOwnAttr bool
}

// Versions are those whose behaviour was measured, oldest first.
var Versions = []Version{
	{
		Name:        "6.1",
		release:     release{major: 6, minor: 1},
		AttrSize:    128,
		LastKernel:  records.TypeAuxOutputHWID,
		LastUser:    records.TypeFinishedInit,
		LastFeature: features.IDPMUCaps,
		LastFlag:    header.FlagSigtrap,
		LastBranch:  header.BranchPrivSave,

		swapsIDsAfterOwnAttr: true,
	},
	{
		Name:             "6.12",
		release:          release{major: 6, minor: 12},
		AttrSize:         136,
		LastKernel:       records.TypeAuxOutputHWID,
		LastUser:         records.TypeFinishedInit,
		LastFeature:      features.IDPMUCaps,
		LastFlag:         header.FlagSigtrap,
		LastBranch:       header.BranchCounters,
		SkipsStoredTrace: true,
	},
	{
		Name:             "7.3",
		release:          release{major: 7, minor: 3},
		AttrSize:         144,
		LastKernel:       records.TypeCallchainDeferred,
		LastUser:         records.TypeSchedstatDomain,
		LastFeature:      features.IDClnSize,
		LastFlag:         header.FlagDeferOutput,
		LastBranch:       header.BranchCounters,
		Strict:           true,
		ThreadCounts:     true,
		SkipsStoredTrace: true,
	},
}

// A release is the first two numbers of a version.
type release struct{ major, minor int }

// parseRelease takes names such as "7", "v6.8" and "6.1.187".
func parseRelease(name string) (release, bool) {
	numbers := strings.Split(strings.TrimPrefix(name, "v"), ".")
	if len(numbers) == 1 {
		numbers = append(numbers, "0")
	}

	major, majorErr := strconv.Atoi(numbers[0])
	minor, minorErr := strconv.Atoi(numbers[1])
	return release{major: major, minor: minor}, majorErr == nil && minorErr == nil
}

func (r release) atLeast(other release) bool {
	if r.major != other.major {
		return r.major > other.major
	}
	return r.minor >= other.minor
}

// Find returns the newest of Versions that is no newer than a version such as "6.8" or "6.1.187".
func Find(name string) (Version, error) {
	if wanted, ok := parseRelease(name); ok {
		for _, v := range slices.Backward(Versions) {
			if wanted.atLeast(v.release) {
				return v, nil
			}
		}
	}
	return Version{}, fmt.Errorf("%q is not a perf version from 6.1 on, such as 6.1, 6.12 or 7.3", name)
}

// Knows reports whether the version has the record type.
func (v *Version) Knows(t records.Type) bool {
	if t.Kernel() {
		return t != 0 && t <= v.LastKernel
	}
	return t <= v.LastUser
}

// Misaligned reports whether a strict reader refuses a record for its size.
func Misaligned(rec *records.Record) bool {
	switch rec.Type() {
	case records.TypeTracingData, records.TypeFeature, records.TypeCompressed:
		// perf itself writes these without padding.
		return false
	}

	// The size in the header counts, which leaves out any payload that follows the record.
	const sizeOffset, alignment = 6, 8
	size := rec.Schema.ByteOrder().Uint16(rec.Bytes[sizeOffset:])
	return size%alignment != 0
}
