package main

import (
	"fmt"
	"path"
	"strings"

	"github.com/goperfdata/go-perfdata/internal/text"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// A topResult is what top prints.
type topResult struct {
	Event string       `json:"event"`
	Rows  []export.Row `json:"rows"`
}

func (a *app) topCommand() *cobra.Command {
	flags := sampleFlags{progress: true}
	var byName string
	var limit int
	cmd := a.command("top FILE", "Show the hottest functions, processes or libraries", "perfdump top perf.data --by library", func(args []string) error {
		by, err := choose("by", byName, map[string]export.Grouping{"function": export.ByFunction, "process": export.ByProcess, "library": export.ByLibrary})
		if err != nil {
			return err
		}
		flags.export.Threads, flags.noSymbols = by == export.ByProcess, flags.noSymbols || by != export.ByFunction
		return a.withSession(args[0], &flags, func(s *session.Session, opts *export.Options) error {
			p, err := a.collect(s, opts, true)
			if err != nil {
				return err
			}
			result := topResult{append(p.Events(), "")[0], p.Top(by)}
			if limit > 0 {
				result.Rows = result.Rows[:min(limit, len(result.Rows))]
			}
			return show(a, result, result.text)
		})
	})
	flags.add(cmd)
	cmd.Flags().StringVar(&byName, "by", "function", "add up by `function`, process or library")
	cmd.Flags().IntVarP(&limit, "limit", "n", 20, "show `N` rows, or all if it is 0")
	return cmd
}

func (r topResult) text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%7s %7s %9s  %s\n", "self", "total", "samples", text.Escape(nil, r.Event))
	for _, row := range r.Rows {
		name := row.Name
		if row.DSO != "" && !strings.HasPrefix(name, "[") {
			name += "  (" + path.Base(row.DSO) + ")"
		}
		fmt.Fprintf(&b, "%6.2f%% %6.2f%% %9d  %s\n", 100*row.SelfShare, 100*row.TotalShare, row.Samples, text.Escape(nil, name))
	}
	return b.String()
}
