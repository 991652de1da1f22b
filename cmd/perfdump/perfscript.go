package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/perfdata/export/perfscript"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

// perfScriptFlags are the flags of perf script.
type perfScriptFlags struct {
	input  string
	naming namingFlags
	text   perfscript.Options
}

func (a *app) perfScriptCommand() *cobra.Command {
	var flags perfScriptFlags
	cmd := a.perfSubcommand(
		"script",
		"Print samples as perf script 7.3 does",
		"perfdump perf script -i perf.data\nperfdump perf script --show-mmap-events -F ip,brstack",
		func() error { return a.perfScript(&flags) },
	)

	f := newPerfFlags(cmd)
	f.input(&flags.input)

	text := &flags.text
	f.StringArrayVarP(&text.Fields, "fields", "F", nil, fieldsUsage)
	f.toggle(&text.Nanoseconds, "ns", "", "print times with nine decimals")
	f.toggle(&text.RelativeTime, "reltime", "", "count times from the first that is printed")
	f.toggle(&text.NoInline, "no-inline", "", "leave out inlined calls; --inline is the default")
	f.toggle(&text.HideCallGraph, "hide-call-graph", "G", "print the sampled address in place of a callchain")
	f.IntVar(&text.MaxStack, "max-stack", 0, "print at most `N` frames of a callchain (default 127)")
	f.BoolVar(&text.NoITrace, "no-itrace", false, "leave out the samples of a hardware trace")

	symbols := &flags.naming.symbols
	f.StringVar(&symbols.Symfs, "symfs", "", "look for binaries under `DIR`")
	f.StringVar(&symbols.Kallsyms, "kallsyms", "", "take kernel symbols from `FILE`")
	f.toggle(&symbols.Mangled, "no-demangle", "", "leave C++ and Rust names mangled")
	return cmd
}

const fieldsUsage = "print the `FIELDS` of perf script, such as comm,ip or +pid,-period or trace:time,trace"

func (a *app) perfScript(flags *perfScriptFlags) error {
	path := a.perfInput(flags.input)
	return a.withNaming(path, &flags.naming, func(symbols *symbolize.Options) error {
		flags.text.Symbols = *symbols
		return a.withNewSession(path, &sampleFlags{}, func(s *session.Session) error {
			return a.writePerfScript(s, &flags.text)
		})
	})
}

// writePerfScript prints a session as perf script does, and then says what the recording lacks.
func (a *app) writePerfScript(s *session.Session, opts *perfscript.Options) error {
	if err := perfscript.Write(a.stdout, s, opts); err != nil {
		return errors.Join(err, s.Err())
	}

	for _, warning := range s.Warnings() {
		a.say(warning)
	}
	return s.Err()
}
