package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

func (a *app) filterCommand() *cobra.Command {
	var flags containerFlags
	var filter edit.Filter
	var events []string
	var timeRange, leaks string
	cmd := a.command("filter FILE -o OUT", "Keep some samples, with the names and maps that they need",
		"perfdump filter perf.data -o fixture.data --comm nginx --time 2s..3.5s --every 100", func(args []string) (err error) {
			policies := map[string]edit.LeakPolicy{"keep": edit.KeepLeaks, "drop": edit.DropLeaks, "mask": edit.MaskLeaks}
			if filter.KernelLeaks, err = choose("kernel-leaks", leaks, policies); err != nil {
				return err
			}
			if filter.Time, err = edit.ParseTimeRange(timeRange); err != nil {
				return usageError{err}
			}
			if filter.Every < 1 || filter.MaxStack < 0 {
				return usageError{errors.New("--every and --max-stack take a number from 1 up")}
			}
			return a.edit(&flags, func(out edit.Output, opts *edit.Options) (report *edit.Report, err error) {
				err = a.withFile(args[0], func(f *perfdata.File) error {
					for _, name := range events {
						indexes, err := export.Select(f.Meta().Events, name)
						if err != nil {
							return usageError{err}
						}
						filter.Events = append(filter.Events, indexes...)
					}
					report, err = edit.Copy(f, out, opts, filter)
					return err
				})
				return report, err
			})
		})
	flags.add(cmd)
	f := cmd.Flags()
	f.Int32SliceVar(&filter.PIDs, "pid", nil, "keep the processes `PIDS`")
	f.Int32SliceVar(&filter.TIDs, "tid", nil, "keep the threads `TIDS`")
	f.Int32SliceVar(&filter.CPUs, "cpu", nil, "keep the `CPUS`")
	f.StringSliceVar(&filter.Comms, "comm", nil, "keep the threads with these `NAMES`")
	f.StringArrayVar(&events, "event", nil, "keep the event `NAME`; may be repeated")
	f.StringVar(&timeRange, "time", "..", "keep the times `FROM..TO`: with a unit from the first sample, else as script prints them")
	f.IntVar(&filter.Every, "every", 1, "keep one in `N` of the samples that match")
	f.IntVar(&filter.MaxStack, "max-stack", 0, "cut stacks to their `N` innermost frames")
	f.StringVar(&leaks, "kernel-leaks", "keep", "`keep`, drop or mask samples that hold kernel state against their event's settings")
	return cmd
}
