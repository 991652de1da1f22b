package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/private"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records/arch"
)

// The sizes of an arm64 virtual address that --va-bits takes.
const (
	minAddressBits = 32
	maxAddressBits = 52
)

// sampleFlags are the flags of every command that resolves samples.
type sampleFlags struct {
	namingFlags
	selection   selectionFlags
	session     session.Options
	export      export.Options
	demangle    string
	mask        string
	addressBits int
	noUnwind    bool

	// These are no flags. A command sets them to describe its output.
	progress   bool // nothing reaches the terminal until the end, so a bar may be shown
	shortNames bool // people read it, rather than programs
	unnamed    bool // it has no names of functions
	stackless  bool // it has no frames at all
}

func (s *sampleFlags) add(cmd *cobra.Command) {
	s.namingFlags.add(cmd)
	s.addOffCPU(cmd)
	s.selection.add(cmd)

	f := cmd.Flags()
	f.StringVar(&s.export.Event, "event", "", "take only the event `NAME`")
	f.BoolVar(&s.symbols.Lines, "lines", false, "find source lines and inlined calls")
	f.StringVar(&s.demangle, "demangle", "",
		"show C++ and Rust names in `full`, short or none (default short for top's text and flame graphs)")
	f.BoolVar(&s.symbols.Mangled, "no-demangle", false, "leave C++ and Rust names mangled, as --demangle none")
	f.BoolVar(&s.noSymbols, "no-symbols", false, "read no binaries, for names or for unwinding")
	f.BoolVar(&s.noUnwind, "no-unwind", false, "do not unwind the user stacks of --call-graph dwarf")
	f.BoolVar(&s.session.Scale, "scale", false, "scale counter groups by time enabled over time running")
	f.StringVar(&s.mask, "pac-mask", "", "strip the bits of `MASK` from arm64 callchains")
	f.IntVar(&s.addressBits, "va-bits", 0, "strip arm64 pointer signatures, for addresses of `N` bits")
	cmd.MarkFlagsMutuallyExclusive("pac-mask", "va-bits")
	cmd.MarkFlagsMutuallyExclusive("demangle", "no-demangle")
}

// A nameStyle is a value of --demangle.
type nameStyle struct{ short, mangled bool }

var nameStyles = map[string]nameStyle{
	"full":  {},
	"short": {short: true},
	"none":  {mangled: true},
}

// applyDemangle sets the options that --demangle stands for.
func (s *sampleFlags) applyDemangle() error {
	if s.demangle == "" {
		s.symbols.Short = s.shortNames
		return nil
	}

	style, err := choose("demangle", s.demangle, nameStyles)
	s.symbols.Short = style.short
	s.symbols.Mangled = style.mangled
	return err
}

// applyPointerAuth sets the mask that --pac-mask or --va-bits gives.
func (s *sampleFlags) applyPointerAuth() error {
	if s.mask != "" {
		mask, err := strconv.ParseUint(s.mask, 0, 64)
		if err != nil {
			return usagef("--pac-mask is %q, but takes a number such as 0x7f000000000000", s.mask)
		}
		s.session.PointerAuthMask = mask
		return nil
	}

	if s.addressBits == 0 {
		return nil
	}
	if s.addressBits < minAddressBits || s.addressBits > maxAddressBits {
		err := fmt.Errorf("--va-bits is %d, but takes %d to %d", s.addressBits, minAddressBits, maxAddressBits)
		return usageError{error: err}
	}
	s.session.PointerAuthMask = arch.PointerAuthMask(s.addressBits)
	return nil
}

// A sampleJob reads a session to its end, and writes a command's result.
type sampleJob func(*session.Session, *export.Options) error

