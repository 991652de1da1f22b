package perfdata

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/exp/mmap"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/fault"
)

// A source is one file's bytes: either in memory, or behind an io.ReaderAt.
type source struct {
	name   string
	size   int64
	data   []byte
	at     io.ReaderAt // nil if data has the bytes
	mapped bool        // data is a mapping of ours, whose pages may be dropped
	close  func() error
}

// openCopying is the back end that lends no slices of the file.
func openCopying(path string) (*source, error) {
	m, err := mmap.Open(path)
	if err != nil {
		return nil, err
	}
	return &source{name: path, size: int64(m.Len()), at: m, close: m.Close}, nil
}

func (s *source) pos(offset int64) header.Position {
	return header.Position{File: s.name, Offset: offset}
}

// holds reports whether a section lies inside the file.
func (s *source) holds(sec header.Section) bool {
	return sec.Size == 0 || sec.Offset <= uint64(s.size) && sec.Size <= uint64(s.size)-sec.Offset
}

// read returns a copy of a section that the file holds.
func (s *source) read(sec header.Section) ([]byte, error) {
	if sec.Size > maxHeldRecord {
		return nil, damage(s.pos(int64(sec.Offset)), "", ErrLimit, fmt.Sprintf("a section of %d bytes is above 1 GiB", sec.Size))
	}
	b := make([]byte, sec.Size)
	return b, s.readAt(b, int64(sec.Offset))
}

// readAt fills b from a range that was inside the file when it was opened.
func (s *source) readAt(b []byte, off int64) error {
	if len(b) == 0 {
		return nil
	}
	err := fault.Guard(func() error {
		if s.at == nil {
			copy(b, s.data[off:])
			return nil
		}
		if n, err := s.at.ReadAt(b, off); n < len(b) {
			return err
		}
		return nil
	})
	if errors.Is(err, io.EOF) || errors.Is(err, fault.ErrShrank) {
		return shrank(s.pos(off))
	}
	if err != nil {
		return fmt.Errorf("%v: %w", s.pos(off), err)
	}
	return nil
}

func shrank(pos header.Position) error { return damage(pos, "", ErrTruncated, fault.ErrShrank.Error()) }

// A window is one reader's view of an input that it goes through from front to back.
type window interface {
	// view returns at least n bytes from offset off, or fewer if the input ends.
	// Unless the window is stable, the next call overwrites them.
	view(off int64, n int) ([]byte, error)
}

// newWindow returns a window that prefers views of step bytes.
func (s *source) newWindow(step int) window {
	if s.at == nil {
		return &sliceWindow{src: s, step: step}
	}
	return &copyWindow{src: s, step: min(step, 256<<10)}
}

// lagSteps is how many steps of a mapping stay resident behind the cursor.
// Time order comes back to them, usually within two of perf's rounds.
const lagSteps = 12

// A sliceWindow lends slices of bytes that are in memory, and so is stable.
type sliceWindow struct {
	src      *source
	step     int
	released int64
}

func (w *sliceWindow) view(off int64, n int) ([]byte, error) {
	off = min(off, w.src.size)
	if behind := off - lagSteps*int64(w.step); behind-w.released >= int64(w.step) {
		w.src.release(w.released, behind)
		w.released = behind
	}
	return w.src.data[off:min(off+int64(max(n, w.step)), w.src.size)], nil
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
