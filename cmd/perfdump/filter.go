package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

var leakPolicies = map[string]edit.LeakPolicy{
	"keep": edit.KeepLeaks,
	"drop": edit.DropLeaks,
	"mask": edit.MaskLeaks,
}

// filterFlags are the flags of perfdump filter. Those that need no parsing go straight into filter.
type filterFlags struct {
	container containerFlags
	selection selectionFlags
	filter    edit.Filter

	events []string
	leaks  string
}

func (a *app) filterCommand() *cobra.Command {
	var flags filterFlags
	cmd := a.command(
		"filter FILE -o OUT",
		"Keep some samples, with the names and maps that they need",
		"perfdump filter perf.data -o fixture.data --comm nginx --time 2s..3.5s --every 100",
		func(args []string) error { return a.runFilter(args[0], &flags) },
	)
	flags.add(cmd)
	return cmd
}

func (f *filterFlags) add(cmd *cobra.Command) {
	f.container.add(cmd)
	f.selection.add(cmd)

	set := cmd.Flags()
	set.StringArrayVar(&f.events, "event", nil, "keep the event `NAME`; may be repeated")
	set.IntVar(&f.filter.Every, "every", 1, "keep one in `N` of the samples that match")
	set.IntVar(&f.filter.MaxStack, "max-stack", 0, "cut stacks to their `N` innermost frames")
	set.StringVar(&f.leaks, "kernel-leaks", "keep",
		"`keep`, drop or mask samples that hold kernel state against their event's settings")
}

// parse checks and completes the filter, as far as that needs no recording.
func (f *filterFlags) parse() error {
	var err error
	f.filter.KernelLeaks, err = choose("kernel-leaks", f.leaks, leakPolicies)
	if err != nil {
		return err
	}

	if err := f.selection.applyTo(&f.filter); err != nil {
		return err
	}

	if f.filter.Every < 1 || f.filter.MaxStack < 0 {
		return usageError{errors.New("--every and --max-stack take a number from 1 up")}
	}
	return nil
}

// selectEvents turns the names of events into their indexes in a recording.
func (f *filterFlags) selectEvents(file *perfdata.File) error {
	events := file.Meta().Events
	for _, name := range f.events {
		indexes, err := export.Select(events, name)
		if err != nil {
			return usageError{err}
		}
		f.filter.Events = append(f.filter.Events, indexes...)
	}
	return nil
}

func (a *app) runFilter(path string, flags *filterFlags) error {
	if err := flags.parse(); err != nil {
		return err
	}

	return a.edit(&flags.container, func(out edit.Output, opts *edit.Options) (*edit.Report, error) {
		var report *edit.Report
		err := a.withFile(path, func(file *perfdata.File) error {
			if err := flags.selectEvents(file); err != nil {
				return err
			}
			var err error
			report, err = edit.Copy(file, out, opts, flags.filter)
			return err
		})
		return report, err
	})
}
