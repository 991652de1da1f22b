package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/perfdata/export/perfscript"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

// perfScriptFlags are the flags of perf script.
type perfScriptFlags struct {
	input  string
	naming namingFlags
	text   perfscript.Options

	pids, tids, comms, dsos string // lists, which parseLists moves to text
}

func (a *app) perfScriptCommand() *cobra.Command {
	var flags perfScriptFlags
	cmd := a.perfSubcommand(
		"script",
		"Print samples as perf script 7.3 does",
		"perfdump perf script -i perf.data\nperfdump perf script --show-mmap-events -F ip,brstack",
		func() error { return a.perfScript(&flags) },
	)

	f := newPerfFlags(cmd)
	f.input(&flags.input)

	text := &flags.text
	f.StringArrayVarP(&text.Fields, "fields", "F", nil, fieldsUsage)
	f.toggle(&text.Nanoseconds, "ns", "", "print times with nine decimals")
	f.toggle(&text.RelativeTime, "reltime", "", "count times from the first that is printed")
	f.toggle(&text.NoInline, "no-inline", "", "leave out inlined calls; --inline is the default")
	f.toggle(&text.HideCallGraph, "hide-call-graph", "G", "print the sampled address in place of a callchain")
	f.IntVar(&text.MaxStack, "max-stack", 0, "print at most `N` frames of a callchain (default 127)")
	f.BoolVar(&text.NoITrace, "no-itrace", false, "leave out the samples of a hardware trace")

	f.toggle(&text.Header, "header", "", "start with comments that describe the recording")
	f.toggle(&text.MmapEvents, "show-mmap-events", "", "also print MMAP and MMAP2 records")
	f.toggle(&text.TaskEvents, "show-task-events", "", "also print COMM, FORK and EXIT records")
	f.toggle(&text.SwitchEvents, "show-switch-events", "", "also print context switches")
	f.toggle(&text.LostEvents, "show-lost-events", "", "also print LOST records")

	f.StringVar(&flags.pids, "pid", "", "take only the processes in `LIST`")
	f.StringVar(&flags.tids, "tid", "", "take only the threads in `LIST`")
	f.StringVarP(&flags.comms, "comms", "c", "", "take only the thread names in `LIST`")
	f.StringVar(&flags.dsos, "dsos", "", "take only samples in the files in `LIST`")
	f.StringVarP(&text.CPUs, "cpu", "C", "", "take only the CPUs in `LIST`, such as 0,2-3")
	f.StringVar(&text.Time, "time", "", "take only the `RANGES` of time, such as 1.5,2 or 10%/2 or 0%-10%")

	symbols := &flags.naming.symbols
	f.StringVar(&symbols.Symfs, "symfs", "", "look for binaries under `DIR`")
	f.StringVar(&symbols.Kallsyms, "kallsyms", "", "take kernel symbols from `FILE`")
	f.toggle(&symbols.Mangled, "no-demangle", "", "leave C++ and Rust names mangled")
	return cmd
}

const fieldsUsage = "print the `FIELDS` of perf script, such as comm,ip or +pid,-period or trace:time,trace"

func (a *app) perfScript(flags *perfScriptFlags) error {
	if err := perfscript.CheckFields(flags.text.Fields); err != nil {
		return usageError{error: err}
	}
	if err := flags.parseLists(); err != nil {
		return err
	}

	// perf takes the layout of the folder after a comma. Here both layouts are searched.
	symfs := &flags.naming.symbols.Symfs
	*symfs = strings.TrimSuffix(*symfs, ",flat")
	*symfs = strings.TrimSuffix(*symfs, ",hierarchy")

	path := a.perfInput(flags.input)
	err := a.withNaming(path, &flags.naming, func(symbols *symbolize.Options) error {
		flags.text.Symbols = *symbols
		return a.withNewSession(path, &sampleFlags{}, func(s *session.Session) error {
			return a.writePerfScript(s, &flags.text)
		})
	})
	if errors.Is(err, perfscript.ErrTime) {
		return statusError{error: err, status: perfExitInvalid}
	}
	return err
}

func (f *perfScriptFlags) parseLists() (err error) {
	f.text.PIDs, err = parsePerfIDs("pid", f.pids)
	if err != nil {
		return err
	}
	f.text.TIDs, err = parsePerfIDs("tid", f.tids)
	if err != nil {
		return err
	}
	f.text.Comms, err = parsePerfNames(f.comms)
	if err != nil {
		return err
	}
	f.text.DSOs, err = parsePerfNames(f.dsos)
	return err
}

func parsePerfIDs(flag, list string) ([]int32, error) {
	if list == "" {
		return nil, nil
	}

	var ids []int32
	for item := range strings.SplitSeq(list, ",") {
		id, err := strconv.ParseInt(strings.TrimSpace(item), 10, 32)
		if err != nil {
			return nil, fmt.Errorf("--%s is %q, but takes numbers with commas between them", flag, list)
		}
		ids = append(ids, int32(id))
	}
	return ids, nil
}

// parsePerfNames splits a list at commas. An item file://PATH stands for the lines of that file.
func parsePerfNames(list string) ([]string, error) {
	if list == "" {
		return nil, nil
	}

	var names []string
	for item := range strings.SplitSeq(list, ",") {
		path, isFile := strings.CutPrefix(item, "file://")
		if !isFile {
			names = append(names, item)
			continue
		}

		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(strings.TrimPrefix(string(content), byteOrderMark)) {
			names = append(names, strings.TrimRight(line, "\r\n"))
		}
	}

	// An empty list would select everything.
	if len(names) == 0 {
		return nil, fmt.Errorf("%s has no names", list)
	}
	return names, nil
}

// byteOrderMark is what some editors put at the start of a text file.
const byteOrderMark = "\ufeff"

// writePerfScript prints a session as perf script does, and then says what the recording lacks.
func (a *app) writePerfScript(s *session.Session, opts *perfscript.Options) error {
	opts.Warn = a.say
	if err := perfscript.Write(a.stdout, s, opts); err != nil {
		return errors.Join(err, s.Err())
	}

	for _, warning := range s.Warnings() {
		a.say(warning)
	}
	return s.Err()
}
