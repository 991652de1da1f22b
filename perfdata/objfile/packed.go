package objfile

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// The bytes that a packed file starts with.
const (
	bzip2Magic = "BZh"
	gzipMagic  = "\x1f\x8b"
	xzMagic    = "\xfd7zXZ\x00"
	zstdMagic  = "\x28\xb5\x2f\xfd"
)

func hasMagic(data []byte, magic string) bool {
	return bytes.HasPrefix(data, []byte(magic))
}

func unpacksTooFar(limit int64) error {
	return fmt.Errorf("%w: it unpacks to more than %d bytes", ErrTooLarge, limit)
}

func newZstdReader(packed io.Reader) (io.ReadCloser, error) {
	const maxWindow = 128 << 20 // that of zstd's highest level
	d, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	if err != nil {
		return nil, err
	}
	return d.IOReadCloser(), nil
}

// newXZReader refuses a dictionary above that of xz's highest level. The library
// allocates whatever a block asks for, up to 4 GiB. Blocks start at multiples of four
// bytes, with a header that has a checksum, so they can be found without unpacking.
func newXZReader(data []byte) (io.Reader, error) {
	const (
		alignment     = 4
		lzma2Filter   = "\x21\x01" // followed by the code of the dictionary's size
		maxDictionary = 28         // 64 MiB
		hasSizes      = 0xc0       // the flags for the two optional sizes
	)

	for rest := data; len(rest) > alignment; rest = rest[alignment:] {
		// A header has its size, its flags, the optional sizes, the filters and a checksum.
		size := int(rest[0]) * alignment
		flags := rest[1]
		if size == 0 || size+crc32.Size > len(rest) || flags&^hasSizes != 0 {
			continue
		}
		if crc32.ChecksumIEEE(rest[:size]) != binary.LittleEndian.Uint32(rest[size:]) {
			continue
		}

		fields := rest[2:size]
		for range bits.OnesCount8(flags) {
			_, n := binary.Uvarint(fields)
			fields = fields[max(n, 0):]
		}
		code, ok := bytes.CutPrefix(fields, []byte(lzma2Filter))
		if ok && len(code) > 0 && code[0] > maxDictionary {
			return nil, fmt.Errorf("%w: the xz dictionary is above 64 MiB", ErrTooLarge)
		}
	}
	return xz.NewReader(bytes.NewReader(data))
}

// unpackFile replaces the content of a packed module by what it holds.
func (c *content) unpackFile() error {
	var r io.Reader
	var err error
	switch {
	case hasMagic(c.data, gzipMagic):
		r, err = gzip.NewReader(bytes.NewReader(c.data))
	case hasMagic(c.data, xzMagic):
		r, err = newXZReader(c.data)
	case hasMagic(c.data, zstdMagic):
		r, err = newZstdReader(bytes.NewReader(c.data))
	default:
		return nil
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if closer, ok := r.(io.Closer); ok {
		defer closer.Close()
	}

	limit := unpackLimit(len(c.data))
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if int64(len(data)) > limit {
		return unpacksTooFar(limit)
	}

	packed := c.blob
	c.blob = NewBlob(c.name, data)
	c.data = data
	return packed.Close()
}
