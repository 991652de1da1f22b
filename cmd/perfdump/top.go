package main

import (
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/internal/text"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// topFlags are the flags of top.
type topFlags struct {
	sampleFlags
	by    string
	limit int
}

var groupingByName = map[string]export.Grouping{
	"function": export.ByFunction,
	"process":  export.ByProcess,
	"library":  export.ByLibrary,
}

func (a *app) topCommand() *cobra.Command {
	var flags topFlags
	cmd := a.command(
		"top FILE",
		"Show the hottest functions, processes or libraries",
		"perfdump top perf.data --by library",
		func(args []string) error { return a.top(args[0], &flags) },
	)

	flags.add(cmd)
	f := cmd.Flags()
	f.StringVar(&flags.by, "by", "function", "add up by `function`, process or library")
	f.IntVarP(&flags.limit, "limit", "n", 20, "show `N` rows, or all if it is 0")
	return cmd
}

func (a *app) top(file string, flags *topFlags) error {
	by, err := choose("by", flags.by, groupingByName)
	if err != nil {
		return err
	}

	flags.progress = true
	flags.shortNames = !a.json
	flags.export.Threads = by == export.ByProcess
	flags.unnamed = by != export.ByFunction
	if by == export.ByProcess {
		flags.stackless = true
		flags.noSymbols = true // no row needs a file
	}

	return a.withSession(file, &flags.sampleFlags, func(s *session.Session, opts *export.Options) error {
		ranking, err := export.Rank(s, opts, by)
		a.bar.clear()
		if err != nil {
			return err
		}
		a.sayEventsLeftOut(ranking.Events)

		result := topResult{Rows: ranking.Rows}
		if len(ranking.Events) > 0 {
			result.Event = ranking.Events[0]
		}
		if flags.limit > 0 && len(result.Rows) > flags.limit {
			result.Rows = result.Rows[:flags.limit]
		}
		return show(a, result, result.text)
	})
}

// A topResult is what top prints.
type topResult struct {
	Event string       `json:"event"`
	Rows  []export.Row `json:"rows"`
}

func (r topResult) text() string {
	var page text.Page
	page.Linef("%7s %7s %9s  %s", "self", "total", "samples", r.Event)

	for _, row := range r.Rows {
		// A function without a symbol is already named after its file, in brackets.
		name := row.Name
		if row.DSO != "" && !strings.HasPrefix(name, "[") {
			name += "  (" + path.Base(row.DSO) + ")"
		}
		page.Linef("%6.2f%% %6.2f%% %9d  %s", 100*row.SelfShare, 100*row.TotalShare, row.Samples, name)
	}
	return page.String()
}
