package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/cmd/perfdump/internal/inspect"
	"github.com/goperfdata/go-perfdata/perfdata"
)

func (a *app) checkCommand() *cobra.Command {
	return a.command("check FILE", "List every fault, and the perf versions that refuse the file", "perfdump check perf.data", func(args []string) error {
		var check *inspect.Check
		err := a.withFile(args[0], func(f *perfdata.File) (err error) {
			check, err = inspect.Examine(f)
			return err
		})
		if _, damaged := errors.AsType[*perfdata.FormatError](err); damaged && !errors.Is(err, perfdata.ErrNotPerfData) {
			check, err = inspect.Unopened(err)
		}
		if err == nil {
			err = show(a, check, check.Text)
		}
		if err == nil && len(check.Faults) > 0 {
			a.say(args[0] + " is damaged; perfdump repair saves what is readable")
			return errReported
		}
		return err
	})
}
