package perfdata

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"golang.org/x/exp/mmap"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/fault"
)

// A source is one file's bytes: either in memory, or behind an io.ReaderAt.
type source struct {
	name      string
	size      int64
	data      []byte
	at        io.ReaderAt // nil if data has the bytes
	mapped    bool        // data is a mapping of ours, whose pages may be dropped
	close     func() error
	releasing sync.WaitGroup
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
