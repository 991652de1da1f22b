package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"
)

func TestGzipIsWholeOnlyIfItsContentIs(t *testing.T) {
	text := strings.Repeat("some JSON ", 100_000)

	for _, failure := range []error{nil, errors.New("cancelled")} {
		var zipped bytes.Buffer
		err := writeGzip(&zipped, func(w io.Writer) error {
			_, err := io.WriteString(w, text)
			return errors.Join(err, failure)
		})
		if !errors.Is(err, failure) {
			t.Fatalf("got %v, want %v", err, failure)
		}

		var got []byte
		r, err := gzip.NewReader(&zipped)
		if err == nil {
			got, err = io.ReadAll(r)
		}
		if isWhole := err == nil && string(got) == text; isWhole != (failure == nil) {
			t.Errorf("after the error %v: %d bytes, %v", failure, len(got), err)
		}
	}
}

func TestGzipReportsAFailedWrite(t *testing.T) {
	r, closed := io.Pipe()
	_ = r.Close()

	err := writeGzip(closed, func(w io.Writer) error {
		_, err := io.WriteString(w, "{}")
		return err
	})
	if !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}
