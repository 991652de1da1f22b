package perfdata

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/prefetch"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/records"
)

// A clock reads the times of records for sorting, without a call for the usual sample.
type clock struct {
	schema *records.Schema
	// sampleTime is the offset of the time if all events agree on it and are little-endian, and else too large for any record.
	sampleTime int
}

func newClock(schema *records.Schema, events []header.Event) clock {
	const before = header.SampleIdentifier | header.SampleIP | header.SampleTID
	if schema.ByteOrder() != header.LittleEndian || len(events) == 0 || slices.ContainsFunc(events, func(e header.Event) bool {
		return e.Attr.SampleType&(before|header.SampleTime) != events[0].Attr.SampleType&before|header.SampleTime
	}) {
		return clock{schema, records.MaxSize}
	}
	return clock{schema, records.HeaderSize + 8*bits.OnesCount64(uint64(events[0].Attr.SampleType&before))}
}

// isTimedSample reports whether the whole record that b starts with has its time at sampleTime.
func (c *clock) isTimedSample(b []byte) bool {
	h := binary.LittleEndian.Uint64(b)
	return uint32(h) == uint32(records.TypeSample) && int(h>>48) >= c.sampleTime+8
}

func (c *clock) time(b []byte) uint64 {
	t, _ := (&records.Record{Bytes: b, Schema: c.schema}).Time()
	return t
}

// skipSorted passes the timed samples from offset at of data whose times rise from last.
// It returns where they end, and the time of the last.
func (c *clock) skipSorted(data []byte, at int, last uint64) (int, uint64) {
	for timeAt := c.sampleTime; at+timeAt+8 <= len(data); {
		prefetch.Lines(&data[at])
		for stop := min(at+prefetch.Every, len(data)-timeAt-8); at <= stop; {
			h, t := wire.Word(data, at), wire.Word(data, at+timeAt)
			size := int(h >> 48)
			if uint32(h) != uint32(records.TypeSample) || size < timeAt+8 || at+size > len(data) || t < last || t == math.MaxUint64 {
				return at, last
			}
			at, last = at+size, t
		}
	}
	return at, last
}
