package export_test

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/records"
)

func TestTopCountsRecursionOnce(t *testing.T) {
	path := fixture{events: []string{"cycles"}, samples: []sample{at(0, 6, "main", "f", "f", "f"), at(0, 1, "main", "f", "g"), at(0, 1, "main")}}.write(t)
	out, _ := perfdump(t, 0, "top", path, "--symfs", filepath.Dir(path), "-n", "2")
	equal(t, "functions", out, `   self   total   samples  cycles
 75.00%  87.50%         1  f  (perf-7.map)
 12.50% 100.00%         1  main  (perf-7.map)
`)
	equal(t, "processes", collect(t, path, export.Options{Threads: true}).Top(export.ByProcess),
		[]export.Row{{Name: "app (7)", Samples: 3, Self: 8, Total: 8, SelfShare: 1, TotalShare: 1}})
}

// record runs a program of dir under perf, and returns the path of the recording.
func record(t *testing.T, version, dir string, args ...string) string {
	t.Helper()
	cmd := testenv.Perf(t, version, append([]string{"record", "-q", "-N", "--no-bpf-event", "-g", "-o", "perf.data"}, args...)...)
	cmd.Dir = dir
	testenv.Output(t, cmd)
	return filepath.Join(dir, "perf.data")
}

// discardedShare returns the share of samples whose callchain perf discards, because a broken frame pointer left an unknown marker in it.
func discardedShare(t *testing.T, path string) float64 {
	var all, discarded float64
	for s, _ := open(t, path, export.Options{}); s.Next(); all++ {
		if slices.ContainsFunc(s.Sample().Callchain, func(pc uint64) bool {
			return records.Context(pc) >= records.ContextMax && records.Context(pc).Mode() == 0
		}) {
			discarded++
		}
	}
	return discarded / all
}

func TestTopAgreesWithPerfReport(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	run(t, dir, testenv.Tool(t, "gcc"), "-O0", "-fno-omit-frame-pointer", "-pthread", "-o", "workload", testenv.Own(t, "workload.c"))
	for _, version := range testenv.PerfVersions {
		path := record(t, version, dir, "-e", "cpu-clock", "-c", "250000", "./workload", "60", "8000")
		out, _ := perfdump(t, 0, "top", "--json", "-n", "0", path)
		var top struct{ Rows []export.Row }
		check(t, json.Unmarshal([]byte(out), &top))
		rows := map[string]export.Row{}
		for _, row := range top.Rows {
			if _, ok := rows[row.Name]; !ok {
				rows[row.Name] = row
			}
		}
		report := testenv.Output(t, testenv.Perf(t, version, "report", "-i", path, "--stdio", "--children", "-g", "none", "-n", "--sort", "sym"))
		compared, discarded := 0, discardedShare(t, path)
		// Stripped libraries and the vDSO have addresses for names, and rare kernel functions may have aliases.
		for _, m := range regexp.MustCompile(`(?m)^ +([\d.]+)% +[\d.]+% +(\d+) +\[(.)\] ([a-z_]\S*)`).FindAllStringSubmatch(report, -1) {
			children, _ := strconv.ParseFloat(m[1], 64)
			samples, _ := strconv.ParseUint(m[2], 10, 64)
			name := m[4]
			if own := name == "spin" || name == "touch" || name == "descend" || name == "worker"; !own && (m[3] != "k" || samples < 5) {
				continue
			}
			compared++
			if row := rows[name]; row.Samples != samples || 100*row.TotalShare < children-0.011 || 100*(row.TotalShare-discarded) > children+0.011 {
				t.Errorf("perf %s has %q; got %+v", version, m[0], row)
			}
		}
		if compared < 4 {
			t.Errorf("perf %s reported too few functions:\n%s", version, report)
		}
	}
}
