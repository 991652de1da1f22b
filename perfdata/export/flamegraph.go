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
	// Stacks are in the form that encodeStacks describes.
	Stacks [][]uint64 `json:"stacks"`
}

// WriteFlameGraph writes an interactive flame graph of every event, as one HTML page that fetches nothing.
func (p *Profile) WriteFlameGraph(w io.Writer) error {
	watch := p.newWatch()
	labels, stacks := p.fold(watch, func(name string, kernel bool) label {
		return label{Name: name, Kernel: kernel}
	})
	if watch.Look() {
		return watch.Err()
	}

	data := flameData{
		Title:  strings.Join(p.meta.Features.Cmdline(), " "),
		Labels: labels,
		Events: []flameEvent{},
	}
	for i, s := range p.series {
		data.Events = append(data.Events, flameEvent{
			Name:   s.name,
			Unit:   periodUnit(p.attr(s)),
			Stacks: encodeStacks(stacks[i]),
		})
	}

	if watch.Look() {
		return watch.Err()
	}

	// Marshal escapes <, > and &, so no name can end the script element.
	encoded, err := json.Marshal(data)
	if err != nil {
		return err
	}

	before, after, _ := bytes.Cut(flamePage, []byte("DATA"))
	_, err = watch.Writer(w).Write(slices.Concat(before, encoded, after))
	return err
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
