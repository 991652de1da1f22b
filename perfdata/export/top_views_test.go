package export_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// figuresOf returns "NAME SELF TOTAL" for each row.
func figuresOf(rows ...export.Row) []string {
	var figures []string
	for _, row := range rows {
		figures = append(figures, fmt.Sprint(row.Name, " ", row.Self, " ", row.Total))
	}
	return figures
}

func rowsOfTop(t *testing.T, args ...string) []export.Row {
	t.Helper()
	out, _ := perfdump(t, 0, append([]string{"top", "--json", "--limit=0"}, args...)...)
	var result struct{ Rows []export.Row }
	check(t, json.Unmarshal([]byte(out), &result))
	return result.Rows
}

func TestCallersAndCalleesCountRecursionOnce(t *testing.T) {
	path := fixture{events: []string{"e", "other"}, samples: []sample{
		at(0, 1, "main", "f"),
		at(0, 10, "main", "f", "f", "f"),
		at(0, 100, "main", "g", "f", "g", "f", "leaf"),
		at(0, 1000, "main", "g"),
		at(0, 10000, "f"),
		at(1, 7, "elsewhere", "f"),
	}}.write(t)
	p := collect(t, path, export.Options{})

	callers, err := p.Callers("f")
	check(t, err)
	equal(t, "function", figuresOf(callers.Function), []string{"f 10011 10111"})
	equal(t, "callers", figuresOf(callers.Rows...), []string{"g 0 100", "main 1 11", "f 10 10"})
	equal(t, "share", callers.Rows[0].TotalShare, 100.0/11111)

	callees, err := p.Callees("f")
	check(t, err)
	equal(t, "callees", figuresOf(callees.Rows...), []string{"leaf 100 100", "g 0 100", "f 10 10"})

	equal(t, "command", rowsOfTop(t, path, "--symfs", filepath.Dir(path), "--callees", "f"), callees.Rows)
}

func TestFunctionIsFoundByAnyOfItsNames(t *testing.T) {
	path := fixture{events: []string{"e"}, samples: []sample{
		at(0, 1, "one", "_ZN2ns5parseEi"),
		at(0, 10, "two", "_ZN2ns5parseEd"),
		at(0, 100, "three", "_ZN2ns4onlyEv"),
		at(0, 1000, "four", "twin", "k:twin"),
	}}.write(t)
	callers := func(status int, args ...string) string {
		t.Helper()
		out, messages := perfdump(t, status, append([]string{"top", path, "--symfs", filepath.Dir(path), "--callers"}, args...)...)
		return out + messages
	}

	// The text has short names, but a full one still means one overload.
	for _, name := range []string{"ns::parse(int)", "_ZN2ns5parseEi"} {
		text := callers(0, name)
		contains(t, text, " one ")
		equal(t, name+" has the caller of an overload", strings.Contains(text, "two"), false)
	}
	contains(t, callers(0, "ns::parse"), " one ", " two ")
	contains(t, callers(0, "ns::only", "--json"), `"three"`)
	contains(t, callers(0, "twin  (perf-7.map)"), " four ")

	contains(t, callers(2, "ns::parse", "--json"), "could mean", "ns::parse(int)", "ns::parse(double)")
	contains(t, callers(2, "twin"), "could mean", "perf-7.map)")
	contains(t, callers(2, "prase"), "no sample has")
	contains(t, callers(2, "parze"), "nearest", "ns::parse")
	contains(t, callers(2, "one", "--by", "cpu"), "--by cpu")
}

// memoryRecording has loads from two levels of memory, and a store without a latency.
func memoryRecording(t *testing.T) string {
	const (
		load, store    = 2, 4
		hit            = 2 << 5
		l1, ram        = 1 << 33, 13 << 33
		snoopMiss      = 8 << 19
		otherLatencies = 0x0005_0006 << 32
	)
	attr := header.Attr{
		SamplePeriod: 1000,
		SampleType:   header.SampleIP | header.SampleTID | header.SampleCPU | header.SampleWeightStruct | header.SampleDataSrc,
	}
	access := func(cpu int32, source records.DataSrc, latency records.Weight) records.Body {
		return &records.Sample{Misc: records.ModeUser, PID: 7, TID: 7, CPU: cpu, DataSrc: source, Weight: latency | otherLatencies}
	}

	data, err := writer.Marshal(perfdata.Meta{Events: []header.Event{{Name: "mem", Attr: attr}}}, nil,
		access(0, load|hit|l1, 4),
		access(0, load|hit|l1|snoopMiss, 6),
		access(0, store|hit|l1, 0),
		access(3, load|hit|ram, 300),
	)
	check(t, err)
	path := filepath.Join(t.TempDir(), "perf.data")
	check(t, os.WriteFile(path, data, 0o600))
	return path
}

