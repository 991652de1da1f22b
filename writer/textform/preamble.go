package textform

import (
	"bytes"
	"fmt"
	"math"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// Without a layout, the writer leaves out the FEATURE and TRACING_DATA records of the preamble, since it
// expects their content in its Meta. So the assembler holds the preamble back, and puts that content there.

// endsPreamble reports whether the writer's preamble is over at a record of this type.
func endsPreamble(t records.Type) bool {
	switch t {
	case records.TypeSample, records.TypeFinishedInit, records.TypeFinishedRound, records.TypeStat,
		records.TypeAuxtrace, records.TypeCompressed, records.TypeCompressed2:
		return true
	}
	return false
}

// featureOf returns a copy of the feature that a FEATURE or TRACING_DATA record holds.
func featureOf(rec *records.Record) (features.Section, bool) {
	sec := features.Section{ByteOrder: rec.Schema.ByteOrder()}
	switch rec.Type() {
	case records.TypeFeature:
		var body records.Feature
		err := body.Decode(rec)
		sec.ID = features.ID(body.FeatID)
		sec.Data = bytes.Clone(body.Data)
		return sec, err == nil && body.FeatID <= math.MaxUint8

	case records.TypeTracingData:
		var body records.TracingData
		err := body.Decode(rec)
		sec.ID = features.IDTracingData
		sec.Data = bytes.Clone(body.Data)
		return sec, err == nil
	}
	return sec, false
}

// foldPreamble adds the features in the preamble to the Meta.
func (a *assembler) foldPreamble() error {
	fromLines := a.meta.Clone().Features
	a.names.meta = a.meta.Clone()
	a.rec.Schema = records.NewSchema(a.meta.ByteOrder, nil)

	err := a.encodePreamble(holdsFeature, func(c *wire.Codec, lineNumber int) {
		sec, ok := featureOf(&a.rec)
		isEndMarker := len(sec.Data) == 0 && !c.Has("content")
		if !ok || isEndMarker {
			return
		}

		// A record may have padding that a section lacks.
		earlier, isRepeated := a.meta.Features.Section(sec.ID)
		differs := !bytes.Equal(bytes.TrimRight(earlier.Data, "\x00"), bytes.TrimRight(sec.Data, "\x00"))
		if isRepeated && differs {
			a.notes = append(a.notes, fmt.Sprintf("line %d: %v is given again with other content; "+
				"its feature line is kept, or else its last record", lineNumber, sec.ID))
		}
		if !fromLines.Has(sec.ID) {
			a.meta.Features.PutSection(sec)
		}
	})
	if err != nil {
		return err
	}

	describesEvents := a.meta.Features.Has(features.IDEventDesc) && !fromLines.Has(features.IDEventDesc)
	if describesEvents && len(a.eventLines) == 0 {
		return a.foldEvents()
	}
	return nil
}

func holdsFeature(t records.Type) bool {
	return t == records.TypeFeature || t == records.TypeTracingData
}

// foldEvents makes events of the ATTR records in the preamble. The writer derives
// EVENT_DESC and GROUP_DESC from its events, so these must get the names and groups.
func (a *assembler) foldEvents() error {
	a.names.meta = a.meta.Clone()
	isAttr := func(t records.Type) bool { return t == records.TypeAttr }
	err := a.encodePreamble(isAttr, func(*wire.Codec, int) {
		var body records.Attr
		if body.Decode(&a.rec) == nil {
			a.meta.Events = append(a.meta.Events, header.Event{Attr: body.Attr, IDs: body.IDs})
		}
	})
	nameEvents(&a.meta)
	groupEvents(&a.meta)
	return err
}

// encodePreamble encodes each record of the preamble that has a wanted type into a.rec, and calls use.
func (a *assembler) encodePreamble(wanted func(records.Type) bool, use func(c *wire.Codec, lineNumber int)) error {
	for _, line := range a.preamble {
		c := wire.Parser(line.text, nil)
		t := recordType(&c)
		if !wanted(t) {
			continue
		}
		if err := a.encodeRecord(&c, line.text, t); err != nil {
			return atLine(line.number, err)
		}
		use(&c, line.number)
	}
	return nil
}

// nameEvents gives each event without a name the one at its place in EVENT_DESC.
func nameEvents(meta *perfdata.Meta) {
	var desc features.EventDesc
	if meta.Features.Get(&desc) != nil {
		return
	}
	for i := range min(len(meta.Events), len(desc.Events)) {
		if meta.Events[i].Name == "" {
			meta.Events[i].Name = desc.Events[i].Name
		}
	}
}

// groupEvents puts the events into the groups of GROUP_DESC.
func groupEvents(meta *perfdata.Meta) {
	var desc features.GroupDesc
	if meta.Features.Get(&desc) != nil {
		return
	}
	for number, group := range desc.Groups {
		end := min(uint64(group.Leader)+uint64(group.Members), uint64(len(meta.Events)))
		for i := uint64(group.Leader); i < end; i++ {
			meta.Events[i].Group = number + 1
			meta.Events[i].GroupName = group.Name
		}
	}
}
