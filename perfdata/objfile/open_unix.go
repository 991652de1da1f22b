//go:build unix

package objfile

import (
	"os"

	"golang.org/x/sys/unix"
)

// openFlags keep open from blocking if a FIFO has just taken the place of a regular file.
const openFlags = os.O_RDONLY | unix.O_NONBLOCK

func (b *blob) load(f *os.File, size int) error {
	data, err := unix.Mmap(int(f.Fd()), 0, size, unix.PROT_READ, unix.MAP_PRIVATE)
	if err != nil {
		return err
	}
	b.data = data
	b.release = unix.Munmap
	return nil
}

// dropPages takes part of a mapped file out of resident memory.
func dropPages(part []byte) {
	_ = unix.Madvise(part, unix.MADV_DONTNEED) // only advice
}

// reserve returns memory outside the heap, where it would let as much garbage pile up between collections.
func reserve(size int) (room []byte, release func() error, err error) {
	room, err = unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	return room, func() error { return unix.Munmap(room) }, err
}
