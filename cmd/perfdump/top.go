package main

import (
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/text"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// topFlags are the flags of top.
type topFlags struct {
	sampleFlags
	by               string
	limit            int
	callers, callees string
}

var groupingByName = map[string]export.Grouping{
	"function":    export.ByFunction,
	"process":     export.ByProcess,
	"library":     export.ByLibrary,
	"thread":      export.ByThread,
	"line":        export.ByLine,
	"cpu":         export.ByCPU,
	"data-source": export.ByDataSource,
}

func (a *app) topCommand() *cobra.Command {
	var flags topFlags
	cmd := a.command(
		"top FILE",
		"Show the hottest functions, lines, threads or libraries, or who calls a function",
		"perfdump top perf.data --by library\nperfdump top --comm nginx --callers malloc",
		func(args []string) error { return a.top(args[0], &flags) },
	)

	flags.add(cmd)
	f := cmd.Flags()
	f.StringVar(&flags.by, "by", "function", "add up by `function`, line, library, process, thread, cpu or data-source")
	f.StringVar(&flags.callers, "callers", "", "show the functions that call `FUNC`")
	f.StringVar(&flags.callees, "callees", "", "show the functions that `FUNC` calls")
	cmd.MarkFlagsMutuallyExclusive("callers", "callees")
	f.IntVarP(&flags.limit, "limit", "n", 20, "show `N` rows, or all if it is 0")
	return cmd
}

func (a *app) top(file string, flags *topFlags) error {
	by, err := choose("by", flags.by, groupingByName)
	if err != nil {
		return err
	}

	showsCalls := flags.callers != "" || flags.callees != ""
	if showsCalls && by != export.ByFunction {
		return usagef("--callers and --callees show functions, and do not go with --by %s", flags.by)
	}

	flags.progress = true
	flags.shortNames = !a.json
	flags.askOnlyFor(by)

	return a.withSession(file, &flags.sampleFlags, func(s *session.Session, opts *export.Options) error {
		var result topResult
		var err error
		switch {
		case showsCalls:
			result, err = a.topCalls(s, opts, flags)
		case flags.ranksWaits(by):
			result, err = a.topWaits(s, opts, by)
		default:
			result, err = a.topRows(s, opts, by)
		}
		if err != nil {
			return err
		}

		if flags.limit > 0 && len(result.Rows) > flags.limit {
			result.Rows = result.Rows[:flags.limit]
		}
		if err := show(a, result, result.text); err != nil {
			return err
		}
		if !a.json {
			a.say(result.hint)
		}
		return nil
	})
}

// askOnlyFor sets the options that the rows of a grouping need, and spares the work that they do not.
func (f *topFlags) askOnlyFor(by export.Grouping) {
	switch by {
	case export.ByFunction:
	case export.ByLine:
		f.symbols.Lines = true
	case export.ByLibrary:
		f.unnamed = true
	default:
		f.export.Threads = true
		f.unnamed = true
		f.stackless = true
		f.noSymbols = true // no row needs a file
	}
}

func (a *app) topRows(s *session.Session, opts *export.Options, by export.Grouping) (topResult, error) {
	ranking, err := export.Rank(s, opts, by)
	a.bar.clear()
	if err != nil {
		return topResult{}, err
	}

	result := topResult{Event: a.shownEvent(ranking.Events), Rows: ranking.Rows}
	if by == export.ByDataSource {
		result.remark = ", by latency"
	}
	return result, nil
}

// topWaits ranks the code that waits, rather than the scheduler.
func (a *app) topWaits(s *session.Session, opts *export.Options, by export.Grouping) (topResult, error) {
	whole, err := a.collect(s, opts)
	if err != nil {
		return topResult{}, err
	}
	waits, err := withoutKernelFrames(whole)
	if err != nil {
		return topResult{}, err
	}

	result := topResult{Event: a.shownEvent(whole.Events()), Rows: waits.Top(by)}
	if len(result.Rows) > 0 {
		result.hint = waitRowsHint
	}
	return result, nil
}

func (a *app) topCalls(s *session.Session, opts *export.Options, flags *topFlags) (topResult, error) {
	profile, err := a.collect(s, opts)
	if err != nil {
		return topResult{}, err
	}

	// Without samples, it is not the name that is wrong, and a warning says what is.
	result := topResult{Event: a.shownEvent(profile.Events()), Rows: []export.Row{}}
	if len(profile.Top(export.ByProcess)) == 0 {
		return result, nil
	}

	var calls export.Calls
	if flags.callers != "" {
		result.relation = "is called by"
		calls, err = profile.Callers(flags.callers)
	} else {
		result.relation = "calls"
		calls, err = profile.Callees(flags.callees)
	}
	if err != nil {
		return topResult{}, usageError{error: err}
	}

	hasStacks := slices.ContainsFunc(s.Events(), func(e header.Event) bool {
		return e.Attr.SampleType&header.SampleCallchain != 0
	})
	if len(calls.Rows) == 0 && !hasStacks {
		a.say("the samples have no stacks; perf record -g adds them")
	}

	result.Function = &calls.Function
	result.Rows = calls.Rows
	return result, nil
}

// shownEvent returns the event that the rows are of, and names the others.
func (a *app) shownEvent(events []string) string {
	if len(events) == 0 {
		return ""
	}
	a.sayEventsLeftOut(events)
	return events[0]
}

// A topResult is what top prints.
type topResult struct {
	Event    string       `json:"event"`
	Function *export.Row  `json:"function,omitempty"` // the one whose callers or callees the rows are
	Rows     []export.Row `json:"rows"`

	remark   string // follows the event in the heading
	relation string // what Function has to do with the rows
	hint     string // is said after the text
}

func (r topResult) text() string {
	var page text.Page
	page.Linef("%7s %7s %9s  %s%s", "self", "total", "samples", r.Event, r.remark)

	indent := ""
	if r.Function != nil {
		addRow(&page, r.Function, rowName(r.Function)+" "+r.relation+":")
		indent = "  "
	}
	for _, row := range r.Rows {
		addRow(&page, &row, indent+rowName(&row))
	}
	return page.String()
}

func addRow(page *text.Page, row *export.Row, name string) {
	page.Linef("%6.2f%% %6.2f%% %9d  %s", 100*row.SelfShare, 100*row.TotalShare, row.Samples, name)
}

func rowName(row *export.Row) string { return nameWithFile(row.Name, row.DSO) }

// nameWithFile returns text such as "memcpy  (libc.so.6)".
func nameWithFile(name, dso string) string {
	// A function without a symbol is already named after its file, in brackets.
	if dso == "" || strings.HasPrefix(name, "[") {
		return name
	}
	return name + "  (" + path.Base(dso) + ")"
}
