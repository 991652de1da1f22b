package objfile

import (
	"bytes"
	"compress/gzip"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"math/bits"
	"strings"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// Limits on unpacking. DWARF packs to a third or a tenth, and a table of zeros
// much further, which is what the allowance is for.
const (
	maxUnpackRatio  = 100
	unpackAllowance = 64 << 20
	maxUnpacked     = min(8<<30, math.MaxInt/2)
)

// unpackLimit returns how many bytes may be unpacked from a file of a size, all sections together.
func unpackLimit(size int) int64 {
	return min(unpackAllowance+maxUnpackRatio*int64(size), maxUnpacked)
}

// Section returns the bytes of the section with a name, or nil if the file lacks
// them. A name such as .debug_info also finds .zdebug_info. See [File.SectionData].
func (f *File) Section(name string) ([]byte, error) {
	if f.c.elf == nil {
		return nil, nil
	}
	s := f.c.elf.Section(name)
	if s == nil && strings.HasPrefix(name, ".debug_") {
		s = f.c.elf.Section(".z" + name[1:])
	}
	return f.SectionData(s)
}

// SectionData returns the bytes of one of the file's sections, or nil if s is nil
// or has none in the file. A packed section is unpacked once. A file's sections may
// unpack to 64 MiB plus 100 times its size, and to 8 GiB at most (1 GiB on 32 bits).
func (f *File) SectionData(s *elf.Section) ([]byte, error) {
	if s == nil || s.Type == elf.SHT_NOBITS {
		return nil, nil
	}
	data, ok := f.c.slice(s.Offset, s.FileSize)
	if !ok {
		return nil, f.c.sectionError(s, fmt.Errorf("%w: the section ends after the file", ErrDamaged))
	}
	if s.Flags&elf.SHF_COMPRESSED == 0 && !strings.HasPrefix(s.Name, ".zdebug_") {
		return data, nil
	}

	type result struct {
		data []byte
		err  error
	}
	r := derive(f.c, s, func() (r result) {
		r.err = guard(func() (err error) {
			r.data, err = f.c.unpackSection(s, data)
			return err
		})
		return r
	})
	if r.err != nil {
		return nil, f.c.sectionError(s, r.err)
	}
	return r.data, nil
}

func (c *content) sectionError(s *elf.Section, cause error) error {
	return fmt.Errorf("%s: offset %#x: %s: %w", c.name, s.Offset, s.Name, cause)
}

func (c *content) unpackSection(s *elf.Section, data []byte) ([]byte, error) {
	const (
		zdebugMagic      = "ZLIB"
		zdebugHeaderSize = len(zdebugMagic) + 8
	)

	method := elf.COMPRESS_ZLIB
	size := s.Size
	switch {
	case s.Flags&elf.SHF_COMPRESSED != 0:
		headerSize := binary.Size(elf.Chdr64{})
		if c.elf.Class == elf.ELFCLASS32 {
			headerSize = binary.Size(elf.Chdr32{})
		}
		if len(data) < headerSize {
			return nil, fmt.Errorf("%w: truncated compression header", ErrDamaged)
		}
		method = elf.CompressionType(c.elf.ByteOrder.Uint32(data))
		data = data[headerSize:]
	case len(data) >= zdebugHeaderSize && bytes.HasPrefix(data, []byte(zdebugMagic)):
		size = binary.BigEndian.Uint64(data[len(zdebugMagic):])
		data = data[zdebugHeaderSize:]
	default:
		return data, nil // a .zdebug section that packing would not have shortened
	}

	// The size is reserved first, so that sections that unpack at once share the limit.
	limit := unpackLimit(len(c.data))
	tooLarge := fmt.Errorf("%w: it unpacks to %d bytes, and the file's limit is %d", ErrTooLarge, size, limit)
	if size > uint64(limit) {
		return nil, tooLarge
	}
	if c.unpacked.Add(int64(size)) > limit {
		c.unpacked.Add(-int64(size))
		return nil, tooLarge
	}

	out, err := inflate(method, data, int(size))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return out, nil
}

// inflate unpacks data, which claims to hold size bytes.
func inflate(method elf.CompressionType, data []byte, size int) ([]byte, error) {
	var r io.ReadCloser
	var err error
	switch method {
	case elf.COMPRESS_ZLIB:
		r, err = zlib.NewReader(bytes.NewReader(data))
	case elf.COMPRESS_ZSTD:
		r, err = newZstdReader(data)
	default:
		err = fmt.Errorf("unknown compression type %d", method)
	}
	if err != nil {
		return nil, err
	}
	defer r.Close()

	// A believable size is allocated at once. A greater one has to be earned by the stream.
	const believableRatio = 16
	out := make([]byte, 0, min(int64(size), believableRatio*int64(len(data))))
	for {
		if _, err := io.ReadFull(r, out[len(out):cap(out)]); err != nil {
			return nil, err
		}
		out = out[:cap(out)]
		if len(out) == size {
			break
		}
		out = append(make([]byte, 0, min(size, 2*len(out)+1)), out...)
	}

	// The checksum is checked at the end of the stream.
	extra, err := io.CopyN(io.Discard, r, 1)
	if extra > 0 {
		return nil, errors.New("it unpacks to more than its stated size")
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return out, nil
}

func newZstdReader(data []byte) (io.ReadCloser, error) {
	const maxWindow = 128 << 20 // that of zstd's highest level
	d, err := zstd.NewReader(bytes.NewReader(data), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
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
	case bytes.HasPrefix(c.data, []byte("\x1f\x8b")):
		r, err = gzip.NewReader(bytes.NewReader(c.data))
	case bytes.HasPrefix(c.data, []byte("\xfd7zXZ\x00")):
		r, err = newXZReader(c.data)
	case bytes.HasPrefix(c.data, []byte("\x28\xb5\x2f\xfd")):
		r, err = newZstdReader(c.data)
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
		return fmt.Errorf("%w: it unpacks to more than %d bytes", ErrTooLarge, limit)
	}

	packed := c.blob
	c.blob = NewBlob(c.name, data)
	c.data = data
	return packed.Close()
}
