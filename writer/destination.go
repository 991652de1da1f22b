package writer

import (
	"errors"
	"io"
	"os"
)

// A destination takes the bytes of the main file. Only file mode calls WriteAt.
type destination interface {
	io.Writer
	io.WriterAt
	Commit() error
	Abort()
}

// A stream is the caller's io.Writer.
type stream struct{ io.Writer }

func (stream) WriteAt([]byte, int64) (int, error) { return 0, errors.ErrUnsupported }
func (stream) Commit() error                      { return nil }
func (stream) Abort()                             {}

// A memory is the result of Marshal.
type memory struct {
	stream
	data []byte
}

func (m *memory) Write(b []byte) (int, error) {
	m.data = append(m.data, b...)
	return len(b), nil
}

func (m *memory) WriteAt(b []byte, off int64) (int, error) { return copy(m.data[off:], b), nil }

// A spool is a temporary file that is copied to a destination that cannot seek.
type spool struct {
	*os.File
	to destination
}

func (w *Writer) spool(to destination) (*Writer, error) {
	f, err := os.CreateTemp("", "perfdata-")
	if err != nil {
		to.Abort()
		return nil, err
	}
	_ = os.Remove(f.Name()) // Windows refuses while it is open; Abort tries again
	return w.start(spool{f, to})
}

func (s spool) Commit() error {
	if _, err := io.Copy(s.to, io.NewSectionReader(s.File, 0, 1<<62)); err != nil {
		return err
	}
	return s.to.Commit()
}

func (s spool) Abort() {
	if s.Close() == nil {
		_ = os.Remove(s.Name())
	}
	s.to.Abort()
}
