package wire

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"
)

// A Bitfield is a 64-bit word of C bit fields, which a big-endian compiler
// allocates from the most significant bit down.
type Bitfield struct {
	word uint64 // as decoded, or as encoded so far
	used int    // the number of bits that the fields so far take
}

// Bitfield starts a word. Name its fields with Bit and Bits, then call EndBitfield.
func (c *Codec) Bitfield(name string) Bitfield {
	if c.mode == decoding {
		return Bitfield{word: Load(c.take(name, 8), c.big)}
	}
	return Bitfield{}
}

// EndBitfield ends a word.
func (c *Codec) EndBitfield(b *Bitfield) {
	if c.mode == encoding {
		c.put(b.word, 8)
	}
}

// Bits is the next width bits of b. Text leaves it out if it is zero.
func Bits[T Unsigned](c *Codec, b *Bitfield, name string, p *T, width int) {
	shift := b.used
	if c.big {
		shift = 64 - b.used - width
	}
	b.used += width

	switch c.mode {
	case decoding:
		*p = T((b.word >> shift) & lowBits(width))
	case encoding:
		if uint64(*p) > lowBits(width) {
			c.Invalid(name, fmt.Sprintf("%d does not fit in %d bits", uint64(*p), width))
		}
		b.word |= uint64(*p) << shift
	case printing:
		if *p != 0 {
			c.printInteger(name, uint64(*p), decimal)
		}
	case parsing:
		*p = T(c.parseInteger(name, c.member(name), width))
	}
}

// lowBits returns a mask of the lowest n bits.
func lowBits(n int) uint64 { return 1<<n - 1 }

// Bit is the next bit of b. Text leaves it out if it is clear.
func (c *Codec) Bit(b *Bitfield, name string, p *bool) {
	if !c.Binary() {
		c.Variant(name, p, false)
		return
	}

	var bit uint8
	if *p {
		bit = 1
	}
	Bits(c, b, name, &bit, 1)
	if c.mode == decoding {
		*p = bit != 0
	}
}

// Flags is a bit set of size bytes, written in text as names joined by "|".
// names is indexed by bit number.
func Flags[T Unsigned](c *Codec, name string, p *T, size int, names []string) {
	switch {
	case c.mode == printing && *p != 0:
		c.Note(name, FlagNames(uint64(*p), names))
	case c.mode == parsing:
		*p = T(c.parseFlags(name, 8*size, names))
	default:
		integer(c, name, p, size, decimal)
	}
}

// parseFlags reads a bit set of width bits: a number, or a string of names and numbers.
func (c *Codec) parseFlags(name string, width int, names []string) uint64 {
	value := c.member(name)
	if !startsWith(value, '"') {
		return c.parseInteger(name, value, width)
	}

	var flags uint64
	list := string(c.parseString(name, value))
	for word := range strings.FieldsFuncSeq(list, separatesFlags) {
		mask, ok := flagMask(word, width, names)
		if !ok {
			known := FlagNames(lowBits(len(names)), names)
			c.reject(name, fmt.Sprintf("unknown flag %q; the flags are %s", word, known))
			continue
		}
		flags |= mask
	}
	return flags
}

func separatesFlags(r rune) bool { return r == '|' || r == ',' || r == ' ' }

// flagMask returns the bits that a word stands for: one of names in any case, or a number.
func flagMask(word string, width int, names []string) (uint64, bool) {
	for bit, name := range names {
		if strings.EqualFold(name, word) {
			return 1 << bit, true
		}
	}
	return parseNumber(word, width)
}

// FlagNames joins the names of the set bits of v with "|". Bits without a name come last, in hex.
func FlagNames(v uint64, names []string) string {
	var room [64]byte
	return string(appendFlagNames(room[:0], v, names))
}

func appendFlagNames(b []byte, v uint64, names []string) []byte {
	separator := ""
	var unnamed uint64
	for left := v; left != 0; left &= left - 1 {
		bit := bits.TrailingZeros64(left)
		if bit >= len(names) || names[bit] == "" {
			unnamed |= 1 << bit
			continue
		}
		b = append(b, separator...)
		b = append(b, names[bit]...)
		separator = "|"
	}

	if unnamed != 0 {
		b = append(b, separator...)
		b = append(b, "0x"...)
		b = strconv.AppendUint(b, unnamed, 16)
	}
	return b
}

// EnumName returns names[v], or v as a number if it has no name.
func EnumName(v uint64, names []string) string {
	if v < uint64(len(names)) && names[v] != "" {
		return names[v]
	}
	return strconv.FormatUint(v, 10)
}
