package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/writer/textform"
)

func (a *app) disasmCommand() *cobra.Command {
	var outPath string
	cmd := a.command(
		"disasm FILE",
		"Print a recording in the lossless text form",
		"perfdump disasm perf.data -o perf.jsonl",
		func(args []string) error { return a.disasm(args[0], outPath) },
	)
	cmd.Flags().StringVarP(&outPath, "output", "o", "-", "write to `OUT`")
	return cmd
}

func (a *app) disasm(path, outPath string) error {
	out, err := a.output(outPath, false)
	if err != nil {
		return err
	}
	f, err := a.open(path)
	if err != nil {
		return err
	}
	defer f.Close()

	// Damage fails the command, but the text of what was readable is kept.
	var count int64
	var damage error
	err = writeWhole(out, func(w io.Writer) error {
		var err error
		count, err = textform.Disassemble(w, f)
		if _, damaged := errors.AsType[*perfdata.FormatError](err); damaged {
			damage = err
			return nil
		}
		return err
	})

	if err == nil && out.Path != "" {
		a.say(fmt.Sprintf("%d records in, %d out, 0 dropped", count, count))
	}
	return errors.Join(err, damage)
}
