package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/bounds"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// byteOrders are the values of --byte-order.
var byteOrders = map[string]header.ByteOrder{"big": header.BigEndian, "little": header.LittleEndian}

// containerFlags are the flags of every command that edits a recording.
type containerFlags struct {
	cmd        *cobra.Command
	out        string
	pipe, file bool
	byteOrder  string
	symbols    bool
	unwind     bool
	naming     namingFlags
	namingSet  *pflag.FlagSet // the flags of naming
	opts       edit.Options   // the command's defaults, and the flags that need no translation
}

// An editOperation writes a recording, as edit.Copy and edit.Merge do.
type editOperation func(edit.Output, *edit.Options) (*edit.Report, error)

// add gives cmd the flags.
func (c *containerFlags) add(cmd *cobra.Command) {
	c.cmd = cmd
	outputFlag(cmd, &c.out)

	flags := cmd.Flags()
	flags.BoolVar(&c.pipe, "pipe", false, "write pipe mode")
	flags.BoolVar(&c.file, "file", false, "write file mode, in one file")
	flags.IntVar(&c.opts.Zstd, "zstd", 0, "compress at `LEVEL`, from 1 to 22")
	flags.BoolVar(&c.opts.Decompress, "decompress", false, "do not compress, even if the input is")
	flags.StringVar(&c.byteOrder, "byte-order", "", "write `big` or little-endian")
	flags.BoolVar(&c.symbols, "symbols", false, "store the names of the sampled functions, so that readers need no binaries")
	flags.BoolVar(&c.unwind, "unwind", false, "replace the stack copies of --call-graph dwarf by callchains")
	c.addNamingFlags(cmd)

	cmd.MarkFlagsMutuallyExclusive("pipe", "file")
	cmd.MarkFlagsMutuallyExclusive("zstd", "decompress")
}

// addNamingFlags gives cmd the flags that find files, and notes their names.
func (c *containerFlags) addNamingFlags(cmd *cobra.Command) {
	var scratch cobra.Command
	c.naming.add(&scratch)
	c.namingSet = scratch.Flags()
	cmd.Flags().AddFlagSet(c.namingSet)
}

// readsFiles reports whether the flags ask for something that needs the files which the recording names.
func (c *containerFlags) readsFiles() bool { return c.symbols || c.unwind }

// checkNamingFlags refuses a flag that finds files if nothing would read them.
func (c *containerFlags) checkNamingFlags() error {
	var err error
	c.namingSet.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && !c.readsFiles() {
			err = usagef("--%s has no effect without --symbols or --unwind", flag.Name)
		}
	})
	return err
}

// options checks the flags and returns what they ask for.
func (c *containerFlags) options() (*edit.Options, error) {
	if err := c.checkNamingFlags(); err != nil {
		return nil, err
	}

	switch {
	case c.pipe:
		c.opts.Mode = edit.PipeMode
	case c.file:
		c.opts.Mode = edit.FileMode
	}

	validLevel := c.opts.Zstd >= bounds.MinZstdLevel && c.opts.Zstd <= bounds.MaxZstdLevel
	if c.cmd.Flags().Changed("zstd") && !validLevel {
		return nil, usagef("--zstd is %s, but takes a level from 1 to 22", strconv.Itoa(c.opts.Zstd))
	}

	if c.byteOrder != "" {
		order, err := choose("byte-order", c.byteOrder, byteOrders)
		if err != nil {
			return nil, err
		}
		c.opts.ByteOrder = &order
	}
	return &c.opts, nil
}

// edit runs an operation and prints its report.
func (a *app) edit(c *containerFlags, operation editOperation) error {
	opts, err := c.options()
	if err != nil {
		return err
	}
	out, err := a.output(c.out, true)
	if err != nil {
		return err
	}

	report, err := a.runEdit(c, operation, out, *opts)
	if err != nil && c.cmd.Name() == "repair" {
		return err
	}
	if err != nil {
		return withRepairHint(err)
	}
	return a.report(report, out)
}

// runEdit runs an operation, with the way to the recording's files if it needs one.
func (a *app) runEdit(c *containerFlags, operation editOperation, out edit.Output, opts edit.Options) (*edit.Report, error) {
	if !c.readsFiles() {
		return operation(out, &opts)
	}

	var report *edit.Report
	err := a.withNaming(a.inputs[0], &c.naming, func(naming *symbolize.Options) (err error) {
		if c.symbols {
			opts.Symbols = naming
		}
		if c.unwind {
			opts.Unwind = naming
		}
		report, err = operation(out, &opts)
		return err
	})
	return report, err
}

// repairCouldHelp reports whether err is damage in something that is a recording.
func repairCouldHelp(err error) bool {
	_, damaged := errors.AsType[*perfdata.FormatError](err)
	return damaged && !errors.Is(err, perfdata.ErrNotPerfData)
}

// withRepairHint adds to the error of a command that wrote nothing what the user can do about damage.
func withRepairHint(err error) error {
	if !repairCouldHelp(err) {
		return err
	}
	return fmt.Errorf("%w\nnothing was written; perfdump repair saves what is readable", err)
}

// report prints what an operation did.
func (a *app) report(r *edit.Report, out edit.Output) error {
	if a.json {
		return printJSON(a.reportStream(out), r)
	}
	lines := append(slices.Clone(r.Notes), r.String())
	a.say(strings.Join(lines, "\n"))
	return nil
}

// reportStream returns where a report in JSON goes: to standard output, unless the recording does.
func (a *app) reportStream(out edit.Output) io.Writer {
	if out.Writer == a.stdout {
		return os.Stderr
	}
	return a.stdout
}

// copyThrough edits FILE by the steps.
func (a *app) copyThrough(path string, c *containerFlags, steps ...edit.Step) error {
	return a.edit(c, func(out edit.Output, opts *edit.Options) (*edit.Report, error) {
		f, err := a.open(path)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		return edit.Copy(f, out, opts, steps...)
	})
}
