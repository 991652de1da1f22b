package frame

import (
	"context"
	"fmt"
	"io"
	"math"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/fault"
	"github.com/goperfdata/go-perfdata/perfdata/internal/input"
	"github.com/goperfdata/go-perfdata/records"
)

// UntilEOF is the end of records that run to the end of their input, and the size of a stream.
const UntilEOF = math.MaxInt64

// A Region says where the records of one file are.
type Region struct {
	Context   context.Context // once it is done, its error takes the place of the next span
	Window    input.Window
	Name      string // of the file, for positions
	ByteOrder header.ByteOrder

	Start    int64
	End      int64 // as the file's header claims it, or UntilEOF
	FileSize int64 // or UntilEOF for a stream
}

// endsInsideFile reports whether the file has all the records that its header claims.
func (r *Region) endsInsideFile() bool { return r.End != UntilEOF && r.End <= r.FileSize }

// A framer cuts a region into spans, as it is stored.
type framer struct {
	Region
	stable bool  // the window's views are
	offset int64 // where the last span ends

	// cutCompressed is what there is of a compressed record that the input ends in.
	// Its whole blocks are still good.
	cutCompressed []byte
}

// unread takes back the last n bytes of the last span, so that the next one starts with them.
func (f *framer) unread(n int) { f.offset -= int64(n) }

// stableRest returns all stored bytes after the last span, without touching them. It is nil unless they are stable.
func (f *framer) stableRest() []byte {
	if !f.stable {
		return nil
	}
	size := int(max(min(f.End, f.FileSize)-f.offset, 0))
	b, _ := f.Window.View(f.offset, size) // a stable window reads nothing, so it cannot fail
	return b[:size]
}

// next returns the next span. It returns io.EOF at the end, and the same error again if called again.
//
// It first asks the window for a header only, so that a live stream is never
// waited for in vain. Most windows give far more. If the first record is not
// whole, it asks again for as much as that record needs.
func (f *framer) next() (Span, error) {
	if f.offset >= f.End {
		return Span{}, io.EOF
	}
	if err := f.Context.Err(); err != nil {
		return Span{}, err
	}
	pos := header.Position{File: f.Name, Offset: f.offset}

	asked := int64(records.HeaderSize)
	for {
		b, err := f.Window.View(f.offset, int(asked))
		if err != nil {
			return Span{}, err
		}
		got := min(int64(len(b)), f.End-f.offset)
		b = b[:got]

		size, err := f.firstSize(pos, b)
		if err != nil {
			return Span{}, err
		}
		if size <= got {
			f.offset += got
			return Span{Data: b, Pos: pos, Stable: f.stable}, nil
		}

		// A payload can claim any size, so check it before a buffer grows for it.
		left := min(f.End, f.FileSize) - f.offset
		payloadPastEnd := size > records.MaxSize && size > left
		if got < asked || payloadPastEnd {
			return Span{}, f.endInside(pos, b, size)
		}
		canLend := f.stable && size <= math.MaxInt
		if size > input.MaxCopy && !canLend {
			detail := fmt.Sprintf("%d bytes with the payload is above 1 GiB", size)
			return Span{}, input.Damage(pos, "record", header.ErrLimit, detail)
		}
		asked = size
	}
}

// firstSize returns how many bytes the record at the start of b needs, as far as b tells.
func (f *framer) firstSize(pos header.Position, b []byte) (int64, error) {
	const maxQuoted = 48
	if startsWithText(b) {
		cause := fmt.Errorf("%w: %w: %q", header.ErrCorrupt, fault.ErrText, b[:min(len(b), maxQuoted)])
		return 0, &header.FormatError{Pos: pos, Field: "record", Err: cause}
	}

	size, err := records.Size(b, f.ByteOrder)
	if err != nil {
		return 0, &header.FormatError{Pos: pos, Field: "record", Err: err}
	}
	return size, nil
}

// endInside explains why b is all there is of a record that needs size bytes.
// If that record is a compressed one, it keeps b.
func (f *framer) endInside(pos header.Position, b []byte, size int64) error {
	if len(b) == 0 {
		if f.End == UntilEOF {
			return io.EOF
		}
		detail := fmt.Sprintf("the file ends %d bytes before its data section does", f.End-f.offset)
		return input.Damage(pos, "data", header.ErrTruncated, detail)
	}

	field := "record"
	compressed := false
	if len(b) >= records.HeaderSize {
		t := TypeOf(b, f.ByteOrder)
		field = t.String()
		compressed = IsCompressed(t)
	}

	if f.endsInsideFile() {
		detail := fmt.Sprintf("a record of %d bytes runs past the end of the data section", size)
		return input.Damage(pos, field, header.ErrCorrupt, detail)
	}
	if compressed {
		f.cutCompressed = b
	}
	detail := fmt.Sprintf("the input ends inside a record of %d bytes", size)
	return input.Damage(pos, field, header.ErrTruncated, detail)
}
