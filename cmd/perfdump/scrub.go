package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/internal/text"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// scrubFlags are the flags of scrub.
type scrubFlags struct {
	container containerFlags
	step      edit.Scrub
	keep      []string
	list      bool
}

func (a *app) scrubCommand() *cobra.Command {
	const (
		summary  = "Remove, or list, what identifies a machine or holds its secrets"
		examples = "perfdump scrub --list perf.data\nperfdump scrub perf.data -o public.data --keep release\n" +
			"perfdump scrub perf.data --unwind --symbols -o public.data"
		keepHelp = "leave these `CLASSES` alone: hostname, cmdline, release, paths, cgroups, stacks,\n" +
			"registers, tracepoints, printk, physical, kernel-address, opaque"
	)

	var flags scrubFlags
	cmd := a.command("scrub FILE -o OUT", summary, examples, func(args []string) error {
		if flags.list {
			return a.withFile(args[0], a.listExposures)
		}
		keep, err := parseKeptClasses(flags.keep)
		if err != nil {
			return usageError{err}
		}
		flags.step.Keep = keep
		return a.copyThrough(args[0], &flags.container, flags.step)
	})

	flags.container.add(cmd)
	set := cmd.Flags()
	set.BoolVar(&flags.list, "list", false, "only show what the file exposes")
	set.StringSliceVar(&flags.keep, "keep", nil, keepHelp)
	set.BoolVar(&flags.step.KeepLibraryDirs, "keep-library-dirs", false,
		"leave system library directories, such as /usr/lib, in paths")
	set.BoolVar(&flags.step.Names, "names", false, "also replace the names of threads and files")
	set.BoolVar(&flags.step.BuildIDs, "build-ids", false, "also replace build ids")
	cmd.MarkFlagsMutuallyExclusive("list", "output")
	cmd.MarkFlagsMutuallyExclusive("list", "symbols")
	cmd.MarkFlagsMutuallyExclusive("list", "unwind")
	return cmd
}

// parseKeptClasses parses the values of --keep.
func parseKeptClasses(names []string) ([]edit.Class, error) {
	var classes []edit.Class
	for _, name := range names {
		class, err := edit.ParseClass(name)
		if err != nil {
			return nil, err
		}
		if class == edit.ClassPadding {
			return nil, errors.New("padding cannot be kept")
		}
		classes = append(classes, class)
	}
	return classes, nil
}

// listExposures prints what was found before it reports any damage.
func (a *app) listExposures(f *perfdata.File) error {
	found, readErr := edit.Exposures(f)
	result := exposureList{Exposures: found}
	if err := show(a, result, result.text); err != nil {
		return err
	}
	return readErr
}

// An exposureList is what scrub --list prints.
type exposureList struct {
	Exposures []edit.Exposure `json:"exposures"`
}

func (l exposureList) text() string {
	var b strings.Builder
	for _, exposure := range l.Exposures {
		fmt.Fprintf(&b, "%-15v %d", exposure.Class, exposure.Count)
		if exposure.Class == edit.ClassNames || exposure.Class == edit.ClassBuildIDs {
			fmt.Fprintf(&b, " (kept unless you give --%v)", exposure.Class)
		}
		b.WriteByte('\n')

		for _, example := range exposure.Examples {
			fmt.Fprintf(&b, "    %s\n", text.Escape(nil, example))
		}
	}
	return b.String()
}
