package vary

import (
	"errors"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

const (
	fixedFields = header.SampleAddr | header.SampleStreamID | header.SampleCPU | header.SamplePeriod |
		header.SampleWeight | header.SampleDataSrc | header.SampleTransaction | header.SamplePhysAddr |
		header.SampleCgroup | header.SampleDataPageSize | header.SampleCodePageSize

	listFields = header.SampleRaw | header.SampleBranchStack | header.SampleRegsUser |
		header.SampleStackUser | header.SampleRegsIntr
)

// The made-up content of added fields.
const (
	// filler is not 0, so that a parser which takes it for another field gets another checksum.
	filler         = 0x1122334455667788
	fillerBytes    = "made-up bytes, not of a program." // a whole number of words
	pageSize       = 4096
	noDataSrc      = 0x1e05080021 // "not available" in each part
	threeRegisters = 0b111
	longestList    = 3
	dummyConfig    = 9 // of the software event that counts nothing
)

// A layoutChange gives events the layout of a shape, or says why they cannot take it.
type layoutChange func([]header.Event) ([]header.Event, error)

// withID puts the id into the given fields alone, and adds any others among them.
func withID(fields header.SampleType) layoutChange {
	return func(events []header.Event) ([]header.Event, error) {
		if fields == 0 && len(events) > 1 {
			return nil, errors.New("several events need an id to be told apart")
		}
		for i := range events {
			events[i].Attr.SampleType &^= header.SampleIdentifier | header.SampleID
			events[i].Attr.SampleType |= fields
		}
		return giveIDs(events), nil
	}
}

// giveIDs gives an unused id to each event that has none.
func giveIDs(events []header.Event) []header.Event {
	var highest uint64
	for i := range events {
		for _, id := range events[i].IDs {
			highest = max(highest, id)
		}
	}

	for i := range events {
		if len(events[i].IDs) == 0 {
			highest++
			events[i].IDs = []uint64{highest}
		}
	}
	return events
}

// withIdleEvent adds an event, so that a parser must match each record by its id.
func withIdleEvent(events []header.Event) ([]header.Event, error) {
	if len(events) == 0 {
		return nil, errors.New("the recording has no events")
	}

	// perf demands that all events agree in sample_id_all and read_format.
	first := &events[0].Attr
	events = append(events, header.Event{Name: "dummy", Attr: header.Attr{
		Type:         header.TypeSoftware,
		Config:       dummyConfig,
		SamplePeriod: 1,
		SampleType:   first.SampleType&^(header.SampleRead|listFields) ^ header.SampleStreamID,
		ReadFormat:   first.ReadFormat,
		Flags:        first.Flags & header.FlagSampleIDAll,
	}})
	return withID(header.SampleIdentifier)(events)
}

// withFields adds sample fields to the events that lack them.
func withFields(fields header.SampleType) layoutChange {
	return func(events []header.Event) ([]header.Event, error) {
		for i := range events {
			addFields(&events[i].Attr, fields)
		}
		return events, nil
	}
}

func addFields(attr *header.Attr, fields header.SampleType) {
	added := fields &^ attr.SampleType
	if attr.SampleType&header.SampleWeightStruct != 0 {
		added &^= header.SampleWeight // the two share one word
	}
	attr.SampleType |= added

	if added&header.SampleBranchStack != 0 {
		attr.BranchSampleType = header.BranchAny | header.BranchHWIndex
	}
	if added&header.SampleRegsUser != 0 {
		attr.SampleRegsUser = threeRegisters
	}
	if added&header.SampleRegsIntr != 0 {
		attr.SampleRegsIntr = threeRegisters
	}
	if added&header.SampleStackUser != 0 {
		attr.SampleStackUser = uint32(len(fillerBytes))
	}
}

// withRead gives every sample read values that have an id, and what format adds.
func withRead(format header.ReadFormat) layoutChange {
	lacksIDs := func(e header.Event) bool {
		return e.Attr.SampleType&header.SampleRead != 0 && e.Attr.ReadFormat&header.ReadID == 0
	}
	return func(events []header.Event) ([]header.Event, error) {
		if slices.ContainsFunc(events, lacksIDs) {
			return nil, errors.New("its own read values have no ids")
		}

		for i := range events {
			attr := &events[i].Attr
			if attr.SampleType&header.SampleRead == 0 {
				attr.Flags &^= header.FlagInherit // the totals that are added span all threads
			}
			attr.SampleType |= header.SampleRead
			attr.ReadFormat |= format | header.ReadID
		}
		return giveIDs(events), nil
	}
}

// A fieldFiller gives values to the fields that a shape adds to samples.
type fieldFiller struct {
	events []header.Event      // those of the output
	added  []header.SampleType // by event
	totals []uint64            // by event: the sum of the periods so far
	count  int                 // of the samples so far
}

func newFieldFiller(from, to []header.Event) *fieldFiller {
	f := &fieldFiller{events: to, totals: make([]uint64, len(from))}
	for i := range from {
		f.added = append(f.added, to[i].Attr.SampleType&^from[i].Attr.SampleType)
	}
	return f
}

// addsRead reports whether running totals are made up, for which the samples must come in time order.
func (f *fieldFiller) addsRead() bool {
	return slices.ContainsFunc(f.added, func(added header.SampleType) bool { return added&header.SampleRead != 0 })
}

// fill completes s, which was decoded from rec.
func (f *fieldFiller) fill(s *records.Sample, rec *records.Record) {
	if s.Event >= len(f.added) || f.added[s.Event] == 0 {
		return
	}
	added := f.added[s.Event]
	period, _ := rec.Period() // the sample has been decoded, so it is long enough

	set := func(field header.SampleType, word *uint64, value uint64) {
		if added&field != 0 {
			*word = value
		}
	}
	set(header.SampleAddr, &s.Addr, filler)
	set(header.SampleStreamID, &s.StreamID, filler)
	set(header.SamplePeriod, &s.Period, period)
	set(header.SampleWeight, (*uint64)(&s.Weight), filler)
	set(header.SampleDataSrc, (*uint64)(&s.DataSrc), noDataSrc)
	set(header.SamplePhysAddr, &s.PhysAddr, filler)
	set(header.SampleCgroup, &s.Cgroup, 1)
	set(header.SampleDataPageSize, &s.DataPageSize, pageSize)
	set(header.SampleCodePageSize, &s.CodePageSize, pageSize)

	if added&header.SampleRead != 0 {
		// perf drops a sample whose total has not grown.
		f.totals[s.Event] += max(period, 1)
		total := f.totals[s.Event]
		s.Read = records.Counts{
			TimeEnabled: total,
			TimeRunning: total,
			Values:      []records.Count{{Value: total, ID: f.events[s.Event].IDs[0]}},
		}
	}

	f.count++
	fillLists(s, added, f.count%(longestList+1))
}

// fillLists gives the added lists a length. With 0 they are empty, which has a layout of its own.
func fillLists(s *records.Sample, added header.SampleType, length int) {
	if length == 0 || added&listFields == 0 {
		return
	}
	registers := func() records.Regs {
		return records.Regs{ABI: records.ABI64, Values: []uint64{filler, filler, filler}}
	}

	const wordSize = 8
	data := []byte(fillerBytes)[:length*wordSize]
	if added&header.SampleRaw != 0 {
		s.Raw = data
	}
	if added&header.SampleBranchStack != 0 {
		s.BranchStack = slices.Repeat([]records.Branch{{From: filler, To: s.IP}}, length)
	}
	if added&header.SampleRegsUser != 0 {
		s.RegsUser = registers()
	}
	if added&header.SampleStackUser != 0 {
		s.StackUser = records.Stack{Data: data, Size: uint64(len(fillerBytes))}
	}
	if added&header.SampleRegsIntr != 0 {
		s.RegsIntr = registers()
	}
}
