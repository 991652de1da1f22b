package edit

import (
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/goperfdata/go-perfdata/features"
)

// maxClockDrift is more than clocks are adjusted by, and less than a reboot takes.
const maxClockDrift = time.Minute

// machineFactNames name the elements of [provenance.machine].
var machineFactNames = [...]string{"host names", "architectures", "CPUs", "kernel releases", "kernel build ids"}

// A provenance is what a recording says about where and how it was made. What it does not say is zero.
type provenance struct {
	machine     [len(machineFactNames)]string
	kernelImage uint64 // its address

	hasClock    bool
	clockOrigin time.Duration // how long after 1970 the recording's clock was at 0

	hasTrace, isStat bool
}

// addFeatures fills in what the features and the kernel's build id say.
func (p *provenance) addFeatures(set features.Set, kernelBuildID []byte) {
	var cpu features.CPUDesc
	_ = set.Get(&cpu) // it may be missing
	p.machine = [...]string{set.Hostname(), set.Arch(), cpu.Desc, set.OSRelease(), hex.EncodeToString(kernelBuildID)}

	var clock features.ClockData
	_ = set.Get(&clock) // it may be missing
	p.hasClock = clock.Version != 0
	p.clockOrigin = time.Duration(clock.WallNS - clock.ClockNS)
}

// conflict says why two recordings cannot share a file, or returns "".
func (p *provenance) conflict(other *provenance) string {
	for i, name := range machineFactNames {
		ours := p.machine[i]
		theirs := other.machine[i]
		if ours != "" && theirs != "" && ours != theirs {
			return fmt.Sprintf("they are from different machines or kernels, with the %s %q and %q", name, ours, theirs)
		}
	}

	switch {
	case p.kernelImage != 0 && other.kernelImage != 0 && p.kernelImage != other.kernelImage:
		return fmt.Sprintf("they are from different boots, with the kernel at %#x and at %#x", p.kernelImage, other.kernelImage)
	case p.hasClock && other.hasClock && (p.clockOrigin-other.clockOrigin).Abs() > maxClockDrift:
		return "they are from different boots or clocks, which started at different times of day"
	case p.isStat || other.isStat:
		return "perf stat's counts cannot be merged"
	case p.hasTrace && other.hasTrace:
		return "both have hardware trace, and a file can describe only one"
	}
	return ""
}

// sameButForClockOrigin reports whether two recordings say the same, except for when their clocks started.
func (p *provenance) sameButForClockOrigin(other provenance) bool {
	other.clockOrigin = p.clockOrigin
	return *p == other
}

func conflictError(a, b *mergeInput, why string) error {
	return fmt.Errorf("cannot merge %s and %s: %s", a.name, b.name, why)
}

// A provenanceCheck refuses an input that conflicts with an earlier one, without comparing it with each.
//
// Inputs that agree differ only in what they leave unsaid and in the origins of their clocks. So they
// fall into a few classes, and the two of a class whose clocks are furthest apart stand for all of it.
type provenanceCheck []provenanceClass

type provenanceClass struct{ earliestClock, latestClock *mergeInput }

func (c *provenanceCheck) add(in *mergeInput) error {
	for _, class := range *c {
		for _, earlier := range []*mergeInput{class.earliestClock, class.latestClock} {
			if why := earlier.provenance.conflict(&in.provenance); why != "" {
				return conflictError(earlier, in, why)
			}
		}
	}

	i := slices.IndexFunc(*c, func(class provenanceClass) bool {
		return in.provenance.sameButForClockOrigin(class.earliestClock.provenance)
	})
	if i < 0 {
		*c = append(*c, provenanceClass{earliestClock: in, latestClock: in})
		return nil
	}

	class := &(*c)[i]
	if in.provenance.clockOrigin < class.earliestClock.provenance.clockOrigin {
		class.earliestClock = in
	}
	if in.provenance.clockOrigin > class.latestClock.provenance.clockOrigin {
		class.latestClock = in
	}
	return nil
}
