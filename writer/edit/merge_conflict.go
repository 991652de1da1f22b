package edit

import (
	"cmp"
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
//
// A process can be renamed at any moment, and one recording may miss that, as when it watches
// other CPUs. So two recordings contradict each other only if they have no name in common for
// the id, and both have a name for it at one time.
func processConflict(a, b *mergeInput) string {
	for _, pid := range slices.Sorted(maps.Keys(a.nameChanges)) {
		spansA := a.nameSpans(pid)
		spansB := b.nameSpans(pid)
		if haveCommonName(spansA, spansB) {
			continue
		}
		if nameA, nameB, found := simultaneousNames(spansA, spansB); found {
			return fmt.Sprintf("they seem to be from different machines, boots or pid namespaces: "+
				"at the same time, process %d is %q in one and %q in the other", pid, nameA, nameB)
		}
	}
	return ""
}

// A nameChange is a COMM record of a process. One without a name is a FORK or EXIT, which ends the last name.
type nameChange struct {
	time uint64
	name string
}

// A nameSpan is a time in which a process had one name. It includes both ends.
type nameSpan struct {
	name     string
	from, to uint64
}

// nameSpans returns the names of a process in time order.
func (in *mergeInput) nameSpans(pid int32) []nameSpan {
	changes := in.nameChanges[pid]
	slices.SortStableFunc(changes, func(a, b nameChange) int { return cmp.Compare(a.time, b.time) })

	var spans []nameSpan
	for i, change := range changes {
		if change.name == "" {
			continue
		}
		// What perf synthesized has no time, and holds from the start.
		span := nameSpan{name: change.name, from: max(change.time, in.firstTime), to: in.lastTime}
		if i+1 < len(changes) {
			span.to = max(changes[i+1].time, in.firstTime)
		}
		spans = append(spans, span)
	}
	return spans
}

func haveCommonName(a, b []nameSpan) bool {
	inA := map[string]bool{}
	for _, span := range a {
		inA[span.name] = true
	}
	return slices.ContainsFunc(b, func(span nameSpan) bool { return inA[span.name] })
}

// simultaneousNames walks two lists in time order, and returns the names of the first spans that overlap.
func simultaneousNames(a, b []nameSpan) (nameA, nameB string, found bool) {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].to < b[0].from:
			a = a[1:]
		case b[0].to < a[0].from:
			b = b[1:]
		default:
			return a[0].name, b[0].name, true
		}
	}
	return "", "", false
}
