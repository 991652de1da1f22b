package edit_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// openMany opens so many recordings of a kind.
func (k mergeKind) openMany(tb testing.TB, count int, opts *perfdata.Options) []*perfdata.File {
	var files []*perfdata.File
	for n := range count {
		f, err := perfdata.FromBytes(k.recording(tb, n), opts)
		if err != nil {
			tb.Fatal(err)
		}
		tb.Cleanup(func() { f.Close() })
		files = append(files, f)
	}
	return files
}

func TestMergeOfManyCompressedInputsIsThatOfPlainOnes(t *testing.T) {
	const inputs = 9
	plain := mergeKind{processes: 3, samples: 600, overlap: true}
	compressed := plain
	compressed.zstd = 1

	dir := t.TempDir()
	merged := func(kind mergeKind) []byte {
		var out bytes.Buffer
		files := kind.openMany(t, inputs, &perfdata.Options{TempDir: dir})
		if _, err := edit.Merge(files, edit.Output{Writer: &out}, nil); err != nil {
			t.Fatal(err)
		}
		return out.Bytes()
	}
	got := merged(compressed)
	if !bytes.Equal(got, merged(plain)) {
		t.Error("the outputs differ")
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}

	f, err := perfdata.FromBytes(got, nil)
	if err != nil {
		t.Fatal(err)
	}
	var samples int
	var last uint64
	for rec := range testenv.Each(t, f.Records(perfdata.FileOrder)) {
		if rec.Type() != records.TypeSample {
			continue
		}
		when, _ := rec.Time()
		if when < last {
			t.Fatalf("time %d follows %d", when, last)
		}
		last = when
		samples++
	}
	if samples != inputs*plain.samples {
		t.Errorf("%d samples", samples)
	}
}

func TestMergeNeedsATemporaryFileOnlyForCompressedInputsThatOverlap(t *testing.T) {
	missing := &perfdata.Options{TempDir: filepath.Join(t.TempDir(), "missing")}
	for _, kind := range []mergeKind{
		{processes: 1, samples: 600, overlap: true},
		{processes: 1, samples: 600, zstd: 1},
		{processes: 1, samples: 600, zstd: 1, overlap: true},
	} {
		_, err := edit.Merge(kind.openMany(t, 6, missing), edit.Output{Writer: io.Discard}, &edit.Options{Mode: edit.PipeMode})
		if needsFile := kind.overlap && kind.zstd != 0; needsFile != errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%+v: %v", kind, err)
		}
	}
}

func TestMergeComparesTheClocksThatAreFurthestApart(t *testing.T) {
	started := func(after time.Duration) string {
		meta := clockEvent(0, 0)
		if err := meta.Features.Put(&features.ClockData{Version: 1, WallNS: uint64(time.Hour + after)}); err != nil {
			t.Fatal(err)
		}
		return fixture(t, meta, &records.Sample{Time: 1})
	}
	unknown := fixture(t, clockEvent(0, 0), &records.Sample{Time: 1})

	for _, step := range []time.Duration{40 * time.Second, -40 * time.Second} {
		if _, err := merge(t, unknown, started(0), started(step), started(step/2)); err != nil {
			t.Error(err)
		}
		_, err := merge(t, unknown, started(0), started(step), started(0), started(-step))
		if err == nil || !strings.Contains(err.Error(), "different boots or clocks") {
			t.Errorf("got %v", err)
		}
	}
}

func TestMergeComparesTheNamesOfAProcessInEachPair(t *testing.T) {
	// The process has each name for 10 ns, from the start.
	named := func(start uint64, names ...string) string {
		var bodies []records.Body
		for _, name := range names {
			bodies = append(bodies, &records.Comm{PID: 7, TID: 7, Comm: []byte(name), SampleID: records.SampleID{Time: start}})
			start += 10
		}
		return fixture(t, clockEvent(0, 0), append(bodies, &records.Sample{PID: 7, TID: 7, Time: start})...)
	}

	if _, err := merge(t, named(1, "a", "b"), named(1, "b", "c"), named(1, "c", "a"), named(50, "d")); err != nil {
		t.Errorf("each two that overlap have a name in common: %v", err)
	}

	first, second := named(15, "a"), named(5, "b", "b")
	_, err := merge(t, named(1, "a", "b", "c"), first, named(50, "d"), second)
	want := fmt.Sprintf("cannot merge %s and %s", first, second)
	if err == nil || !strings.HasPrefix(err.Error(), want) || !strings.HasSuffix(err.Error(), `"a" in one and "b" in the other`) {
		t.Errorf("got %v", err)
	}
}
