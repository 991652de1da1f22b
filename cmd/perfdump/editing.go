package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// containerFlags are the flags of every command that edits a recording.
type containerFlags struct {
	cmd        *cobra.Command
	out        string
	pipe, file bool
	byteOrder  string
	opts       edit.Options
}

func (c *containerFlags) add(cmd *cobra.Command) {
	c.cmd = cmd
	outputFlag(cmd, &c.out)
	f := cmd.Flags()
	f.BoolVar(&c.pipe, "pipe", false, "write pipe mode")
	f.BoolVar(&c.file, "file", false, "write file mode, in one file")
	f.IntVar(&c.opts.Zstd, "zstd", 0, "compress at `LEVEL`, from 1 to 22")
	f.BoolVar(&c.opts.Decompress, "decompress", false, "do not compress, even if the input is")
	f.StringVar(&c.byteOrder, "byte-order", "", "write `big` or little-endian")
	cmd.MarkFlagsMutuallyExclusive("pipe", "file")
	cmd.MarkFlagsMutuallyExclusive("zstd", "decompress")
}

func (c *containerFlags) options() (*edit.Options, error) {
	if c.pipe {
		c.opts.Mode = edit.PipeMode
	} else if c.file {
		c.opts.Mode = edit.FileMode
	}
	if c.cmd.Flags().Changed("zstd") && (c.opts.Zstd < 1 || c.opts.Zstd > 22) {
		return nil, usagef("--zstd is %s, but takes a level from 1 to 22", fmt.Sprint(c.opts.Zstd))
	}
	if c.byteOrder == "" {
		return &c.opts, nil
	}
	order, err := choose("byte-order", c.byteOrder, map[string]header.ByteOrder{"big": header.BigEndian, "little": header.LittleEndian})
	c.opts.ByteOrder = &order
	return &c.opts, err
}

// edit runs an operation and prints its report.
func (a *app) edit(c *containerFlags, operation func(edit.Output, *edit.Options) (*edit.Report, error)) error {
	opts, err := c.options()
	if err != nil {
		return err
	}
	out, err := a.output(c.out, true)
	if err != nil {
		return err
	}
	report, err := operation(out, opts)
	if _, damaged := errors.AsType[*perfdata.FormatError](err); damaged && c.cmd.Name() != "repair" && !errors.Is(err, perfdata.ErrNotPerfData) {
		return fmt.Errorf("%w\nnothing was written; perfdump repair saves what is readable", err)
	}
	if err != nil {
		return err
	}
	return a.report(report, out)
}

// report prints to standard error unless JSON was asked for and standard output is free for it.
func (a *app) report(r *edit.Report, out edit.Output) error {
	switch {
	case !a.json:
		a.say(strings.Join(append(r.Notes, r.String()), "\n"))
		return nil
	case out.Writer == a.stdout:
		return printJSON(os.Stderr, r)
	}
	return printJSON(a.stdout, r)
}

// copyThrough edits FILE by the steps.
func (a *app) copyThrough(path string, c *containerFlags, steps ...edit.Step) error {
	return a.edit(c, func(out edit.Output, opts *edit.Options) (report *edit.Report, err error) {
		err = a.withFile(path, func(f *perfdata.File) error {
			report, err = edit.Copy(f, out, opts, steps...)
			return err
		})
		return report, err
	})
}
