package main

import (
	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/internal/compat"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

func (a *app) copyCommand() *cobra.Command {
	var flags containerFlags
	var perfVersion string
	cmd := a.command(
		"copy FILE -o OUT",
		"Rewrite a recording: the same bytes, another container, or for another perf",
		"perfdump copy perf.data -o small.data --zstd 3\n"+
			"perfdump copy perf.data -o old.data --for-perf 6.1",
		func(args []string) error { return a.copyFor(args[0], &flags, perfVersion) },
	)

	flags.add(cmd)
	cmd.Flags().BoolVar(&flags.opts.Reencode, "reencode", false,
		"decode every record and feature, and write it in canonical form")
	cmd.Flags().StringVar(&perfVersion, "for-perf", "",
		"make it readable by perf `VERSION`, such as 6.1, 6.12 or 7.3")
	return cmd
}

// copyFor copies FILE, and makes it readable by a version of perf if one is given.
func (a *app) copyFor(path string, flags *containerFlags, perfVersion string) error {
	if perfVersion == "" {
		return a.copyThrough(path, flags)
	}
	// A version that is not known is wrong usage, whatever the input is.
	if _, err := compat.Find(perfVersion); err != nil {
		return usageError{err}
	}
	return a.copyThrough(path, flags, edit.Retarget{Version: perfVersion})
}
