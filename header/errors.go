package header

import (
	"errors"
	"fmt"
	"strings"

	"github.com/goperfdata/go-perfdata/internal/wire"
)

// The causes that a [FormatError] wraps, besides [errors.ErrUnsupported].
var (
	// ErrNotPerfData means that the input is some other kind of file.
	ErrNotPerfData = errors.New("not a perf.data file")
	// ErrCorrupt means that the input contradicts the format.
	ErrCorrupt = wire.ErrCorrupt
	// ErrTruncated means that the input, or one record or feature in it, ends early.
	ErrTruncated = wire.ErrTruncated
	// ErrLimit means that the input needs more than a documented limit allows.
	ErrLimit = errors.New("limit exceeded")
)

// A Position is a place in a recording.
type Position struct {
	// File is the path of the file, or of the member of a directory recording.
	// It is empty if the input has no name.
	File string
	// Offset counts bytes from the start of File. For compressed data it is that
	// of the COMPRESSED record that completes the bytes.
	Offset int64
	// Compressed says that the place is inside the zstd stream.
	Compressed bool
	// StreamOffset counts bytes of the decompressed stream, if Compressed is set.
	StreamOffset int64
}

// String returns text such as "perf.data: offset 0x1a28".
func (p Position) String() string {
	var b strings.Builder
	if p.File != "" {
		b.WriteString(p.File + ": ")
	}
	fmt.Fprintf(&b, "offset %#x", p.Offset)
	if p.Compressed {
		fmt.Fprintf(&b, " (decompressed %#x)", p.StreamOffset)
	}
	return b.String()
}

// A FormatError reports input that cannot be read, with its place and cause.
type FormatError struct {
	Pos   Position
	Field string // such as "MMAP2.filename"; may be empty
	Err   error  // wraps one of this package's Err values or errors.ErrUnsupported
}

// Error returns text such as "perf.data: offset 0x1a28: MMAP2.filename: truncated data".
func (e *FormatError) Error() string {
	if e.Field == "" {
		return fmt.Sprintf("%v: %v", e.Pos, e.Err)
	}
	return fmt.Sprintf("%v: %s: %v", e.Pos, e.Field, e.Err)
}

// Unwrap returns the cause.
func (e *FormatError) Unwrap() error { return e.Err }
