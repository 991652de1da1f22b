package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

// perfToProfileCommand stands in for the converter that pprof runs when it is given a perf.data file.
func (a *app) perfToProfileCommand() *cobra.Command {
	flags := exportFlags{format: "pprof", weight: "period"}
	flags.export.Threads = true
	var in string
	var force bool
	cmd := a.command("perf_to_profile -i IN -o OUT [-f]", "Convert a recording for pprof", "perf_to_profile -i perf.data -o cpu.pprof -f", func([]string) error {
		if _, err := os.Stat(flags.out); err == nil && !force {
			return fmt.Errorf("%s exists; -f replaces it", flags.out)
		}
		a.inputs = []string{in}
		return a.export(in, &flags)
	})
	cmd.Args = cobra.NoArgs
	outputFlag(cmd, &flags.out)
	cmd.Flags().StringVarP(&in, "input", "i", "perf.data", "read the recording `IN`")
	cmd.Flags().BoolVarP(&force, "force", "f", false, "replace OUT if it exists")
	return cmd
}
