package tracefmt

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
)

func TestMostFormatsOfTheRunningKernelCompile(t *testing.T) {
	testenv.Perf(t, "7.3") // a machine that runs perf has tracefs
	paths, err := filepath.Glob("/sys/kernel/tracing/events/*/*/format")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no formats in tracefs: %v", err)
	}

	system := System{Name: "all"}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		system.Formats = append(system.Formats, string(text))
	}

	compiled := 0
	for _, format := range reparse(t, &Data{Systems: []System{system}}).formats {
		if _, err := format.compiled(); err != nil {
			t.Logf("%s: %v", format.Name, err)
		} else {
			compiled++
		}
	}

	t.Logf("%d of %d formats compile", compiled, len(paths))
	if 100*compiled < 95*len(paths) {
		t.Error("that is less than 95%")
	}
}

// reparse returns what Parse makes of data that was built by hand.
func reparse(t testing.TB, built *Data) *Data {
	t.Helper()
	encoded, err := built.Append(nil)
	if err != nil {
		t.Fatal(err)
	}
	data, err := Parse(encoded)
	if err != nil {
		t.Fatal(err)
	}
	return data
}
