package records

import (
	"bytes"
	"fmt"

	"github.com/goperfdata/go-perfdata/header"
)

const (
	// HeaderSize is the size of the header that every record starts with.
	HeaderSize = 8
	// MaxSize is the largest size that a record header can state.
	MaxSize = 1<<16 - 1

	// The header is a type of four bytes, then misc and size of two bytes each.
	miscOffset = 4
	sizeOffset = 6
)

// Most fields are a word of 64 bits.
const (
	wordShift = 3
	wordSize  = 1 << wordShift
)

// The records that a payload follows. Their first field is its size.
const (
	auxtraceSize            = 48
	tracingDataSize         = 16
	unpaddedTracingDataSize = 12

	// maxPayloadSize keeps the size of a whole record within an int64.
	maxPayloadSize = 1 << 62
)

// A Record is a view of one record. One that comes from a reader is borrowed:
// it must not be changed, and it is valid until that reader's next Next or
// Close. [Record.Clone] keeps it.
//
// Methods that return ok report false if the record does not have the field. No
// method changes the record, so goroutines may share one while it is valid.
type Record struct {
	// Bytes is the whole record: header, body and, for AUXTRACE and
	// TRACING_DATA, the payload that follows outside the header's size.
	Bytes  []byte
	Schema *Schema
	Pos    header.Position
}

// Size returns how many bytes the record at the start of b takes, payload
// included. If b is too short to tell, it returns the length needed to tell.
// So the record is whole once the result is at most len(b). The error wraps
// [header.ErrCorrupt].
func Size(b []byte, order header.ByteOrder) (int64, error) {
	if len(b) < HeaderSize {
		return HeaderSize, nil
	}
	size := int(order.Uint16(b[sizeOffset:]))
	if size < HeaderSize {
		return 0, fmt.Errorf("%w: record size is %d", header.ErrCorrupt, size)
	}
	if len(b) < size {
		return int64(size), nil
	}

	var payload uint64
	switch Type(order.Uint32(b)) {
	case TypeAuxtrace:
		// A vendor's perf 3.3 used this number for a string, whose size is never a multiple of 8.
		if size >= auxtraceSize && size%wordSize == 0 {
			payload = order.Uint64(b[HeaderSize:])
		}
	case TypeTracingData:
		// simpleperf's longer form has the blob inside.
		if size >= unpaddedTracingDataSize && size <= tracingDataSize {
			payload = uint64(order.Uint32(b[HeaderSize:]))
		}
	}

	if payload > maxPayloadSize {
		return 0, fmt.Errorf("%w: payload size is %#x", header.ErrCorrupt, payload)
	}
	return int64(size) + int64(payload), nil
}

// Split returns the record at the start of b and the bytes after it. It copies nothing.
func (s *Schema) Split(b []byte) (r Record, rest []byte, err error) {
	n, err := Size(b, s.order)
	if err == nil && n > int64(len(b)) {
		err = header.ErrTruncated
	}
	if err != nil {
		return Record{}, b, &header.FormatError{Field: "record", Err: err}
	}
	return Record{Bytes: b[:n:n], Schema: s}, b[n:], nil
}

// Type returns the type of the record, or 0 for a record without a header.
func (r *Record) Type() Type {
	if len(r.Bytes) < HeaderSize {
		return 0
	}
	return Type(r.Schema.order.Uint32(r.Bytes))
}

// Misc returns the misc field of the header.
func (r *Record) Misc() Misc {
	if len(r.Bytes) < HeaderSize {
		return 0
	}
	return Misc(r.Schema.order.Uint16(r.Bytes[miscOffset:]))
}

// Clone returns a copy that shares no bytes with r. It stays valid after the file is closed.
func (r *Record) Clone() *Record {
	return &Record{Bytes: bytes.Clone(r.Bytes), Schema: r.Schema, Pos: r.Pos}
}

// Event returns the index of the record's event. ok is false for a record that
// is not the kernel's, and for one whose id no event has.
func (r *Record) Event() (event int, ok bool) {
	l, _, known := r.locate()
	return l.index, known
}

// Time returns the time of a sample or of a record's trailer, in nanoseconds.
func (r *Record) Time() (ns uint64, ok bool) {
	// Sorting asks every record for its time. Where all samples have
	// it in one place, it is read without looking up the event.
	if s := r.Schema; s != nil {
		at := s.sampleTime
		inRecord := at >= HeaderSize && at+wordSize <= len(r.Bytes)
		if inRecord && Type(s.order.Uint32(r.Bytes)) == TypeSample {
			return s.order.Uint64(r.Bytes[at:]), true
		}
	}

	b, ok := r.field(fieldTime)
	if !ok {
		return 0, false
	}
	return r.Schema.order.Uint64(b), true
}

// Task returns the process and thread id of a sample or of a record's trailer.
// Records that perf synthesizes have zeros there, and the real ids in their body.
func (r *Record) Task() (pid, tid int32, ok bool) {
	b, ok := r.field(fieldTID)
	if !ok {
		return 0, 0, false
	}
	pid = int32(r.Schema.order.Uint32(b))
	tid = int32(r.Schema.order.Uint32(b[4:]))
	return pid, tid, true
}

// CPU returns the CPU of a sample or of a record's trailer.
func (r *Record) CPU() (cpu int32, ok bool) {
	b, ok := r.field(fieldCPU)
	if !ok {
		return 0, false
	}
	return int32(r.Schema.order.Uint32(b)), true
}

// IP returns the instruction pointer of a sample.
func (r *Record) IP() (ip uint64, ok bool) {
	b, ok := r.field(fieldIP)
	if !ok {
		return 0, false
	}
	return r.Schema.order.Uint64(b), true
}

// Period returns the period of a sample: its PERIOD field, or else the sample_period of its event. For
// a sample with read values, perf reports differences of those instead, as package session does. If
// the event has [header.FlagFreq] and no PERIOD field, the result is its rate in Hz.
func (r *Record) Period() (period uint64, ok bool) {
	if r.Type() != TypeSample {
		return 0, false
	}
	if b, ok := r.field(fieldPeriod); ok {
		return r.Schema.order.Uint64(b), true
	}

	// If the event does have the field, the record is too short for it.
	l, _, _ := r.locate()
	fixedPeriod := l.sample[fieldPeriod] == 0
	return l.period, fixedPeriod
}

// field returns the bytes of a fixed field of a sample or trailer.
func (r *Record) field(f field) ([]byte, bool) {
	l, trailer, _ := r.locate()

	at := int(l.sample[f])
	if trailer != 0 {
		if !l.trailerHas(f) || trailer == noRoomForTrailer {
			return nil, false
		}
		at = trailer + int(l.trailer[f]) - HeaderSize
	}

	if at == 0 || at+wordSize > len(r.Bytes) {
		return nil, false
	}
	return r.Bytes[at : at+wordSize], true
}

// noRoomForTrailer stands for the start of the trailer in a record that is too short for one.
const noRoomForTrailer = -1

// locate returns the layout of the record's event, and whether that event is known or only a stand-in.
// trailer is where the trailer starts, or noRoomForTrailer, or 0 for a type that has none.
func (r *Record) locate() (l *eventLayout, trailer int, known bool) {
	t := r.Type()
	switch {
	case t == TypeSample:
		l, known = r.Schema.sampleLayout(r.Bytes)
		return l, 0, known
	case t != 0 && t.Kernel():
		return r.Schema.trailerLayout(t, r.Bytes)
	}
	return &noEvent, 0, false
}
