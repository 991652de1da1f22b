package perfdata

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

// A span is a stretch of input that starts with a whole record.
type span struct {
	data   []byte
	pos    header.Position
	stable bool // data is in a file in memory, not in a buffer that will be reused
}

// skip drops the first n bytes.
func (s *span) skip(n int) {
	s.data = s.data[n:]
	*cursor(&s.pos) += int64(n)
}

// vanished is the error for a record at offset at that was whole when it was framed.
// The rest of the page that a mapped file was cut in reads as zeros, without a fault.
func (s span) vanished(at int) error {
	s.skip(at)
	return shrank(s.pos)
}

// cursor returns the offset in pos that moves from record to record.
func cursor(pos *header.Position) *int64 {
	if pos.Compressed {
		return &pos.StreamOffset
	}
	return &pos.Offset
}

// whole returns the size of the record at the start of b, or 0 if b does not hold a sound one.
func whole(b []byte, order header.ByteOrder) int {
	n, err := records.Size(b, order)
	if err != nil || n > int64(len(b)) || isText(b[:records.HeaderSize]) {
		return 0
	}
	return int(n)
}

// isText tells a header from what perf or its workload printed into the same pipe.
// No record type is large enough to consist of printable bytes.
func isText(b []byte) bool {
	return !slices.ContainsFunc(b, func(c byte) bool { return c < ' ' && c != '\n' && c != '\r' && c != '\t' && c != 0x1b })
}

// untilEOF is the end of a data section that runs to the end of its input.
const untilEOF = math.MaxInt64

// A framer cuts the data section of one file into spans, as it is stored.
type framer struct {
	win      window
	order    header.ByteOrder
	name     string
	off, end int64
	size     int64 // of the input, or untilEOF for a stream
	stable   bool

	// cut is the start of a compressed record that the input ends in. Its whole blocks are still good.
	cut []byte
}

// next returns the span that starts unused bytes before the end of the last one.
// It returns io.EOF at the end, and the same error again if called again.
func (f *framer) next(unused int) (span, error) {
	f.off -= int64(unused)
	pos := header.Position{File: f.name, Offset: f.off}
	if f.off >= f.end {
		return span{}, io.EOF
	}
	for need := int64(records.HeaderSize); ; {
		b, err := f.win.view(f.off, int(need))
		if err != nil {
			return span{}, err
		}
		b = b[:min(int64(len(b)), f.end-f.off)]
		if len(b) >= records.HeaderSize && isText(b[:records.HeaderSize]) {
			return span{}, damage(pos, "record", ErrCorrupt, fmt.Sprintf("text instead of a record: %q", b[:min(len(b), 48)]))
		}
		n, err := records.Size(b, f.order)
		switch {
		case err != nil:
			return span{}, &FormatError{Pos: pos, Field: "record", Err: err}
		case n <= int64(len(b)):
			f.off += int64(len(b))
			return span{b, pos, f.stable}, nil
		case int64(len(b)) < need || n > records.MaxSize && n > min(f.end, f.size)-f.off:
			return span{}, f.short(pos, b, n)
		case n > maxHeldRecord && (!f.stable || n > math.MaxInt):
			return span{}, damage(pos, "record", ErrLimit, fmt.Sprintf("%d bytes with the payload is above 1 GiB", n))
		}
		need = n
	}
}

// short explains why b is all there is of a record of n bytes.
func (f *framer) short(pos header.Position, b []byte, n int64) error {
	field := "record"
	if len(b) >= records.HeaderSize {
		t := records.Type(f.order.Uint32(b))
		field = t.String()
		if isCompressed(t) && (f.end == untilEOF || f.end > f.size) {
			f.cut = b
		}
	}
	switch {
	case len(b) == 0 && f.end == untilEOF:
		return io.EOF
	case len(b) == 0:
		return damage(pos, "data", ErrTruncated, fmt.Sprintf("the file ends %d bytes before its data section does", f.end-f.off))
	case f.end != untilEOF && f.end <= f.size:
		return damage(pos, field, ErrCorrupt, fmt.Sprintf("a record of %d bytes runs past the end of the data section", n))
	}
	return damage(pos, field, ErrTruncated, fmt.Sprintf("the input ends inside a record of %d bytes", n))
}

func isCompressed(t records.Type) bool {
	return t == records.TypeCompressed || t == records.TypeCompressed2
}
