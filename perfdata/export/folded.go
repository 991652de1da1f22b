package export

import (
	"bufio"
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/goperfdata/go-perfdata/internal/text"
)

// A label is the name of a frame in a folded stack.
type label struct {
	Name   string `json:"name"`
	Kernel bool   `json:"kernel,omitempty"`
}

// A foldedStack is a stack by names alone, as indexes of labels, from the thread's name inwards.
type foldedStack struct {
	frames          []uint32
	samples, period uint64
}

// fold returns the sorted labels, and the sorted stacks of each series. Frames that newLabel makes alike are one.
func (p *Profile) fold(newLabel func(name string, kernel bool) label) ([]label, [][]foldedStack) {
	index := map[label]uint32{}
	named := make([][]label, len(p.locations))
	for i := range p.locations {
		for _, name := range slices.Backward(p.locations[i].functions()) {
			l := newLabel(name, p.locations[i].Kernel())
			named[i], index[l] = append(named[i], l), 0
		}
	}
	comms := map[string]label{}
	for _, e := range p.entries {
		if _, ok := comms[e.comm]; !ok {
			comms[e.comm] = newLabel(e.comm, false)
			index[comms[e.comm]] = 0
		}
	}
	labels := make([]label, 0, len(index))
	for l := range index {
		labels = append(labels, l)
	}
	slices.SortFunc(labels, func(a, b label) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(strconv.FormatBool(a.Kernel), strconv.FormatBool(b.Kernel)))
	})
	for i, l := range labels {
		index[l] = uint32(i)
	}
	frames := make([][]uint32, len(named))
	for i := range named {
		for _, l := range named[i] {
			frames[i] = append(frames[i], index[l])
		}
	}
	stacks := make([][]foldedStack, len(p.series))
	for _, e := range p.entries {
		s := foldedStack{append(make([]uint32, 0, len(e.stack)+1), index[comms[e.comm]]), e.samples, e.period}
		for _, id := range slices.Backward(e.stack) {
			s.frames = append(s.frames, frames[id]...)
		}
		stacks[e.series] = append(stacks[e.series], s)
	}
	for i := range stacks {
		stacks[i] = mergeEqual(stacks[i])
	}
	return labels, stacks
}

func mergeEqual(stacks []foldedStack) []foldedStack {
	slices.SortFunc(stacks, func(a, b foldedStack) int { return slices.Compare(a.frames, b.frames) })
	out := stacks[:0]
	for _, s := range stacks {
		if last := len(out) - 1; last >= 0 && slices.Equal(out[last].frames, s.frames) {
			out[last].samples += s.samples
			out[last].period += s.period
		} else {
			out = append(out, s)
		}
	}
	return out
}

// A Weight is what the number after a folded stack counts.
type Weight uint8

// The weights.
const (
	WeightPeriod  Weight = iota // the sum of the periods, which is right even if they vary
	WeightSamples               // the number of samples
)

// WriteFolded writes a line such as "comm;main;work 42" for each stack of the
// first of [Profile.Events]. Unlike events are never added up.
func (p *Profile) WriteFolded(w io.Writer, weight Weight) error {
	labels, stacks := p.fold(func(name string, _ bool) label {
		return label{Name: string(text.Escape(nil, strings.ReplaceAll(cmp.Or(name, unknown), ";", ":")))}
	})
	if len(stacks) == 0 {
		return nil
	}
	out := bufio.NewWriter(w)
	for _, s := range stacks[0] {
		line := out.AvailableBuffer()
		for _, id := range s.frames {
			line = append(append(line, labels[id].Name...), ';')
		}
		line[len(line)-1] = ' '
		if weight == WeightSamples {
			s.period = s.samples
		}
		if _, err := out.Write(append(strconv.AppendUint(line, s.period, 10), '\n')); err != nil {
			return err
		}
	}
	return out.Flush()
}
