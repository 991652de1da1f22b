package header

import (
	"fmt"
	"iter"
	"math/bits"
	"strings"

	"github.com/goperfdata/go-perfdata/internal/wire"
)

// The sizes that a file header can have.
const (
	PipeSize   = 16  // pipe mode: only the magic and the size
	NoFeatures = 72  // file mode before the feature bitmap existed
	FileSize   = 104 // file mode
)

// SectionSize is the encoded size of a [Section].
const SectionSize = 16

// The magics. perf writes the current one as an integer, so it shows the byte order.
const (
	magicLittle = "PERFILE2"
	magicBig    = "2ELIFREP"
	magicV1     = "PERFFILE"
	magicSize   = 8
)

// The features that show the word size of a bitmap.
const (
	hostnameBit    = 3
	oldestFeatures = 1<<1 | 1<<2 // TRACING_DATA and BUILD_ID
)

// A Section is a range of a file (perf_file_section).
type Section struct {
	Offset, Size uint64
}

func (s *Section) layout(c *wire.Codec, name string) {
	c.U64(name, &s.Offset)
	c.U64(name, &s.Size)
}

// Decode reads a section from the start of b.
func (s *Section) Decode(b []byte, order ByteOrder) error {
	c := wire.Decoder(b, 0, order == BigEndian, nil)
	s.layout(&c, "section")
	return c.Err()
}

// Append appends the encoded section to dst.
func (s Section) Append(dst []byte, order ByteOrder) []byte {
	c := wire.Encoder(dst, order == BigEndian, nil)
	s.layout(&c, "section")
	return c.Output()
}

// A Bitmap says which of the 256 possible features a file has.
type Bitmap [4]uint64

// Has reports whether a feature's bit is set.
func (m Bitmap) Has(bit uint8) bool { return m[bit/64]&(1<<(bit%64)) != 0 }

// Set sets a feature's bit.
func (m *Bitmap) Set(bit uint8) { m[bit/64] |= 1 << (bit % 64) }

// All yields the set bits, lowest first, which is the order of the feature table.
func (m Bitmap) All() iter.Seq[uint8] {
	return func(yield func(uint8) bool) {
		for bit := range 256 {
			if m.Has(uint8(bit)) && !yield(uint8(bit)) {
				return
			}
		}
	}
}

// swapHalves converts between the bitmaps of 32-bit and 64-bit big-endian machines.
func (m Bitmap) swapHalves() Bitmap {
	for i, word := range m {
		m[i] = bits.RotateLeft64(word, 32)
	}
	return m
}

// hasWords32 guesses whether a big-endian bitmap was written in 32-bit words.
func (m Bitmap) hasWords32() bool {
	if m.Has(hostnameBit) {
		return false
	}

	// Files from before HOSTNAME have only the oldest features, which settle it as well.
	swapped := m.swapHalves()
	onlyOldest := swapped[0] != 0 && swapped[0]&^oldestFeatures == 0
	return swapped.Has(hostnameBit) || onlyOldest
}

// A File is the header at the start of a recording (perf_file_header).
type File struct {
	ByteOrder ByteOrder
	Version1  bool   // the magic is PERFFILE instead of PERFILE2
	Size      uint64 // PipeSize, NoFeatures or FileSize

	AttrSize   uint64 // the stride of Attrs: an attr and the section of its ids
	Attrs      Section
	Data       Section
	EventTypes Section
	Features   Bitmap
	// Words32 says that a 32-bit big-endian machine wrote the bitmap.
	// The file does not state that; like perf, Decode goes by the HOSTNAME bit.
	Words32 bool
}

// layout runs what follows the magic.
func (h *File) layout(c *wire.Codec) {
	c.U64("size", &h.Size)
	if h.Size == PipeSize {
		return
	}
	if h.Size != NoFeatures && h.Size != FileSize {
		c.Invalid("size", fmt.Sprintf("%d is none of 16, 72 and 104", h.Size))
	}

	c.U64("attr_size", &h.AttrSize)
	h.Attrs.layout(c, "attrs")
	h.Data.layout(c, "data")
	h.EventTypes.layout(c, "event_types")

	if h.Size == FileSize {
		for i := range h.Features {
			c.U64("features", &h.Features[i])
		}
	}
}

// Decode reads the header from the start of b. Its error is a [*FormatError].
func (h *File) Decode(b []byte) error {
	*h = File{}
	if err := h.decodeMagic(b); err != nil {
		return err
	}

	c := wire.Decoder(b, magicSize, h.ByteOrder == BigEndian, nil)
	h.layout(&c)
	if f := c.Failure(); f != nil {
		return &FormatError{Field: "header." + f.Field, Err: f.Err}
	}

	if h.ByteOrder == BigEndian && h.Features.hasWords32() {
		h.Features = h.Features.swapHalves()
		h.Words32 = true
	}
	return nil
}

// decodeMagic sets the byte order and the version from the start of b.
func (h *File) decodeMagic(b []byte) error {
	start := string(b[:min(len(b), magicSize)])
	switch start {
	case magicLittle:
		h.ByteOrder = LittleEndian
	case magicBig:
		h.ByteOrder = BigEndian
	case magicV1:
		// This magic is the same in both orders. The size, which is below 256, is not.
		h.Version1 = true
		if len(b) > magicSize && b[magicSize] == 0 {
			h.ByteOrder = BigEndian
		}
	default:
		if isCutMagic(start) {
			return &FormatError{Field: "header.magic", Err: ErrTruncated}
		}
		return &FormatError{Err: ErrNotPerfData}
	}
	return nil
}

// isCutMagic reports whether start is the beginning of a magic.
func isCutMagic(start string) bool {
	if start == "" {
		return false
	}
	return strings.HasPrefix(magicLittle, start) ||
		strings.HasPrefix(magicBig, start) ||
		strings.HasPrefix(magicV1, start)
}

// magic returns the bytes that the header starts with.
func (h *File) magic() string {
	switch {
	case h.Version1:
		return magicV1
	case h.ByteOrder == BigEndian:
		return magicBig
	}
	return magicLittle
}

// Append appends the encoded header to dst.
func (h File) Append(dst []byte) ([]byte, error) {
	if h.Words32 && h.ByteOrder == BigEndian {
		h.Features = h.Features.swapHalves()
	}

	c := wire.Encoder(dst, h.ByteOrder == BigEndian, nil)
	c.Array("magic", []byte(h.magic()))
	h.layout(&c)
	return c.Output(), c.Err()
}
