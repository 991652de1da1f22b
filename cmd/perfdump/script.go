package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

func (a *app) scriptCommand() *cobra.Command {
	var flags sampleFlags
	cmd := a.command(
		"script FILE",
		"Print resolved samples in time order",
		"perfdump script perf.data\nperf record -g -o - ./app | perfdump script --json -",
		func(args []string) error { return a.script(args[0], &flags) },
	)
	flags.add(cmd)
	return cmd
}

func (a *app) script(path string, flags *sampleFlags) error {
	// A bar would mix with the samples on a terminal, or with a pager's screen behind a pipe.
	stdout, err := os.Stdout.Stat()
	flags.progress = err == nil && stdout.Mode().IsRegular()

	return a.withSession(path, flags, func(s *session.Session, opts *export.Options) error {
		if a.json {
			return export.JSON(a.stdout, s, opts)
		}
		return export.Text(a.stdout, s, opts)
	})
}