func TestTopByFieldsOfTheSample(t *testing.T) {
	path := memoryRecording(t)
	equal(t, "sources", figuresOf(rowsOfTop(t, path, "--by=data-source")...), []string{"RAM hit 300 300", "L1 hit 11 11"})
	equal(t, "CPUs", figuresOf(rowsOfTop(t, path, "--by=cpu")...), []string{"CPU 0 3000 3000", "CPU 3 1000 1000"})

	plain := testenv.Own(t, "6.1-small.data")
	for by, advice := range map[string]string{"cpu": "--sample-cpu", "data-source": "perf mem record"} {
		_, messages := perfdump(t, 1, "top", plain, "--by", by)
		contains(t, messages, advice)
	}
}

// reportedPeriods returns the periods of perf report, by the part of each sort key that a pattern's group matches.
func reportedPeriods(t *testing.T, path, key, pattern string, flags ...string) map[string]uint64 {
	t.Helper()
	args := []string{"report", "-f", "-q", "--stdio", "--no-children", "-g", "none", "-i", path, "-F", "period," + key, "--sort", key}
	out := testenv.Output(t, testenv.Perf(t, "6.12", append(args, flags...)...))

	periods := map[string]uint64{}
	for _, match := range regexp.MustCompile(`(?m)^ *(\d+) +`+pattern).FindAllStringSubmatch(out, -1) {
		period, err := strconv.ParseUint(match[1], 10, 64)
		check(t, err)
		periods[match[2]] += period
	}
	if len(periods) == 0 {
		t.Fatalf("no rows in:\n%s", out)
	}
	return periods
}

// ownPeriods is the same for the rows of top.
func ownPeriods(rows []export.Row, pattern string) map[string]uint64 {
	part := regexp.MustCompile(pattern)
	periods := map[string]uint64{}
	for _, row := range rows {
		if match := part.FindStringSubmatch(row.Name); match != nil && row.Self > 0 {
			periods[match[1]] += row.Self
		}
	}
	return periods
}

func TestTopViewsEqualPerfReport(t *testing.T) {
	dir := t.TempDir()
	program := filepath.Join(dir, "workload")
	path := filepath.Join(dir, "perf.data")
	run(t, dir, testenv.Tool(t, "gcc"), "-O0", "-g", "-pthread", "-o", program, testenv.Own(t, "workload.c"))
	testenv.Output(t, testenv.Perf(t, "6.12", "record", "-q", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-g", "--sample-cpu",
		"-o", path, program))

	// perf's key pid is the thread.
	equal(t, "threads", ownPeriods(rowsOfTop(t, path, "--by=thread"), `\((\d+)\)$`), reportedPeriods(t, path, "pid", `(\d+):`))
	equal(t, "CPUs", ownPeriods(rowsOfTop(t, path, "--by=cpu"), `(\d+)`), reportedPeriods(t, path, "cpu", `0*(\d+)`))

	const line = `(workload\.c:\d+)`
	equal(t, "lines", ownPeriods(rowsOfTop(t, path, "--by=line"), line), reportedPeriods(t, path, "srcline", line))

	// The key parent is the innermost frame that matches, so these rows are the periods of spin by its caller.
	const callers = `(descend|worker|main)`
	want := reportedPeriods(t, path, "parent,symbol", callers+` +\[\.\] spin\b`, "--parent=^"+callers+"$")
	equal(t, "callers", ownPeriods(rowsOfTop(t, path, "--callers=spin"), "^"+callers+"$"), want)
}

func TestTopByDataSourceEqualsPerfReport(t *testing.T) {
	path := testenv.Public(t, "quipper/perf.data.weight_struct")
	const level = `(\S.*\S)`
	want := reportedPeriods(t, path, "mem", level, "--mem-mode")
	equal(t, "latencies", ownPeriods(rowsOfTop(t, path, "--by=data-source"), level), want)
}
