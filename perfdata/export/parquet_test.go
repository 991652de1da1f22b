package export_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata/export"
)

func duckdb(t *testing.T, dir, query string) string {
	t.Helper()
	return run(t, dir, testenv.Tool(t, "duckdb"), "-init", os.DevNull, "-csv", "-noheader", "-c", "SET autoinstall_known_extensions=false; "+query)
}

func TestDuckDBReadsFilesAsOneTable(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "duckdb")
	dir := t.TempDir()
	want := ""
	for _, r := range testenv.Recordings(t) {
		// Stacks, no samples at all, tracepoints, and a clock.
		if !slices.Contains([]string{"6.1-callchain.data", "6.1-stat.data", "6.1-tracepoint.data", "6.12-switch.data"}, r.Name) {
			continue
		}
		perfdump(t, 0, "export", r.Path, "-o", filepath.Join(dir, r.Name+".parquet"))
		out, _ := perfdump(t, 0, "script", "--json", r.Path)
		check(t, os.WriteFile(filepath.Join(dir, r.Name+".json"), []byte(out), 0o600))
		if r.Name == "6.12-switch.data" {
			want += fmt.Sprintf("%d,%[1]d\n", r.Samples)
		} else if r.Samples > 0 {
			want += fmt.Sprintf("%d,0\n", r.Samples)
		}
	}
	lines := func(s string) []string { return slices.Sorted(strings.Lines(s)) }
	equal(t, "rows, and those with a wall time", lines(duckdb(t, dir, "SELECT count(*), count(wall_time) FROM '*.parquet' GROUP BY filename")), lines(want))
	const columns = "SELECT event, comm, pid, tid, cpu, time, period, len(stack), stack[1].dso, stack[-1].symbol FROM "
	equal(t, "JSON against Parquet", lines(duckdb(t, dir, columns+"'*.json'")), lines(duckdb(t, dir, columns+"'*.parquet'")))

	path := testenv.Own(t, "6.1-tracepoint.data")
	script := testenv.Output(t, testenv.Perf(t, "6.1", "script", "-f", "-i", path, "-F", "pid,event,trace"))
	want = ""
	for _, m := range regexp.MustCompile(`(\d+) +sched:sched_process_exec: filename=(\S+) pid=(\d+)`).FindAllStringSubmatch(script, -1) {
		want += strings.Join(m[1:], ",") + "\n"
	}
	contains(t, want, "workload")
	for _, files := range []string{"'*.parquet'", "'6.1-tracepoint.data.json'"} {
		equal(t, files, duckdb(t, dir, "SELECT pid, fields['filename'], fields['pid'] FROM "+files+" WHERE event = 'sched:sched_process_exec' ORDER BY time"), want)
	}
}

func TestTracepointFieldNamedPIDStaysApart(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "duckdb")
	dir := t.TempDir()
	// A parent wakes its new child, so the field is not the sample's pid.
	path := record(t, "6.12", dir, "-e", "sched:sched_wakeup_new", "sh", "-c", "true & echo $$,$! >pids; wait")
	want, err := os.ReadFile(filepath.Join(dir, "pids"))
	check(t, err)
	perfdump(t, 0, "export", path, "-o", filepath.Join(dir, "x.parquet"))
	out, _ := perfdump(t, 0, "script", "--json", path)
	check(t, os.WriteFile(filepath.Join(dir, "x.json"), []byte(out), 0o600))
	for _, file := range []string{"'x.parquet'", "'x.json'"} {
		equal(t, file, duckdb(t, dir, "SELECT pid, fields['pid'] FROM "+file), string(want))
	}
}

func TestParquetWallTimeAndHostArePerfs(t *testing.T) {
	dir, path := t.TempDir(), testenv.Own(t, "6.12-switch.data")
	script := testenv.Perf(t, "6.12", "script", "-f", "-i", path, "-F", "tod")
	script.Env = append(script.Env, "TZ=UTC")
	host := regexp.MustCompile(`hostname : (\S+)`).FindStringSubmatch(testenv.Output(t, testenv.Perf(t, "6.12", "report", "-f", "--header-only", "-i", path)))[1]
	want := ""
	for line := range strings.Lines(testenv.Output(t, script)) {
		wall, err := time.Parse(time.DateTime, strings.TrimSpace(line))
		check(t, err)
		want += fmt.Sprintf("%s,%d\n", host, wall.UnixMicro())
	}
	perfdump(t, 0, "export", path, "-o", filepath.Join(dir, "x.parquet"))
	equal(t, "host and time", duckdb(t, dir, "SELECT host, epoch_us(wall_time) FROM 'x.parquet'"), want)
}

func TestParquetEndsRowGroupsByStackSize(t *testing.T) {
	t.Parallel()
	const rows, depth = 3500, 1000
	s, opts := open(t, fixture{events: []string{"cycles"}, samples: slices.Repeat([]sample{at(0, 1, slices.Repeat([]string{"f"}, depth)...)}, rows)}.write(t), export.Options{})
	var w bytes.Buffer
	check(t, export.Parquet(&w, s, opts))
	f, err := parquet.OpenFile(bytes.NewReader(w.Bytes()), int64(w.Len()))
	check(t, err)
	if len(f.RowGroups()) < 2 || f.NumRows() != rows {
		t.Errorf("%d rows in %d groups", f.NumRows(), len(f.RowGroups()))
	}
}
