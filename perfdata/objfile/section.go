package objfile

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/klauspost/compress/zlib"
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
	case len(data) >= zdebugHeaderSize && hasMagic(data, zdebugMagic):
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
		r, err = newZstdReader(bytes.NewReader(data))
	default:
		err = fmt.Errorf("unknown compression type %d", method)
	}
	if err != nil {
		return nil, err
	}
	defer r.Close()

	// A believable size is allocated at once. A greater one may be a lie, so the buffer grows as bytes arrive.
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
		larger := make([]byte, 0, min(size, 2*len(out)+1))
		out = append(larger, out...)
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
