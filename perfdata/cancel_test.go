package perfdata_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

const uploadName = "upload.data"

func cancellable(t *testing.T) (*perfdata.Options, context.CancelFunc) {
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	return &perfdata.Options{Context: ctx, Name: uploadName, TempDir: t.TempDir()}, cancel
}

// wantCancelled wants the one plain error, which does not pass for damage, and no file left behind.
func wantCancelled(t *testing.T, err error, opts *perfdata.Options) {
	t.Helper()
	if !errors.Is(err, context.Canceled) || err.Error() != uploadName+": context canceled" {
		t.Errorf("got %v, want the cancellation under the input's name", err)
	}
	if left := must(os.ReadDir(opts.TempDir)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

// A tripwire is an input that cancels when it is read past an offset, and counts the bytes read after that.
type tripwire struct {
	data   []byte
	offset int64
	cancel context.CancelFunc

	tripped atomic.Bool
	after   atomic.Int64
}

func (w *tripwire) ReadAt(p []byte, offset int64) (int, error) {
	if w.tripped.Load() {
		w.after.Add(int64(len(p)))
	}
	if offset+int64(len(p)) > w.offset {
		w.tripped.Store(true)
		w.cancel()
	}
	return bytes.NewReader(w.data).ReadAt(p, offset)
}

func (w *tripwire) stream() io.Reader { return io.NewSectionReader(w, 0, int64(len(w.data))) }

func TestNothingOpensUnderACancelledContext(t *testing.T) {
	opts, cancel := cancellable(t)
	cancel()

	file := fileOf(sorted, samples(1))
	for _, b := range [][]byte{file, pipeOf(samples(1)), gzipped(file)} {
		_, err := perfdata.Open(store(t, b), opts)
		wantCancelled(t, err, opts)
		_, err = perfdata.NewReader(bytes.NewReader(b), perfdata.FileOrder, opts)
		wantCancelled(t, err, opts)
		_, err = perfdata.Spool(bytes.NewReader(b), opts)
		wantCancelled(t, err, opts)
	}
	_, err := perfdata.Open(directoryOf(t, sorted, samples(1)), opts)
	wantCancelled(t, err, opts)
}

func TestReadersStopWithinAStepOfACancellation(t *testing.T) {
	const (
		total    = 300000
		mostLate = (2 << 20) / sampleSize // the samples in one step
	)
	plain, packed := large(total)
	oneRun := fileOf(sorted, samples(sequence(1, total)...))

	for name, b := range map[string][]byte{"plain": plain, "packed": packed, "one run": oneRun} {
		for _, order := range []perfdata.Order{perfdata.FileOrder, perfdata.TimeOrder} {
			opts, cancel := cancellable(t)
			f := must(perfdata.FromBytes(b, opts))
			serial := f.Records(order)
			advance(serial, 10)

			var late atomic.Int64
			err := f.Records(order).Parallel(2, func(int, *records.Record) error {
				cancel()
				late.Add(1)
				return nil
			})
			wantCancelled(t, err, opts)
			if late.Load() > mostLate {
				t.Errorf("%s, order %d: Parallel visits %d more records", name, order, late.Load())
			}

			if advance(serial, mostLate) {
				t.Errorf("%s, order %d: Next goes on", name, order)
			}
			wantCancelled(t, serial.Err(), opts)
			f.Close()
		}
	}
}

func TestTimeOrderStopsFillingItsQueue(t *testing.T) {
	opts, cancel := cancellable(t)
	in := &tripwire{data: fileOf(sorted, samples(sequence(1, 200000)...)), offset: 1 << 20, cancel: cancel}

	r := must(perfdata.NewFile(in, int64(len(in.data)), opts)).Records(perfdata.TimeOrder)
	if r.Next() || in.after.Load() > 0 {
		t.Errorf("it delivers part of the queue, or reads on: %d bytes", in.after.Load())
	}
	wantCancelled(t, r.Err(), opts)
}

func TestSpoolingStopsReading(t *testing.T) {
	// A decompressor reads through empty blocks without ever returning.
	emptyBlocks := slices.Concat(frame, block(pipeOf()), bytes.Repeat(block(nil), 1<<20))

	for _, b := range [][]byte{fileOf(sorted, samples(sequence(1, 200000)...)), emptyBlocks} {
		opts, cancel := cancellable(t)
		in := &tripwire{data: b, offset: 1 << 20, cancel: cancel}
		_, err := perfdata.NewReader(in.stream(), perfdata.FileOrder, opts)
		wantCancelled(t, err, opts)
		if in.after.Load() > 0 {
			t.Errorf("it reads %d more bytes", in.after.Load())
		}
	}
}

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

// Each bomb is read in one piece, and gives no record before its end. So only looks at the
// context while it is being unpacked can stop it, and without them it runs into a limit.
func TestBombsStopWhileTheyAreUnpacked(t *testing.T) {
	splitPiece := append(block(words(uint64(records.TypeSimpleperfSplit)|65535<<48)), run(65527)...)
	bombs := map[string][]byte{
		"wrapper": slices.Concat(frame, block(pipeOf()), bytes.Repeat(run(128<<10), 3000)),
		"records": pipeOf(chunk(frame, bytes.Repeat(splitPiece, 1100))),
	}
	for name, bomb := range bombs {
		t.Run(name, func(t *testing.T) {
			ctx := &expiringContext{Context: context.Background()}
			ctx.looksLeft.Store(20)
			opts := &perfdata.Options{Context: ctx, Name: uploadName, TempDir: t.TempDir()}

			f, err := perfdata.FromBytes(bomb, opts)
			if err == nil {
				defer f.Close()
				err = endOf(f.Records(perfdata.FileOrder))
			}
			wantCancelled(t, err, opts)
		})
	}
}

// synctest fails a test that blocks for good, or that leaves a goroutine behind.
func TestAStalledStreamDoesNotHoldACancelledReader(t *testing.T) {
	file := fileOf(sorted, samples(1, 2))
	starts := map[string][]byte{
		"nothing":    nil,
		"preamble":   pipeOf(),
		"records":    pipeOf(samples(1, 2)),
		"compressed": pipeOf(chunk(frame, block(samples(1, 2)))),
		"file":       file,
		"gzip":       gzipped(file)[:30],
	}
	readAll := func(stream io.Reader, opts *perfdata.Options) error {
		r, err := perfdata.NewReader(stream, perfdata.TimeOrder, opts)
		if err != nil {
			return err
		}
		defer r.Close()
		return endOf(r)
	}

	for name, start := range starts {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				// The read of a connection ends by its deadline, so that is never closed.
				connection, _ := net.Pipe()
				pipe, _ := io.Pipe()
				defer pipe.Close()

				for _, stream := range []io.Reader{&stalling{start, connection}, io.MultiReader(bytes.NewReader(start), pipe)} {
					opts, cancel := cancellable(t)
					go func() {
						synctest.Wait()
						cancel()
					}()
					wantCancelled(t, readAll(stream, opts), opts)
				}
			})
		})
	}
}

