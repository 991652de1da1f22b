package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/export/branch"
	"github.com/goperfdata/go-perfdata/perfdata/export/firefox"
	"github.com/goperfdata/go-perfdata/perfdata/export/perfetto"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// exportFlags are the flags of export.
type exportFlags struct {
	sampleFlags
	out        string
	format     string
	weight     string
	binaryPath string
	linesGiven bool // --lines was given, as true or as false
}

// An exportJob is one run of export: what to write, and what from.
type exportJob struct {
	app        *app
	format     exportFormat
	formatName string
	out        edit.Output
	weight     export.Weight
	binary     *objfile.File // of a branch profile

	// The samples are in a session that is yet to be read, or else in sum.
	session *session.Session
	opts    *export.Options
	sum     *export.Profile
	damage  error // of the recordings in sum
}

// An exportFormat is a value of --format.
type exportFormat struct {
	write        func(*exportJob, io.Writer) error
	binary       bool // it must not reach a terminal
	defaultLines bool // it has source lines unless --lines=false is given
	shortNames   bool // it has short names unless --demangle is given
	branches     bool // it is the branch profile of --binary
	addsUp       bool // it is written from exportJob.profile, and so takes several recordings
	warns        bool // it repeats the warnings, and so is written once all are known
}

var exportFormats = map[string]exportFormat{
	"pprof":      {write: (*exportJob).writePprof, addsUp: true, binary: true, defaultLines: true},
	"folded":     {write: (*exportJob).writeFolded, addsUp: true},
	"flamegraph": {write: (*exportJob).writeFlameGraph, addsUp: true, shortNames: true, warns: true},
	"svg":        {write: (*exportJob).writeSVG, addsUp: true, shortNames: true, warns: true},
	"parquet":    {write: (*exportJob).writeParquet, binary: true},
	"firefox":    {write: (*exportJob).writeFirefox, shortNames: true},
	"perfetto":   {write: (*exportJob).writePerfetto, binary: true, shortNames: true},
	"bolt":       branchFormat((*branch.Profile).WriteBOLT),
	"llvm":       branchFormat((*branch.Profile).WriteLLVM),
	"autofdo":    branchFormat((*branch.Profile).WriteAutoFDO),
}

var formatByExtension = map[string]string{
	".pprof":     "pprof",
	".pb":        "pprof",
	".prof":      "pprof",
	".pgo":       "pprof",
	".folded":    "folded",
	".collapsed": "folded",
	".txt":       "folded",
	".html":      "flamegraph",
	".htm":       "flamegraph",
	".svg":       "svg",
	".json":      "firefox",
	".pftrace":   "perfetto",
	".parquet":   "parquet",
}

var weightByName = map[string]export.Weight{
	"period":  export.WeightPeriod,
	"samples": export.WeightSamples,
}

// formatOf returns the format that a file's name stands for, or "". Only pprof and firefox are gzipped.
func formatOf(path string) string {
	name, gzipped := strings.CutSuffix(strings.ToLower(path), ".gz")
	format := formatByExtension[filepath.Ext(name)]
	if gzipped && format != "pprof" && format != "firefox" {
		return ""
	}
	return format
}

func (a *app) exportCommand() *cobra.Command {
	var flags exportFlags
	cmd := a.command(
		"export FILE... -o OUT",
		"Convert to pprof, folded stacks, a flame graph, a timeline, Parquet or a branch profile",
		"perfdump export perf.data -o cpu.pprof\nperfdump export perf.data -o flame.html\n"+
			"perfdump export host1.data host2.data -o fleet.pprof",
		func(args []string) error { return a.export(args, &flags) },
	)
	cmd.Args = orDefaultFile(cobra.ArbitraryArgs)
	cmd.PreRun = func(cmd *cobra.Command, _ []string) {
		flags.linesGiven = cmd.Flags().Changed("lines")
	}

	flags.add(cmd)
	outputFlag(cmd, &flags.out)
	f := cmd.Flags()
	f.StringVar(&flags.format, "format", "",
		"write `pprof`, folded, flamegraph, svg, parquet, perfetto, firefox, bolt, llvm or autofdo (default by OUT's extension)")
	f.StringVar(&flags.binaryPath, "binary", "", "for bolt, llvm and autofdo: the program or library `FILE` to profile")
	f.StringVar(&flags.weight, "weight", "period", "end a folded stack in its `period` or its number of samples")
	f.BoolVar(&flags.export.Threads, "labels", false, "give pprof samples the labels pid, tid and comm")
	f.Lookup("lines").Usage += " (default for pprof)"
	return cmd
}

