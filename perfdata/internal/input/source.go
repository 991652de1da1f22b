package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"golang.org/x/exp/mmap"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/fault"
)

// A Source is the bytes of one file: either in memory, or behind an
// [io.ReaderAt]. Several goroutines may read it at once.
type Source struct {
	// Name stands for the file in errors.
	Name string

	size     int64
	data     []byte      // the whole file, if readerAt is nil
	readerAt io.ReaderAt // nil for a file in memory
	mapped   bool        // data is a mapping of ours, whose pages may be dropped

	close    func() error   // nil if there is nothing to close
	dropping sync.WaitGroup // the goroutines that drop pages, for all readers
}

// OpenCopying opens a file whose bytes are read into buffers. If the file
// shrinks, reading it gives an error.
func OpenCopying(path string) (*Source, error) {
	m, err := mmap.Open(path)
	if err != nil {
		return nil, err
	}
	return &Source{Name: path, size: int64(m.Len()), readerAt: m, close: m.Close}, nil
}

// FromReaderAt returns a source for the first size bytes of r.
func FromReaderAt(r io.ReaderAt, size int64) *Source {
	return &Source{size: max(size, 0), readerAt: r}
}

// FromBytes returns a source that lends slices of b.
func FromBytes(b []byte) *Source {
	return &Source{size: int64(len(b)), data: b}
}

func (s *Source) inMemory() bool { return s.readerAt == nil }

// Size returns the size that the file had when it was opened.
func (s *Source) Size() int64 { return s.size }

// Pos returns the position of an offset, for an error.
func (s *Source) Pos(offset int64) header.Position {
	return header.Position{File: s.Name, Offset: offset}
}

// Holds reports whether a section lies inside the file. An empty one always does.
func (s *Source) Holds(sec header.Section) bool {
	if sec.Size == 0 {
		return true
	}
	size := uint64(s.size)
	return sec.Offset <= size && sec.Size <= size-sec.Offset
}

// Head returns a copy of the first bytes, enough for [IsPacked] and [DecodeHeader].
func (s *Source) Head() ([]byte, error) {
	return s.Read(header.Section{Size: uint64(min(s.size, headSize))})
}

// Read returns a copy of a section that the file holds.
func (s *Source) Read(sec header.Section) ([]byte, error) {
	offset := int64(sec.Offset)
	if sec.Size > MaxCopy {
		detail := fmt.Sprintf("a section of %d bytes is above 1 GiB", sec.Size)
		return nil, Damage(s.Pos(offset), "", header.ErrLimit, detail)
	}

	b := make([]byte, sec.Size)
	err := s.readAt(b, offset)
	return b, err
}

// readAt fills b from a range that was inside the file when it was opened.
func (s *Source) readAt(b []byte, offset int64) error {
	if len(b) == 0 {
		return nil
	}

	// A ReaderAt needs the guard too, as it may copy from a mapping.
	err := fault.Guard(func() error {
		if s.inMemory() {
			copy(b, s.data[offset:])
			return nil
		}
		n, err := s.readerAt.ReadAt(b, offset)
		if n < len(b) {
			return err
		}
		return nil // a full read may come with io.EOF
	})

	if errors.Is(err, io.EOF) || errors.Is(err, fault.ErrShrank) {
		return Shrank(s.Pos(offset))
	}
	if err != nil {
		return fmt.Errorf("%v: %w", s.Pos(offset), err)
	}
	return nil
}

// Stream returns a reader of the whole file.
func (s *Source) Stream() io.Reader {
	if s.inMemory() {
		return bytes.NewReader(s.data)
	}
	return io.NewSectionReader(s.readerAt, 0, s.size)
}

// Close waits for any pages that are being dropped, and releases the file.
func (s *Source) Close() error {
	s.dropping.Wait()
	if s.close == nil {
		return nil
	}
	return s.close()
}
