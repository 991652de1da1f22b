package main

import (
	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/perfdata/export/perfscript"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

func (a *app) perfBuildIDListCommand() *cobra.Command {
	var input string
	var withHits bool
	cmd := a.perfSubcommand(
		"buildid-list",
		"Print the build ids of a recording's files as perf buildid-list does",
		"perfdump perf buildid-list -i perf.data",
		func() error { return a.perfBuildIDList(a.perfInput(input), withHits) },
	)

	f := newPerfFlags(cmd)
	f.input(&input)
	f.toggle(&withHits, "with-hits", "H", "list only the files that have samples")
	return cmd
}

func (a *app) perfBuildIDList(path string, withHits bool) error {
	return a.withNewSession(path, &sampleFlags{}, func(s *session.Session) error {
		if err := perfscript.WriteBuildIDs(a.stdout, s, withHits); err != nil {
			return err
		}
		return s.Err()
	})
}
