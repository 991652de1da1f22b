package edit_test

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// An expiringContext is cancelled once it has been asked a number of times.
type expiringContext struct {
	context.Context
	looksLeft atomic.Int64
}

func (c *expiringContext) Err() error {
	if c.looksLeft.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

// editsOfOneFile are edits that between them have every kind of temporary file.
var editsOfOneFile = map[string]func(*perfdata.File, edit.Output) (*edit.Report, error){
	"copy": func(f *perfdata.File, out edit.Output) (*edit.Report, error) {
		return edit.Copy(f, out, nil)
	},
	"steps": func(f *perfdata.File, out edit.Output) (*edit.Report, error) {
		return edit.Copy(f, out, nil, edit.Repair{}, &edit.Filter{}, &edit.Scrub{})
	},
	"merge": func(f *perfdata.File, out edit.Output) (*edit.Report, error) {
		return edit.Merge([]*perfdata.File{f}, out, nil)
	},
}

func openWithOptions(t *testing.T, opts *perfdata.Options) *perfdata.File {
	t.Helper()
	f, err := perfdata.Open(testenv.Own(t, "7.3-callchain.data"), opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	return f
}

func TestAnEditThatIsCancelledAnywhereLeavesNothing(t *testing.T) {
	for name, run := range editsOfOneFile {
		cancelled := 0
		for looks := int64(0); ; looks += 1 + looks/4 {
			dir := t.TempDir()
			ctx := &expiringContext{Context: context.Background()}
			ctx.looksLeft.Store(1 << 30)
			f := openWithOptions(t, &perfdata.Options{Context: ctx, TempDir: dir, Name: "upload"})

			ctx.looksLeft.Store(looks)
			_, err := run(f, edit.Output{Path: filepath.Join(dir, "out.data")})
			if err == nil && ctx.looksLeft.Load() >= 0 {
				break
			}
			cancelled++

			if !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "upload") {
				t.Fatalf("%s, after %d looks: %v", name, looks, err)
			}
			if left, _ := os.ReadDir(dir); len(left) > 0 {
				t.Fatalf("%s, after %d looks, leaves %v", name, looks, left)
			}
		}
		if cancelled == 0 {
			t.Errorf("%s never looks at the context", name)
		}
	}
}

func TestEditsUseTheTemporaryFolderOfTheirInput(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	f := openWithOptions(t, &perfdata.Options{TempDir: missing})

	for name, run := range editsOfOneFile {
		_, err := run(f, edit.Output{Writer: struct{ io.Writer }{io.Discard}})
		if !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), missing) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
