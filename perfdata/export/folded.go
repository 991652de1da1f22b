package export

import (
	"bufio"
	"cmp"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/goperfdata/go-perfdata/internal/cancel"
	"github.com/goperfdata/go-perfdata/internal/text"
)

// A Weight is what the number after a folded stack counts.
type Weight uint8

// The weights.
const (
	WeightPeriod  Weight = iota // the sum of the periods, which is right even if they vary
	WeightSamples               // the number of samples
)

// WriteFolded writes folded stacks, which flamegraph.pl and speedscope read. Each stack is a line such as
// "comm;main;work 42": the thread's name, the functions from the outermost, and the weight.
// The format has room for one event, so it takes the first of [Profile.Events]; [Options.Event] chooses another.
func (p *Profile) WriteFolded(w io.Writer, weight Weight) error {
	watch := p.newWatch()
	labels, stacksBySeries := p.fold(watch, foldedLabel)
	if watch.Look() {
		return watch.Err()
	}
	if len(stacksBySeries) == 0 {
		return nil
	}

	out := bufio.NewWriter(watch.Writer(w))
	for _, stack := range stacksBySeries[0] {
		line := stack.appendLine(out.AvailableBuffer(), labels, weight)
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
	return out.Flush()
}

// foldedLabel makes a name that can add neither a frame nor a line.
func foldedLabel(name string, _ bool) label {
	name = cmp.Or(name, unknown)
	name = strings.ReplaceAll(name, ";", ":")
	return label{Name: string(text.Escape(nil, name))}
}

// A label is the name of a frame in a folded stack.
type label struct {
	Name   string `json:"name"`
	Kernel bool   `json:"kernel,omitempty"`
}

// compareLabels orders by name, and then the user's label before the kernel's.
func compareLabels(a, b label) int {
	switch {
	case a.Name != b.Name:
		return strings.Compare(a.Name, b.Name)
	case a.Kernel == b.Kernel:
		return 0
	case a.Kernel:
		return 1
	default:
		return -1
	}
}

// A foldedStack is a stack by names alone.
type foldedStack struct {
	frames  []uint32 // indexes of labels, from the thread's name inwards
	samples uint64
	period  uint64
}

func (s foldedStack) appendLine(b []byte, labels []label, weight Weight) []byte {
	for i, id := range s.frames {
		if i > 0 {
			b = append(b, ';')
		}
		b = append(b, labels[id].Name...)
	}

	value := s.period
	if weight == WeightSamples {
		value = s.samples
	}
	b = append(b, ' ')
	b = strconv.AppendUint(b, value, 10)
	return append(b, '\n')
}

// A labelFunc makes the label of a function or a thread. Frames that it labels alike become one.
type labelFunc func(name string, kernel bool) label

// fold returns the sorted labels, and the sorted stacks of each series. They are of no use if the watch stops it.
func (p *Profile) fold(watch *cancel.Watch, newLabel labelFunc) ([]label, [][]foldedStack) {
	table := p.newLabelTable(watch, newLabel)
	if table == nil {
		return nil, nil
	}

	stacksBySeries := make([][]foldedStack, len(p.series))
	for _, e := range p.entries {
		if watch.Step() {
			return nil, nil
		}
		stack := foldedStack{frames: table.framesOf(e), samples: e.samples, period: e.period}
		stacksBySeries[e.series] = append(stacksBySeries[e.series], stack)
	}

	for i, stacks := range stacksBySeries {
		stacksBySeries[i] = sortAndMerge(watch, stacks)
	}
	return table.labels, stacksBySeries
}

// A labelTable numbers the labels of a profile in sorted order. Stacks can then
// be sorted and compared as numbers, and come out in the order of their names.
type labelTable struct {
	labels     []label
	ofLocation [][]uint32 // outermost first; several if calls were inlined
	ofComm     map[string]uint32
}

// newLabelTable returns nil if the watch stops it.
func (p *Profile) newLabelTable(watch *cancel.Watch, newLabel labelFunc) *labelTable {
	// Make all labels. The numbers in ids are set once these are sorted.
	ids := map[label]uint32{}

	locationLabels := make([][]label, len(p.locations))
	for i := range p.locations {
		if watch.Step() {
			return nil
		}
		loc := &p.locations[i]
		for _, name := range slices.Backward(loc.functions()) {
			l := newLabel(name, loc.Kernel())
			locationLabels[i] = append(locationLabels[i], l)
			ids[l] = 0
		}
	}

	commLabels := map[string]label{}
	for _, e := range p.entries {
		if _, ok := commLabels[e.comm]; !ok {
			l := newLabel(e.comm, false)
			commLabels[e.comm] = l
			ids[l] = 0
		}
	}

	// Number them. The list is not nil even if it is empty, since it also becomes JSON.
	labels := slices.AppendSeq(make([]label, 0, len(ids)), maps.Keys(ids))
	slices.SortFunc(labels, compareLabels)
	for i, l := range labels {
		ids[l] = uint32(i)
	}

	// Replace each label by its number.
	table := &labelTable{
		labels:     labels,
		ofLocation: make([][]uint32, len(p.locations)),
		ofComm:     map[string]uint32{},
	}
	for i := range locationLabels {
		for _, l := range locationLabels[i] {
			table.ofLocation[i] = append(table.ofLocation[i], ids[l])
		}
	}
	for comm, l := range commLabels {
		table.ofComm[comm] = ids[l]
	}
	return table
}

// framesOf returns the labels of an entry, from the thread's name inwards.
func (t *labelTable) framesOf(e *entry) []uint32 {
	frames := make([]uint32, 0, 1+len(e.stack))
	frames = append(frames, t.ofComm[e.comm])
	for _, id := range slices.Backward(e.stack) {
		frames = append(frames, t.ofLocation[id]...)
	}
	return frames
}

// sortAndMerge sorts stacks in place, and adds up those with equal frames.
func sortAndMerge(watch *cancel.Watch, stacks []foldedStack) []foldedStack {
	slices.SortFunc(stacks, func(a, b foldedStack) int {
		if watch.Step() {
			return 0 // a sort cannot be left, but it is soon done with elements that are all equal
		}
		return slices.Compare(a.frames, b.frames)
	})

	merged := stacks[:0]
	for _, s := range stacks {
		last := len(merged) - 1
		if last >= 0 && slices.Equal(merged[last].frames, s.frames) {
			merged[last].samples += s.samples
			merged[last].period += s.period
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}
