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
