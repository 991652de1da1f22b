package input

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
)

// A Window is one reader's view of an input that it goes through from front to
// back. One goroutine at a time may use it.
type Window interface {
	// View returns at least n bytes from an offset, or fewer if the input ends.
	// Unless they are stable, the next call overwrites them.
	View(offset int64, n int) ([]byte, error)

	// Pages returns the window's pages if its views are stable, and else nil.
	Pages() *Pages

	// HandOver returns the window on which decompression goes on, perhaps in
	// another goroutine. It shares no state with the Pages of this one, which stay usable.
	HandOver() Window

	// Wait returns when every goroutine that the window started has ended.
	Wait()
}

// A step is the size of view that a window prefers.
const (
	// residentSteps is how many steps of a mapping stay resident behind the window.
	// Time order comes back to them, usually within two of perf's rounds.
	residentSteps = 10
	// dropSteps is how many steps are dropped at once.
	dropSteps = 4
	// bufferStep is the step of a window that copies. Such a buffer fits the CPU's cache.
	bufferStep = 256 << 10
)

// NewWindow returns a window that prefers views of step bytes.
func (s *Source) NewWindow(step int) Window {
	if !s.inMemory() {
		return &copyWindow{source: s, step: min(step, bufferStep)}
	}
	return &sliceWindow{source: s, step: step, resident: residentSteps * int64(step), pages: newPages(s, 0)}
}

// A sliceWindow lends slices of a source that is in memory, and so is stable.
type sliceWindow struct {
	source   *Source
	step     int
	resident int64 // how many bytes behind the window keep their pages
	pages    *Pages
}

func (w *sliceWindow) View(offset int64, n int) ([]byte, error) {
	size := w.source.size
	offset = min(offset, size)

	keepFrom := offset - w.resident
	if keepFrom-w.pages.dropped >= dropSteps*int64(w.step) {
		w.pages.dropBefore(keepFrom)
	}

	end := min(offset+int64(max(n, w.step)), size)
	return w.source.data[offset:end], nil
}

func (w *sliceWindow) Pages() *Pages { return w.pages }

func (w *sliceWindow) HandOver() Window {
	// Nothing comes back to bytes that were unpacked, so none stay resident.
	next := &sliceWindow{source: w.source, step: w.step, pages: newPages(w.source, w.pages.dropped)}

	// This side cannot know how far the other has got, so any page may be gone.
	w.pages.dropped = w.source.size
	return next
}

func (w *sliceWindow) Wait() { w.pages.dropping.Wait() }

// A copyWindow reads from an io.ReaderAt into one buffer.
type copyWindow struct {
	source *Source
	step   int
	buf    []byte
}

func (w *copyWindow) View(offset int64, n int) ([]byte, error) {
	left := max(w.source.size-offset, 0)
	size := int(min(int64(max(n, w.step)), left))

	w.buf = slices.Grow(w.buf[:0], size)[:size]
	err := w.source.readAt(w.buf, offset)
	return w.buf, err
}

func (w *copyWindow) Pages() *Pages    { return nil }
func (w *copyWindow) HandOver() Window { return w }
func (w *copyWindow) Wait()            {}

// A StreamWindow reads from an [io.Reader], and waits for no more bytes than were asked for.
//
// At first it keeps every byte, so that the start of a stream can be read twice.
// After [StreamWindow.StopKeeping], a view must not start before the last one.
type StreamWindow struct {
	stream  io.Reader
	name    string
	keepAll bool

	buf   []byte
	start int64 // the offset of buf[0]
	err   error // what ended the stream
}

// NewStreamWindow returns a window on r. name stands for it in errors.
func NewStreamWindow(r io.Reader, name string) *StreamWindow {
	return &StreamWindow{stream: r, name: name, keepAll: true}
}

// StopKeeping lets the window forget the bytes that it has passed.
func (w *StreamWindow) StopKeeping() { w.keepAll = false }

// View implements [Window]. It blocks while the stream does.
func (w *StreamWindow) View(offset int64, n int) ([]byte, error) {
	if w.buffered(offset) < n && !w.keepAll {
		kept := copy(w.buf, w.buf[offset-w.start:])
		w.buf = w.buf[:kept]
		w.start = offset
	}

	for w.buffered(offset) < n && w.err == nil {
		w.readMore()
	}

	if w.buffered(offset) < n && !errors.Is(w.err, io.EOF) {
		pos := header.Position{File: w.name, Offset: w.start + int64(len(w.buf))}
		return nil, fmt.Errorf("%v: %w", pos, w.err)
	}
	return w.buf[offset-w.start:], nil
}

// buffered returns how many bytes are on hand from an offset.
func (w *StreamWindow) buffered(offset int64) int { return len(w.buf) - int(offset-w.start) }

// readMore appends what the stream has. The buffer grows as bytes arrive, never
// by a size that the input claims.
func (w *StreamWindow) readMore() {
	w.buf = slices.Grow(w.buf, bufferStep)
	room := w.buf[len(w.buf):cap(w.buf)]

	n, err := io.ReadAtLeast(w.stream, room, 1)
	w.buf = w.buf[:len(w.buf)+n]
	w.err = err
}

// Pages implements [Window]. A stream has none.
func (w *StreamWindow) Pages() *Pages { return nil }

// HandOver implements [Window].
func (w *StreamWindow) HandOver() Window { return w }

// Wait implements [Window].
func (w *StreamWindow) Wait() {}
