package release

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/writer/edit"
	"github.com/goperfdata/go-perfdata/writer/textform"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Each fixture is what a release made of the recording that is stored beside it as NAME.perf.
// For a typed text it is the other way round.
func TestWhatAReleaseWroteStillOpensWhole(t *testing.T) {
	originals := must(filepath.Glob("testdata/v*/*.perf"))
	if len(originals) == 0 {
		t.Fatal("no fixtures")
	}
	for _, original := range originals {
		want := must(os.ReadFile(original))
		for _, path := range must(filepath.Glob(strings.TrimSuffix(original, "perf") + "*.*")) {
			stored := must(os.ReadFile(path))
			if filepath.Ext(path) == ".jsonl" {
				var out bytes.Buffer
				must(textform.Assemble(bytes.NewReader(stored), edit.Output{Writer: &out}))
				if stored = out.Bytes(); !bytes.Equal(stored, want) {
					t.Errorf("%s no longer gives its recording's bytes", path)
				}
			}
			if found, err := edit.Diff(must(perfdata.FromBytes(want, nil)), must(perfdata.FromBytes(stored, nil)), 3); len(found) > 0 || err != nil {
				t.Errorf("%s: %v, %v", path, found, err)
			}
		}
	}
}

// Each fixture was unwound and got its names from a release. NAME.folded has the stacks
// that perf 7.3 gives for the original recording with its binary.
func TestStoredStacksAndNamesStillRead(t *testing.T) {
	lists := must(filepath.Glob("testdata/v*/*.folded"))
	if len(lists) == 0 {
		t.Fatal("no fixtures")
	}

	for _, list := range lists {
		want := string(must(os.ReadFile(list)))
		for _, path := range must(filepath.Glob(strings.TrimSuffix(list, "folded") + "*.data")) {
			recording := must(filepath.Abs(path))
			got, _ := runPerfdump(t, 0, "export", recording, "--hermetic", "--format", "folded", "--weight", "samples", "-o", "-")
			if got != want {
				t.Errorf("%s has the stacks\n%s", path, got)
			}
		}
	}
}
