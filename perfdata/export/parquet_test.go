package export_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/records"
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

// schemaOfRelease1 is what DuckDB says of a file that release 1 wrote.
const schemaOfRelease1 = `parquetRow
host REQUIRED BYTE_ARRAY UTF8
event REQUIRED BYTE_ARRAY UTF8
time REQUIRED INT64 INT_64
wall_time OPTIONAL INT64 TIMESTAMP_MICROS
pid REQUIRED INT32 INT_32
tid REQUIRED INT32 INT_32
comm REQUIRED BYTE_ARRAY UTF8
cpu REQUIRED INT32 INT_32
period REQUIRED INT64 INT_64
ip REQUIRED INT64 UINT_64
symbol REQUIRED BYTE_ARRAY UTF8
dso REQUIRED BYTE_ARRAY UTF8
stack REQUIRED LIST
list REPEATED
element REQUIRED
address REQUIRED INT64 UINT_64
symbol REQUIRED BYTE_ARRAY UTF8
dso REQUIRED BYTE_ARRAY UTF8
fields REQUIRED MAP
key_value REPEATED
key REQUIRED BYTE_ARRAY UTF8
value REQUIRED BYTE_ARRAY UTF8
`

func TestParquetHasTheSchemaOfRelease1AndTheRowsOfJSON(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "duckdb")
	const (
		schema = "SELECT concat_ws(' ', name, repetition_type, type, converted_type) FROM parquet_schema('x.parquet')"
		fields = "SELECT bool_or(cardinality(fields) > 0) FROM 'x.parquet'"
		rows   = "SELECT event, comm, pid, tid, cpu, time, period, ip::UBIGINT," +
			" [(f.address::UBIGINT, f.symbol, f.dso) FOR f IN stack] FROM "
	)

	for _, name := range []string{"6.12-deep.data", "7.3-group-inherit.data", "6.12-tracepoint-pipe.data", "built-spe.data"} {
		dir := t.TempDir()
		path := testenv.Own(t, name)
		perfdump(t, 0, "export", "--lines", path, "-o", filepath.Join(dir, "x.parquet"))
		out, _ := perfdump(t, 0, "script", "--lines", "--json", path)
		check(t, os.WriteFile(filepath.Join(dir, "x.json"), []byte(out), 0o600))

		hasFields := fmt.Sprintln(strings.Contains(name, "tracepoint"))
		want := schemaOfRelease1 + hasFields + duckdb(t, dir, rows+"'x.json'")
		equal(t, name, duckdb(t, dir, schema+"; "+fields+"; "+rows+"'x.parquet'"), want)
	}
}

// There are enough frames here for a single core to start over, and for two row groups.
func TestParquetKeepsEachFramesNameOnAnyNumberOfCores(t *testing.T) {
	const files, rows, depth, fileSize = 3, 3000, 1000, 1 << 24
	addressAt := func(row, level int) uint64 {
		return uint64((1+level%files)*fileSize + row/40*depth + level)
	}
	fileOf := func(address uint64) string { return []string{"", "/a", "/b", "/c"}[address/fileSize] }

	var bodies []records.Body
	for i := range uint64(files) {
		bodies = append(bodies, userMap((i+1)*fileSize, fileOf((i+1)*fileSize)))
	}
	for row := range rows {
		s := &records.Sample{Misc: records.ModeUser, PID: 7, TID: 7, IP: addressAt(row, 1)}
		for level := range depth {
			s.Callchain = append(s.Callchain, addressAt(row, level))
		}
		bodies = append(bodies, s)
	}
	path := writeRecording(t, eventWith(header.SampleCallchain), bodies...)

	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var first []byte
	for _, cores := range []int{1, 2, 8} {
		runtime.GOMAXPROCS(cores)
		var out bytes.Buffer
		s, _ := open(t, path, export.Options{})
		check(t, export.Parquet(&out, s, nil))

		if cores == 1 {
			first = out.Bytes()
		} else if !bytes.Equal(out.Bytes(), first) {
			t.Errorf("the file differs on %d cores", cores)
		}
	}

	type frame struct {
		Address uint64 `parquet:"address"`
		DSO     string `parquet:"dso"`
	}
	type tableRow struct {
		IP    uint64  `parquet:"ip"`
		DSO   string  `parquet:"dso"`
		Stack []frame `parquet:"stack,list"`
	}
	reader := parquet.NewGenericReader[tableRow](bytes.NewReader(first))
	defer reader.Close()
	equal(t, "rows", reader.NumRows(), rows)

	// Reading is slow, so this checks the rows around the end of the first group.
	const start = 2600
	check(t, reader.SeekToRow(start))
	table := make([]tableRow, rows-start-1)
	_, err := reader.Read(table)
	check(t, err)

	for n, row := range table {
		i := start + n
		if row.IP != addressAt(i, 1) || row.DSO != fileOf(row.IP) || len(row.Stack) != depth {
			t.Fatalf("row %d is at %#x in %s, with %d frames", i, row.IP, row.DSO, len(row.Stack))
		}
		for level, f := range row.Stack {
			if f.Address != addressAt(i, level) || f.DSO != fileOf(f.Address) {
				t.Fatalf("row %d has the frame %+v at level %d", i, f, level)
			}
		}
	}
}
