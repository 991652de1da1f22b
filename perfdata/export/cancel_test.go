package export_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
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

type exportFunc func(io.Writer, *session.Session, *export.Options) error

func collectAnd(write func(*export.Profile, io.Writer) error) exportFunc {
	return func(w io.Writer, s *session.Session, opts *export.Options) error {
		p, err := export.Collect(s, opts)
		if err != nil {
			return err
		}
		return write(p, w)
	}
}

func writeFolded(p *export.Profile, w io.Writer) error { return p.WriteFolded(w, export.WeightPeriod) }

var everyFormat = map[string]exportFunc{
	"text":       export.Text,
	"json":       export.JSON,
	"parquet":    export.Parquet,
	"pprof":      collectAnd((*export.Profile).WritePprof),
	"flamegraph": collectAnd((*export.Profile).WriteFlameGraph),
	"folded":     collectAnd(writeFolded),
}

// distinctStacks returns the path of a recording whose samples each have a function of their own.
func distinctStacks(t *testing.T, count int) string {
	x := fixture{events: []string{"cycles"}}
	for i := range count {
		x.samples = append(x.samples, at(0, 1, "main", fmt.Sprintf("a_function_with_a_long_name_%d", i)))
	}
	return x.write(t)
}

func exportUnder(ctx context.Context, path string, format exportFunc, w io.Writer) error {
	f, err := perfdata.Open(path, &perfdata.Options{Context: ctx})
	if err != nil {
		return err
	}
	defer f.Close()

	s := session.New(f, nil)
	defer s.Close()
	names := symbolize.New(s, &symbolize.Options{Symfs: filepath.Dir(path), BuildIDCache: binDir, Kallsyms: os.DevNull})
	defer names.Close()
	return format(w, s, &export.Options{Symbolizer: names})
}

// Wherever the cancellation falls, an export either is whole, or says that it is not
// and has written only a start of the whole. So no frame loses its name on the way.
func TestACancelledExportNeverLooksComplete(t *testing.T) {
	const plenty = 1 << 30
	path := distinctStacks(t, 300)

	for name, format := range everyFormat {
		var whole bytes.Buffer
		ctx := &expiringContext{Context: context.Background()}
		ctx.looksLeft.Store(plenty)
		check(t, exportUnder(ctx, path, format, &whole))
		allLooks := plenty - ctx.looksLeft.Load()

		// Opening and finding symbols are in the first looks, and writing is in the last.
		for looks := range allLooks {
			if inTheMiddle := looks > 25 && looks < allLooks-15; inTheMiddle && looks%97 != 0 {
				continue
			}

			var out bytes.Buffer
			ctx.looksLeft.Store(looks)
			err := exportUnder(ctx, path, format, &out)

			// The workers' timing changes the number of looks, so a run may end before the cancellation.
			neverCancelled := ctx.looksLeft.Load() >= 0
			if neverCancelled && err == nil && bytes.Equal(whole.Bytes(), out.Bytes()) {
				continue
			}
			if !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), path) {
				t.Fatalf("%s, after %d looks of %d: %v", name, looks, allLooks, err)
			}

			streams := name == "text" || name == "json"
			if !bytes.HasPrefix(whole.Bytes(), out.Bytes()) || (!streams && out.Len() == whole.Len()) {
				t.Fatalf("%s, after %d looks: its %d bytes are no start of the %d", name, looks, out.Len(), whole.Len())
			}
		}
	}
}

// A cancellingWriter cancels at its first write.
type cancellingWriter struct {
	written []byte
	cancel  context.CancelFunc
}

func (w *cancellingWriter) Write(p []byte) (int, error) {
	w.cancel()
	w.written = append(w.written, p...)
	return len(p), nil
}

func TestExportsStopWritingSoonAfterACancellation(t *testing.T) {
	const mostBytes = 256 << 10
	path := distinctStacks(t, 10000)

	for name, format := range everyFormat {
		if name == "parquet" {
			continue // it writes nothing until a row group is complete
		}
		ctx, cancel := context.WithCancel(t.Context())
		out := &cancellingWriter{cancel: cancel}
		err := exportUnder(ctx, path, format, out)
		cancel()

		if !errors.Is(err, context.Canceled) || len(out.written) > mostBytes {
			t.Errorf("%s: %d bytes, %v", name, len(out.written), err)
		}
		if _, err := profile.ParseData(out.written); name == "pprof" && err == nil {
			t.Error("pprof reads a cancelled profile")
		}
	}
}

func TestAProfileCanOutliveItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	keep := collectAnd(func(p *export.Profile, w io.Writer) error {
		cancel()
		if err := writeFolded(p, w); !errors.Is(err, context.Canceled) {
			t.Errorf("under the session's context: %v", err)
		}
		equal(t, "samples of Pprof", len(p.Pprof().Sample), 1)
		return writeFolded(p.WithContext(t.Context()), w)
	})

	var out strings.Builder
	check(t, exportUnder(ctx, distinctStacks(t, 1), keep, &out))
	equal(t, "stacks", out.String(), "app;main;a_function_with_a_long_name_0 1\n")
}
