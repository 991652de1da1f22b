package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/cmd/perfdump/internal/inspect"
	"github.com/goperfdata/go-perfdata/perfdata"
)

func (a *app) statsCommand() *cobra.Command {
	report := func(stats *inspect.Stats, err error) error { return cmp.Or(show(a, stats, stats.Text), err) }
	return a.command("stats FILE", "Count records by type and samples by event", "perfdump stats perf.data --json", func(args []string) error {
		if args[0] == "-" {
			return a.withReader("-", perfdata.TimeOrder, func(r *perfdata.Reader) error { return report(inspect.CountStream(r)) })
		}
		return a.withFile(args[0], func(f *perfdata.File) error { return report(inspect.Count(f, nil)) })
	})
}
