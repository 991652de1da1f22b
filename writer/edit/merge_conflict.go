package edit

import (
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/goperfdata/go-perfdata/features"
)

// maxClockDrift is more than clocks are adjusted by, and less than a reboot takes.
const maxClockDrift = time.Minute

// mergeConflict says why two recordings cannot share a file, or returns "".
func mergeConflict(a, b *mergeInput) string {
	if why := machineConflict(a, b); why != "" {
		return why
	}
	if why := bootConflict(a, b); why != "" {
		return why
	}
	if a.isStat || b.isStat {
		return "perf stat's counts cannot be merged"
	}
	if a.hasTrace && b.hasTrace {
		return "both have hardware trace, and a file can describe only one"
	}
	return processConflict(a, b)
}

// machineConflict compares the facts about a machine that both recordings state.
func machineConflict(a, b *mergeInput) string {
	setA := a.meta.Features
	setB := b.meta.Features
	facts := []struct{ name, a, b string }{
		{name: "host names", a: setA.Hostname(), b: setB.Hostname()},
		{name: "architectures", a: setA.Arch(), b: setB.Arch()},
		{name: "CPUs", a: cpuDescription(setA), b: cpuDescription(setB)},
		{name: "kernel releases", a: setA.OSRelease(), b: setB.OSRelease()},
		{name: "kernel build ids", a: hex.EncodeToString(a.kernelBuildID), b: hex.EncodeToString(b.kernelBuildID)},
	}

	for _, fact := range facts {
		bothState := fact.a != "" && fact.b != ""
		if bothState && fact.a != fact.b {
			return fmt.Sprintf("they are from different machines or kernels, with the %s %q and %q", fact.name, fact.a, fact.b)
		}
	}
	return ""
}

func cpuDescription(set features.Set) string {
	var cpu features.CPUDesc
	_ = set.Get(&cpu) // it may be missing
	return cpu.Desc
}

// bootConflict compares what changes when a machine boots.
func bootConflict(a, b *mergeInput) string {
	bothHaveKernel := a.kernel.Image != 0 && b.kernel.Image != 0
	if bothHaveKernel && a.kernel.Image != b.kernel.Image {
		return fmt.Sprintf("they are from different boots, with the kernel at %#x and at %#x", a.kernel.Image, b.kernel.Image)
	}

	originA, knownA := clockOrigin(a.meta.Features)
	originB, knownB := clockOrigin(b.meta.Features)
	if knownA && knownB && (originA-originB).Abs() > maxClockDrift {
		return "they are from different boots or clocks, which started at different times of day"
	}
	return ""
}

// clockOrigin returns how long after 1970 the recording's clock was at 0, if the recording says so.
func clockOrigin(set features.Set) (origin time.Duration, known bool) {
	var clock features.ClockData
	_ = set.Get(&clock) // it may be missing
	return time.Duration(clock.WallNS - clock.ClockNS), clock.Version != 0
}

// processConflict looks for a process id that stands for different processes at the same time.
func processConflict(a, b *mergeInput) string {
	overlap := a.firstTime <= b.lastTime && b.firstTime <= a.lastTime
	if !overlap {
		return ""
	}

	for _, pid := range slices.Sorted(maps.Keys(a.processNames)) {
		nameA := a.processNames[pid]
		nameB, inBoth := b.processNames[pid]
		if inBoth && nameA != nameB {
			return fmt.Sprintf("they seem to be from different machines, boots or pid namespaces: "+
				"at the same time, process %d is %q in one and %q in the other", pid, nameA, nameB)
		}
	}
	return ""
}
