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

	auxtraceSize    = 48
	tracingDataSize = 16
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
	size := int(order.Uint16(b[6:]))
	if size < HeaderSize {
		return 0, fmt.Errorf("%w: record size is %d", header.ErrCorrupt, size)
	}
	var payload uint64
	switch t := Type(order.Uint32(b)); {
	case len(b) < size:
	case t == TypeAuxtrace && size >= auxtraceSize && size%8 == 0:
		// A vendor's perf 3.3 used this number for a string, whose size is never a multiple of 8.
		payload = order.Uint64(b[8:])
	case t == TypeTracingData && size >= 12 && size <= tracingDataSize:
		// simpleperf's longer form has the blob inside.
		payload = uint64(order.Uint32(b[8:]))
	}
	if payload > 1<<62 {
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
	return Misc(r.Schema.order.Uint16(r.Bytes[4:]))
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
	if s, b := r.Schema, r.Bytes; s != nil && s.sampleTime >= HeaderSize && s.sampleTime+8 <= len(b) && Type(s.order.Uint32(b)) == TypeSample {
		return s.order.Uint64(b[s.sampleTime:]), true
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
	return int32(r.Schema.order.Uint32(b)), int32(r.Schema.order.Uint32(b[4:])), true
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
	l, _, _ := r.locate()
	return l.period, l.sample[fieldPeriod] == 0
}

// field returns the bytes of a fixed field of a sample or trailer.
func (r *Record) field(f field) ([]byte, bool) {
	l, trailer, _ := r.locate()
	at := int(l.sample[f])
	if trailer != 0 {
		if l.trailer[f] == 0 || trailer < HeaderSize {
			return nil, false
		}
		at = trailer + int(l.trailer[f]) - HeaderSize
	}
	if at == 0 || at+8 > len(r.Bytes) {
		return nil, false
	}
	return r.Bytes[at : at+8], true
}

// locate returns the layout of the record's event and where its trailer starts:
// 0 in a sample, and below HeaderSize if the record is too short for one.
func (r *Record) locate() (l *eventLayout, trailer int, known bool) {
	switch t := r.Type(); {
	case t == TypeSample:
		l, known = r.Schema.sampleLayout(r.Bytes)
		return l, 0, known
	case t != 0 && t.Kernel():
		return r.Schema.trailerLayout(t, r.Bytes)
	}
	return &noEvent, 0, false
}
