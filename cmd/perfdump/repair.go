package main

import (
	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/writer/edit"
)

func (a *app) repairCommand() *cobra.Command {
	flags := containerFlags{opts: edit.Options{Mode: edit.FileMode}}
	cmd := a.command(
		"repair FILE -o OUT",
		"Save what is readable of a damaged recording, as a file that perf reads",
		"perfdump repair perf.data -o repaired.data",
		func(args []string) error { return a.copyThrough(args[0], &flags, edit.Repair{}) },
	)
	flags.add(cmd)
	return cmd
}
