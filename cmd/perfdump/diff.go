package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/goperfdata/go-perfdata/internal/text"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// A diffResult is what diff prints.
type diffResult struct {
	Equal       bool              `json:"equal"`
	Differences []edit.Difference `json:"differences"`
}

func (a *app) diffCommand() *cobra.Command {
	var limit int
	cmd := a.command("diff A B", "Name the fields in which two recordings differ, whatever their containers", "perfdump diff a.data b.data", func(args []string) error {
		return a.withFiles(args, func(files []*perfdata.File) error {
			found, err := edit.Diff(files[0], files[1], limit)
			result := diffResult{len(found) == 0 && err == nil, found}
			if err = cmp.Or(show(a, result, result.text), err); limit > 0 && len(found) == limit {
				a.say("there may be more differences; --limit 0 shows all")
			}
			if err == nil && !result.Equal {
				return errReported
			}
			return err
		})
	})
	cmd.Args = cobra.ExactArgs(2)
	cmd.Flags().IntVar(&limit, "limit", 50, "stop after `N` differences, or never if it is 0")
	return cmd
}

func (r diffResult) text() string {
	var b []byte
	for _, d := range r.Differences {
		line := fmt.Sprintf("%s: %s != %s", strings.TrimSuffix(d.Where+": "+d.Field, ": "), cmp.Or(d.A, "(none)"), cmp.Or(d.B, "(none)"))
		b = append(text.Escape(b, line), '\n')
	}
	return string(b)
}