// withSession runs a job on the samples of FILE, and then says what they lack.
func (a *app) withSession(path string, flags *sampleFlags, job sampleJob) error {
	if err := flags.applyPointerAuth(); err != nil {
		return err
	}
	if err := flags.applyDemangle(); err != nil {
		return err
	}

	flags.symbols.Unwind = !flags.noUnwind && !flags.noSymbols && !flags.stackless

	return a.withNaming(path, &flags.namingFlags, func(symbols *symbolize.Options) error {
		flags.symbols = *symbols
		return a.withNewSession(path, flags, func(s *session.Session) error { return a.runSession(s, flags, job) })
	})
}

// withNewSession runs a job on a session of FILE, and closes that.
func (a *app) withNewSession(path string, flags *sampleFlags, job func(*session.Session) error) error {
	if err := flags.selection.applyToSession(&flags.session); err != nil {
		return err
	}

	run := func(s *session.Session) error {
		defer s.Close()
		return job(s)
	}

	if path == "-" {
		return a.withReader(path, perfdata.TimeOrder, func(r *perfdata.Reader) error {
			return run(session.FromReader(r, &flags.session))
		})
	}
	return a.withFile(path, func(f *perfdata.File) error {
		s := session.New(f, &flags.session)
		if flags.progress && terminal(os.Stderr) {
			a.bar = newProgress(f.Size())
			private.Of(s).ObserveRecords(a.bar.record)
		}
		return run(s)
	})
}

// runSession runs a job on a session, with a symbolizer for it.
func (a *app) runSession(s *session.Session, flags *sampleFlags, job sampleJob) error {
	if err := flags.startOffCPU(s); err != nil {
		return err
	}

	// The job would find a wrong name too, but could not tell that it is wrong usage.
	if name := flags.export.Event; name != "" {
		if _, err := export.Select(s.Events(), name); err != nil {
			return usageError{error: err}
		}
	}

	symbolizer := symbolize.New(s, &flags.symbols)
	defer symbolizer.Close()
	if !flags.noSymbols && !flags.unnamed {
		flags.export.Symbolizer = symbolizer
	}
	if err := job(s, &flags.export); err != nil {
		return errors.Join(err, s.Err())
	}

	a.say(flags.whyNotUnwound(s.Meta()))
	a.say(whyNoSamples(s, flags.export.Event))
	for _, warning := range s.Warnings() {
		a.say(warning)
	}
	a.say(symbolizer.CutSummary())
	a.say(symbolizer.Summary())
	return s.Err()
}

// whyNotUnwound names the flag that has cost the samples their user stacks, or returns "".
func (s *sampleFlags) whyNotUnwound(meta perfdata.Meta) string {
	if s.symbols.Unwind || s.stackless || !needsUnwinding(meta) {
		return ""
	}

	flag := "--no-symbols"
	if s.noUnwind {
		flag = "--no-unwind"
	}
	return "user stacks are not unwound (" + flag + "): samples have their ip and kernel frames only"
}

// needsUnwinding reports whether samples have a copy of the user stack in place of its frames.
func needsUnwinding(meta perfdata.Meta) bool {
	// simpleperf sets up its events in the same way, but unwinds while it records.
	if meta.Features.MetaInfo("simpleperf_version") != "" {
		return false
	}

	return slices.ContainsFunc(meta.Events, func(e header.Event) bool {
		copiesStack := e.Attr.SampleType&header.SampleStackUser != 0
		omitsUserFrames := e.Attr.Flags&header.FlagExcludeCallchainUser != 0
		return copiesStack && omitsUserFrames
	})
}

// collect adds up the samples, and takes the progress bar off the screen.
func (a *app) collect(s *session.Session, opts *export.Options) (*export.Profile, error) {
	defer a.bar.clear()
	return export.Collect(s, opts)
}

// sayEventsLeftOut is for a result that shows only the first event of a profile.
func (a *app) sayEventsLeftOut(names []string) {
	if len(names) > 1 {
		others := strings.Join(names[1:], ", ")
		a.say(fmt.Sprintf("showing %s; --event selects one of the others: %s", names[0], others))
	}
}
