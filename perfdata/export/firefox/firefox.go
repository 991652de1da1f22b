// Package firefox writes a recording for the Firefox Profiler, in version 57 of its processed format.
//
// Each thread has a track for each event that sampled it, so unlike events are never added up.
// A sample weighs its period, in milliseconds for a clock. Tracepoints, switches, changes of name
// and losses are markers, and the members of a group are also counters.
//
// The format stores columns, so nothing is written until the session has ended.
// Memory grows by a few bytes for each sample, and with each marker and distinct stack.
package firefox

import (
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"

	"github.com/goperfdata/go-perfdata/internal/cancel"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// chunkSize is how much text is written, or handed to the core that compresses, at a time.
const chunkSize = 256 << 10

// Write reads a new session to its end, and writes the profile as JSON. opts may be nil.
// Check [session.Session.Err] afterwards: the profile of a damaged recording has what was readable.
func Write(w io.Writer, s *session.Session, opts *export.Options) error {
	p, err := collect(s, opts)
	if err != nil {
		return err
	}

	watch := cancel.NewWatch(s.Context(), s.Name())
	if watch.Look() {
		return watch.Err()
	}
	return p.encode(watch.Writer(w))
}

// WriteGzip is like [Write], but compresses on another goroutine. The profiler opens both forms.
func WriteGzip(w io.Writer, s *session.Session, opts *export.Options) (err error) {
	zipper, err := gzip.NewWriterLevel(w, gzip.BestSpeed)
	if err != nil {
		return err
	}

	source, sink := io.Pipe()
	var zipErr error
	var zipping sync.WaitGroup
	zipping.Go(func() {
		_, zipErr = io.CopyBuffer(zipper, source, make([]byte, chunkSize))
		source.CloseWithError(zipErr)
	})

	// This is deferred so that the goroutine also ends if reading panics.
	defer func() {
		sink.CloseWithError(err)
		zipping.Wait()
	}()

	if err := Write(sink, s, opts); err != nil {
		return err
	}
	closeErr := sink.Close()
	zipping.Wait()
	if err := errors.Join(closeErr, zipErr); err != nil {
		return err
	}
	return zipper.Close()
}
