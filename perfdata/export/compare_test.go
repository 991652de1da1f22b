package export_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata/export"
)

// A simulatedProgram has functions whose shares fall as 1/rank, so most of them are rarely sampled.
type simulatedProgram struct {
	functions, samples int
	period             func(r *rand.Rand, function int) float64
}

// run samples the program. The first function takes factor times as long as usual.
func (p simulatedProgram) run(t *testing.T, r *rand.Rand, factor float64) *export.Profile {
	ends := []float64{factor}
	for i := 1; i < p.functions; i++ {
		ends = append(ends, ends[i-1]+1/float64(i+1))
	}

	b := builderOfStacks(t, nil)
	frames := make([][]export.Frame, p.functions)
	for range p.samples {
		i, _ := slices.BinarySearch(ends, r.Float64()*ends[len(ends)-1])
		if frames[i] == nil {
			frames[i] = []export.Frame{export.NamedFrame("f" + strconv.Itoa(i))}
		}
		b.AddStack(export.Stack{Event: "cycles", Frames: frames[i], Samples: 1, Period: 1 + uint64(1e6*p.period(r, i))})
	}
	return b.Profile()
}

func equalPeriods(*rand.Rand, int) float64 { return 1 }

func isSignificant(c export.Change) bool { return c.Significant }

// docs/compare.md has the figures that this logs.
func TestTwoRunsOfOneProgramRarelyRaiseAnAlarm(t *testing.T) {
	// Every two of the runs are compared, which gives many pairs for few samples.
	const runs = 30

	varying := func(r *rand.Rand, _ int) float64 { return r.ExpFloat64() }
	heavyTail := func(r *rand.Rand, _ int) float64 { return math.Exp(2 * r.NormFloat64()) }
	byFunction := func(_ *rand.Rand, function int) float64 { return math.Pow(10, float64(function%3)) }

	for name, program := range map[string]simulatedProgram{
		"few samples":         {functions: 100, samples: 200, period: equalPeriods},
		"few functions":       {functions: 5, samples: 3000, period: equalPeriods},
		"equal periods":       {functions: 100, samples: 3000, period: equalPeriods},
		"varying periods":     {functions: 100, samples: 3000, period: varying},
		"heavy tail":          {functions: 100, samples: 3000, period: heavyTail},
		"periods by function": {functions: 100, samples: 3000, period: byFunction},
	} {
		r := rand.New(rand.NewPCG(1, 2))
		var earlier []*export.Profile
		var pairs, alarms int
		for range runs {
			after := program.run(t, r, 1)
			for _, before := range earlier {
				pairs++
				if slices.ContainsFunc(export.Compare(before, after, export.ByFunction), isSignificant) {
					alarms++
				}
			}
			earlier = append(earlier, after)
		}

		t.Logf("%s: %d false alarms in %d pairs", name, alarms, pairs)
		if alarms > pairs/50 {
			t.Errorf("%s: %d false alarms in %d pairs, where about 1%% are allowed", name, alarms, pairs)
		}
	}
}

func TestARealChangeIsFound(t *testing.T) {
	const pairs = 40

	program := simulatedProgram{functions: 100, samples: 3000, period: equalPeriods}
	r := rand.New(rand.NewPCG(3, 4))
	found := 0
	for range pairs {
		// The share goes from 19.3% to 26.4%, which is 6.6 standard deviations.
		first := export.Compare(program.run(t, r, 1), program.run(t, r, 1.5), export.ByFunction)[0]
		if first.Name == "f0" && first.Significant {
			found++
		}
	}

	t.Logf("found in %d of %d pairs", found, pairs)
	if found < pairs*9/10 {
		t.Errorf("found in only %d of %d pairs", found, pairs)
	}
}

// recordingWithCounts has a number of samples in each of the kernel's functions f0, f1 and so on, and then the extra ones.
func recordingWithCounts(t *testing.T, event string, counts []int, extra ...sample) string {
	x := fixture{events: []string{event}}
	for i, n := range counts {
		x.samples = append(x.samples, slices.Repeat([]sample{at(0, 1, fmt.Sprintf("k:f%d", i))}, n)...)
	}
	x.samples = append(x.samples, extra...)
	return x.write(t)
}

