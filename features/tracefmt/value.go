package tracefmt

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/text"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

// A Value is a field of one sample.
type Value struct {
	Field *Field // says how to read Bytes
	// Bytes is the part of the sample's raw data that holds the value. It is borrowed from there.
	Bytes []byte
}

// A field at [DataLoc] or [RelLoc] is a locator: a word with the offset of the value in its
// low half and the length in its high half. Old kernels store only the offset.
const (
	locatorSize       = 4
	oldLocatorSize    = 2
	locatorOffsetBits = 16
)

// Value finds the field in a sample's raw data. If raw is too short for it, the error wraps [header.ErrTruncated].
func (f *Field) Value(raw []byte) (Value, error) {
	start, size := f.extent(raw)
	end := start + size
	if end > len(raw) {
		err := fmt.Errorf("field %s: %w: %d bytes at offset %d of %d",
			f.Name, header.ErrTruncated, size, start, len(raw))
		return Value{Field: f}, err
	}
	return Value{Field: f, Bytes: raw[start:end:end]}, nil
}

// extent returns where the value of the field is, which may be beyond the end of raw.
// If the field itself is beyond the end, that is the answer.
func (f *Field) extent(raw []byte) (start, size int) {
	fieldEnd := f.Offset + f.Size
	if fieldEnd > len(raw) {
		return f.Offset, f.Size
	}

	switch f.Location {
	case ToEnd:
		return f.Offset, len(raw) - f.Offset

	case DataLoc, RelLoc:
		locator := f.load(raw[f.Offset:fieldEnd])
		start = int(locator & (1<<locatorOffsetBits - 1))
		if f.Location == RelLoc {
			start += fieldEnd
		}
		if f.Size == oldLocatorSize {
			return start, max(len(raw)-start, 0)
		}
		return start, int(locator >> locatorOffsetBits)

	default:
		return f.Offset, f.Size
	}
}

// load reads all of b as one integer, in the byte order of the recorded machine.
func (f *Field) load(b []byte) uint64 { return wire.Load(b, f.order == header.BigEndian) }

// Len returns the number of integers in the value: 1 unless it is an array or string.
func (v Value) Len() int { return len(v.Bytes) / max(v.Field.ElemSize, 1) }

// Uint returns integer i of the value, or 0 if there is none. For a scalar, i is 0.
func (v Value) Uint(i int) uint64 {
	if i < 0 || i >= v.Len() {
		return 0
	}
	size := v.Field.ElemSize
	start := i * size
	return v.Field.load(v.Bytes[start : start+size])
}

// Int is [Value.Uint] with the sign extended if the field is signed.
func (v Value) Int(i int) int64 {
	n := int64(v.Uint(i))
	if !v.Field.Signed {
		return n
	}

	// Moving the sign bit to the top and back again copies it into the unused bits.
	unusedBits := 64 - 8*v.Field.ElemSize
	return n << unusedBits >> unusedBits
}

// Text returns the bytes before the first NUL.
func (v Value) Text() []byte {
	before, _, _ := bytes.Cut(v.Bytes, []byte{0})
	return before
}

// AppendJSON appends the value as a number, a string or an array. A pointer is a "0x..." string.
func (v Value) AppendJSON(dst []byte) []byte {
	switch v.Field.Kind {
	case String:
		return text.Quote(dst, v.Text())
	case Pointer:
		dst = append(dst, '"')
		dst = v.AppendText(dst)
		return append(dst, '"')
	}
	return v.AppendText(dst)
}

// AppendText appends the value without quotes. A string is appended as it is, control characters included.
func (v Value) AppendText(dst []byte) []byte {
	switch v.Field.Kind {
	case String:
		return append(dst, v.Text()...)
	case Pointer:
		dst = append(dst, "0x"...)
		return strconv.AppendUint(dst, v.Uint(0), 16)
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

// appendInteger appends integer i of the value in decimal.
func (v Value) appendInteger(dst []byte, i int) []byte {
	if v.Field.Signed {
		return strconv.AppendInt(dst, v.Int(i), 10)
	}
	return strconv.AppendUint(dst, v.Uint(i), 10)
}
