package vary_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
)

// script returns the sorted lines that perf prints for a recording, and whether it succeeds.
func script(t *testing.T, version, path, fields string) ([]string, bool) {
	args := []string{"script", "-f", "-G", "--ns", "--kallsyms=" + os.DevNull, "-F", fields, "-i", path}
	output, err := testenv.Perf(t, version, args...).Output()

	var lines []string
	for line := range strings.Lines(string(output)) {
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	slices.Sort(lines)
	return lines, err == nil
}

// perf can lose samples and exit with 0, so it reads a file only if it prints all of them.
func TestTheManifestNamesThePerfsThatReadEachFile(t *testing.T) {
	checkPerfColumn(t, testenv.Own(t, "6.1-callchain.data"))
}

func checkPerfColumn(t *testing.T, input string) {
	want, ok := script(t, "7.3", input, "tid,time,ip")
	if !ok || len(want) == 0 {
		t.Fatal("perf does not read the input")
	}
	wantPIDs, _ := script(t, "7.3", input, "pid,time,ip")

	dir := t.TempDir()
	must(write(input, dir))
	for _, row := range manifest(dir) {
		wanted := want
		if strings.Contains(row["note"], "exchanges pid and tid") {
			wanted = wantPIDs
		}

		for _, version := range testenv.PerfVersions {
			got, ok := script(t, version, filepath.Join(dir, row["file"]), "tid,time,ip")
			reads := ok && slices.Equal(got, wanted)
			listed := slices.Contains(strings.Split(row["perf"], ","), version)
			if reads != listed {
				t.Errorf("%s: perf %s is listed: %t; it succeeds: %t, with %d of %d samples",
					row["file"], version, listed, ok, len(got), len(wanted))
			}
		}
	}
}
