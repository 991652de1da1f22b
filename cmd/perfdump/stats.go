package main

import (
	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/cmd/perfdump/internal/inspect"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

func (a *app) statsCommand() *cobra.Command {
	return a.command(
		"stats FILE",
		"Count records by type and samples by event",
		"perfdump stats perf.data --json",
		func(args []string) error { return a.stats(args[0]) },
	)
}

// stats counts standard input as it arrives. A file can be counted in a faster way.
func (a *app) stats(path string) error {
	if path == "-" {
		return a.withReader(path, perfdata.TimeOrder, func(r *perfdata.Reader) error {
			return a.showStats(inspect.CountStream(r))
		})
	}
	return a.withFile(path, func(f *perfdata.File) error {
		return a.showStats(inspect.Count(f, nil))
	})
}

// showStats prints the counts of what was readable before it reports the error of reading.
func (a *app) showStats(stats *inspect.Stats, readErr error) error {
	if err := show(a, stats, stats.Text); err != nil {
		return err
	}
	if stats.ByType[records.TypeStatConfig.String()] > 0 {
		a.say(seeCounts)
	}
	return readErr
}
