package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/writer/edit"
	"github.com/goperfdata/go-perfdata/writer/textform"
)

func (a *app) asmCommand() *cobra.Command {
	var outPath string
	cmd := a.command(
		"asm TEXT -o OUT",
		"Make a recording from the text form",
		"perfdump asm fixture.jsonl -o fixture.data",
		func(args []string) error { return a.asm(args[0], outPath) },
	)
	outputFlag(cmd, &outPath)
	return cmd
}

func (a *app) asm(textPath, outPath string) error {
	out, err := a.output(outPath, true)
	if err != nil {
		return err
	}
	if textPath == "-" {
		return a.assemble(stdinName, os.Stdin, out)
	}

	f, err := os.Open(textPath)
	if err != nil {
		return err
	}
	defer f.Close()
	return a.assemble(textPath, f, out)
}

// assemble writes the recording and prints the report. An error starts with the name of the text.
func (a *app) assemble(name string, text io.Reader, out edit.Output) error {
	report, err := textform.Assemble(text, out)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return a.report(report, out)
}
