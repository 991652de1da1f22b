package symbolize

import (
	"bytes"
	byteorder "encoding/binary"
	"unicode/utf16"
)

// utf8Text removes a byte-order mark, which a file gets on its way through Windows, and undoes UTF-16.
func utf8Text(text []byte) []byte {
	if rest, ok := bytes.CutPrefix(text, []byte("\xfe\xff")); ok {
		return fromUTF16(rest, byteorder.BigEndian)
	}
	if rest, ok := bytes.CutPrefix(text, []byte("\xff\xfe")); ok {
		return fromUTF16(rest, byteorder.LittleEndian)
	}
	return bytes.TrimPrefix(text, []byte("\ufeff"))
}

func fromUTF16(b []byte, order byteorder.ByteOrder) []byte {
	const unitSize = 2
	units := make([]uint16, len(b)/unitSize)
	for i := range units {
		units[i] = order.Uint16(b[i*unitSize:])
	}
	return []byte(string(utf16.Decode(units)))
}
