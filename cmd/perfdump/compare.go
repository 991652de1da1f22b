package main

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/internal/text"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// compareFlags are the flags of compare.
type compareFlags struct {
	sampleFlags
	by         string
	out        string
	limit      int
	limitGiven bool
	failAbove  percentFlag
}

// A percentFlag is a number of percentage points, with or without its sign.
type percentFlag struct {
	points float64
	given  bool
}

func (p *percentFlag) String() string {
	if !p.given {
		return ""
	}
	return strconv.FormatFloat(p.points, 'g', -1, 64)
}

func (*percentFlag) Type() string { return "float" }

func (p *percentFlag) Set(value string) error {
	points, err := strconv.ParseFloat(strings.TrimSuffix(value, "%"), 64)
	inRange := points >= 0 && points <= 100 // NaN is not
	if err != nil || !inRange {
		return errors.New("it takes percentage points from 0 to 100, such as 2.5")
	}
	*p = percentFlag{points: points, given: true}
	return nil
}

// comparedByName has the groupings that mean the same in two recordings.
var comparedByName = map[string]export.Grouping{
	"function": export.ByFunction,
	"process":  export.ByProcess,
	"library":  export.ByLibrary,
}

func (a *app) compareCommand() *cobra.Command {
	var flags compareFlags
	cmd := a.command(
		"compare A B",
		"Show which functions gained or lost share from A to B, and which changes exceed sampling noise",
		"perfdump compare old.data new.data\nperfdump compare old.data new.data --fail-above 2",
		func(args []string) error { return a.compare(args, &flags) },
	)
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 2 {
			return fmt.Errorf("needs two recordings, the earlier one first, but got %d", len(args))
		}
		return nil
	}
	cmd.PreRun = func(cmd *cobra.Command, _ []string) {
		flags.limitGiven = cmd.Flags().Changed("limit")
	}

	flags.add(cmd)
	f := cmd.Flags()
	f.StringVar(&flags.by, "by", "function", "add up by `function`, process or library")
	f.IntVarP(&flags.limit, "limit", "n", 20, "show `N` rows, or all if it is 0; JSON has all unless it is given")
	f.StringVarP(&flags.out, "output", "o", "", "also draw a differential flame graph in `OUT`, an .html or .svg file")
	f.Var(&flags.failAbove, "fail-above", "exit with 1 if a share rises beyond noise, and by more than `PERCENT` points")
	return cmd
}

func (a *app) compare(paths []string, flags *compareFlags) error {
	by, err := choose("by", flags.by, comparedByName)
	if err != nil {
		return err
	}

	var out edit.Output
	if flags.out != "" {
		out, err = a.differentialOutput(flags.out)
		if err != nil {
			return err
		}
	}

	flags.progress = true
	flags.shortNames = !a.json

	var profiles []*export.Profile
	damage, err := a.collectEach(paths, &flags.sampleFlags, func(p *export.Profile) {
		profiles = append(profiles, p)
	})
	if err != nil {
		return errors.Join(damage, err)
	}

	changes, err := flags.changes(profiles[0], profiles[1], by)
	if err != nil {
		return errors.Join(damage, err)
	}
	if len(changes) == 0 {
		return errors.Join(damage, whyNotComparable(paths, profiles))
	}

	result := compareResult{Event: changes[0].Event, Rows: changes}
	limitApplies := flags.limitGiven || !a.json
	if flags.limit > 0 && limitApplies {
		result.Rows = changes[:min(len(changes), flags.limit)]
	}

	// A reader that has left early, such as head, must not make the gate pass.
	if err := show(a, result, result.text); err != nil && !errors.Is(err, syscall.EPIPE) {
		return err
	}

	if len(profiles[0].Events()) > 1 {
		a.say(fmt.Sprintf("comparing %s; --event selects another", result.Event))
	}
	a.say(renamedFileHint(changes))

	if flags.out != "" {
		if err := a.writeDifferential(out, profiles[0], profiles[1], damage); err != nil {
			return errors.Join(damage, err)
		}
		a.say("wrote " + flags.out)
	} else if flags.ranksWaits(by) && !a.json {
		a.say(waitChangesHint)
	}
	return errors.Join(damage, flags.failAbove.check(changes))
}

// changes returns all rows of the comparison.
func (f *compareFlags) changes(before, after *export.Profile, by export.Grouping) ([]export.Change, error) {
	if !f.ranksWaits(by) {
		return export.Compare(before, after, by), nil
	}

	waitsBefore, err := withoutKernelFrames(before)
	if err != nil {
		return nil, err
	}
	waitsAfter, err := withoutKernelFrames(after)
	if err != nil {
		return nil, err
	}
	return export.Compare(waitsBefore, waitsAfter, by), nil
}

// whyNotComparable explains a comparison without rows. No gate may pass on one.
func whyNotComparable(paths []string, profiles []*export.Profile) error {
	for i, p := range profiles {
		if len(export.Compare(p, p, export.ByProcess)) == 0 {
			return fmt.Errorf("%s has no samples to compare", paths[i])
		}
	}
	return fmt.Errorf("the recordings have no event in common: %s has %s, and %s has %s",
		paths[0], strings.Join(profiles[0].Events(), ", "),
		paths[1], strings.Join(profiles[1].Events(), ", "))
}

// renamedFileHint returns a message if a function has left one file for another, as when two builds have two names.
func renamedFileHint(changes []export.Change) string {
	gone := map[string]string{} // the file of each function that only the first recording has
	for _, c := range slices.Backward(changes) {
		if c.Significant && c.After == 0 {
			gone[c.Name] = c.DSO
		}
	}

	for _, c := range changes {
		if file, ok := gone[c.Name]; ok && c.Before == 0 {
			return fmt.Sprintf("%s is in %s before and in %s after; builds of one file need the same base name to be matched",
				c.Name, path.Base(file), path.Base(c.DSO))
		}
	}
	return ""
}

// check returns an error that names the significant rises above the limit, if one was given.
func (p *percentFlag) check(changes []export.Change) error {
	// A rise from 10% to 40% is not above 30 points, whatever the last bit says.
	const roundingError = 1e-9

	if !p.given {
		return nil
	}

	var failures []error
	for _, c := range changes {
		rise := 100 * (c.After - c.Before)
		if c.Significant && rise > p.points+roundingError {
			failure := fmt.Errorf("%s rose by %.2f points, which is above --fail-above %s", changeName(c), rise, p)
			failures = append(failures, failure)
		}
	}
	return errors.Join(failures...)
}

// A compareResult is what compare prints.
type compareResult struct {
	Event string          `json:"event"`
	Rows  []export.Change `json:"rows"`
}

func (r compareResult) text() string {
	var page text.Page
	page.Linef("%7s %7s %8s    %s", "before", "after", "change", r.Event)

	legend := "No change shown exceeds sampling noise."
	for _, c := range r.Rows {
		mark := " "
		if c.Significant {
			mark = "*"
			legend = "* exceeds sampling noise"
		}
		rise := 100 * (c.After - c.Before)
		page.Linef("%6.2f%% %6.2f%% %+8.2f %s  %s", 100*c.Before, 100*c.After, rise, mark, changeName(c))
	}
	page.Linef("%s", legend)
	return page.String()
}

func changeName(c export.Change) string { return nameWithFile(c.Name, c.DSO) }
