package main

import (
	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

func (a *app) mergeCommand() *cobra.Command {
	var flags containerFlags
	cmd := a.command(
		"merge FILE... -o OUT",
		"Join recordings of one machine and boot into one, in time order",
		"perfdump merge a.data b.data -o both.data",
		func(args []string) error { return a.merge(args, &flags) },
	)
	cmd.Args = cobra.MinimumNArgs(1)
	flags.add(cmd)
	return cmd
}

func (a *app) merge(paths []string, flags *containerFlags) error {
	return a.edit(flags, func(out edit.Output, opts *edit.Options) (*edit.Report, error) {
		var report *edit.Report
		err := a.withFiles(paths, func(files []*perfdata.File) (err error) {
			report, err = edit.Merge(files, out, opts)
			return err
		})
		return report, err
	})
}
