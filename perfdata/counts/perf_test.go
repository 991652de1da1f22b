package counts_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata/counts"
)

// csvCount matches a line of perf stat -x, up to the name of the event.
var csvCount = regexp.MustCompile(`(?m)^ *(.*,(?:task-clock|page-faults|cycles|instructions|(?:tool/)?\w+_time/?)(?::\w+)?),`)

// tableCount matches the value, unit and event in the table of perf stat.
var tableCount = regexp.MustCompile(`(?m)^ +([\d.]+) (msec|) +(task-clock|page-faults)`)

func csvLines(output string) (lines []string) {
	for _, match := range csvCount.FindAllStringSubmatch(output, -1) {
		lines = append(lines, match[1])
	}
	return lines
}

func perfStat(t *testing.T, version string, args ...string) []string {
	t.Helper()
	output, err := testenv.Perf(t, version, append([]string{"stat", "-x,"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("perf stat %v: %v\n%s", args, err, output)
	}
	return csvLines(string(output))
}

func TestOtherArchitecturesEqualTheirPerf(t *testing.T) {
	for _, arch := range []string{"arm64", "armhf", "ppc64el", "riscv64", "s390x"} {
		var want []string
		report := load(t, testenv.Own(t, "foreign/"+arch+"/stat.txt"))
		for _, match := range tableCount.FindAllStringSubmatch(string(report), -1) {
			want = append(want, strings.Join(match[1:], ","))
		}
		expect(t, load(t, testenv.Own(t, "foreign/"+arch+"/stat.data")), 0, want...)
	}
}

func TestMultiplexingEqualsPerfStatReport(t *testing.T) {
	for scale := range uint64(2) {
		data := build(t, header.LittleEndian, false, unevenTurns(scale)...)
		path := filepath.Join(t.TempDir(), "perf.data")
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		expect(t, data, 0, perfStat(t, "6.12", "report", "-i", path)...)
	}
}

func TestFreshRecordingsEqualPerf(t *testing.T) {
	for _, version := range testenv.PerfVersions {
		for name, c := range map[string]struct {
			by    counts.By
			flags []string
		}{
			"total":    {0, nil},
			"interval": {counts.ByInterval, []string{"-I", "20"}},
			"thread":   {counts.ByThread, []string{"--per-thread", "-p", strconv.Itoa(os.Getpid())}},
		} {
			t.Run(version+"/"+name, func(t *testing.T) {
				path := filepath.Join(t.TempDir(), "perf.data")
				record := []string{"record", "-o", path, "-e", "task-clock,page-faults"}
				printed := perfStat(t, version, slices.Concat(record, c.flags, []string{"--", "sleep", "0.05"})...)
				expect(t, load(t, path), c.by, printed...)

				// perf 7.3 cannot read its files, and 6.12 reports running totals for intervals.
				if version == "6.1" || (version == "6.12" && c.by != counts.ByInterval) {
					expect(t, load(t, path), c.by, perfStat(t, version, "report", "-i", path)...)
				}
			})
		}
	}
}
