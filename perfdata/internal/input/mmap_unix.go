//go:build unix

package input

import (
	"io/fs"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// maxMapping is the size of the largest file that is mapped. A 32-bit address space has no room for more.
const maxMapping = math.MaxInt / 2

// OpenMapped opens a file whose bytes are lent as slices of a mapping. If the
// file shrinks, touching them raises SIGBUS.
func OpenMapped(path string) (*Source, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err != nil {
		f.Close()
		return nil, err
	}

	size := info.Size()
	if size > maxMapping {
		return &Source{Name: path, size: size, readerAt: f, close: f.Close}, nil
	}

	// A mapping outlives its descriptor.
	defer f.Close()
	if size == 0 { // which mmap refuses
		return &Source{Name: path}, nil
	}
	data, err := unix.Mmap(int(f.Fd()), 0, int(size), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, &fs.PathError{Op: "mmap", Path: path, Err: err}
	}
	unmap := func() error { return unix.Munmap(data) }
	return &Source{Name: path, size: size, data: data, mapped: true, close: unmap}, nil
}

// dropPages takes the pages of a range out of this process's resident memory.
func (s *Source) dropPages(from, to int64) {
	from -= from % int64(os.Getpagesize())
	to = min(to, s.size)
	if from < to {
		_ = unix.Madvise(s.data[from:to], unix.MADV_DONTNEED) // only advice
	}
}
