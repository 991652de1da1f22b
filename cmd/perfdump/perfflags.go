package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// perfLongFlags has all long flags of perf 7.3's subcommands, also those that we refuse.
// They decide what a prefix stands for, so that it never means another flag here than in perf.
var perfLongFlags = map[string][]string{
	"buildid-list": strings.Fields("force input kernel kernel-maps verbose with-hits"),
	"script": strings.Fields(`
		addr-range addr2line all-cpus call-ret-trace call-trace comms cpu debug-mode deltatime demangle
		demangle-kernel dlarg dlfilter dsos dump-raw-trace dump-unsorted-raw-trace fields force full-source-path
		gen-script graph-function guest-code guestkallsyms guestmodules guestmount guestvmlinux header header-only
		hide-call-graph inline input insn-trace itrace kallsyms Latency list list-dlfilters max-blocks max-stack
		merge-callchains ns per-event-dump pid reltime script show-bpf-events show-cgroup-events show-info
		show-kernel-path show-lost-events show-mmap-events show-namespace-events show-on-off-events
		show-round-events show-switch-events show-task-events show-text-poke-events stitch-lbr stop-bt switch-off
		switch-on symbols symfs tid time unwind-style verbose vmlinux xed`),
}

// negation turns a long flag of perf into its opposite.
const negation = "no-"

// expandPerfFlag returns the long flags of a subcommand that a name can stand for.
func expandPerfFlag(subcommand, name string) []string {
	var matches []string
	for _, flag := range perfLongFlags[subcommand] {
		for _, full := range []string{flag, negation + flag} {
			if full == name {
				return []string{full}
			}
			if strings.HasPrefix(full, name) {
				matches = append(matches, full)
			}
		}
	}
	return matches
}

// perfFlags defines the flags of a subcommand of perf.
type perfFlags struct{ *pflag.FlagSet }

// newPerfFlags lets a subcommand take any unambiguous prefix of a long flag.
func newPerfFlags(cmd *cobra.Command) perfFlags {
	cmd.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if matches := expandPerfFlag(cmd.Name(), name); len(matches) == 1 {
			return pflag.NormalizedName(matches[0])
		}
		return pflag.NormalizedName(name)
	})
	return perfFlags{FlagSet: cmd.Flags()}
}

// toggle defines a flag that sets a value, and its opposite. The last of them on the command line wins.
func (f perfFlags) toggle(value *bool, name, shorthand, usage string) {
	f.BoolVarP(value, name, shorthand, false, usage)

	opposite, isNegated := strings.CutPrefix(name, negation)
	if !isNegated {
		opposite = negation + name
	}
	f.BoolFunc(opposite, "undo --"+name, func(text string) error {
		given, err := strconv.ParseBool(text)
		*value = !given
		return err
	})
	f.Lookup(opposite).Hidden = true
}

// input defines the flags that choose the recording.
func (f perfFlags) input(path *string) {
	f.StringVarP(path, "input", "i", "", "read `FILE`, or - (default a pipe on standard input, or else perf.data)")
	f.toggle(new(bool), "force", "f", "read a file that another user owns, which is always so")
}

// explainPerfFlag words the error of a flag that a subcommand of perf does not take.
func explainPerfFlag(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return perfUsageError(err)
	}

	name := unknown.GetSpecifiedName()
	if unknown.GetSpecifiedShortnames() != "" {
		return perfUsageError(fmt.Errorf("the flag -%s is not supported", name))
	}

	matches := expandPerfFlag(cmd.Name(), name)
	switch len(matches) {
	case 0:
		return perfUsageError(fmt.Errorf("the flag --%s is not supported", name))
	case 1:
		return perfUsageError(fmt.Errorf("perf's flag --%s is not supported", matches[0]))
	}
	slices.Sort(matches)
	ambiguity := fmt.Errorf("the flag --%s is ambiguous: it could be --%s or --%s", name, matches[0], matches[1])
	return perfUsageError(ambiguity)
}
