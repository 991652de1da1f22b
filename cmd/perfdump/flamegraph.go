package main

import (
	"io"
	"slices"

	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// flameGraph returns the graph of a profile, with all that the command has said so far and the damage that it will report.
func (a *app) flameGraph(profile *export.Profile, damage error) export.FlameGraph {
	graph := export.FlameGraph{Profile: profile, Warnings: slices.Clone(a.said)}
	if damage != nil {
		graph.Warnings = append(graph.Warnings, damage.Error())
	}
	return graph
}

func (j *exportJob) writeFlameGraph(w io.Writer) error {
	return j.app.flameGraph(j.sum, j.damage).WriteHTML(w)
}

func (j *exportJob) writeSVG(w io.Writer) error {
	j.app.sayEventsLeftOut(j.sum.Events())
	return j.app.flameGraph(j.sum, j.damage).WriteSVG(w)
}

// differentialOutput checks the OUT of compare.
func (a *app) differentialOutput(path string) (edit.Output, error) {
	if format := formatOf(path); format != "flamegraph" && format != "svg" {
		return edit.Output{}, usagef("-o is %q, but takes a file that ends in .html or .svg", path)
	}
	return a.output(path, false)
}

// writeDifferential draws the change from one profile to another, in the format that the name of OUT stands for.
func (a *app) writeDifferential(out edit.Output, before, after *export.Profile, damage error) error {
	graph := a.flameGraph(after, damage)
	graph.Before = before

	write := graph.WriteHTML
	if formatOf(out.Path) == "svg" {
		write = graph.WriteSVG
	}
	return writeWhole(out, write)
}
