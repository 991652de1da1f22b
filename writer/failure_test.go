package writer_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/writer"
)

// oldFile returns a file, and a check that it is still the only thing in its directory.
func oldFile(t *testing.T) (path string, intact func()) { return oldFileWith(t, "old") }

func oldFileWith(t *testing.T, old string) (path string, intact func()) {
	path = filepath.Join(t.TempDir(), "perf.data")
	must(0, os.WriteFile(path, []byte(old), 0o600))
	return path, func() {
		t.Helper()
		if entries, content := must(os.ReadDir(filepath.Dir(path))), must(os.ReadFile(path)); len(entries) != 1 || string(content) != old {
			t.Errorf("left %v, with %.20q", entries, content)
		}
	}
}

func TestAbortLeavesTheOldFile(t *testing.T) {
	threads := must(open(t, testenv.Own(t, "6.12-threads.data")).Layout())
	for _, opts := range []*writer.Options{nil, {Pipe: true}, {Zstd: 1}, {Like: threads}} {
		path, intact := oldFileWith(t, string(must(writer.Marshal(twoEvents(), nil))))
		w := must(writer.Create(path, twoEvents(), opts))
		must(0, errors.Join(w.Write(sample(0, 1)), w.Flush()))
		w.Abort()
		if w.Close() == nil {
			t.Error("Close succeeded after Abort")
		}
		intact()
	}
}

func TestFailedCreateLeavesTheOldFile(t *testing.T) {
	meta := twoEvents()
	meta.Features.PutSection(features.Section{ID: 200, Data: make([]byte, 1<<16)})
	for _, opts := range []*writer.Options{{Pipe: true}, {Zstd: 23}} {
		path, intact := oldFile(t)
		if _, err := writer.Create(path, meta, opts); err == nil {
			t.Errorf("%+v was accepted", opts)
		}
		intact()
	}
}

func TestDirectoryThatIsNoRecordingIsNotReplaced(t *testing.T) {
	path, intact := oldFile(t)
	f := open(t, testenv.Own(t, "6.12-threads.data"))
	for _, opts := range []*writer.Options{nil, {Like: must(f.Layout())}} {
		if _, err := writer.Create(filepath.Dir(path), f.Meta(), opts); err == nil {
			t.Error("the directory was accepted")
		}
		intact()
	}
}

var errFull = errors.New("full")

type full struct{}

func (full) Write([]byte) (int, error) { return 0, errFull }

func TestWriteErrorReachesClose(t *testing.T) {
	for _, to := range forms[:4] {
		w := must(writer.New(full{}, twoEvents(), &to.opts))
		for _, b := range noise() {
			_ = w.Write(b) // a caller may check only Close
		}
		if err := w.Close(); !errors.Is(err, errFull) {
			t.Errorf("%s: %v", to.name, err)
		}
	}
}
