package main

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// exportFlags are the flags of export.
type exportFlags struct {
	sampleFlags
	out, format, weight string
	linesGiven          bool
}

var formatByExtension = map[string]string{
	".pprof": "pprof", ".pb": "pprof", ".prof": "pprof", ".pgo": "pprof",
	".folded": "folded", ".collapsed": "folded", ".txt": "folded", ".html": "flamegraph", ".htm": "flamegraph", ".parquet": "parquet",
}

// formatOf returns the format that a file's name stands for, or "". Only pprof is gzipped.
func formatOf(path string) string {
	path, gzipped := strings.CutSuffix(strings.ToLower(path), ".gz")
	if format := formatByExtension[filepath.Ext(path)]; !gzipped || format == "pprof" {
		return format
	}
	return ""
}

func (a *app) exportCommand() *cobra.Command {
	var flags exportFlags
	var cmd *cobra.Command
	cmd = a.command("export FILE -o OUT", "Convert to pprof, folded stacks, a flame graph or Parquet",
		"perfdump export perf.data -o cpu.pprof\nperfdump export perf.data -o flame.html", func(args []string) error {
			flags.linesGiven = cmd.Flags().Changed("lines")
			return a.export(args[0], &flags)
		})
	flags.add(cmd)
	outputFlag(cmd, &flags.out)
	f := cmd.Flags()
	f.StringVar(&flags.format, "format", "", "write `pprof`, folded, flamegraph or parquet (default by OUT's extension)")
	f.StringVar(&flags.weight, "weight", "period", "end a folded stack in its `period` or its number of samples")
	f.BoolVar(&flags.export.Threads, "labels", false, "give pprof samples the labels pid, tid and comm")
	f.Lookup("lines").Usage += " (default for pprof)"
	return cmd
}

func (a *app) export(path string, flags *exportFlags) error {
	format := cmp.Or(flags.format, formatOf(flags.out))
	out, err := a.output(flags.out, format == "pprof" || format == "parquet")
	if err != nil {
		return err
	}
	if format == "" {
		return usagef("%q has none of the extensions .pprof, .pb.gz, .folded, .html and .parquet; give --format", flags.out)
	}
	weight, err := choose("weight", flags.weight, map[string]export.Weight{"period": export.WeightPeriod, "samples": export.WeightSamples})
	if err != nil {
		return err
	}
	write, err := choose("format", format, map[string]func(*export.Profile, io.Writer) error{
		"pprof": (*export.Profile).WritePprof, "flamegraph": (*export.Profile).WriteFlameGraph, "parquet": nil,
		"folded": func(p *export.Profile, w io.Writer) error { return p.WriteFolded(w, weight) },
	})
	if err != nil {
		return err
	}
	flags.progress, flags.symbols.Lines = true, flags.symbols.Lines || format == "pprof" && !flags.linesGiven
	return a.withSession(path, &flags.sampleFlags, func(s *session.Session, opts *export.Options) error {
		err := writeWhole(out, func(w io.Writer) error {
			if format == "parquet" {
				return export.Parquet(w, s, opts)
			}
			p, err := a.collect(s, opts, format == "folded")
			if err != nil {
				return err
			}
			return write(p, w)
		})
		if err == nil && out.Path != "" {
			a.say(fmt.Sprintf("wrote %s as %s", out.Path, format))
		}
		return err
	})
}
