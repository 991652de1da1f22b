// Perfdump inspects, converts and edits Linux perf.data files.
// Run perfdump --help for its commands; docs/perfdump.md is the reference.
package main

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/internal/atomicfile"
	"github.com/goperfdata/go-perfdata/internal/fault"
	"github.com/goperfdata/go-perfdata/internal/text"
	"github.com/goperfdata/go-perfdata/perfdata"
)

// The exit statuses.
const (
	exitSuccess = 0
	exitFailure = 1
	exitUsage   = 2
	// exitSignal plus the number of a signal is what a shell reports for a program that it ended.
	exitSignal = 128
)

// outputBufferSize makes writes large enough that their number does not matter.
// It is less than the text of a batch of stacks, which is then written without a copy.
const outputBufferSize = 64 << 10

// defaultFile is what perf record writes, and what a command reads if it gets no FILE.
const defaultFile = "perf.data"

// An app is one run of the program.
type app struct {
	stdout *bufio.Writer
	bar    *progress // nil unless a command shows its progress
	// subject is the recording that messages are about, while a command reads one of several.
	subject string
	// said has the lines that say has printed, for a flame graph to repeat.
	said []string

	// The flags that every command has.
	json    bool
	options perfdata.Options

	inputs  []string // the FILE arguments
	started bool     // the arguments were accepted, so an error is not one of usage
}

// A usageError is a mistake in the arguments that only a command can see.
type usageError struct{ error }

// usagef returns a usageError whose message has one value in it.
func usagef(format, value string) error { return usageError{error: fmt.Errorf(format, value)} }

// errReported ends a command that has printed why it fails.
var errReported = errors.New("reported")

func main() {
	handleSignals()

	a := &app{stdout: bufio.NewWriterSize(os.Stdout, outputBufferSize)}
	root := a.programCommand(os.Args[0])
	root.SilenceErrors = true // exit prints them
	root.SilenceUsage = true

	// The guard turns the fault from a mapped file that has shrunk into an error.
	executed := root
	err := fault.Guard(func() (err error) {
		executed, err = root.ExecuteC()
		return err
	})
	os.Exit(a.exit(executed, err))
}

// endingSignals are those by which a user or a shell ends the program.
var endingSignals = []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}

