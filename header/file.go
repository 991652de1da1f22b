package header

import (
	"fmt"
	"iter"
	"math/bits"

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

const (
	magic       = 0x32454c4946524550 // "PERFILE2" in little-endian
	magicV1     = "PERFFILE"
	hostnameBit = 3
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
func (m Bitmap) Has(bit uint8) bool { return m[bit/64]>>(bit%64)&1 != 0 }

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

func (m Bitmap) swapHalves() Bitmap {
	for i, w := range m {
		m[i] = bits.RotateLeft64(w, 32)
	}
	return m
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
	switch start := string(b[:min(len(b), 8)]); start {
	case "PERFILE2":
	case "2ELIFREP":
		h.ByteOrder = BigEndian
	case magicV1:
		// This magic is the same in both orders. The size, which is below 256, is not.
		h.Version1 = true
		if len(b) > 8 && b[8] == 0 {
			h.ByteOrder = BigEndian
		}
	default:
		if n := len(start); n > 0 && (start == "PERFILE2"[:n] || start == "2ELIFREP"[:n] || start == magicV1[:n]) {
			return &FormatError{Field: "header.magic", Err: ErrTruncated}
		}
		return &FormatError{Err: ErrNotPerfData}
	}
	c := wire.Decoder(b, 8, h.ByteOrder == BigEndian, nil)
	h.layout(&c)
	if f := c.Failure(); f != nil {
		return &FormatError{Field: "header." + f.Field, Err: f.Err}
	}
	// Files from before HOSTNAME have only bits 1 and 2, which settle it as well.
	swapped := h.Features.swapHalves()
	if h.ByteOrder == BigEndian && !h.Features.Has(hostnameBit) &&
		(swapped.Has(hostnameBit) || swapped[0] != 0 && swapped[0]&^6 == 0) {
		h.Features, h.Words32 = swapped, true
	}
	return nil
}

// Append appends the encoded header to dst.
func (h File) Append(dst []byte) ([]byte, error) {
	c := wire.Encoder(dst, h.ByteOrder == BigEndian, nil)
	if h.Version1 {
		c.Array("magic", []byte(magicV1))
	} else {
		c.Echo("magic", 8, magic)
	}
	if h.Words32 && h.ByteOrder == BigEndian {
		h.Features = h.Features.swapHalves()
	}
	h.layout(&c)
	return c.Output(), c.Err()
}
