package export

import (
	"bytes"
	_ "embed" // for the page
	"encoding/json"
	"io"
	"slices"
	"strings"
)

//go:embed flamegraph.html
var flamePage []byte

// flameData is what the page's script reads.
type flameData struct {
	Title  string       `json:"title"`
	Labels []label      `json:"labels"`
	Events []flameEvent `json:"events"`
}

type flameEvent struct {
	Name string `json:"name"`
	Unit string `json:"unit"`
	// Each stack is its samples, its period, the number of frames that it shares with the one before, and its other frames.
	Stacks [][]uint64 `json:"stacks"`
}

// WriteFlameGraph writes an interactive flame graph of every event, as one HTML page that fetches nothing.
func (p *Profile) WriteFlameGraph(w io.Writer) error {
	labels, stacks := p.fold(func(name string, kernel bool) label { return label{name, kernel} })
	data := flameData{Title: strings.Join(p.meta.Features.Cmdline(), " "), Labels: labels, Events: []flameEvent{}}
	for i, s := range p.series {
		event := flameEvent{Name: s.name, Unit: unit(p.attr(s)), Stacks: [][]uint64{}}
		var previous []uint32
		for _, stack := range stacks[i] {
			shared := 0
			for shared < min(len(previous), len(stack.frames)) && previous[shared] == stack.frames[shared] {
				shared++
			}
			row := []uint64{stack.samples, stack.period, uint64(shared)}
			for _, id := range stack.frames[shared:] {
				row = append(row, uint64(id))
			}
			event.Stacks, previous = append(event.Stacks, row), stack.frames
		}
		data.Events = append(data.Events, event)
	}
	// Marshal escapes <, > and &, so no name can end the script element.
	text, err := json.Marshal(data)
	if err != nil {
		return err
	}
	before, after, _ := bytes.Cut(flamePage, []byte("DATA"))
	_, err = w.Write(slices.Concat(before, text, after))
	return err
}
