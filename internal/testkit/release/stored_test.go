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

// Each fixture is what a release made of the perf recording that is stored beside it as NAME.perf.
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