// A stalling connection gives some bytes, and then waits for a peer that sends no more.
type stalling struct {
	start []byte
	net.Conn
}

func (s *stalling) Read(p []byte) (int, error) {
	if len(s.start) == 0 {
		return s.Conn.Read(p)
	}
	n := copy(p, s.start)
	s.start = s.start[n:]
	return n, nil
}

func TestAContextChangesNothingUntilItIsDone(t *testing.T) {
	plain, packed := large(30000)
	for _, b := range [][]byte{plain, packed, gzipped(plain)} {
		opts, cancel := cancellable(t)
		r := must(perfdata.NewReader(bytes.NewReader(b), perfdata.FileOrder, opts))
		got := drain(r)
		cancel()

		want := drain(must(perfdata.FromBytes(plain, nil)).Records(perfdata.FileOrder))
		if !slices.Equal(got, want) || r.Next() || r.Err() != nil {
			t.Errorf("%d records of %d, %v", len(got), len(want), r.Err())
		}
		r.Close()
	}
}

func TestMaxUnpackedIsExactAndHoldsForTrustedInput(t *testing.T) {
	data := samples(sequence(1, 100)...)
	read := func(b []byte, limit int) error {
		f, err := perfdata.FromBytes(b, &perfdata.Options{MaxUnpacked: int64(limit), Trusted: true})
		if err != nil {
			return err
		}
		defer f.Close()
		return endOf(f.Records(perfdata.TimeOrder))
	}

	for name, c := range map[string]struct {
		input    []byte
		unpacked int
	}{
		"records": {input: pipeOf(chunk(frame, block(data))), unpacked: len(data)},
		"gzip":    {input: gzipped(pipeOf(data)), unpacked: len(pipeOf(data))},
		"zstd":    {input: wholeFrame(pipeOf(data)), unpacked: len(pipeOf(data))},
	} {
		if err := read(c.input, c.unpacked); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		wantLimit(t, read(c.input, c.unpacked-1), "bytes that were allowed")
	}

	plain, err := perfdata.Spool(bytes.NewReader(pipeOf(data)), &perfdata.Options{MaxUnpacked: 1})
	if err != nil {
		t.Fatalf("a stream that is not packed: %v", err)
	}
	plain.Close()
}

func TestSpoolingUsesTheChosenFolder(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	_, err := perfdata.FromBytes(gzipped(pipeOf()), &perfdata.Options{TempDir: missing})
	if !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), missing) {
		t.Error(err)
	}
}
