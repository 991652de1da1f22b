package session_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
)

const unknown = "[unknown]"

type place struct{ symbol, dso string }

// A row is a sample in the terms of perf script.
type row struct {
	comm, task, time, period, event, ip string
	at                                  place
	stack                               []place
	outermost                           string // the address that perf prints for the last frame
	strayMarker                         bool   // a broken frame pointer put a small negative number into the callchain
	afterExit                           bool   // a thread with this id has exited
}

var (
	headLine  = regexp.MustCompile(`^ *(.*?) +(-?\d+/-?\d+) +(?:(\d+\.\d{9}): +)?(?:(\d+) +)?(\S.*?): *(?: ([0-9a-f]+) (.*?) \(([/\[].*|[^()]*)\))?$`)
	frameLine = regexp.MustCompile(`^\t *([0-9a-f]+) (.*?) \(([/\[].*|[^()]*)\)$`)
)

// common returns the sample fields that all events have, since perf refuses to print any other.
func common(events []header.Event) header.SampleType {
	all := ^header.SampleType(0)
	for _, e := range events {
		all &= e.Attr.SampleType
	}
	return all
}

// perfRows runs perf script once for the sampled instructions and once for the stacks.
func perfRows(t *testing.T, version, path string, events []header.Event) (rows []row, err error) {
	fields := "comm,pid,tid,period,event,ip,sym,dso"
	if common(events)&header.SampleTime != 0 {
		fields += ",time"
	}
	args := []string{"script", "-f", "-i", path, "--ns", "--no-inline", "--no-itrace", "--max-stack", "8192", "-F", fields}
	out, err := testenv.Perf(t, version, append(args, "-G")...).Output()
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(out)) {
		m := headLine.FindStringSubmatch(strings.TrimSuffix(line, "\n"))
		if m == nil {
			t.Fatalf("perf printed %q", line)
		}
		rows = append(rows, row{comm: m[1], task: m[2], time: m[3], period: m[4], event: m[5], ip: m[6], at: place{m[7], m[8]}})
	}
	if !slices.ContainsFunc(events, func(e header.Event) bool { return e.Attr.SampleType&header.SampleCallchain != 0 }) {
		return rows, nil
	}
	i := -1
	for line := range strings.SplitSeq(testenv.Output(t, testenv.Perf(t, version, args...)), "\n") {
		if m := frameLine.FindStringSubmatch(line); m != nil {
			rows[i].stack, rows[i].outermost = append(rows[i].stack, place{m[2], m[3]}), m[1]
		} else if line != "" {
			i++
		}
	}
	return rows, nil
}

func ownRows(t *testing.T, f *perfdata.File, symbols bool) (rows []row) {
	exited := map[int32]bool{}
	s := session.New(f, &session.Options{Record: func(rec *records.Record) {
		var exit records.Exit
		if rec.Type() == records.TypeExit && exit.Decode(rec) == nil {
			exited[exit.TID] = true
		}
	}})
	defer s.Close()
	z := symbolize.New(s, &symbolize.Options{BuildIDCache: t.TempDir()})
	name := func(f session.Frame) place {
		p := place{unknown, unknown}
		if f.Map != nil {
			p.dso = f.Map.Object.Name
		}
		f.Return = false // perf script names a return address as it is, even if its call ends a function
		if symbols && z.Lookup(f) != nil {
			p.symbol = z.Lookup(f)[0].Function
		}
		return p
	}
	for s.Next() {
		x := s.Sample()
		r := row{
			comm: strings.TrimSpace(x.Comm), task: fmt.Sprint(x.PID, "/", x.TID), period: fmt.Sprint(x.Period),
			event: s.Events()[x.Event].Name, ip: fmt.Sprintf("%x", x.Record.IP), at: name(x.IP()), afterExit: exited[x.TID],
		}
		if common(s.Events())&header.SampleTime != 0 {
			r.time = fmt.Sprintf("%d.%09d", x.Time/1e9, x.Time%1e9)
		}
		r.strayMarker = slices.ContainsFunc(x.Callchain, func(pc uint64) bool {
			return records.Context(pc) >= records.ContextMax && records.Context(pc).Mode() == 0
		})
		for range x.Callchain.Frames() {
			for _, f := range x.AppendStack(nil) {
				r.stack = append(r.stack, name(f))
			}
			break
		}
		rows = append(rows, r)
	}
	return rows
}

// A difference is a deliberate departure from perf. It changes the rows so that they agree in that respect.
type difference func(own, perf *row)

func withoutSymbols(_, perf *row) {
	perf.at.symbol = unknown
	for i := range perf.stack {
		perf.stack[i].symbol = unknown
	}
}

// eachPlace applies a rule to the instruction and to every frame.
func eachPlace(rule func(own, perf *place)) difference {
	return func(own, perf *row) {
		rule(&own.at, &perf.at)
		for i := range min(len(own.stack), len(perf.stack)) {
			rule(&own.stack[i], &perf.stack[i])
		}
	}
}

func compare(t *testing.T, own, perf []row, differences ...difference) {
	t.Helper()
	if len(own) != len(perf) {
		t.Fatalf("%d samples, and perf has %d", len(own), len(perf))
	}
	// perf prints a sample when its deferred chain arrives, and so not in time order.
	for _, rows := range [][]row{own, perf} {
		slices.SortStableFunc(rows, func(a, b row) int { return strings.Compare(a.time+a.task, b.time+b.task) })
	}
	faults := map[string]int{}
	for i := range own {
		a, b := &own[i], &perf[i]
		for _, d := range differences {
			d(a, b)
		}
		check := func(what string, got, want any) {
			if got != want {
				if key := fmt.Sprintf("%s %v, and perf has %v", what, got, want); faults[key] == 0 && len(faults) < 4 {
					faults[key]++
					t.Errorf("%s %s at %s: %s", a.task, a.time, a.ip, key)
				}
			}
		}
		check("sample", [...]string{a.comm, a.task, a.time, a.period, a.event, a.ip}, [...]string{b.comm, b.task, b.time, b.period, b.event, b.ip})
		check("instruction", a.at, b.at)
		check("depth", len(a.stack), len(b.stack))
		for j := range min(len(a.stack), len(b.stack)) {
			check("frame", a.stack[j], b.stack[j])
		}
	}
}

func open(t *testing.T, path string) *perfdata.File {
	t.Helper()
	f, err := perfdata.Open(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	return f
}
