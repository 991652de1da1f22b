package records

import (
	"math"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

// Sets of fields that Sample.Decode treats together.
const (
	usualFields = header.SampleIP | header.SampleTID | header.SampleTime
	idFields    = header.SampleID | header.SampleIdentifier | header.SampleStreamID
	listFields  = header.SampleRead | header.SampleCallchain | header.SampleRaw | header.SampleBranchStack

	// otherTailFields are the single words of the tail, apart from the data source.
	otherTailFields = header.SampleWeight | header.SampleWeightStruct | header.SampleTransaction |
		header.SamplePhysAddr | header.SampleCgroup | header.SampleDataPageSize | header.SampleCodePageSize
	// complexTailFields are those of the tail that are more than a word.
	complexTailFields = header.SampleRegsUser | header.SampleStackUser | header.SampleRegsIntr |
		header.SampleAux | header.SampleArch1
)

const (
	// usualReadFormat is what perf asks of a group since 6.0. Each member then takes usualCountSize bytes.
	usualReadFormat = header.ReadGroup | header.ReadID | header.ReadLost
	usualCountSize  = 3 * wordSize

	// complexTail is the tailSize of an event with any of complexTailFields. No record has a tail of that size.
	complexTail = -1
)

// An optionalWord reads a word that an event may lack, without a branch.
// For an absent field it reads the word at offset 0 and masks all of it away.
type optionalWord struct {
	mask   uint64
	offset int
}

// wordAt returns the word at an offset, where 0 means that it is absent.
func wordAt(offset int) optionalWord {
	if offset == 0 {
		return optionalWord{}
	}
	return optionalWord{mask: math.MaxUint64, offset: offset}
}

// read returns the word, or 0. Its offset counts from base.
func (w *optionalWord) read(b []byte, base int) uint64 { return wire.Word(b, base+w.offset) & w.mask }

// A samplePlan is an eventLayout in the form that Sample.Decode wants: where each word is, and which
// shortcut fits the lists. It is worked out once for each event, so that a sample costs few decisions.
type samplePlan struct {
	// The offsets of the fixed fields count from the start of the record.
	ip, task, time, addr, id, streamID, cpu, period optionalWord

	// The offsets in the tail count from one word before it, so that none is 0.
	weight, dataSrc, transaction, physAddr, cgroup, dataPageSize, codePageSize optionalWord
	tailSize                                                                   int // in bytes, or complexTail

	// The sizes of the times and of one Count in the read values. The offsets count from a Count's start.
	readTimesSize, countSize int
	countID, countLost       optionalWord

	// lists are the event's listFields. If the tail or the read format
	// needs more care it has all of them, which no shortcut matches.
	lists header.SampleType
}

func newSamplePlan(l *eventLayout) samplePlan {
	var p samplePlan
	p.placeFixedFields(l)
	p.placeCounts(l.readFormat)
	p.placeTail(l)

	p.lists = l.sampleType & listFields
	unusualRead := l.has(header.SampleRead) && l.readFormat != usualReadFormat
	if unusualRead || p.tailSize == complexTail {
		p.lists = listFields
	}
	return p
}

func (p *samplePlan) placeFixedFields(l *eventLayout) {
	word := func(f field) optionalWord { return wordAt(int(l.sample[f])) }
	p.ip = word(fieldIP)
	p.task = word(fieldTID)
	p.time = word(fieldTime)
	p.addr = word(fieldAddr)
	p.id = wordAt(int(l.id))
	p.streamID = word(fieldStreamID)
	p.cpu = word(fieldCPU)
	p.period = word(fieldPeriod)
}

// placeCounts lays out a member of a group: its value, its id, and last its lost count.
func (p *samplePlan) placeCounts(format header.ReadFormat) {
	p.readTimesSize, p.countSize = readSizes(format)
	if format&header.ReadID != 0 {
		p.countID = wordAt(wordSize)
	}
	if format&header.ReadLost != 0 {
		p.countLost = wordAt(p.countSize - wordSize)
	}
}

func (p *samplePlan) placeTail(l *eventLayout) {
	if l.has(complexTailFields) {
		p.tailSize = complexTail
		return
	}

	next := func(bit header.SampleType) optionalWord {
		if !l.has(bit) {
			return optionalWord{}
		}
		p.tailSize += wordSize
		return wordAt(p.tailSize)
	}
	p.weight = next(header.SampleWeight | header.SampleWeightStruct)
	p.dataSrc = next(header.SampleDataSrc)
	p.transaction = next(header.SampleTransaction)
	p.physAddr = next(header.SamplePhysAddr)
	p.cgroup = next(header.SampleCgroup)
	p.dataPageSize = next(header.SampleDataPageSize)
	p.codePageSize = next(header.SampleCodePageSize)
}