// handleSignals makes a signal that ends the program remove unfinished output first.
func handleSignals() {
	// A closed pipe then shows as EPIPE, which exit takes for a quiet end.
	signal.Ignore(syscall.SIGPIPE)

	signals := make(chan os.Signal, 1)
	for _, sig := range endingSignals {
		// nohup ignores SIGHUP, and a shell ignores SIGINT for a job in the background.
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	go func() {
		sig := <-signals
		atomicfile.RemovePending()
		os.Exit(exitSignal + int(sig.(syscall.Signal)))
	}()
}

// programCommand returns the command that the name of the program stands for.
func (a *app) programCommand(program string) *cobra.Command {
	name := strings.TrimSuffix(filepath.Base(program), ".exe")
	switch name {
	case "perf":
		return a.perfCommand()
	case "perf_to_profile":
		return a.perfToProfileCommand()
	}
	return a.rootCommand()
}

func (a *app) rootCommand() *cobra.Command {
	root := a.infoCommand()
	root.Use = "perfdump FILE"
	root.Short = "Inspect, convert and edit Linux perf.data files"
	root.Long = root.Short + `.

FILE is a recording of perf or simpleperf: a file, a stored pipe, a directory,
any of the first two packed with gzip or zstd, or - for standard input.
A command that gets no FILE reads perf.data.
Without a command, perfdump does what info does.

The exit status is 0 for success, 1 for damaged input, a difference or an I/O
error, and 2 for wrong usage.`
	root.Example = "  perfdump perf.data"
	root.Version = version()
	root.Args = func(cmd *cobra.Command, args []string) error {
		// With a FILE after it, the first word was meant as a command.
		if len(args) > 1 {
			return fmt.Errorf("unknown command %q", args[0])
		}
		return oneFile(cmd, args)
	}

	flags := root.PersistentFlags()
	flags.BoolVar(&a.json, "json", false, "print JSON: one object, or one per line for a stream")
	flags.BoolVar(&a.options.PointerAuth, "pointer-auth", false,
		"read sample_type bit 25 as arm64 pointer authentication")
	flags.BoolVar(&a.options.Trusted, "trusted", false,
		"lift the limits on how much compressed input may unpack to")
	flags.Int64Var(&a.options.MaxQueue, "max-queue", 0,
		"hold at most `BYTES` to sort by time (default 256 MiB plus 256 times the input)")
	flags.Var((*byteLimit)(&a.options.MaxUnpacked), "max-unpacked",
		"refuse compressed input that unpacks to more than `BYTES`")
	flags.StringVar(&a.options.TempDir, "temp-dir", "", "put temporary files in `DIR` (default $TMPDIR)")

	root.AddCommand(
		a.infoCommand(),
		a.statsCommand(),
		a.recordsCommand(),
		a.scriptCommand(),
		a.checkCommand(),
		a.topCommand(),
		a.countsCommand(),
		a.auxCommand(),
		a.compareCommand(),
		a.exportCommand(),
		a.copyCommand(),
		a.repairCommand(),
		a.filterCommand(),
		a.scrubCommand(),
		a.mergeCommand(),
		a.diffCommand(),
		a.shrinkCommand(),
		a.disasmCommand(),
		a.asmCommand(),
		a.varyCommand(),
		a.perfCommand(),
	)
	return root
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// command returns a command that takes one argument. If use calls that FILE, it has a default.
// Each line of example is one use of the command.
func (a *app) command(use, short, example string, run func(args []string) error) *cobra.Command {
	const indent = "  "

	readsRecording := strings.Contains(use, "FILE")
	checkArgs := oneFile
	if readsRecording {
		checkArgs = orDefaultFile(oneFile)
	}

	return &cobra.Command{
		Use:     use,
		Short:   short,
		Example: indent + strings.ReplaceAll(example, "\n", "\n"+indent),
		Args:    checkArgs,
		RunE: func(_ *cobra.Command, args []string) error {
			if readsRecording && len(args) == 0 {
				args = []string{defaultFile}
			}
			a.started = true
			a.inputs = args
			return run(args)
		},
	}
}

// orDefaultFile returns a check of the arguments that also accepts none, if there is a perf.data.
func orDefaultFile(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return check(cmd, args)
		}
		if _, err := os.Stat(defaultFile); errors.Is(err, fs.ErrNotExist) {
			return errors.New("needs one FILE, or - for standard input, since there is no " + defaultFile + " here")
		}
		return nil
	}
}

func oneFile(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("needs one FILE, or - for standard input, but got %d", len(args))
	}
	return nil
}

// say prints a message to standard error, after the results so far.
// Control characters, which may come from a recording, are escaped.
func (a *app) say(message string) {
	a.bar.clear()
	_ = a.stdout.Flush() // exit reports it

	for line := range strings.Lines(message) {
		if a.subject != "" && !strings.HasPrefix(line, a.subject+": ") {
			line = a.subject + ": " + line
		}
		escaped := text.Escape(nil, strings.TrimSuffix(line, "\n"))
		fmt.Fprintf(os.Stderr, "perfdump: %s\n", escaped)
		a.said = append(a.said, string(escaped))
	}
}

// exit reports err and returns the exit status.
func (a *app) exit(cmd *cobra.Command, err error) int {
	flushErr := a.stdout.Flush()
	if err == nil {
		err = flushErr
	}
	_, wrongUsage := errors.AsType[usageError](err)

	status := exitFailure
	switch {
	case err == nil, errors.Is(err, syscall.EPIPE):
		return exitSuccess
	case errors.Is(err, errReported):
		// There is nothing to add.
	case errors.Is(err, fault.ErrShrank):
		// A fault has only an address, so it cannot say which file it was.
		a.say(strings.Join(a.inputs, ", ") + ": " + err.Error())
	case wrongUsage, !a.started:
		a.say(fmt.Sprintf("%v\nsee %s --help", err, cmd.CommandPath()))
		status = exitUsage
	case a.inputIsForbidden(err):
		a.say(err.Error() + "\nsudo perf record writes files that only root can read; take this one over with sudo chown")
	default:
		a.say(err.Error())
	}

	if own, ok := errors.AsType[statusError](err); ok {
		return own.status
	}
	return status
}

// inputIsForbidden reports whether err denies access to the first input, or to a file in it.
func (a *app) inputIsForbidden(err error) bool {
	if !errors.Is(err, fs.ErrPermission) || len(a.inputs) == 0 {
		return false
	}
	pathErr, ok := errors.AsType[*fs.PathError](err)
	return ok && strings.HasPrefix(pathErr.Path, a.inputs[0])
}
