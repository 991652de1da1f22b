//go:build !unix

package objfile

import (
	"io"
	"os"
)

const openFlags = os.O_RDONLY

func (b *blob) load(f *os.File, size int) error {
	b.data = make([]byte, size)
	_, err := io.ReadFull(f, b.data)
	return err
}

// dropPages does nothing here, since files are read and not mapped.
func dropPages([]byte) {}

// reserve returns no room here, since only Linux has a file that needs it.
func reserve(int) (room []byte, release func() error, err error) {
	return nil, func() error { return nil }, nil
}
