package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/internal/text"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

func (a *app) diffCommand() *cobra.Command {
	const summary = "Name the fields in which two recordings differ, whatever their containers"

	var limit int
	cmd := a.command("diff A B", summary, "perfdump diff a.data b.data", func(args []string) error {
		return a.withFiles(args, func(files []*perfdata.File) error {
			return a.diff(files[0], files[1], limit)
		})
	})
	cmd.Args = cobra.ExactArgs(2)
	cmd.Flags().IntVar(&limit, "limit", 50, "stop after `N` differences, or never if it is 0")
	return cmd
}

// diff prints the differences that were found before it reports any damage.
func (a *app) diff(first, second *perfdata.File, limit int) error {
	found, readErr := edit.Diff(first, second, limit)
	result := diffResult{
		Equal:       len(found) == 0 && readErr == nil,
		Differences: found,
	}
	if err := show(a, result, result.text); err != nil {
		return err
	}
	if limit > 0 && len(found) == limit {
		a.say("there may be more differences; --limit 0 shows all")
	}

	if readErr != nil {
		return readErr
	}
	if !result.Equal {
		return errReported
	}
	return nil
}

// A diffResult is what diff prints.
type diffResult struct {
	Equal       bool              `json:"equal"`
	Differences []edit.Difference `json:"differences"`
}

func (r diffResult) text() string {
	const absent = "(none)"

	var lines []byte
	for _, d := range r.Differences {
		subject := d.Where
		if d.Field != "" {
			subject += ": " + d.Field
		}
		line := fmt.Sprintf("%s: %s != %s", subject, cmp.Or(d.A, absent), cmp.Or(d.B, absent))
		lines = text.Escape(lines, line)
		lines = append(lines, '\n')
	}
	return string(lines)
}
