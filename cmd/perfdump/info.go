package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/cmd/perfdump/internal/inspect"
	"github.com/goperfdata/go-perfdata/perfdata"
)

func (a *app) infoCommand() *cobra.Command {
	var all bool
	cmd := a.command("info FILE", "Show the header, events and features", "perfdump info perf.data", func(args []string) error {
		return a.withFile(args[0], func(f *perfdata.File) error {
			layout, err := f.Layout()
			if err != nil {
				return err
			}
			info, err := inspect.Summarize(args[0], f, layout)
			return cmp.Or(show(a, info, func() string { return info.Text(all) }), err)
		})
	})
	cmd.Flags().BoolVar(&all, "all", false, "show every event and feature in full")
	return cmd
}