func TestOneLongPeriodIsNoEvidence(t *testing.T) {
	before := collect(t, recordingWithCounts(t, "cycles", []int{500, 500}), export.Options{})
	after := collect(t, recordingWithCounts(t, "cycles", []int{499, 500}, at(0, 3001, "k:f0")), export.Options{})

	copied := builderOfStacks(t, nil)
	for stack := range after.Stacks() {
		copied.AddStack(stack)
	}
	for _, p := range []*export.Profile{after, export.Merge(after), copied.Profile()} {
		got := export.Compare(before, p, export.ByFunction)[0]
		equal(t, "change", got, export.Change{Event: "cycles", Name: "f0", DSO: got.DSO, Before: 0.5, After: 0.875})
	}
}

func TestANilProfileHasNoChanges(t *testing.T) {
	p := collect(t, recordingWithCounts(t, "cycles", []int{5}), export.Options{})
	equal(t, "changes from nil", len(export.Compare(nil, p, export.ByFunction)), 0)
	equal(t, "changes to nil", len(export.Compare(p, nil, export.ByFunction)), 0)
}

func TestTheGateFailsOnlyForASignificantRiseAboveItsLimit(t *testing.T) {
	before := recordingWithCounts(t, "cycles", []int{100, 450, 450})
	after := recordingWithCounts(t, "cycles", []int{400, 300, 300})

	out, messages := perfdump(t, 1, "compare", before, after, "--fail-above", "29%")
	contains(t, out, " 10.00%  40.00%   +30.00 *  f0")
	contains(t, messages, "rose by 30.00 points")
	perfdump(t, 0, "compare", before, after)
	perfdump(t, 0, "compare", before, after, "--fail-above", "30")
	perfdump(t, 0, "compare", after, before, "--fail-above", "20")
	perfdump(t, 1, "compare", after, before, "--fail-above", "10", "--limit", "1") // the row is not shown
	perfdump(t, 2, "compare", before, after, "--fail-above", "NaN")

	// The same shares are noise in 20 samples.
	perfdump(t, 0, "compare", recordingWithCounts(t, "cycles", []int{2, 9, 9}), recordingWithCounts(t, "cycles", []int{8, 6, 6}), "--fail-above", "0")

	_, messages = perfdump(t, 1, "compare", before, recordingWithCounts(t, "instructions", []int{1}))
	contains(t, messages, "no event in common")
	_, messages = perfdump(t, 1, "compare", before, recordingWithCounts(t, "cycles", nil))
	contains(t, messages, "no samples to compare")
}

func TestCompareDrawsItsGraphEvenIfTheGateFails(t *testing.T) {
	before := recordingWithCounts(t, "cycles", []int{100, 900})
	after := recordingWithCounts(t, "cycles", []int{400, 600})

	for name, want := range map[string]string{"out.html": `"differential":true`, "out.svg": "f0"} {
		path := filepath.Join(t.TempDir(), name)
		perfdump(t, 1, "compare", before, after, "--fail-above", "1", "-o", path)
		graph, err := os.ReadFile(path)
		check(t, err)
		contains(t, string(graph), want)
	}
	perfdump(t, 2, "compare", before, after, "-o", filepath.Join(t.TempDir(), "out.pprof"))
}

var reportedShare = regexp.MustCompile(`(?m)^ *([\d.]+)% +(\S+) *$`)

func TestComparedSharesEqualThoseOfPerfReport(t *testing.T) {
	paths := []string{testenv.Own(t, "6.1-callchain.data"), testenv.Own(t, "6.12-callchain.data")}
	var want [2]map[string]string
	for i, path := range paths {
		report := testenv.Output(t, testenv.Perf(t, "7.3",
			"report", "-f", "-i", path, "--stdio", "--no-children", "-g", "none", "--sort", "comm"))
		want[i] = map[string]string{}
		for _, match := range reportedShare.FindAllStringSubmatch(report, -1) {
			want[i][match[2]] = match[1]
		}
	}

	out, _ := perfdump(t, 0, "compare", "--json", "--by", "process", paths[0], paths[1])
	var result struct{ Rows []export.Change }
	check(t, json.Unmarshal([]byte(out), &result))

	got := [2]map[string]string{{}, {}}
	for _, c := range result.Rows {
		got[0][c.Name] = fmt.Sprintf("%.2f", 100*c.Before)
		got[1][c.Name] = fmt.Sprintf("%.2f", 100*c.After)
	}
	equal(t, "shares", got, want)
}
