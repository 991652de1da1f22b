//go:build unix

package perfdata

import (
	"io/fs"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// openBorrowing is the back end that lends slices of a mapping.
func openBorrowing(path string) (*source, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err == nil && info.Size() > math.MaxInt/2 {
		// A 32-bit address space has no room for the file.
		return &source{name: path, size: info.Size(), at: f, close: f.Close}, nil
	}
	defer f.Close()
	if err != nil || info.Size() == 0 {
		return &source{name: path}, err
	}
	data, err := unix.Mmap(int(f.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, &fs.PathError{Op: "mmap", Path: path, Err: err}
	}
	return &source{name: path, size: info.Size(), data: data, mapped: true, close: func() error { return unix.Munmap(data) }}, nil
}

func (s *source) dropPages(from, to int64) {
	if from &^= int64(os.Getpagesize() - 1); from < min(to, s.size) {
		_ = unix.Madvise(s.data[from:min(to, s.size)], unix.MADV_DONTNEED) // only advice
	}
}
