package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/internal/atomicfile"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/writer/edit"
	"github.com/goperfdata/go-perfdata/writer/shrink"
)

const (
	// candidateMark stands for the candidate's path in the arguments of COMMAND.
	candidateMark = "{}"
	// shrinkProgressInterval is the least time between two lines of progress.
	shrinkProgressInterval = time.Second
	// signalEcho is the time in which further signals count as the first.
	// timeout(1), for one, signals both a process and its group.
	signalEcho = time.Second
)

func (a *app) shrinkCommand() *cobra.Command {
	var outPath string
	var command testCommand
	cmd := a.command(
		"shrink FILE -o OUT -- COMMAND...",
		"Reduce a recording to the least for which a command exits with 0",
		"perfdump shrink perf.data -o small.data -- sh -c './parser {} 2>&1 | grep -q panicked'",
		func(args []string) error { return a.shrink(args[0], outPath, &command) },
	)
	cmd.Long = cmd.Short + `.

{} in COMMAND stands for the path of a candidate. Without one, the path is
appended. Ctrl-C writes the best so far.`

	// The arguments before the dash are those of any other command.
	checkFile := cmd.Args
	runOnFile := cmd.RunE
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		dash := cmd.ArgsLenAtDash()
		if dash < 0 || dash == len(args) {
			return errors.New("needs -- and then the COMMAND that tests a candidate")
		}
		return checkFile(cmd, args[:dash])
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dash := cmd.ArgsLenAtDash()
		command.words = args[dash:]
		return runOnFile(cmd, args[:dash])
	}

	outputFlag(cmd, &outPath)
	cmd.Flags().DurationVar(&command.timeout, "timeout", time.Minute,
		"kill COMMAND after `DURATION`, which counts as not passing")
	return cmd
}

func (a *app) shrink(path, outPath string, command *testCommand) error {
	if command.timeout <= 0 {
		return usagef("--timeout is %s, but takes a time above 0, such as 10s", command.timeout.String())
	}
	out, err := a.output(outPath, true)
	if err != nil {
		return err
	}
	f, err := a.open(path)
	if err != nil {
		return err
	}
	defer f.Close()

	ctx := catchSignals()
	test := func(candidate string) (bool, error) { return command.passes(ctx, candidate) }
	report, err := shrink.Reduce(ctx, f, out, test, &shrink.Options{Progress: a.shrinkProgress()})

	if report == nil {
		err = explainRefusal(err, path, f, command)
	} else if printErr := a.shrinkReport(report, out, command.timeouts); printErr != nil {
		return errors.Join(err, printErr)
	}

	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted; nothing was written")
		if report != nil {
			err = errors.New("interrupted; the output is the best so far")
		}
	}
	if caught, ok := errors.AsType[caughtSignal](context.Cause(ctx)); ok && err != nil {
		return statusError{error: err, status: caught.status()}
	}
	return err
}

// explainRefusal adds what the user can do about an error that left no result.
func explainRefusal(err error, path string, f *perfdata.File, command *testCommand) error {
	if !errors.Is(err, shrink.ErrOriginalFails) {
		return withRepairHint(err)
	}

	hint := "COMMAND must exit with 0 for a recording that shows the behaviour"
	if info, statErr := os.Stat(path); statErr == nil && info.Mode().IsRegular() && info.Size() != f.Size() {
		hint += "; it was given " + path + " unpacked"
	}
	return fmt.Errorf("%s: %w: %s: %s\n%s", path, err, command.words[0], command.lastFailure, hint)
}

// shrinkProgress returns a function that prints the state of the search now and then.
func (a *app) shrinkProgress() func(shrink.Report) {
	last := time.Now()
	return func(r shrink.Report) {
		if time.Since(last) >= shrinkProgressInterval {
			last = time.Now()
			a.say(fmt.Sprintf("run %d: %v", r.Runs, r.After))
		}
	}
}

// shrinkReport prints the outcome of the search.
func (a *app) shrinkReport(r *shrink.Report, out edit.Output, timeouts int) error {
	if timeouts > 0 {
		note := fmt.Sprintf("runs that reached --timeout, and so did not pass: %d", timeouts)
		r.Notes = append(r.Notes, note)
	}

	if a.json {
		return printJSON(a.reportStream(out), r)
	}
	for _, note := range r.Notes {
		a.say(note)
	}
	a.say(fmt.Sprintf("before: %v\nafter %d runs: %v", r.Before, r.Runs, r.After))
	return nil
}

// A caughtSignal is the cause of a context that a signal has ended.
type caughtSignal struct{ os.Signal }

func (s caughtSignal) Error() string { return s.String() }

func (s caughtSignal) status() int { return exitSignal + int(s.Signal.(syscall.Signal)) }

// catchSignals takes over from handleSignals. The first signal only ends
// the context, so that a result can be written. A later one ends the program.
func catchSignals() context.Context {
	signals := make(chan os.Signal, 1)
	for _, sig := range endingSignals {
		if !signal.Ignored(sig) {
			signal.Reset(sig)
			signal.Notify(signals, sig)
		}
	}

	ctx, cancel := context.WithCancelCause(context.Background())
	go func() {
		first := caughtSignal{Signal: <-signals}
		caughtAt := time.Now()
		cancel(first)

		for range signals {
			if time.Since(caughtAt) > signalEcho {
				atomicfile.RemovePending()
				os.Exit(first.status())
			}
		}
	}()
	return ctx
}

// A testCommand is the user's COMMAND, and what has become of its runs.
type testCommand struct {
	words   []string
	timeout time.Duration

	timeouts    int
	lastFailure string
}

// passes runs the command on a candidate, without input and with its output discarded.
func (c *testCommand) passes(ctx context.Context, candidate string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()

	words := c.wordsFor(candidate)
	err := runWithChildren(exec.CommandContext(ctx, words[0], words[1:]...))
	_, ran := errors.AsType[*exec.ExitError](err)

	switch {
	case err == nil:
		return true, nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		c.timeouts++
		c.lastFailure = "still running after the --timeout of " + c.timeout.String()
		return false, nil
	case ran:
		c.lastFailure = err.Error()
		return false, nil
	}
	return false, err
}

func (c *testCommand) wordsFor(candidate string) []string {
	words := slices.Clone(c.words)
	hasMark := func(word string) bool { return strings.Contains(word, candidateMark) }
	if !slices.ContainsFunc(words, hasMark) {
		return append(words, candidate)
	}

	for i, word := range words {
		words[i] = strings.ReplaceAll(word, candidateMark, candidate)
	}
	return words
}
