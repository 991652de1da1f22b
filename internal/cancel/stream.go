package cancel

import (
	"context"
	"io"
	"os"
	"time"
)

// maxTransfer is the most bytes that one read or write moves, and so what can follow a cancellation.
const maxTransfer = 256 << 10

// Reader returns a reader of r that fails with the error of ctx once that is done, even while r blocks.
func Reader(ctx context.Context, r io.Reader) io.Reader {
	if ctx.Done() == nil {
		return r
	}
	return &reader{ctx: ctx, stream: r, results: make(chan readResult, 1)}
}

// A reader can walk away from a read that blocks.
//
// Nothing interrupts an arbitrary Read, so each runs on a goroutine of its own, into a buffer that
// the caller never sees. A read that was abandoned ends at once if the stream has deadlines, and
// else when its owner closes the stream. No further read is started after it.
type reader struct {
	ctx     context.Context
	stream  io.Reader
	buf     []byte
	results chan readResult // has room for the result of an abandoned read
}

type readResult struct {
	n   int
	err error
}

func (r *reader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	if r.buf == nil {
		r.buf = make([]byte, maxTransfer)
	}

	buf := r.buf[:min(len(p), len(r.buf))]
	go func() {
		n, err := r.stream.Read(buf)
		r.results <- readResult{n: n, err: err}
	}()

	select {
	case result := <-r.results:
		return copy(p, buf[:result.n]), result.err
	case <-r.ctx.Done():
		if stream, ok := r.stream.(interface{ SetReadDeadline(time.Time) error }); ok {
			_ = stream.SetReadDeadline(time.Now()) // a file that has no deadlines is like any other stream
		}
		return 0, r.ctx.Err()
	}
}

// Open is [os.Open] for a path that may block, as a FIFO does until it has a writer.
// If ctx is done first, the file is closed whenever it does open.
func Open(ctx context.Context, path string) (*os.File, error) {
	var file *os.File
	opened := make(chan error)
	go func() {
		var err error
		file, err = os.Open(path)
		select {
		case opened <- err:
		case <-ctx.Done():
			_ = file.Close() // nobody is left to tell, and a nil file only gives an error
		}
	}()

	select {
	case err := <-opened:
		return file, err
	case <-ctx.Done():
		return nil, Err(ctx, path)
	}
}

// Writer returns a writer to w that fails once the watch says so, also in the middle of a large write.
func (w *Watch) Writer(dst io.Writer) io.Writer { return writer{watch: w, dst: dst} }

type writer struct {
	watch *Watch
	dst   io.Writer
}

func (w writer) Write(p []byte) (int, error) {
	written := 0
	for written < len(p) {
		if w.watch.Look() {
			return written, w.watch.Err()
		}

		end := min(written+maxTransfer, len(p))
		n, err := w.dst.Write(p[written:end])
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}
