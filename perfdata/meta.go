package perfdata

import (
	"math"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata/internal/input"
	"github.com/goperfdata/go-perfdata/records"
)

// Meta is what a recording says about itself. It is the same for a file, which has it in sections, and
// for a pipe, which has it in its first records. The zero Meta is little-endian, without events or
// features.
type Meta struct {
	ByteOrder header.ByteOrder
	Events    []header.Event
	Features  features.Set
}

// Clone returns a copy that can be changed without changing m. The two share the bytes of feature
// sections, which must not be changed.
func (m Meta) Clone() Meta {
	m.Events = slices.Clone(m.Events)
	for i := range m.Events {
		m.Events[i].IDs = slices.Clone(m.Events[i].IDs)
	}
	return m
}

// maxRecompileCost limits the work that metadata in mid-stream may cause, in the
// units of recompileCost. Without it, a stream of tiny changes would take quadratic time.
const maxRecompileCost = 1 << 22

// A metaState collects a Meta from sections and records. It is the [frame.Metadata] of a reader's walkers.
//
// A record only changes the events or features and marks the state as stale. Names,
// groups and the schema are compiled from those when a kernel record needs them, so
// many metadata records in a row cost one compilation.
//
// Each reader has its own state, which shares memory with the File's until a record changes it.
type metaState struct {
	Meta
	schema *records.Schema

	pipe        bool
	pointerAuth bool
	inHeader    header.Bitmap // features that have a section, which no record replaces

	// These are sources of names, besides the features.
	eventTypes []eventType
	renames    []rename

	symbolPieces replay.PieceJoiner

	inPreamble bool                    // the preamble is being read
	buildIDs   []features.BuildIDEntry // from the preamble of a pipe

	shared bool // Events belongs to another state
	stale  bool // names, groups and schema are out of date
	cost   int  // of the compilations for kernel records so far
}

func newMetaState(h *header.File, o *Options) *metaState {
	return &metaState{
		Meta:        Meta{ByteOrder: h.ByteOrder},
		pipe:        h.Size == header.PipeSize,
		pointerAuth: o.PointerAuth,
	}
}

// fork returns a state for one reader.
func (m *metaState) fork() *metaState {
	forked := *m
	forked.shared = true

	// Without spare capacity, an append cannot write into the other state's memory.
	forked.eventTypes = slices.Clip(m.eventTypes)
	forked.renames = slices.Clip(m.renames)
	forked.symbolPieces = m.symbolPieces.Fork()
	return &forked
}

// beginChange must be called before the events, the features or the sources of names are changed.
func (m *metaState) beginChange() {
	if m.shared {
		m.Meta = m.Clone()
		m.shared = false
	}
	m.stale = true
}

// Absorb applies a metadata record. One that does not decode changes nothing;
// whoever decodes it after delivery gets the error.
func (m *metaState) Absorb(rec *records.Record) {
	body, _ := new(records.Decoder).Decode(rec)

	switch body := body.(type) {
	case *records.Attr:
		m.addEvent(body)

	case *records.SimpleperfEventID:
		m.addIDs(body)

	case *records.EventType:
		if replay.IsSymbolPiece(body) {
			m.addSymbolPiece(body, rec.Pos)
			return
		}
		m.beginChange()
		m.eventTypes = append(m.eventTypes, eventType{config: body.Config, name: string(body.Name)})

	case *records.EventUpdate:
		if body.Kind == records.UpdateName {
			m.beginChange()
			m.renames = append(m.renames, rename{id: body.ID, name: string(body.Name)})
		}

	case *records.Feature:
		isEndMarker := len(body.Data) == 0
		if !isEndMarker && body.FeatID <= math.MaxUint8 {
			m.addFeature(features.ID(body.FeatID), body.Data, rec.Pos)
		}

	case *records.TracingData:
		m.addFeature(features.IDTracingData, body.Data, rec.Pos)

	case *records.SimpleperfTracingData:
		m.addFeature(features.IDTracingData, body.Data, rec.Pos)

	case *records.BuildID:
		m.addBuildID(body)
	}
}

func (m *metaState) addEvent(attr *records.Attr) {
	if m.repeatsHeader(attr) {
		return
	}
	m.beginChange()
	m.Events = append(m.Events, header.Event{Attr: attr.Attr, IDs: attr.IDs})
}

// repeatsHeader reports whether an ATTR record is one that perf inject left in a
// file which has the same event in its header. Only an unknown id shows a new event.
func (m *metaState) repeatsHeader(attr *records.Attr) bool {
	if m.pipe || len(m.Events) == 0 {
		return false
	}
	if len(attr.IDs) == 0 {
		return true
	}
	_, known := m.schema.EventByID(attr.IDs[0])
	return known
}

func (m *metaState) addIDs(ids *records.SimpleperfEventID) {
	m.beginChange()
	for _, entry := range ids.Entries {
		if entry.Event < uint64(len(m.Events)) {
			event := &m.Events[entry.Event]
			event.IDs = append(event.IDs, entry.ID)
		}
	}
}

func (m *metaState) addFeature(id features.ID, data []byte, pos header.Position) {
	if m.inHeader.Has(uint8(id)) {
		return
	}
	m.beginChange()
	m.Features.PutSection(features.Section{ID: id, Data: slices.Clone(data), ByteOrder: m.ByteOrder, Pos: pos})
}

// addSymbolPiece takes part of the stored symbols, which a pipe has in several records.
func (m *metaState) addSymbolPiece(piece *records.EventType, pos header.Position) {
	if m.inHeader.Has(uint8(features.IDSimpleperfFile2)) {
		return
	}
	m.beginChange()
	m.Features.PutSection(m.symbolPieces.Add(piece, pos))
}

// addBuildID collects the build ids that a pipe starts with. They stand for a file's BUILD_ID feature.
func (m *metaState) addBuildID(id *records.BuildID) {
	if !m.inPreamble || !m.pipe {
		return
	}
	m.buildIDs = append(m.buildIDs, features.BuildIDEntry{
		Misc:     id.Misc,
		PID:      id.PID,
		BuildID:  slices.Clone(id.BuildID),
		Filename: string(id.Filename),
	})
}

// Schema returns the schema as it was last compiled.
func (m *metaState) Schema() *records.Schema { return m.schema }

// KernelSchema returns the schema for the kernel record at pos, which it compiles if need be.
func (m *metaState) KernelSchema(pos *header.Position) (*records.Schema, error) {
	// The kernel records of the preamble are only skipped.
	if !m.stale || m.inPreamble {
		return m.schema, nil
	}

	m.compile()
	m.cost += m.recompileCost()
	if m.cost > maxRecompileCost {
		return nil, input.Damage(*pos, "", ErrLimit, "the events change too often in mid-stream")
	}
	return m.schema, nil
}

// recompileCost estimates the work of one compilation, with that for an id as the unit.
func (m *metaState) recompileCost() int {
	const (
		eventCost           = 4
		featureBytesPerUnit = 256
	)

	cost := 1 + len(m.eventTypes) + len(m.renames)
	for i := range m.Events {
		cost += eventCost + len(m.Events[i].IDs)
	}
	for _, sec := range m.Features.Sections() {
		cost += len(sec.Data) / featureBytesPerUnit
	}
	return cost
}

// compile brings names, groups and the schema up to date.
func (m *metaState) compile() {
	for i := range m.Events {
		m.Events[i].PointerAuth = m.pointerAuth
	}
	m.describeEvents()
	m.schema = records.NewSchema(m.ByteOrder, m.Events)
	m.stale = false
}
