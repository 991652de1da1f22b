package frame

import (
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata/internal/input"
	"github.com/goperfdata/go-perfdata/records"
)

// A Span is a stretch of input that starts with a whole record. It may end inside one.
type Span struct {
	Data   []byte
	Pos    header.Position // of Data[0]
	Stable bool            // Data stays valid until the file is closed
}

// Skip drops the first n bytes.
func (s *Span) Skip(n int) {
	s.Data = s.Data[n:]
	*RecordOffset(&s.Pos) += int64(n)
}

// Vanished returns the error for a record at s.Data[at] that was whole when it was framed,
// and no longer is. The rest of the page that a mapped file was cut in reads as zeros, without a fault.
func (s Span) Vanished(at int) error {
	s.Skip(at)
	return input.Shrank(s.Pos)
}

// RecordOffset returns the field of pos that moves from record to record.
func RecordOffset(pos *header.Position) *int64 {
	if pos.Compressed {
		return &pos.StreamOffset
	}
	return &pos.Offset
}

// A Delivery is a span whose first record is to be delivered now. Any whole
// kernel records that follow it may be delivered too, without asking again.
type Delivery struct {
	Span
	FirstSize int // of the first record, with its payload
	Schema    *records.Schema
}
