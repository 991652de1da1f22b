package order

import (
	"math"
	"math/bits"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/prefetch"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/perfdata/internal/frame"
	"github.com/goperfdata/go-perfdata/records"
)

const (
	timeSize = 8

	// A record has a time if that is from earliestTime to before noTime. perf takes 0 for no time too.
	earliestTime = 1
	noTime       = math.MaxUint64

	// noSampleTime is an offset that no record is large enough to have a time at.
	noSampleTime = records.MaxSize
)

// A timeReader reads the times of records for sorting. In the usual recording
// every sample has its time at one offset, and is then read without a call.
type timeReader struct {
	schema *records.Schema
	// sampleTime is that offset. It is noSampleTime if the events differ in it or are big-endian.
	sampleTime int
}

func newTimeReader(schema *records.Schema, events []header.Event) timeReader {
	// Each of these fields takes one word.
	const fieldsBeforeTime = header.SampleIdentifier | header.SampleIP | header.SampleTID

	general := timeReader{schema: schema, sampleTime: noSampleTime}
	if schema.ByteOrder() != header.LittleEndian || len(events) == 0 {
		return general
	}

	before := events[0].Attr.SampleType & fieldsBeforeTime
	for i := range events {
		fields := events[i].Attr.SampleType
		if fields&header.SampleTime == 0 || fields&fieldsBeforeTime != before {
			return general
		}
	}
	words := bits.OnesCount64(uint64(before))
	return timeReader{schema: schema, sampleTime: records.HeaderSize + 8*words}
}

// hasSampleTime reports whether any record has its time at sampleTime.
func (t *timeReader) hasSampleTime() bool { return t.sampleTime != noSampleTime }

// isTimedSample reports whether the record with header h has its time at an offset that is a timeReader's sampleTime.
func isTimedSample(h frame.Header, sampleTime int) bool {
	return h.Type() == records.TypeSample && h.Size() >= sampleTime+timeSize
}

// timeOf returns the time of any record, or 0.
func (t *timeReader) timeOf(record []byte) uint64 {
	rec := records.Record{Bytes: record, Schema: t.schema}
	time, _ := rec.Time()
	return time
}

// A runExtent is the size and the times of a run.
type runExtent struct {
	size        int
	first, last uint64
}

// findRun returns the run that data starts with. Its size is 0 if the first
// record is not the kernel's, or has no time.
func (t *timeReader) findRun(data []byte, byteOrder header.ByteOrder) runExtent {
	found := runExtent{last: earliestTime}
	for {
		rest := data[found.size:]
		size := frame.KernelSize(rest, byteOrder)
		if size == 0 {
			return found
		}

		prefetch.Lines(&rest[0])
		time := t.timeOf(rest[:size])
		if time < found.last || time == noTime {
			return found
		}

		if found.size == 0 {
			found.first = time
		}
		found.size, found.last = t.skipSortedSamples(data, found.size+size, time)
	}
}

// skipSortedSamples passes the timed samples from data[at] whose times rise from
// last. It returns where they end, and the time of the last.
//
// Nearly every record of time order goes through this loop, so it checks bounds
// once for a stretch of records, and prefetches once for each stretch.
func (t *timeReader) skipSortedSamples(data []byte, at int, last uint64) (int, uint64) {
	sampleTime := t.sampleTime
	lastStart := len(data) - sampleTime - timeSize // a sample that starts later has no time in data

	stretchStart := at
	for at <= lastStart {
		if passed := at - stretchStart; passed > prefetch.Distance {
			prefetch.LargeRecords(data, at, passed)
		} else {
			prefetch.Lines(&data[at])
		}

		stretchStart = at
		stretchEnd := min(at+prefetch.Every, lastStart)
		for at <= stretchEnd {
			h := frame.Header(wire.Word(data, at))
			time := wire.Word(data, at+sampleTime)
			end := at + h.Size()

			if !isTimedSample(h, sampleTime) || end > len(data) {
				return at, last
			}
			if time < last || time == noTime {
				return at, last
			}
			at = end
			last = time
		}
	}
	return at, last
}
