package main

import (
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
)

// writeGzip compresses what write writes, on another core. If write fails, the output lacks its end.
func writeGzip(w io.Writer, write func(io.Writer) error) error {
	const handOverSize = 256 << 10

	zipper, err := gzip.NewWriterLevel(w, gzip.BestSpeed)
	if err != nil {
		return err
	}

	source, sink := io.Pipe()
	var zipErr error
	var zipping sync.WaitGroup
	zipping.Go(func() {
		_, zipErr = io.CopyBuffer(zipper, source, make([]byte, handOverSize))
		source.CloseWithError(zipErr)
	})
	stop := func() {
		sink.CloseWithError(io.EOF)
		zipping.Wait()
	}
	defer stop() // also if write panics

	if err := write(sink); err != nil {
		return err
	}
	stop()
	if zipErr != nil {
		return zipErr
	}
	return zipper.Close()
}
