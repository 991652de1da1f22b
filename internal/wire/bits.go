package wire

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Bitfield is a 64-bit word of C bit fields, which a big-endian compiler
// allocates from the most significant bit down.
type Bitfield struct {
	word uint64
	used int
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
		*p = T(b.word >> shift & (1<<width - 1))
	case encoding:
		if uint64(*p)>>width != 0 {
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

// Bit is the next bit of b. Text leaves it out if it is clear.
func (c *Codec) Bit(b *Bitfield, name string, p *bool) {
	if !c.Binary() {
		c.Variant(name, p, false)
		return
	}
	var v uint8
	if *p {
		v = 1
	}
	Bits(c, b, name, &v, 1)
	if c.mode == decoding {
		*p = v != 0
	}
}

// Flags is a bit set of size bytes, written in text as names joined by "|".
// names is indexed by bit number.
func Flags[T Unsigned](c *Codec, name string, p *T, size int, names []string) {
	if c.mode == printing && *p != 0 {
		c.Note(name, FlagNames(uint64(*p), names))
		return
	}
	if c.mode != parsing {
		integer(c, name, p, size, decimal)
		return
	}
	v := c.member(name)
	if len(v) == 0 || v[0] != '"' {
		*p = T(c.parseInteger(name, v, 8*size))
		return
	}
	*p = 0
	for word := range strings.FieldsFuncSeq(string(c.parseString(name, v)), func(r rune) bool { return strings.ContainsRune("|, ", r) }) {
		if bit := slices.IndexFunc(names, func(s string) bool { return strings.EqualFold(s, word) }); bit >= 0 {
			*p |= 1 << bit
		} else if n, ok := number(word, 8*size); ok {
			*p |= T(n)
		} else {
			c.reject(name, fmt.Sprintf("unknown flag %q; the flags are %s", word, FlagNames(1<<len(names)-1, names)))
		}
	}
}

// FlagNames joins the names of the set bits of v with "|". Bits without a name come last, in hex.
func FlagNames(v uint64, names []string) string {
	var set []string
	for bit, name := range names {
		if v>>bit&1 != 0 && name != "" {
			set = append(set, name)
			v &^= 1 << bit
		}
	}
	if v != 0 {
		set = append(set, "0x"+strconv.FormatUint(v, 16))
	}
	return strings.Join(set, "|")
}

// EnumName returns names[v], or v as a number if it has no name.
func EnumName(v uint64, names []string) string {
	if v < uint64(len(names)) && names[v] != "" {
		return names[v]
	}
	return strconv.FormatUint(v, 10)
}
