package inspect_test

import (
	"io"
	"testing"

	"github.com/goperfdata/go-perfdata/cmd/perfdump/internal/inspect"
	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/internal/testkit/generate"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/writer"
	"github.com/goperfdata/go-perfdata/writer/edit"
	"github.com/goperfdata/go-perfdata/writer/shrink"
)

// checkCandidates shrinks f to two samples, and examines every candidate on the way.
// It may gain no fault, and no perf that read f may refuse it.
func checkCandidates(t *testing.T, f *perfdata.File, keepContainer bool) {
	original, err := inspect.Examine(f)
	if err != nil {
		t.Fatal(err)
	}
	container := containerOf(t, f)

	test := func(path string) (bool, error) {
		candidate, err := perfdata.Open(path, nil)
		if err != nil {
			return false, err
		}
		defer candidate.Close()

		c, err := inspect.Examine(candidate)
		if err != nil {
			return false, err
		}
		if len(c.Faults) > 0 {
			t.Fatalf("a candidate has faults: %v", c.Faults)
		}

		// An older perf takes larger attrs from a pipe than from a file.
		sameMode := containerOf(t, candidate).pipe == container.pipe
		for i, verdict := range c.Perf {
			mustRead := !original.Perf[i].Refuses && (sameMode || i == len(c.Perf)-1)
			if mustRead && verdict.Refuses {
				t.Fatalf("perf refuses a candidate: %+v", verdict)
			}
		}

		if keepContainer && containerOf(t, candidate) != container {
			return false, nil
		}
		return c.Samples >= min(2, original.Samples) && c.Records > 0, nil
	}

	out := edit.Output{Writer: io.Discard}
	if keepContainer {
		out = edit.Output{Path: t.TempDir() + "/out"}
	}
	if _, err := shrink.Reduce(t.Context(), f, out, test, nil); err != nil {
		t.Fatal(err)
	}
}

type containerKind struct{ pipe, directory, compressed bool }

func containerOf(t *testing.T, f *perfdata.File) containerKind {
	layout, err := f.Layout()
	if err != nil {
		t.Fatal(err)
	}
	compressed := f.Meta().Features.Has(features.IDCompressed)
	return containerKind{pipe: layout.Pipe(), directory: layout.Dir != "", compressed: compressed}
}

func TestEveryCandidateOfShrinkIsValid(t *testing.T) {
	for _, name := range []string{
		"6.1-group.data", "6.1-two-events.data", "6.1-stat.data", "6.12-dwarf.data", "6.12-read-records.data",
		"6.12-threads.data", "6.12-tracepoint-pipe.data", "6.12-zstd-pipe.data", "7.3-defer-zstd.data",
		"7.3-group-inherit.data", "7.3-threads-zstd.data", "7.3-zstd-pipe.data",
		"built-big-endian-zstd.data", "built-branch-counters.data", "built-spe.data",
	} {
		t.Run(name, func(t *testing.T) {
			f := open(t, testenv.Own(t, name))
			checkCandidates(t, f, false)
			if containerOf(t, f) != (containerKind{}) {
				checkCandidates(t, f, true)
			}
		})
	}

	generate.Each(t, 6, func(t *testing.T, r *generate.Recording) {
		checkCandidates(t, r.Open(t, &writer.Options{Pipe: r.Seed%2 == 0}), true)
	})
}
