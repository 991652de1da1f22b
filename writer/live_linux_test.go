package writer_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
)

// The example has no checked output, since a machine may forbid perf_event_open. One that runs perf does not.
func TestPerfReadsWhatTheLiveExampleRecords(t *testing.T) {
	dir := t.TempDir()
	script := testenv.Perf(t, "7.3", "script", "-F", "comm,event,ip,dso", "-i", filepath.Join(dir, "live.data"))

	t.Chdir(dir)
	Example_recordLive()

	// The example touches 1,000 pages, which is more than its ring holds at once.
	var faults int
	for line := range strings.Lines(testenv.Output(t, script)) {
		words := strings.Fields(line)
		if words[0] != "live" || words[1] != "page-faults:u:" {
			t.Fatalf("perf shows %q", line)
		}
		if strings.Contains(line, "/writer.test") {
			faults++
		}
	}
	if faults < 1000 {
		t.Errorf("perf shows %d faults in the test program, want at least 1000", faults)
	}
}
