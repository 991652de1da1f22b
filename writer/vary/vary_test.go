package vary_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer/vary"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func write(path, dir string) (*vary.Result, error) {
	f := must(perfdata.Open(path, nil))
	defer f.Close()
	return vary.Write(f, dir, nil)
}

// manifest returns the rows of a folder's manifest, each by the names of the columns.
func manifest(dir string) []map[string]string {
	lines := strings.Split(strings.TrimSpace(string(must(os.ReadFile(filepath.Join(dir, "manifest.tsv"))))), "\n")
	names := strings.Split(lines[0], "\t")

	var rows []map[string]string
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, cell := range strings.Split(line, "\t") {
			row[names[i]] = cell
		}
		rows = append(rows, row)
	}
	return rows
}

// samplesOf returns a sorted line for each sample.
func samplesOf(t *testing.T, path string) []string {
	f := must(perfdata.Open(path, nil))
	defer f.Close()

	var lines []string
	var s records.Sample
	for rec := range testenv.Each(t, f.Records(perfdata.FileOrder)) {
		if rec.Type() == records.TypeSample {
			must(0, s.Decode(rec))
			lines = append(lines, fmt.Sprint(s.Event, s.IP, s.PID, s.TID, s.Time, []uint64(s.Callchain)))
		}
	}
	slices.Sort(lines)
	return lines
}

func TestEveryShapeHasTheSamplesOfTheInput(t *testing.T) {
	skippedByInput := map[string][]string{
		"6.1-callchain.data":        nil,
		"6.12-tracepoint-pipe.data": {"id-none.data"},
		"6.1-group.data":            {"id-none.data"},
	}
	recordings := testenv.Recordings(t)

	for name, wantSkipped := range skippedByInput {
		t.Run(name, func(t *testing.T) {
			input := recordings[slices.IndexFunc(recordings, func(r testenv.Recording) bool { return r.Name == name })]
			dir := t.TempDir()
			result := must(write(input.Path, dir))

			var skipped []string
			for _, s := range result.Skipped {
				skipped = append(skipped, s.Name)
			}
			if !slices.Equal(skipped, wantSkipped) {
				t.Errorf("skipped %v, want %v", result.Skipped, wantSkipped)
			}

			want := samplesOf(t, input.Path)
			digests := map[string]bool{}
			for _, row := range manifest(dir) {
				digests[row["sha256"]] = true
				if row["samples"] != fmt.Sprint(input.Samples) || row["checksum"] != fmt.Sprintf("%016x", input.Checksum) {
					t.Errorf("%v: want %d samples and checksum %x", row, input.Samples, input.Checksum)
				}
				if diff := cmp.Diff(want, samplesOf(t, filepath.Join(dir, row["file"]))); diff != "" {
					t.Errorf("%s (-want +got):\n%.500s", row["file"], diff)
				}
			}
			if len(digests) < 28 {
				t.Errorf("only %d files differ", len(digests))
			}
		})
	}
}

// contentOf returns the bytes of all files below dir, by path.
func contentOf(dir string) map[string]string {
	content := map[string]string{}
	must(0, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content[path] = string(must(os.ReadFile(path)))
		}
		return err
	}))
	return content
}

func TestOtherFilesAreNeverHarmed(t *testing.T) {
	input := testenv.Own(t, "6.1-small.data")
	dir := t.TempDir()
	must(0, os.WriteFile(filepath.Join(dir, "notes.txt"), []byte("mine"), 0o600))
	must(write(input, dir))
	first := contentOf(dir)

	must(write(input, dir))
	if !cmp.Equal(first, contentOf(dir)) || first[filepath.Join(dir, "notes.txt")] != "mine" {
		t.Error("a second run changed the folder")
	}
	if _, err := write(filepath.Join(dir, "file.data"), dir); err == nil {
		t.Error("the input was replaced")
	}

	for _, name := range []string{"pipe.data", "manifest.tsv", "directory.data/notes.txt"} {
		path := filepath.Join(dir, name)
		must(0, os.WriteFile(path, []byte("mine"), 0o600))
		before := contentOf(dir)

		_, err := write(input, dir)
		if err == nil || !strings.Contains(err.Error(), "in the way") || !cmp.Equal(before, contentOf(dir)) {
			t.Errorf("with another's %s: the error is %v, or the folder has changed", name, err)
		}
		must(0, os.WriteFile(path, []byte(first[path]), 0o600))
	}
}

func TestAShapeOfAnEarlierInputDoesNotStay(t *testing.T) {
	dir := t.TempDir()
	must(write(testenv.Own(t, "6.1-small.data"), dir))
	stale := filepath.Join(dir, "id-none.data")
	must(os.Stat(stale))

	must(write(testenv.Own(t, "6.1-two-events.data"), dir))
	if _, err := os.Stat(stale); err == nil {
		t.Error("id-none.data is still there")
	}
}

func TestFilesArePrivateByDefault(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such modes")
	}
	dir := t.TempDir()
	must(write(testenv.Own(t, "6.1-small.data"), dir))
	for path := range contentOf(dir) {
		if mode := must(os.Stat(path)).Mode().Perm(); mode != 0o600 {
			t.Errorf("%s has mode %v", path, mode)
		}
	}
}

func TestDamagedInputWritesNothing(t *testing.T) {
	dir := t.TempDir()
	_, err := write(testenv.Own(t, "6.12-killed.data"), dir)
	if err == nil || len(must(os.ReadDir(dir))) > 0 {
		t.Errorf("the error is %v, or something was written", err)
	}
}
