package records

import (
	"math/bits"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/text"
)

// A field is one of the fixed-size words that samples start with and trailers consist of.
type field uint8

// The fields, in the order of a sample.
const (
	fieldIdentifier field = iota
	fieldIP
	fieldTID
	fieldTime
	fieldAddr
	fieldID
	fieldStreamID
	fieldCPU
	fieldPeriod
	numFields
)

// fieldBits has the bit of a sample type that selects each field.
var fieldBits = [numFields]header.SampleType{
	fieldIdentifier: header.SampleIdentifier,
	fieldIP:         header.SampleIP,
	fieldTID:        header.SampleTID,
	fieldTime:       header.SampleTime,
	fieldAddr:       header.SampleAddr,
	fieldID:         header.SampleID,
	fieldStreamID:   header.SampleStreamID,
	fieldCPU:        header.SampleCPU,
	fieldPeriod:     header.SamplePeriod,
}

// trailerFields are the fields that a trailer can have, in its order.
var trailerFields = [...]field{fieldTID, fieldTime, fieldID, fieldStreamID, fieldCPU, fieldIdentifier}

// An eventLayout is what one event's attr means for the bytes of its records.
// It is worked out once, so that finding a field of a record is a lookup.
type eventLayout struct {
	// sample and trailer are offsets of the fixed fields, or 0 for absent ones.
	// Those in a trailer count from HeaderSize bytes before its start, so that none is 0.
	sample, trailer [numFields]uint8
	id              uint8 // the offset of the id that counts in a sample
	fixedSize       int   // of a sample's header and fixed fields
	trailerSize     int
	plan            samplePlan

	index      int
	quotedName []byte // as text shows it
	firstID    uint64
	period     uint64
	sampleType header.SampleType
	readFormat header.ReadFormat

	regsUser, regsIntr int  // the numbers of registers
	hwIndex, counters  bool // the optional parts of a branch stack
}

// noEvent stands in where a record has no event.
var noEvent = eventLayout{fixedSize: HeaderSize, quotedName: []byte(`""`)}

// compile sets l to the layout of e, which has the given index in its recording.
func (l *eventLayout) compile(index int, e *header.Event) {
	attr := &e.Attr
	*l = eventLayout{
		index:      index,
		quotedName: text.Quote(nil, e.Name),
		period:     attr.SamplePeriod,
		sampleType: attr.SampleType,
		readFormat: attr.ReadFormat,
		regsUser:   bits.OnesCount64(attr.SampleRegsUser),
		regsIntr:   bits.OnesCount64(attr.SampleRegsIntr),
		hwIndex:    attr.BranchSampleType&header.BranchHWIndex != 0,
		counters:   attr.BranchSampleType&header.BranchCounters != 0,
	}
	if !e.PointerAuth {
		l.sampleType &^= header.SampleArch1
	}
	if len(e.IDs) > 0 {
		l.firstID = e.IDs[0]
	}

	l.placeSampleFields()
	if attr.Flags&header.FlagSampleIDAll != 0 {
		l.placeTrailerFields()
	}
	l.id = l.sample[l.idField()]
	l.plan = newSamplePlan(l)
}

func (l *eventLayout) placeSampleFields() {
	l.fixedSize = HeaderSize
	for f, bit := range fieldBits {
		if l.has(bit) {
			l.sample[f] = uint8(l.fixedSize)
			l.fixedSize += wordSize
		}
	}
}

func (l *eventLayout) placeTrailerFields() {
	for _, f := range trailerFields {
		if l.has(fieldBits[f]) {
			l.trailer[f] = uint8(HeaderSize + l.trailerSize)
			l.trailerSize += wordSize
		}
	}
}

// has reports whether the event's samples have any of the given fields.
func (l *eventLayout) has(bit header.SampleType) bool { return l.sampleType&bit != 0 }

// trailerHas reports whether the event's trailers have the field.
func (l *eventLayout) trailerHas(f field) bool { return l.trailer[f] != 0 }

// idField returns the field that holds a record's id. IDENTIFIER outranks ID.
func (l *eventLayout) idField() field {
	if l.has(header.SampleIdentifier) {
		return fieldIdentifier
	}
	return fieldID
}

// idOr returns the id to write for a record that was given this one. Zero would mean the first event.
func (l *eventLayout) idOr(id uint64) uint64 {
	if id == 0 && l.index != 0 {
		return l.firstID
	}
	return id
}

// idPositions returns the offset of the id in a sample, and how far
// before the end of a trailer its id starts. Each is 0 if there is no id.
func (l *eventLayout) idPositions() (sample, trailer int) {
	if f := l.idField(); l.trailerHas(f) {
		trailer = HeaderSize + l.trailerSize - int(l.trailer[f])
	}
	return int(l.id), trailer
}

// sameSamples reports whether the bytes of a sample mean the same under l and other.
func (l *eventLayout) sameSamples(other *eventLayout) bool {
	// Pointer authentication comes last, and no file says whether it is there.
	const kernelFields = header.SampleArch1 - 1
	if l.sampleType&kernelFields != other.sampleType&kernelFields {
		return false
	}
	if l.has(header.SampleRead) && l.readFormat != other.readFormat {
		return false
	}

	sameRegisters := l.regsUser == other.regsUser && l.regsIntr == other.regsIntr
	sameBranches := l.hwIndex == other.hwIndex && l.counters == other.counters
	return sameRegisters && sameBranches
}
