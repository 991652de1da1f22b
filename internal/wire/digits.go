package wire

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// Most of a record's text is digits. These functions make eight at a time in the bytes of a word, which is
// several times as fast as strconv. They write whole words, so they need room beyond the digits that they keep.

const (
	// digitsRoom is enough for the words that any integer takes.
	digitsRoom = 24
	// eachByte times a value repeats it in each byte of a word.
	eachByte = 0x0101010101010101
)

// AppendHex appends v with the prefix 0x.
func AppendHex(b []byte, v uint64) []byte {
	b = slices.Grow(append(b, "0x"...), digitsRoom)
	return b[:len(b)+putHex(b[len(b):cap(b)], v)]
}

// putDecimal writes v at the start of b, and returns the number of digits.
func putDecimal(b []byte, v uint64) int {
	const nineDigits = 100_000_000
	if v < 10 {
		b[0] = '0' + byte(v)
		return 1
	}
	if v < nineDigits {
		digits := decimalDigits(v)
		return putSignificant(b, digits+'0'*eachByte, digits)
	}

	n := putDecimal(b, v/nineDigits)
	binary.BigEndian.PutUint64(b[n:], decimalDigits(v%nineDigits)+'0'*eachByte)
	return n + 8
}

// decimalDigits returns the eight digits of v, one in each byte. It splits v into halves of four digits, and
// then splits all parts at once, twice. For such small parts, a product and a shift give the exact quotient.
func decimalDigits(v uint64) uint64 {
	fours := (v/10000)<<32 | v%10000
	hundreds := ((fours * 10486) >> 20) & 0x0000007f_0000007f
	twos := hundreds<<16 | (fours - 100*hundreds)
	tens := ((twos * 103) >> 10) & 0x000f_000f_000f_000f
	return tens<<8 | (twos - 10*tens)
}

// putHex writes v at the start of b, and returns the number of digits.
func putHex(b []byte, v uint64) int {
	low := hexDigits(uint32(v))
	if v>>32 == 0 {
		return putSignificant(b, hexLetters(low), low|1) // zero keeps one digit
	}

	high := hexDigits(uint32(v >> 32))
	n := putSignificant(b, hexLetters(high), high)
	binary.BigEndian.PutUint64(b[n:], hexLetters(low))
	return n + 8
}

// hexDigits returns the eight digits of v, one in each byte.
func hexDigits(v uint32) uint64 {
	w := uint64(v)
	w = (w | w<<16) & 0x0000ffff_0000ffff
	w = (w | w<<8) & 0x00ff_00ff_00ff_00ff
	return (w | w<<4) & (0x0f * eachByte)
}

// hexLetters spells digits. Adding 6 carries into bit 4 for those that are a letter.
func hexLetters(digits uint64) uint64 {
	isLetter := ((digits + 6*eachByte) >> 4) & eachByte
	return digits + '0'*eachByte + isLetter*('a'-'0'-10)
}

// putSignificant writes the letters of digits without the leading zeros, and returns how many those are.
func putSignificant(b []byte, letters, digits uint64) int {
	zeros := bits.LeadingZeros64(digits) / 8
	binary.BigEndian.PutUint64(b, letters<<(8*zeros))
	return 8 - zeros
}
