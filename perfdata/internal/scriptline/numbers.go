package scriptline

import (
	"math/bits"
	"strconv"
)

// maxDigits is the length of the largest uint64 in base 10.
const maxDigits = 20

// AppendFill appends n copies of a byte, or nothing if n is negative.
func AppendFill(b []byte, n int, fill byte) []byte {
	for range n {
		b = append(b, fill)
	}
	return b
}

// AppendDecimal appends a number at the right of a column, and fills what is left of it.
func AppendDecimal(b []byte, v uint64, width int, fill byte) []byte {
	var buffer [maxDigits]byte
	digits := strconv.AppendUint(buffer[:0], v, 10)
	b = AppendFill(b, width-len(digits), fill)
	return append(b, digits...)
}

func appendSigned(b []byte, v int32, width int) []byte {
	var buffer [maxDigits]byte
	digits := strconv.AppendInt(buffer[:0], int64(v), 10)
	b = AppendFill(b, width-len(digits), ' ')
	return append(b, digits...)
}

// AppendAddress appends a number in hex at the right of a column of [NumberWidth].
func AppendAddress(b []byte, v uint64) []byte {
	const bitsPerDigit = 4

	digits := (bits.Len64(v|1) + bitsPerDigit - 1) / bitsPerDigit
	b = AppendFill(b, NumberWidth-digits, ' ')
	return strconv.AppendUint(b, v, 16)
}

// AppendHex appends a number with the prefix 0x.
func AppendHex(b []byte, v uint64) []byte {
	b = append(b, "0x"...)
	return strconv.AppendUint(b, v, 16)
}
