package textform

import (
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/counters"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/records"
)

// valuesWithoutID returns the places of the read values on a record's line that have no "id" key.
// The line is one that has assembled.
func valuesWithoutID(line *wire.Codec) []int {
	if !line.Has("read") {
		return nil
	}
	read := wire.Parser(line.Raw("read"), nil)

	var places []int
	for i, value := range wire.Members(read.Raw("values")) {
		hasID := slices.ContainsFunc(wire.Members(value.Value), func(m wire.Member) bool { return m.Key == "id" })
		if !hasID {
			places = append(places, i)
		}
	}
	return places
}

// fillReadIDs gives the read values at the places an id of the event that has
// that place in the group. With id 0 they would belong to no event, and a
// reader would show no sample for them.
func fillReadIDs(rec *records.Record, events []header.Event, places []int) error {
	// The text may describe a record that does not decode, which then stays as it is.
	body, _ := new(records.Decoder).Decode(rec)

	var reader int // the event that the values were read through
	var values []records.Count
	switch b := body.(type) {
	case *records.Sample:
		reader = b.Event
		values = b.Read.Values
	case *records.Read:
		reader = b.SampleID.Event
		values = b.Counts.Values
	default:
		return nil
	}
	if reader >= len(events) || events[reader].Attr.ReadFormat&header.ReadID == 0 {
		return nil
	}

	// Without ids, counters.Event goes by the order of the group.
	byPlace := slices.Clone(events)
	byPlace[reader].IDs = nil
	for _, place := range places {
		event := counters.Event(rec.Schema, byPlace, reader, place, 0)
		if event >= 0 && place < len(values) {
			values[place].ID = firstID(rec.Schema, events, event)
		}
	}

	patched, err := rec.Schema.Patch(nil, rec, body)
	rec.Bytes = patched
	return err
}

// firstID returns an id of the event: the first on its line, or the one that the writer gave it, or 0.
func firstID(schema *records.Schema, events []header.Event, event int) uint64 {
	if ids := events[event].IDs; len(ids) > 0 {
		return ids[0]
	}
	numbered := uint64(event + 1)
	if owner, ok := schema.EventByID(numbered); ok && owner == event {
		return numbered
	}
	return 0
}
