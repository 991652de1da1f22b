package main

import (
	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/cmd/perfdump/internal/inspect"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/counts"
)

func (a *app) infoCommand() *cobra.Command {
	var all bool
	cmd := a.command(
		"info FILE",
		"Show the header, events and features",
		"perfdump info perf.data",
		func(args []string) error { return a.info(args[0], all) },
	)
	cmd.Flags().BoolVar(&all, "all", false, "show every event and feature in full")
	return cmd
}

// info prints what is readable of FILE's header before it reports any damage.
func (a *app) info(path string, all bool) error {
	return a.withFile(path, func(f *perfdata.File) error {
		layout, err := f.Layout()
		if err != nil {
			return err
		}

		info, damage := inspect.Summarize(path, f, layout)
		if err := show(a, info, func() string { return info.Text(all) }); err != nil {
			return err
		}
		if counts.Recorded(f.Meta()) {
			a.say(seeCounts)
		}
		return damage
	})
}
