package tracefmt

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/goperfdata/go-perfdata/internal/text"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

// A Value is a field of one sample.
type Value struct {
	Field *Field
	// Bytes is the part of the sample's raw data that holds the value. It is borrowed from there.
	Bytes []byte
}

// Value finds the field in a sample's raw data. The error wraps [header.ErrTruncated].
func (f *Field) Value(raw []byte) (Value, error) {
	start, size := f.Offset, f.Size
	if start+size <= len(raw) {
		switch f.Location {
		case Inline:
		case ToEnd:
			size = len(raw) - start
		case DataLoc, RelLoc:
			word := wire.Load(raw[start:start+size], f.order == header.BigEndian)
			start, size = int(word&0xffff), int(word>>16)
			if f.Location == RelLoc {
				start += f.Offset + f.Size
			}
			if f.Size == 2 { // old kernels store no length
				size = max(len(raw)-start, 0)
			}
		}
	}
	if start+size > len(raw) {
		return Value{Field: f}, fmt.Errorf("field %s: %w: %d bytes at offset %d of %d", f.Name, header.ErrTruncated, size, start, len(raw))
	}
	return Value{f, raw[start : start+size : start+size]}, nil
}

// Len returns the number of integers in the value: 1 unless it is an array or string.
func (v Value) Len() int { return len(v.Bytes) / max(v.Field.ElemSize, 1) }

// Uint returns integer i of the value, or 0 if there is none. For a scalar, i is 0.
func (v Value) Uint(i int) uint64 {
	if i < 0 || i >= v.Len() {
		return 0
	}
	size := v.Field.ElemSize
	return wire.Load(v.Bytes[i*size:][:size], v.Field.order == header.BigEndian)
}

// Int is [Value.Uint] with the sign extended if the field is signed.
func (v Value) Int(i int) int64 {
	if unused := 64 - 8*v.Field.ElemSize; v.Field.Signed {
		return int64(v.Uint(i)) << unused >> unused
	}
	return int64(v.Uint(i))
}

// Text returns the bytes before the first NUL.
func (v Value) Text() []byte {
	text, _, _ := bytes.Cut(v.Bytes, []byte{0})
	return text
}

// AppendJSON appends the value as a number, a string or an array. A pointer is a "0x..." string.
func (v Value) AppendJSON(dst []byte) []byte {
	switch v.Field.Kind {
	case String:
		return text.Quote(dst, v.Text())
	case Pointer:
		return append(v.AppendText(append(dst, '"')), '"')
	}
	return v.AppendText(dst)
}

// AppendText appends the value without quotes. A string is appended as it is, control characters included.
func (v Value) AppendText(dst []byte) []byte {
	switch v.Field.Kind {
	case String:
		return append(dst, v.Text()...)
	case Pointer:
		return strconv.AppendUint(append(dst, "0x"...), v.Uint(0), 16)
	case Integer:
		return v.appendInteger(dst, 0)
	}
	dst = append(dst, '[')
	for i := range v.Len() {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = v.appendInteger(dst, i)
	}
	return append(dst, ']')
}

// String returns what [Value.AppendText] appends.
func (v Value) String() string { return string(v.AppendText(nil)) }

func (v Value) appendInteger(dst []byte, i int) []byte {
	if v.Field.Signed {
		return strconv.AppendInt(dst, v.Int(i), 10)
	}
	return strconv.AppendUint(dst, v.Uint(i), 10)
}
