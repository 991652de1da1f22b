package export

import "slices"

// Merge adds up profiles, which may be of different builds and machines. They do not change.
//
// Events are added up if they differ at most in precision, rate and type of core, as "cycles" and
// "cpu_core/cycles/P" do. Others stay apart, and so do "cycles" and "cycles:u".
//
// Functions are matched by their name and the base name of their file. Where the profiles spell these
// differently, the result leaves out what differs: folders, a library's version, a compiler's
// suffix such as ".isra.0", and Rust's hash. The mappings in pprof keep their paths and build ids.
//
// As in pprof, the result starts with the earliest profile, and its duration is the sum of all.
// It has no context; see [Profile.WithContext]. A nil profile is empty.
func Merge(profiles ...*Profile) *Profile {
	profiles = profilesThatCount(profiles)

	sum := newAccumulator()
	events := map[eventKind]int{}
	for _, p := range withCommonNames(profiles...) {
		eventOfSeries := make([]int, len(p.series))
		for i, kind := range p.eventKinds() {
			if _, known := events[kind]; !known {
				s := p.series[i]
				events[kind] = sum.addEvent(s.name, s.unit, p.attr(s))
			}
			eventOfSeries[i] = events[kind]
		}
		sum.addProfile(p, eventOfSeries)
	}

	merged := sum.profileOfOwnEvents()
	merged.name = "merged profile"
	merged.describeAsSumOf(profiles)
	return merged
}

// profilesThatCount returns the profiles that have samples. If none has, it returns
// the first, so that the sum still says what it would count.
func profilesThatCount(all []*Profile) []*Profile {
	all = slices.DeleteFunc(slices.Clone(all), func(p *Profile) bool { return p == nil })
	sampled := slices.DeleteFunc(slices.Clone(all), func(p *Profile) bool { return len(p.entries) == 0 })
	if len(sampled) == 0 {
		return all[:min(len(all), 1)]
	}
	return sampled
}

// addProfile adds the entries of a profile, each under the event that its series stands for.
func (a *accumulator) addProfile(p *Profile, eventOfSeries []int) {
	ids := make([]uint32, len(p.locations))
	for i, l := range p.locations {
		ids[i] = a.locationID(l)
	}

	var stack []uint32
	for _, e := range p.entries {
		stack = stack[:0]
		for _, id := range e.stack {
			stack = append(stack, ids[id])
		}

		who := e.owner
		who.event = eventOfSeries[e.series]

		sum := a.entry(who, stack, e.labels)
		sum.samples += e.samples
		sum.period += e.period
		sum.squares += e.squares
	}
}

// describeAsSumOf sets what a merged profile says besides its samples.
func (p *Profile) describeAsSumOf(parts []*Profile) {
	sameCommand := len(parts) > 0
	for _, part := range parts {
		p.threads = p.threads || part.threads
		p.duration += part.duration
		if part.start != 0 && (p.start == 0 || part.start < p.start) {
			p.start = part.start
		}
		if !slices.Equal(part.meta.Features.Cmdline(), parts[0].meta.Features.Cmdline()) {
			sameCommand = false
		}
	}

	// The exports show the command, which must be true of every part.
	if sameCommand {
		p.meta.Features = parts[0].meta.Features
	}
}
