package pipeline

import "os"

// textsInFlight is how far formatting may run ahead of writing.
const textsInFlight = 8

// A backgroundWriter writes texts to a file on a goroutine of its own. The kernel takes longer to store a text
// than a core to make it, and stores one at a time, so the goroutine that reads the session must not do that too.
//
// A fixed set of buffers circles between the two goroutines. Each that comes back has the outcome of the writes so far.
type backgroundWriter struct {
	queued  chan []byte
	written chan writtenText
}

type writtenText struct {
	buffer []byte
	err    error // the first, after which nothing is written
}

// newBackgroundWriter returns a writer, which the caller must close.
func newBackgroundWriter(f *os.File) *backgroundWriter {
	w := &backgroundWriter{
		queued:  make(chan []byte, textsInFlight),
		written: make(chan writtenText, textsInFlight),
	}
	for range textsInFlight {
		w.written <- writtenText{}
	}

	go func() {
		defer close(w.written)

		var err error
		for text := range w.queued {
			if err == nil {
				_, err = f.Write(text)
			}
			w.written <- writtenText{buffer: text, err: err}
		}
	}()
	return w
}

// exchange takes a text to write, and gives a buffer in return. The error is that of an earlier text.
func (w *backgroundWriter) exchange(text []byte) ([]byte, error) {
	earlier := <-w.written
	w.queued <- text
	return earlier.buffer, earlier.err
}

// close waits until all is written, and returns the first error.
func (w *backgroundWriter) close() error {
	close(w.queued)

	var last writtenText
	for text := range w.written {
		last = text
	}
	return last.err
}
