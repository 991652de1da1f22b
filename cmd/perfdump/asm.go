package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/writer/textform"
)

func (a *app) asmCommand() *cobra.Command {
	var outPath string
	cmd := a.command("asm TEXT -o OUT", "Make a recording from the text form", "perfdump asm fixture.jsonl -o fixture.data", func(args []string) error {
		out, err := a.output(outPath, true)
		if err != nil {
			return err
		}
		name, text := stdinName, io.Reader(os.Stdin)
		if args[0] != "-" {
			f, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer f.Close()
			name, text = args[0], f
		}
		report, err := textform.Assemble(text, out)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return a.report(report, out)
	})
	outputFlag(cmd, &outPath)
	return cmd
}
