package main

import (
	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/internal/compat"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

func (a *app) copyCommand() *cobra.Command {
	var flags containerFlags
	var target edit.Retarget
	cmd := a.command("copy FILE -o OUT", "Rewrite a recording: the same bytes, another container, or for another perf",
		"perfdump copy perf.data -o small.data --zstd 3\nperfdump copy perf.data -o old.data --for-perf 6.1", func(args []string) error {
			if target.Version == "" {
				return a.copyThrough(args[0], &flags)
			}
			if _, err := compat.Find(target.Version); err != nil {
				return usageError{err}
			}
			return a.copyThrough(args[0], &flags, target)
		})
	flags.add(cmd)
	cmd.Flags().BoolVar(&flags.opts.Reencode, "reencode", false, "decode every record and feature, and write it in canonical form")
	cmd.Flags().StringVar(&target.Version, "for-perf", "", "make it readable by perf `VERSION`, such as 6.1, 6.12 or 7.3")
	return cmd
}
