package edit_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/generate"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// randomFilter returns a filter whose conditions are drawn from the samples, and the same conditions as a function.
func randomFilter(random *rand.Rand, all []resolved) (edit.Filter, func(resolved) bool) {
	var f edit.Filter
	var conditions []func(resolved) bool
	sometimes := func() bool { return random.IntN(5) == 0 }
	model := all[random.IntN(len(all))]

	if sometimes() {
		f.PIDs = []int32{model.PID}
		conditions = append(conditions, func(s resolved) bool { return s.PID == model.PID })
	}
	if sometimes() {
		f.TIDs = []int32{model.TID}
		conditions = append(conditions, func(s resolved) bool { return s.TID == model.TID })
	}
	if sometimes() {
		f.Comms = []string{model.Comm}
		conditions = append(conditions, func(s resolved) bool { return s.Comm == model.Comm })
	}
	if sometimes() {
		f.CPUs = []int32{0}
		conditions = append(conditions, func(s resolved) bool { return s.CPU == 0 })
	}
	if sometimes() {
		f.Events = []int{model.Event}
		conditions = append(conditions, func(s resolved) bool { return s.Event == model.Event })
	}
	if sometimes() && model.Time != 0 {
		const length = 5e6
		f.Time.From = &edit.Instant{NS: model.Time - all[0].Time, Relative: true}
		f.Time.To = &edit.Instant{NS: model.Time + length}
		conditions = append(conditions, func(s resolved) bool { return s.Time >= model.Time && s.Time <= model.Time+length })
	}
	if sometimes() {
		f.KernelLeaks = edit.DropLeaks
		conditions = append(conditions, func(s resolved) bool { return !s.Leaks })
	}
	if sometimes() {
		f.Every = 2 + random.IntN(20)
	}
	if sometimes() {
		f.MaxStack = 1 + random.IntN(3)
	}

	return f, func(s resolved) bool {
		return !slices.ContainsFunc(conditions, func(meets func(resolved) bool) bool { return !meets(s) })
	}
}

// thinned applies Every, which counts the samples of one record as one, and MaxStack.
func thinned(matching []resolved, f edit.Filter) []resolved {
	var kept []resolved
	position := -1
	for i, s := range matching {
		if i == 0 || s.record != matching[i-1].record {
			position++
		}
		if f.MaxStack > 0 {
			s.Stack = s.Stack[:min(len(s.Stack), f.MaxStack)]
		}
		if position%max(f.Every, 1) == 0 {
			kept = append(kept, s)
		}
	}
	return kept
}

func TestFilterKeepsWhatASessionShowsAsMatching(t *testing.T) {
	generate.Each(t, 80, func(t *testing.T, r *generate.Recording) {
		f := inSomeContainer(t, r)
		all := resolve(t, f)

		random := rand.New(rand.NewPCG(r.Seed, 2))
		for range 8 {
			filter, matches := randomFilter(random, all)
			out, _ := copied(t, f, nil, filter)
			sameSamples(t, filter, thinned(keep(all, matches), filter), resolve(t, out))
		}
	})
}

func TestMaskingLeavesNoLeakAndChangesNoOtherSample(t *testing.T) {
	generate.Each(t, 30, func(t *testing.T, r *generate.Recording) {
		r.Traits.Leaks32 = true
		f := generate.With(r.Seed, r.Traits).Open(t, nil)

		want := resolve(t, f)
		for i := range want {
			if want[i].Leaks { // these have neither user registers nor a stack
				want[i].Leaks = false
				want[i].Stack = []string{"0x0"}
			}
		}
		out, _ := copied(t, f, nil, edit.Filter{KernelLeaks: edit.MaskLeaks})
		sameSamples(t, "mask", want, resolve(t, out))
	})
}
