package export_test

import (
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// A pipeline drops the kernel's frames, and labels each sample with the role of its thread.
func ExampleBuilder() {
	f, err := perfdata.Open("../../testdata/corpus/6.1-callchain.data", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()
	s := session.New(f, nil)
	defer s.Close()

	b, err := export.NewBuilder(s, nil) // give it a Symbolizer for names
	if err != nil {
		log.Fatal(err)
	}
	var frames []export.Frame
	for s.Next() {
		sample := s.Sample()
		frames = b.AppendFrames(frames[:0], sample)
		frames = slices.DeleteFunc(frames, export.Frame.Kernel)

		role := "foreground"
		if sample.Comm == "worker" {
			role = "background"
		}
		b.Add(sample, frames, map[string]string{"role": role})
	}
	if err := s.Err(); err != nil {
		log.Fatal(err)
	}

	samplesByRole := map[string]int64{}
	for _, sample := range b.Profile().Pprof().Sample {
		samplesByRole[sample.Label["role"][0]] += sample.Value[0]
	}
	fmt.Println(samplesByRole)
	// Output: map[background:20 foreground:46]
}

// serverProfile stands for the result of Collect on a program with two functions.
func serverProfile(parseName string, parse, render uint64) *export.Profile {
	b, err := export.NewBuilder(nil, nil)
	if err != nil {
		log.Fatal(err)
	}
	add := func(function string, samples uint64) {
		frames := []export.Frame{export.NamedFrame(function), export.NamedFrame("main")}
		b.AddStack(export.Stack{Event: "cycles", Comm: "server", Frames: frames, Samples: samples, Period: 1000 * samples})
	}
	add(parseName, parse)
	add("render", render)
	return b.Profile()
}

// Each stack gets an outermost frame that names its region.
func ExampleProfile_Stacks() {
	b, err := export.NewBuilder(nil, nil)
	if err != nil {
		log.Fatal(err)
	}
	for stack := range serverProfile("parse", 30, 70).Stacks() {
		stack.Frames = append(stack.Frames, export.NamedFrame("europe"))
		b.AddStack(stack)
	}
	if err := b.Profile().WriteFolded(os.Stdout, export.WeightSamples); err != nil {
		log.Fatal(err)
	}
	// Output:
	// server;europe;main;parse 30
	// server;europe;main;render 70
}

func ExampleMerge() {
	fleet := export.Merge(serverProfile("parse.isra.0", 30, 70), serverProfile("parse.constprop.1", 10, 90))
	if err := fleet.WriteFolded(os.Stdout, export.WeightSamples); err != nil {
		log.Fatal(err)
	}
	// Output:
	// server;main;parse 40
	// server;main;render 160
}

func ExampleCompare() {
	before := serverProfile("parse", 300, 700)
	after := serverProfile("parse", 500, 500)
	for _, c := range export.Compare(before, after, export.ByFunction) {
		fmt.Println(c.Name, c.Before, c.After, c.Significant)
	}
	// Output:
	// parse 0.3 0.5 true
	// render 0.7 0.5 true
}
