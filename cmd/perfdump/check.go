package main

import (
	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/cmd/perfdump/internal/inspect"
	"github.com/goperfdata/go-perfdata/perfdata"
)

func (a *app) checkCommand() *cobra.Command {
	return a.command(
		"check FILE",
		"List every fault, and the perf versions that refuse the file",
		"perfdump check perf.data",
		func(args []string) error { return a.check(args[0]) },
	)
}

func (a *app) check(path string) error {
	check, err := a.examine(path)
	if err != nil {
		return err
	}
	if err := show(a, check, check.Text); err != nil {
		return err
	}

	if len(check.Faults) > 0 {
		a.say(path + " is damaged; perfdump repair saves what is readable")
		return errReported
	}
	return nil
}

// examine returns the findings on FILE. That a recording is too damaged to open
// is a finding, while a file of another kind is an error.
func (a *app) examine(path string) (*inspect.Check, error) {
	var check *inspect.Check
	err := a.withFile(path, func(f *perfdata.File) (err error) {
		check, err = inspect.Examine(f)
		return err
	})

	if repairCouldHelp(err) {
		return inspect.Unopened(err)
	}
	return check, err
}
