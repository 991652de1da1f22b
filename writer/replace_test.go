package writer_test

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/writer"
)

// A tree maps the paths of files to their content.
type tree map[string]string

func readTree(root string) tree {
	files := tree{}
	must(0, fs.WalkDir(os.DirFS(root), ".", func(name string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			files[name] = string(must(os.ReadFile(filepath.Join(root, name))))
		}
		return err
	}))
	return files
}

func (files tree) write(root string) {
	for name, content := range files {
		path := filepath.Join(root, name)
		must(0, os.MkdirAll(filepath.Dir(path), 0o700))
		must(0, os.WriteFile(path, []byte(content), 0o600))
	}
}

func (files tree) with(name, content string) tree {
	more := maps.Clone(files)
	more[name] = content
	return more
}

// startDirectoryCopy writes all of a directory recording to path, but does not close it.
func startDirectoryCopy(t *testing.T, from, path string) (*writer.Writer, error) {
	f := open(t, from)
	w, err := writer.Create(path, f.Meta(), &writer.Options{Like: must(f.Layout())})
	if err != nil {
		return nil, err
	}
	t.Cleanup(w.Abort)
	for rec := range testenv.Each(t, f.Records(perfdata.Stored)) {
		must(0, w.Copy(rec))
	}
	return w, nil
}

func TestDirectoryNeverReplacesAStrangersFile(t *testing.T) {
	threads := testenv.Own(t, "6.12-threads.data")
	recording := readTree(threads)
	oneFile := tree{"data": string(must(os.ReadFile(testenv.Own(t, "6.1-small.data"))))}
	for name, files := range map[string]tree{
		"a folder named data":           {"data/notes.txt": "keep"},
		"a text named data":             {"data": "keep these notes"},
		"numbered files alone":          {"data.0": "keep", "data.1": "keep"},
		"kcore_dir alone":               {"kcore_dir/kallsyms": "keep"},
		"notes beside a recording":      recording.with("notes.txt", "keep"),
		"a text with the next number":   recording.with("data.2", "keep these notes"),
		"records with a far number":     recording.with("data.2024", recording["data.0"]),
		"a folder with the next number": recording.with("data.2/notes.txt", "keep"),
		"notes in kcore_dir":            recording.with("kcore_dir/notes.txt", "keep"),
		"a name like kcore_dir":         recording.with("kcore_dir.old/kcore", "keep"),
		"records that are not read":     oneFile.with("data.0", recording["data.0"]),
	} {
		out := t.TempDir()
		files.write(out)
		_, err := startDirectoryCopy(t, threads, out)
		if err == nil || !strings.Contains(err.Error(), "will not replace") {
			t.Errorf("%s: %v", name, err)
		}
		if errors.As(err, new(*perfdata.FormatError)) {
			t.Errorf("%s: the refusal passes for damage in the input", name)
		}
		if !maps.Equal(readTree(out), files) {
			t.Errorf("%s: the files changed", name)
		}
	}
}

func TestDirectoryReplacesOnlyAFileThatIsARecording(t *testing.T) {
	threads := testenv.Own(t, "6.12-threads.data")
	path, intact := oldFile(t)
	if _, err := startDirectoryCopy(t, threads, path); err == nil {
		t.Error("a text was accepted")
	}
	intact()

	must(0, os.WriteFile(path, must(writer.Marshal(twoEvents(), nil)), 0o600))
	must(0, must(startDirectoryCopy(t, threads, path)).Close())
	if !maps.Equal(readTree(path), readTree(threads)) {
		t.Error("the copy differs")
	}
}

func TestDirectoryReplacesAllOfAnOldRecording(t *testing.T) {
	threads := testenv.Own(t, "6.12-threads.data")
	old := readTree(testenv.Own(t, "7.3-threads-zstd.data")).with("data.2", "").with("kcore_dir/kallsyms", "old")
	for _, files := range []tree{{}, old, readTree(testenv.Own(t, "6.12-killed-threads.data"))} {
		out := filepath.Join(t.TempDir(), "out")
		must(0, os.Mkdir(out, 0o700))
		files.write(out)
		must(0, must(startDirectoryCopy(t, threads, out)).Close())
		if !maps.Equal(readTree(out), readTree(threads)) {
			t.Error("the copy differs")
		}
		if left := must(os.ReadDir(filepath.Dir(out))); len(left) != 1 {
			t.Errorf("left %v", left)
		}
	}
}

func TestFileThatAppearsDuringTheCopyIsKept(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out")
	w := must(startDirectoryCopy(t, testenv.Own(t, "6.12-threads.data"), out))
	late := tree{"notes.txt": "keep"}
	late.write(out)
	if err := w.Close(); err == nil || !maps.Equal(readTree(out), late) {
		t.Errorf("the folder was replaced: %v", err)
	}
}

func TestDirectoryKeepsItsKcoreCopies(t *testing.T) {
	from := t.TempDir()
	want := readTree(testenv.Own(t, "6.12-threads.data")).with("kcore_dir/kallsyms", "host").with("kcore_dir__7/modules", "guest")
	want.write(from)
	out := filepath.Join(t.TempDir(), "out")
	for range 2 { // the second copy replaces the first
		must(0, must(startDirectoryCopy(t, from, out)).Close())
		if !maps.Equal(readTree(out), want) {
			t.Error("the copy differs")
		}
	}
}