func (a *app) export(paths []string, flags *exportFlags) error {
	// OUT is checked first, since a missing one is the likelier cause of a missing format.
	formatName := cmp.Or(flags.format, formatOf(flags.out))
	out, err := a.output(flags.out, exportFormats[formatName].binary)
	if err != nil {
		return err
	}
	if formatName == "" {
		const extensions = ".pprof, .pb.gz, .folded, .html, .svg, .pftrace, .json.gz and .parquet"
		return usagef("%q has none of the extensions "+extensions+"; give --format", flags.out)
	}

	weight, err := choose("weight", flags.weight, weightByName)
	if err != nil {
		return err
	}
	format, err := choose("format", formatName, exportFormats)
	if err != nil {
		return err
	}

	if len(paths) > 1 && !format.addsUp {
		return whyOnlyOne(formatName, format)
	}

	binary, err := flags.openBinary(formatName)
	if err != nil {
		return err
	}
	if binary != nil {
		defer binary.Close()
	}

	flags.progress = true
	flags.unnamed = format.branches
	flags.stackless = format.branches
	flags.shortNames = format.shortNames
	if format.defaultLines && !flags.linesGiven {
		flags.symbols.Lines = true
	}

	job := &exportJob{app: a, format: format, formatName: formatName, out: out, weight: weight, binary: binary}
	switch {
	case len(paths) > 1:
		return job.exportSum(paths, &flags.sampleFlags)
	case format.warns:
		return job.exportWithWarnings(paths[0], &flags.sampleFlags)
	default:
		return job.exportWhileReading(paths[0], &flags.sampleFlags)
	}
}

// exportSum writes several recordings, added up.
func (j *exportJob) exportSum(paths []string, flags *sampleFlags) error {
	sum, damage, err := j.app.collectSum(paths, flags)
	if err != nil {
		return errors.Join(damage, err)
	}

	j.sum = sum
	j.damage = damage
	return errors.Join(damage, j.write())
}

// exportWithWarnings writes a recording after its session has ended, when all about it has been said.
func (j *exportJob) exportWithWarnings(path string, flags *sampleFlags) error {
	j.damage = j.app.withSession(path, flags, func(s *session.Session, opts *export.Options) (err error) {
		j.sum, err = j.app.collect(s, opts)
		return err
	})
	if j.sum == nil {
		return j.damage
	}
	return errors.Join(j.damage, j.write())
}

// exportWhileReading writes a format that reads the session itself.
func (j *exportJob) exportWhileReading(path string, flags *sampleFlags) error {
	return j.app.withSession(path, flags, func(s *session.Session, opts *export.Options) error {
		j.session = s
		j.opts = opts
		return j.write()
	})
}

// write makes OUT, and says so.
func (j *exportJob) write() error {
	err := writeWhole(j.out, func(w io.Writer) error { return j.format.write(j, w) })
	if err != nil {
		return err
	}

	if j.out.Path != "" {
		j.app.say(fmt.Sprintf("wrote %s as %s", j.out.Path, j.formatName))
	}
	return nil
}

func (j *exportJob) writePprof(w io.Writer) error {
	profile, err := j.profile()
	if err != nil {
		return err
	}
	return profile.WritePprof(w)
}

func (j *exportJob) writeFolded(w io.Writer) error {
	profile, err := j.profile()
	if err != nil {
		return err
	}
	j.app.sayEventsLeftOut(profile.Events())
	return profile.WriteFolded(w, j.weight)
}

func (j *exportJob) writeParquet(w io.Writer) error {
	return export.Parquet(w, j.session, j.opts)
}

func (j *exportJob) writePerfetto(w io.Writer) error {
	return perfetto.Write(w, j.session, j.opts)
}

func (j *exportJob) writeFirefox(w io.Writer) error {
	if strings.EqualFold(filepath.Ext(j.out.Path), ".gz") {
		return writeGzip(w, func(w io.Writer) error { return firefox.Write(w, j.session, j.opts) })
	}
	return firefox.Write(w, j.session, j.opts)
}
