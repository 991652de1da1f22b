package export_test

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata/export"
)

// rebuild hands every sample of a recording to a builder, with the frames that edit returns.
func rebuild(t *testing.T, path string, opts export.Options, edit func([]export.Frame) []export.Frame) *export.Profile {
	t.Helper()
	s, withNames := open(t, path, opts)
	b, err := export.NewBuilder(s, withNames)
	check(t, err)
	for s.Next() {
		b.Add(s.Sample(), edit(b.AppendFrames(nil, s.Sample())), nil)
	}
	check(t, s.Err())
	return b.Profile()
}

func builderOfStacks(t *testing.T, opts *export.Options) *export.Builder {
	t.Helper()
	b, err := export.NewBuilder(nil, opts)
	check(t, err)
	return b
}

// throughPprof returns what pprof reads from the file of a profile.
func throughPprof(t *testing.T, p *export.Profile) *profile.Profile {
	t.Helper()
	var file bytes.Buffer
	check(t, p.WritePprof(&file))
	parsed, err := profile.Parse(&file)
	check(t, err)
	return parsed
}

func TestUneditedSamplesAndStacksGiveTheProfileOfCollect(t *testing.T) {
	unedited := func(frames []export.Frame) []export.Frame { return frames }
	for _, name := range []string{"6.1-callchain", "6.1-group", "6.1-two-events", "7.3-defer", "7.3-pipe"} {
		path := testenv.Own(t, name+".data")
		opts := export.Options{Threads: true}
		want := collect(t, path, opts)

		copied := builderOfStacks(t, &opts)
		for stack := range want.Stacks() {
			copied.AddStack(stack)
		}

		for _, got := range []*export.Profile{rebuild(t, path, opts, unedited), copied.Profile(), export.Merge(want)} {
			equal(t, name, got.Events(), want.Events())
			equal(t, name, got.Top(export.ByFunction), want.Top(export.ByFunction))
			equal(t, name, got.Top(export.ByProcess), want.Top(export.ByProcess))
			equal(t, name, folded(t, got, export.WeightSamples), folded(t, want, export.WeightSamples))
			equal(t, name, throughPprof(t, got).SampleType[1].Unit, want.Pprof().SampleType[1].Unit)
		}
	}
}

func TestEditedFramesReachEveryFormat(t *testing.T) {
	path := fixture{events: []string{"cycles", "instructions"}, samples: []sample{
		at(0, 5, "main", "read", "k:sys_read"), at(0, 2, "main", "read"), at(0, 1, "k:idle"), at(1, 9, "main"),
	}}.write(t)
	p := rebuild(t, path, export.Options{Event: "cycles"}, func(frames []export.Frame) []export.Frame {
		frames = slices.DeleteFunc(frames, export.Frame.Kernel)
		if len(frames) == 0 {
			return nil
		}
		return append(frames, export.NamedFrame("tenant"))
	})

	equal(t, "events", p.Events(), []string{"cycles"})
	equal(t, "folded", folded(t, p, export.WeightPeriod), "app;[unknown] 1\napp;tenant;main;read 7\n")
	equal(t, "self of read", p.Top(export.ByFunction)[0].Self, 7)
	equal(t, "outermost in pprof", throughPprof(t, p).Sample[0].Location[2].Line[0].Function.Name, "tenant")

	var page bytes.Buffer
	check(t, p.WriteFlameGraph(&page))
	contains(t, page.String(), "tenant")
}

func TestLabelsKeepStacksApartThroughMergeAndPprof(t *testing.T) {
	b := builderOfStacks(t, nil)
	labels := map[string]string{"zone": "a"}
	for _, tenant := range []string{"x", "y", "x"} {
		labels["tenant"] = tenant // the builder must not keep the map
		b.AddStack(export.Stack{Event: "wall", Unit: "nanoseconds", Labels: labels, Period: 10})
	}
	p := b.Profile()
	b.AddStack(export.Stack{Event: "wall", Unit: "nanoseconds", Labels: labels, Period: 1000}) // too late for p

	parsed := throughPprof(t, export.Merge(p, p))
	got := map[string][]int64{}
	for _, s := range parsed.Sample {
		got[s.Label["zone"][0]+s.Label["tenant"][0]] = s.Value
	}
	equal(t, "values", got, map[string][]int64{"ax": {4, 40}, "ay": {2, 20}})
	equal(t, "unit", parsed.SampleType[1].Unit, "nanoseconds")
}

func TestEmptyProfilesWorkEverywhere(t *testing.T) {
	for _, p := range []*export.Profile{builderOfStacks(t, nil).Profile(), export.Merge(), export.Merge(nil, &export.Profile{})} {
		check(t, p.WritePprof(io.Discard))
		check(t, p.WriteFlameGraph(io.Discard))
		equal(t, "folded", folded(t, p, export.WeightPeriod), "")
		equal(t, "rows", len(p.Top(export.ByFunction)), 0)
		equal(t, "changes", len(export.Compare(p, p, export.ByFunction)), 0)
	}
}
