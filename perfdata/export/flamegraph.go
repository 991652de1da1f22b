package export

import (
	"embed"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/internal/cancel"
)

//go:embed flamegraph
var flameSources embed.FS

// A FlameGraph is a picture of a profile, or of how it differs from an earlier one.
type FlameGraph struct {
	Profile *Profile // must not be nil
	// Before, if not nil, makes the graph differential: it shows the event that [Compare]
	// takes, and colours each frame by the change of its share from Before to Profile.
	Before *Profile
	// Warnings are shown with the graph, for readers who did not see it being made. Empty ones are left out.
	Warnings []string
}

// flameData is what the page's script reads, and what an SVG is drawn from.
type flameData struct {
	Title    string       `json:"title"`
	Warnings []string     `json:"warnings"`
	Labels   []flameLabel `json:"labels"`
	// Differential says that there are two Events, the later profile's and then the earlier one's.
	Differential bool         `json:"differential"`
	Events       []flameEvent `json:"events"`
}

type flameLabel struct {
	label
	Short       string `json:"short,omitempty"`       // for a narrow frame, if it differs from the name
	Significant bool   `json:"significant,omitempty"` // as in Change
}

type flameEvent struct {
	Name string `json:"name"`
	Unit string `json:"unit"`
	// Note explains a graph that is empty or flat.
	Note   string      `json:"note"`
	Stacks flameStacks `json:"stacks"`
}

// flameStacks are the sorted stacks of an event.
type flameStacks []foldedStack

// MarshalJSON writes the form that encodeStacks describes.
func (s flameStacks) MarshalJSON() ([]byte, error) { return json.Marshal(encodeStacks(s)) }

// WriteFlameGraph writes an interactive flame graph of every event, as one HTML page that fetches nothing.
// For an SVG, a comparison or warnings on the page, use a [FlameGraph].
func (p *Profile) WriteFlameGraph(w io.Writer) error {
	return FlameGraph{Profile: p}.WriteHTML(w)
}

// WriteHTML writes an interactive graph of every event, as one page that fetches nothing.
func (g FlameGraph) WriteHTML(w io.Writer) error {
	watch := g.Profile.newWatch()
	data, err := g.data(watch)
	if err != nil {
		return err
	}

	// Marshal escapes <, > and &, so no name can end the script element.
	encoded, err := json.Marshal(data)
	if err != nil {
		return err
	}
	page, err := flameSources.ReadFile("flamegraph/page.html")
	if err != nil {
		return err
	}

	// Each source file takes the place of a comment with its name.
	replacements := []string{"/* data */", string(encoded)}
	for _, name := range []string{"style.css", "model.js", "search.js", "graph.js", "table.js", "page.js"} {
		source, err := flameSources.ReadFile("flamegraph/" + name)
		if err != nil {
			return err
		}
		replacements = append(replacements, "/* "+name+" */", string(source))
	}

	_, err = io.WriteString(watch.Writer(w), strings.NewReplacer(replacements...).Replace(string(page)))
	return err
}

func (g FlameGraph) data(watch *cancel.Watch) (*flameData, error) {
	p := g.Profile
	data := &flameData{
		Title:        strings.Join(p.meta.Features.Cmdline(), " "),
		Warnings:     []string{},
		Labels:       []flameLabel{},
		Differential: g.Before != nil,
	}
	for _, warning := range g.Warnings {
		if warning != "" {
			data.Warnings = append(data.Warnings, warning)
		}
	}

	significant := map[string]bool{}
	if g.Before != nil {
		var err error
		p, err = sideBySide(g.Before, g.Profile)
		if err != nil {
			return nil, err
		}
		for _, change := range Compare(g.Before, g.Profile, ByFunction) {
			significant[change.Name] = significant[change.Name] || change.Significant
		}
	}

	labels, stacks := p.fold(watch, func(name string, kernel bool) label {
		return label{Name: name, Kernel: kernel}
	})
	if watch.Look() {
		return nil, watch.Err()
	}

	for _, l := range labels {
		shown := flameLabel{label: l, Significant: significant[l.Name]}
		if short := shortLabel(l.Name); short != l.Name {
			shown.Short = short
		}
		data.Labels = append(data.Labels, shown)
	}
	for i, s := range p.series {
		data.Events = append(data.Events, flameEvent{
			Name:   s.name,
			Unit:   s.unit,
			Note:   whyNoFlames(stacks[i]),
			Stacks: stacks[i],
		})
	}
	if len(data.Events) == 0 {
		data.Events = []flameEvent{{Unit: unitCount, Note: whyNoFlames(nil)}}
	}
	return data, nil
}

// sideBySide returns a profile with two series: the compared event in after, and the same in before.
func sideBySide(before, after *Profile) (*Profile, error) {
	inBefore, inAfter, ok := firstCommonSeries(before, after)
	if !ok {
		return nil, errors.New("the profiles have no event in common")
	}

	both := &Profile{meta: after.meta, series: []series{after.series[inAfter], after.series[inAfter]}}
	compared := []int{inAfter, inBefore}
	for side, p := range withCommonNames(after, before) {
		firstLocation := uint32(len(both.locations))
		both.locations = append(both.locations, p.locations...)

		for _, e := range p.entries {
			if e.series != compared[side] {
				continue
			}
			moved := *e
			moved.series = side
			moved.stack = slices.Clone(e.stack)
			for i := range moved.stack {
				moved.stack[i] += firstLocation
			}
			both.entries = append(both.entries, &moved)
		}
	}
	return both, nil
}

// whyNoFlames explains a graph that is empty or has no callers, or returns "".
func whyNoFlames(stacks []foldedStack) string {
	const threadAndFunction = 2
	hasCaller := func(s foldedStack) bool { return len(s.frames) > threadAndFunction }

	switch {
	case len(stacks) == 0:
		return "There are no samples to draw. The recording has none, or none was selected."
	case !slices.ContainsFunc(stacks, hasCaller):
		return "These samples have no call stacks, so no callers are shown. " +
			"Record with perf record -g or --call-graph dwarf."
	default:
		return ""
	}
}

// encodeStacks makes sorted stacks small by leaving out the frames that each shares
// with the one before. A stack becomes its samples, its period, the number of
// shared frames, and then its other frames.
func encodeStacks(stacks []foldedStack) [][]uint64 {
	rows := [][]uint64{}
	var previous []uint32

	for _, stack := range stacks {
		shared := commonPrefixLength(previous, stack.frames)
		row := []uint64{stack.samples, stack.period, uint64(shared)}
		for _, id := range stack.frames[shared:] {
			row = append(row, uint64(id))
		}

		rows = append(rows, row)
		previous = stack.frames
	}
	return rows
}

func commonPrefixLength(a, b []uint32) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
