package compat

import (
	"math/bits"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/records"
)

// The verdicts are those of perf on a little-endian machine, which gets two things wrong in a
// big-endian pipe. It swaps samples as if they had only 64-bit fields. And 6.1 swaps the ids of an
// ATTR record only from where its own attrs would end, so after a smaller attr it misreads the first few.

// judgeSwappedAttr looks at an event of a big-endian pipe.
func (j *Judge) judgeSwappedAttr(event *records.Attr) {
	const idSize = 8

	j.swappedEvents++
	if event.Attr.SampleType&header.SampleTID != 0 {
		j.qualify(everyVersion, "it exchanges pid and tid on a little-endian machine")
	}

	for i, id := range event.IDs {
		offset := event.Attr.Size + uint32(i)*idSize
		staysUnswapped := func(v Version) bool { return v.swapsIDsAfterOwnAttr && offset < v.AttrSize }
		if slices.ContainsFunc(Versions, staysUnswapped) && id != bits.ReverseBytes64(id) {
			j.misreadIDs[id] = true
		}
	}
}

// judgeSwappedRecord looks at a record of a big-endian pipe.
func (j *Judge) judgeSwappedRecord(body records.Body) {
	switch b := body.(type) {
	case *records.Attr:
		j.judgeSwappedAttr(b)
	case *records.IDIndex:
		for _, entry := range b.Entries {
			j.judgeSwappedID(entry.ID)
		}
	case *records.EventUpdate:
		j.judgeSwappedEventID(b.ID)
	case *records.Sample:
		j.judgeSwappedEventID(b.ID)
		if len(b.Raw) > 0 {
			j.refuse(everyVersion, "it stops at raw data in a big-endian pipe")
		}
	default:
		if trailer := replay.TrailerOf(body); trailer != nil {
			j.judgeSwappedEventID(trailer.ID)
		}
	}
}

// judgeSwappedEventID looks at an id by which perf finds an event, which it need not do if there is only one.
func (j *Judge) judgeSwappedEventID(id uint64) {
	if j.swappedEvents > 1 {
		j.judgeSwappedID(id)
	}
}

func (j *Judge) judgeSwappedID(id uint64) {
	if j.misreadIDs[id] {
		misreads := func(v *Version) bool { return v.swapsIDsAfterOwnAttr }
		j.refuse(misreads, "it misreads the ids in a big-endian pipe whose attrs are smaller than its own")
	}
}
