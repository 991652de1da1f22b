package edit

import (
	"errors"
	"math"
	"slices"

	"github.com/goperfdata/go-perfdata/internal/compat"
	"github.com/goperfdata/go-perfdata/records"
)

// Repair is a step that keeps what can be read of a damaged recording and
// makes it fit for perf. The [Report] says what was lost.
//
// It drops records, features, stored symbols and bytes of SPE trace that do not
// decode, gives tracepoints whose formats are gone a stand-in without fields,
// and shrinks the attrs to the size that the most versions of perf accept.
type Repair struct{}

func (Repair) plan(j *job) ([]stage, error) {
	j.damageOK = true
	faults := j.file.Faults()
	for _, fault := range faults {
		j.note("found " + fault.Error())
	}

	hasSPE := false
	j.lateMeta(func(rec *records.Record) { hasSPE = hasSPE || speInfoOf(rec) != nil })
	if len(j.meta.Events) == 0 {
		hopeless := errors.New("nothing can be repaired: no event is left to give the records their layout")
		return nil, errors.Join(errors.Join(faults...), hopeless)
	}
	for i := range j.meta.Events {
		j.meta.Events[i].Attr.Size = 0 // the writer picks the smallest that holds the attr
	}

	stages, err := j.mend()
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(j.meta.Events, readsCounters) {
		stages = append(stages, newCounterMender(j))
	}
	if hasSPE {
		stages = append(stages, newSPEMender(j))
	}
	return stages, nil
}

// mend removes what makes any perf refuse a recording.
func (j *job) mend() ([]stage, error) {
	if err := j.mendFeatures(); err != nil {
		return nil, err
	}
	return []stage{&mender{job: j}}, nil
}

// A mender drops or pads the records that perf would stop at.
type mender struct {
	*job
	sawUndecodable bool

	decoder records.Decoder
	out     encoder
}

func (m *mender) record(rec *records.Record, next emit) error {
	body, err := m.decoder.Decode(rec)
	if err != nil {
		return m.dropUndecodable(rec, err)
	}

	switch b := body.(type) {
	case *records.IDIndex:
		if hasUnknownID(b, rec.Schema) {
			return m.drop(rec)
		}
	case *records.Feature:
		if b.FeatID > math.MaxUint8 {
			m.tally("FEATURE records whose number no header has room for")
			return m.drop(rec)
		}
	}

	// The metadata was mended, and its records would bring the damage back.
	// An update is harmless, and may rename an event in mid-stream.
	if declaresMeta(body) && rec.Type() != records.TypeEventUpdate {
		return m.fold()
	}
	if compat.Misaligned(rec) {
		return m.pad(rec, body, next)
	}
	return next(rec)
}

func (*mender) finish(emit) error { return nil }

// dropUndecodable notes the cause for the first such record, and counts all.
func (m *mender) dropUndecodable(rec *records.Record, cause error) error {
	if !m.sawUndecodable {
		m.sawUndecodable = true
		m.note("dropped " + cause.Error())
	}
	m.tally("records that do not decode")
	return m.drop(rec)
}

// hasUnknownID reports whether the index lists an id that no event has.
func hasUnknownID(index *records.IDIndex, schema *records.Schema) bool {
	for _, entry := range index.Entries {
		if _, known := schema.EventByID(entry.ID); !known {
			return true
		}
	}
	return false
}

// pad encodes a record anew, which pads its strings and lists. If its size is still odd, it goes.
func (m *mender) pad(rec *records.Record, body records.Body, next emit) error {
	return m.out.emit(rec, body, func(padded *records.Record) error {
		if compat.Misaligned(padded) {
			return m.drop(padded)
		}
		m.tally("records padded to a multiple of 8 bytes")
		return next(padded)
	})
}
