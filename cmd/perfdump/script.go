package main

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/export/perfscript"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

func (a *app) scriptCommand() *cobra.Command {
	var flags sampleFlags
	var fields []string
	cmd := a.command(
		"script FILE",
		"Print resolved samples in time order",
		"perfdump script perf.data\nperf record -g -o - ./app | perfdump script --json -",
		func(args []string) error {
			if len(fields) > 0 {
				return a.scriptWithFields(args[0], &flags, fields)
			}
			return a.script(args[0], &flags)
		},
	)
	flags.add(cmd)

	// perf's text has its own rules for what these flags decide.
	cmd.Flags().StringArrayVarP(&fields, "fields", "F", nil, fieldsUsage)
	for _, other := range []string{"event", "lines", "demangle", "no-symbols", "no-unwind"} {
		cmd.MarkFlagsMutuallyExclusive("fields", other)
	}
	return cmd
}

// scriptWithFields prints the text of perf script.
func (a *app) scriptWithFields(path string, flags *sampleFlags, fields []string) error {
	if a.json {
		return usageError{error: errors.New("-F chooses columns of text, and does not go with --json")}
	}
	if err := perfscript.CheckFields(fields); err != nil {
		return usageError{error: err}
	}
	if err := flags.applyPointerAuth(); err != nil {
		return err
	}

	return a.withNaming(path, &flags.namingFlags, func(symbols *symbolize.Options) error {
		return a.withNewSession(path, flags, func(s *session.Session) error {
			return a.writePerfScript(s, &perfscript.Options{Fields: fields, Symbols: *symbols})
		})
	})
}

func (a *app) script(path string, flags *sampleFlags) error {
	stdout, err := os.Stdout.Stat()
	toFile := err == nil && stdout.Mode().IsRegular()

	// A bar would mix with the samples on a terminal, or with a pager's screen behind a pipe.
	flags.progress = toFile

	// Without the buffer, a file is written while the recording is read. A live stream needs the buffer,
	// since its samples are written one by one.
	var out io.Writer = a.stdout
	if toFile && path != "-" {
		out = os.Stdout
	}

	return a.withSession(path, flags, func(s *session.Session, opts *export.Options) error {
		if a.json {
			return export.JSON(out, s, opts)
		}
		return export.Text(out, s, opts)
	})
}
