package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

// The exit statuses of perf, beside exitSuccess. An unknown subcommand gives exitFailure.
const (
	perfExitUsage   = 129
	perfExitInvalid = 234 // -EINVAL
	perfExitFailure = 255
)

// perfVersion is the perf whose text we print. Callers compare its numbers, and some allow nothing after them.
const perfVersion = "perf version 7.3.0\n"

// A statusError is a failure with an exit status of its own.
type statusError struct {
	error
	status int
}

func (e statusError) Unwrap() error { return e.error }

// perfCommand stands in for perf, for the programs that run it to read a recording.
func (a *app) perfCommand() *cobra.Command {
	var showVersion bool
	cmd := &cobra.Command{
		Use:     "perf COMMAND",
		Short:   "Stand in for perf script, perf buildid-list and perf version",
		Example: "  perfdump perf script -i perf.data -F +pid",
		Args:    cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			a.started = true
			if showVersion {
				return a.printPerfVersion()
			}
			return a.perfWithoutCommand(cmd, args)
		},
	}
	cmd.CompletionOptions.DisableDefaultCmd = true
	cmd.SetFlagErrorFunc(explainPerfFlag)

	// What follows an unknown subcommand is not ours to parse.
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().BoolVarP(&showVersion, "version", "v", false, "print the version of perf whose text this prints")
	cmd.PersistentFlags().Bool("no-pager", false, "use no pager, which is always so")

	cmd.AddCommand(
		a.perfScriptCommand(),
		a.perfBuildIDListCommand(),
		a.perfSubcommand("version", "Print the version of perf whose text this prints", "perfdump perf version",
			a.printPerfVersion),
	)
	return cmd
}

// perfWithoutCommand runs if args does not start with one of our subcommands.
func (a *app) perfWithoutCommand(cmd *cobra.Command, args []string) error {
	const available = "perfdump stands in only for perf script, perf buildid-list and perf version"
	if len(args) > 0 {
		return fmt.Errorf("perf %s is not supported: %s", args[0], available)
	}

	// "perfdump FILE" describes a recording, whatever its name.
	if _, err := os.Stat(cmd.Name()); err == nil && cmd.HasParent() {
		return a.infoCommand().RunE(cmd, []string{cmd.Name()})
	}
	return errors.New("perf needs a command: " + available)
}

// perfSubcommand returns a command that takes only flags, and fails with perf's exit statuses.
func (a *app) perfSubcommand(use, short, example string, run func() error) *cobra.Command {
	cmd := a.command(use, short, example, func([]string) error {
		if a.json {
			return perfUsageError(errors.New("--json is not supported: perf has no such flag"))
		}
		return withPerfStatus(run())
	})
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		return perfUsageError(fmt.Errorf("perf %s %s is not supported: it takes only flags here", cmd.Name(), args[0]))
	}
	return cmd
}

func perfUsageError(err error) error {
	return statusError{error: usageError{error: err}, status: perfExitUsage}
}

// withPerfStatus gives a failure the status that perf would exit with.
func withPerfStatus(err error) error {
	_, hasStatus := errors.AsType[statusError](err)
	if err == nil || hasStatus {
		return err
	}
	if _, wrongUsage := errors.AsType[usageError](err); wrongUsage {
		return statusError{error: err, status: perfExitUsage}
	}
	return statusError{error: err, status: perfExitFailure}
}

func (a *app) printPerfVersion() error {
	_, err := a.stdout.WriteString(perfVersion)
	return err
}

// perfInput returns the FILE that perf reads for a value of -i, and notes it as the command's input.
func (a *app) perfInput(given string) string {
	path := given
	if path == "" {
		path = "perf.data"
		if stdin, err := os.Stdin.Stat(); err == nil && stdin.Mode()&os.ModeNamedPipe != 0 {
			path = "-"
		}
	}
	a.inputs = []string{path}
	return path
}
