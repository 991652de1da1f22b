package compat

import (
	"errors"
	"fmt"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

// maxSeenTypes bounds the record types that a Judge remembers, since a damaged file can have any number.
const maxSeenTypes = 1024

// Stored looks at a record as it is on disk.
func (j *Judge) Stored(rec *records.Record) {
	t := rec.Type()
	if t == records.TypeAttr {
		j.sawAttr = true
	}
	if !j.sawAttr && t >= records.TypeIDIndex && t < records.TypeFeature {
		j.refuse(everyVersion, "a vendor's perf sent its features under numbers that now mean other records")
	}

	switch t {
	case records.TypeCompressed, records.TypeCompressed2:
		if !j.hasCompression {
			j.refuse(everyVersion, "it has compressed records but no COMPRESSED feature")
		}
	case records.TypeFeature:
		j.judgeLateCompression(rec)
	case records.TypeAuxtrace:
		if j.pipe {
			cannotSkip := func(v *Version) bool { return !v.SkipsStoredTrace }
			j.qualify(cannotSkip, "only from standard input, as it cannot skip trace data in a stored pipe")
		}
	case records.TypeTracingData:
		if !j.pipe {
			j.refuse(everyVersion, "it has a TRACING_DATA record, which only a pipe may have")
		}
	}

	j.judgeRecordHeader(rec)
}

// judgeLateCompression looks for a COMPRESSED feature that follows a pipe's first samples. It counts from there on.
func (j *Judge) judgeLateCompression(rec *records.Record) {
	var feature records.Feature
	if !j.pipe || feature.Decode(rec) != nil || feature.FeatID != uint64(features.IDCompressed) {
		return
	}
	j.hasCompression = true

	var set features.Set
	set.PutSection(features.Section{ID: features.IDCompressed, Data: feature.Data, ByteOrder: rec.Schema.ByteOrder()})
	j.judgeFeatures(set)
}

// judgeRecordHeader looks at the size and the type of a record.
func (j *Judge) judgeRecordHeader(rec *records.Record) {
	t := rec.Type()
	if Misaligned(rec) {
		j.refuse(strictVersions, fmt.Sprintf("the size of a %v record is not a multiple of 8", t))
	}

	if j.seenTypes[t] || len(j.seenTypes) >= maxSeenTypes {
		return
	}
	j.seenTypes[t] = true

	stopsAtType := func(v *Version) bool {
		skipsUnknown := v.Strict && !t.Kernel()
		return !v.Knows(t) && !skipsUnknown
	}
	j.refuse(stopsAtType, fmt.Sprintf("it does not know %v records", t))
}

// Decoded looks at a record of file order, with the results of decoding it.
func (j *Judge) Decoded(rec *records.Record, body records.Body, err error) {
	// Stored has seen the others.
	if rec.Pos.Compressed {
		j.judgeRecordHeader(rec)
	}

	switch {
	case errors.Is(err, records.ErrUnknownEvent):
		j.refuse(everyVersion, "a sample has an id that no event has")
	case err != nil && rec.Type() == records.TypeSample:
		j.refuse(everyVersion, "a sample does not parse")
	}
	if damage, ok := errors.AsType[*header.FormatError](err); ok {
		j.Damaged(damage)
	}
	if j.swappedPipe && err == nil {
		j.judgeSwappedRecord(body)
	}

	switch body := body.(type) {
	case *records.IDIndex:
		j.judgeIDIndex(rec.Schema, body)
	case *records.Feature:
		j.judgeFeatureRecord(body)
	}
}

func (j *Judge) judgeIDIndex(schema *records.Schema, index *records.IDIndex) {
	if j.pipe {
		return
	}

	for _, entry := range index.Entries {
		if _, ok := schema.EventByID(entry.ID); !ok {
			j.refuse(everyVersion, "ID_INDEX has an id that no event has")
		}
	}
}

func (j *Judge) judgeFeatureRecord(feature *records.Feature) {
	doesNotKnow := func(v *Version) bool {
		endMarker := uint64(v.LastFeature) + 1
		return feature.FeatID > endMarker
	}
	j.qualify(doesNotKnow, "perf report stops at a FEATURE record that it does not know, while perf script goes on")
}

// StrayCounter notes that a sample has read a counter of no event.
func (j *Judge) StrayCounter() {
	j.qualify(everyVersion, "it drops the counters whose id no event has")
}

// Damaged looks at damage that reading the records came across.
func (j *Judge) Damaged(e *header.FormatError) {
	switch causeOf(e) {
	case recordsCut:
		// perf reads a pipe up to where it is cut.
		if !j.pipe {
			j.refuse(everyVersion, "the records are damaged")
		}
	case recordsBroken:
		j.refuse(everyVersion, "the records are damaged")
	}
}
