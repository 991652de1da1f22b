package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records/arch"
)

// sampleFlags are the flags of every command that resolves samples.
type sampleFlags struct {
	session     session.Options
	symbols     symbolize.Options
	export      export.Options
	noSymbols   bool
	mask        string
	addressBits int
	progress    bool // not a flag: nothing else reaches the terminal until the command is done
}

func (s *sampleFlags) add(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&s.export.Event, "event", "", "take only the event `NAME`")
	f.StringVar(&s.symbols.Symfs, "symfs", "", "look for binaries under `DIR`")
	f.StringVar(&s.symbols.Kallsyms, "kallsyms", "", "take kernel symbols from `FILE`")
	f.StringVar(&s.symbols.BuildIDCache, "buildid-dir", "", "perf's cache of binaries is `DIR` (default ~/.debug)")
	f.BoolVar(&s.symbols.Lines, "lines", false, "find source lines and inlined calls")
	f.BoolVar(&s.symbols.Mangled, "no-demangle", false, "leave C++ and Rust names mangled")
	f.BoolVar(&s.noSymbols, "no-symbols", false, "read no binaries")
	f.BoolVar(&s.session.Scale, "scale", false, "scale counter groups by time enabled over time running")
	f.StringVar(&s.mask, "pac-mask", "", "strip the bits of `MASK` from arm64 callchains")
	f.IntVar(&s.addressBits, "va-bits", 0, "strip arm64 pointer signatures, for addresses of `N` bits")
	cmd.MarkFlagsMutuallyExclusive("pac-mask", "va-bits")
}

func (s *sampleFlags) check(path string) (err error) {
	if s.mask != "" {
		if s.session.PointerAuthMask, err = strconv.ParseUint(s.mask, 0, 64); err != nil {
			return usagef("--pac-mask is %q, but takes a number such as 0x7f000000000000", s.mask)
		}
	}
	if s.addressBits != 0 {
		if s.addressBits < 32 || s.addressBits > 52 {
			return usagef("--va-bits is %s, but takes 32 to 52", fmt.Sprint(s.addressBits))
		}
		s.session.PointerAuthMask = arch.PointerAuthMask(s.addressBits)
	}
	for _, given := range []string{s.symbols.Symfs, s.symbols.Kallsyms} {
		if _, err := os.Stat(given); given != "" && err != nil {
			return err
		}
	}
	// perf record --kcore keeps a copy.
	if kcore := filepath.Join(path, "kcore_dir", "kallsyms"); s.symbols.Kallsyms == "" {
		if info, err := os.Stat(kcore); err == nil && info.Mode().IsRegular() {
			s.symbols.Kallsyms = kcore
		}
	}
	return nil
}

// withSession runs a job on the samples of FILE, and then says what they lack.
func (a *app) withSession(path string, flags *sampleFlags, job func(*session.Session, *export.Options) error) error {
	if err := flags.check(path); err != nil {
		return err
	}
	run := func(s *session.Session) error {
		defer s.Close()
		if name := flags.export.Event; name != "" {
			if _, err := export.Select(s.Events(), name); err != nil {
				return usageError{err}
			}
		}
		z := symbolize.New(s, &flags.symbols)
		if !flags.noSymbols {
			flags.export.Symbolizer = z
		}
		if err := job(s, &flags.export); err != nil {
			return errors.Join(err, s.Err())
		}
		if slices.ContainsFunc(s.Events(), func(e header.Event) bool {
			return e.Attr.SampleType&header.SampleStackUser != 0 && e.Attr.Flags&header.FlagExcludeCallchainUser != 0
		}) && s.Meta().Features.MetaInfo("simpleperf_version") == "" {
			a.say("user stacks are not unwound (--call-graph dwarf): samples have their ip and kernel frames only")
		}
		a.say(s.Losses().String())
		a.say(z.Summary())
		return s.Err()
	}
	if path == "-" {
		return a.withReader(path, perfdata.TimeOrder, func(r *perfdata.Reader) error { return run(session.FromReader(r, &flags.session)) })
	}
	return a.withFile(path, func(f *perfdata.File) error {
		if flags.progress && terminal(os.Stderr) {
			a.bar = newProgress(f.Size())
			flags.session.Record = a.bar.record
		}
		return run(session.New(f, &flags.session))
	})
}

// collect adds up the samples. With first, it says which events the result will leave out.
func (a *app) collect(s *session.Session, opts *export.Options, first bool) (*export.Profile, error) {
	p, err := export.Collect(s, opts)
	if a.bar.clear(); err != nil {
		return nil, err
	}
	if names := p.Events(); first && len(names) > 1 {
		a.say(fmt.Sprintf("showing %s; --event selects one of the others: %s", names[0], strings.Join(names[1:], ", ")))
	}
	return p, nil
}
