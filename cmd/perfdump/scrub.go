package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/goperfdata/go-perfdata/internal/text"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// An exposureList is what scrub --list prints.
type exposureList struct {
	Exposures []edit.Exposure `json:"exposures"`
}

func (a *app) scrubCommand() *cobra.Command {
	var flags containerFlags
	var scrub edit.Scrub
	var keep []string
	var list bool
	cmd := a.command("scrub FILE -o OUT", "Remove, or list, what identifies a machine or holds its secrets",
		"perfdump scrub --list perf.data\nperfdump scrub perf.data -o public.data --keep release", func(args []string) error {
			if list {
				return a.withFile(args[0], func(f *perfdata.File) error {
					found, err := edit.Exposures(f)
					result := exposureList{found}
					return cmp.Or(show(a, result, result.text), err)
				})
			}
			for _, name := range keep {
				class, err := edit.ParseClass(name)
				if err != nil {
					return usageError{err}
				}
				if class == edit.ClassPadding {
					return usageError{errors.New("padding cannot be kept")}
				}
				scrub.Keep = append(scrub.Keep, class)
			}
			return a.copyThrough(args[0], &flags, scrub)
		})
	flags.add(cmd)
	f := cmd.Flags()
	f.BoolVar(&list, "list", false, "only show what the file exposes")
	f.StringSliceVar(&keep, "keep", nil, "leave these `CLASSES` alone: hostname, cmdline, release, paths, cgroups, stacks,\nregisters, tracepoints, printk, physical, kernel-address, opaque")
	f.BoolVar(&scrub.KeepLibraryDirs, "keep-library-dirs", false, "leave system library directories, such as /usr/lib, in paths")
	f.BoolVar(&scrub.Names, "names", false, "also replace the names of threads and files")
	f.BoolVar(&scrub.BuildIDs, "build-ids", false, "also replace build ids")
	cmd.MarkFlagsMutuallyExclusive("list", "output")
	return cmd
}

func (l exposureList) text() string {
	var b strings.Builder
	for _, e := range l.Exposures {
		fmt.Fprintf(&b, "%-15v %d", e.Class, e.Count)
		if e.Class >= edit.ClassNames {
			fmt.Fprintf(&b, " (kept unless you give --%v)", e.Class)
		}
		for _, example := range e.Examples {
			fmt.Fprintf(&b, "\n    %s", text.Escape(nil, example))
		}
		b.WriteByte('\n')
	}
	return b.String()
}
