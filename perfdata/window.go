package perfdata

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/goperfdata/go-perfdata/header"
)

// A window is one reader's view of an input that it goes through from front to back.
type window interface {
	// view returns at least n bytes from offset off, or fewer if the input ends.
	// Unless the window is stable, the next call overwrites them.
	view(off int64, n int) ([]byte, error)
}

// newWindow returns a window that prefers views of step bytes.
func (s *source) newWindow(step int) window {
	if s.at == nil {
		return &sliceWindow{src: s, step: step, lag: lagSteps * int64(step)}
	}
	return &copyWindow{src: s, step: min(step, 256<<10)}
}

// lagSteps is how many steps of a mapping stay resident behind the cursor.
// Time order comes back to them, usually within two of perf's rounds.
const lagSteps = 10

// releaseSteps is how many steps are dropped at once.
const releaseSteps = 4

// A sliceWindow lends slices of bytes that are in memory, and so is stable.
type sliceWindow struct {
	src      *source
	step     int
	lag      int64
	released int64

	// Dropping pages costs as much as mapping them, so it is done on the side, one range at a time.
	from, to int64
	drop     func()
	dropping sync.WaitGroup
}

func (w *sliceWindow) view(off int64, n int) ([]byte, error) {
	off = min(off, w.src.size)
	if behind := off - w.lag; behind-w.released >= releaseSteps*int64(w.step) {
		w.release(w.released, behind)
		w.released = behind
	}
	return w.src.data[off:min(off+int64(max(n, w.step)), w.src.size)], nil
}

// handOver returns a window for decompression, which may run on another goroutine and
// so shares no state with w. It keeps no pages, as nothing comes back to bytes that were unpacked.
func (w *sliceWindow) handOver() *sliceWindow {
	next := &sliceWindow{src: w.src, step: w.step, released: w.released}
	w.released = w.src.size // from here on, any page may be gone
	return next
}

// release drops the pages of a range of a mapping from this process. They come back if they are touched.
func (w *sliceWindow) release(from, to int64) {
	if !w.src.mapped {
		return
	}
	if w.dropping.Wait(); w.drop == nil {
		w.drop = func() {
			defer w.src.releasing.Done()
			defer w.dropping.Done()
			w.src.dropPages(w.from, w.to)
		}
	}
	w.from, w.to = from, to
	w.dropping.Add(1)
	w.src.releasing.Add(1)
	go w.drop()
}

// A copyWindow reads from an io.ReaderAt into one buffer.
type copyWindow struct {
	src  *source
	step int
	buf  []byte
}

func (w *copyWindow) view(off int64, n int) ([]byte, error) {
	n = int(max(0, min(int64(max(n, w.step)), w.src.size-off)))
	w.buf = slices.Grow(w.buf[:0], n)[:n]
	return w.buf, w.src.readAt(w.buf, off)
}

// A streamWindow reads from an io.Reader, and waits for no more bytes than were asked for.
type streamWindow struct {
	r     io.Reader
	name  string
	buf   []byte
	start int64 // the offset of buf[0]
	hold  bool  // keep all bytes, so that the preamble can be read twice
	err   error
}

func (w *streamWindow) view(off int64, n int) ([]byte, error) {
	const step = 256 << 10
	at := int(off - w.start)
	if len(w.buf)-at < n && !w.hold {
		w.buf, w.start, at = w.buf[:copy(w.buf, w.buf[at:])], off, 0
	}
	for len(w.buf)-at < n && w.err == nil {
		// The buffer grows as bytes arrive, never by a size that the input claims.
		w.buf = slices.Grow(w.buf, step)
		var got int
		got, w.err = io.ReadAtLeast(w.r, w.buf[len(w.buf):cap(w.buf)], 1)
		w.buf = w.buf[:len(w.buf)+got]
	}
	if len(w.buf)-at < n && !errors.Is(w.err, io.EOF) {
		return nil, fmt.Errorf("%v: %w", header.Position{File: w.name, Offset: w.start + int64(len(w.buf))}, w.err)
	}
	return w.buf[at:], nil
}
