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
	outPath := "-"
	cmd := a.command("disasm FILE", "Print a recording in the lossless text form", "perfdump disasm perf.data -o perf.jsonl", func(args []string) error {
		out, err := a.output(outPath, false)
		if err != nil {
			return err
		}
		return a.withFile(args[0], func(f *perfdata.File) (damage error) {
			var n int64
			err := writeWhole(out, func(w io.Writer) (err error) {
				n, err = textform.Disassemble(w, f)
				if _, damaged := errors.AsType[*perfdata.FormatError](err); damaged {
					damage, err = err, nil
				}
				return err
			})
			if err == nil && out.Path != "" {
				a.say(fmt.Sprintf("%d records in, %[1]d out, 0 dropped", n))
			}
			return errors.Join(err, damage)
		})
	})
	cmd.Flags().StringVarP(&outPath, "output", "o", "-", "write to `OUT`")
	return cmd
}
