package writer

import (
	"errors"
	"io"
	"math"
	"os"
)

// A destination takes the bytes of the main file.
type destination interface {
	io.Writer
	// WriteAt is called for all bytes of a regular file. Otherwise it is
	// called only in file mode, and only for bytes that were written before.
	io.WriterAt
	// Commit makes the result visible.
	Commit() error
	// Abort frees what the destination holds. It also follows Commit.
	Abort()
}

// A stream is the caller's io.Writer.
type stream struct{ io.Writer }

func (stream) WriteAt([]byte, int64) (int, error) { return 0, errors.ErrUnsupported }
func (stream) Commit() error                      { return nil }
func (stream) Abort()                             {}

// A memory is the result of Marshal.
type memory struct{ data []byte }

func (m *memory) Write(b []byte) (int, error) {
	m.data = append(m.data, b...)
	return len(b), nil
}

func (m *memory) WriteAt(b []byte, off int64) (int, error) { return copy(m.data[off:], b), nil }
func (*memory) Commit() error                              { return nil }
func (*memory) Abort()                                     {}

// A spool is a temporary file that Commit copies to a destination that cannot seek.
type spool struct {
	*os.File
	final destination
}

func newSpool(final destination, dir string) (*spool, error) {
	f, err := os.CreateTemp(dir, "perfdata-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(f.Name()) // Windows refuses while it is open; Abort tries again
	return &spool{File: f, final: final}, nil
}

func (s *spool) Commit() error {
	whole := io.NewSectionReader(s.File, 0, math.MaxInt64)
	if _, err := io.Copy(s.final, whole); err != nil {
		return err
	}
	return s.final.Commit()
}

func (s *spool) Abort() {
	firstCall := s.Close() == nil
	if firstCall {
		_ = os.Remove(s.Name())
	}
	s.final.Abort()
}
