package perfdata

import (
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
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

// A metaState collects a Meta from sections and records. Each reader has its
// own, which shares memory with the File's until a record changes it.
type metaState struct {
	Meta
	schema *records.Schema

	pipe        bool
	pointerAuth bool
	inHeader    header.Bitmap // features that no record replaces
	eventTypes  []eventType
	renames     []rename
	buildIDs    []features.BuildIDEntry // from the preamble of a pipe

	shared bool // Events belongs to another state
	stale  bool // names, groups and schema are out of date
	open   bool // the preamble is being read
	work   int
}

// fork returns a state for one reader.
func (m *metaState) fork() *metaState {
	c := *m
	c.shared, c.eventTypes, c.renames = true, slices.Clip(m.eventTypes), slices.Clip(m.renames)
	return &c
}

// change prepares for a change of the events.
func (m *metaState) change() {
	if m.shared {
		m.Meta, m.shared = m.Clone(), false
	}
	m.stale = true
}

// absorb applies a record that carries metadata. One that does not decode
// changes nothing; whoever decodes it after delivery gets the error.
func (m *metaState) absorb(d *delivery) {
	switch records.Type(m.ByteOrder.Uint32(d.data)) {
	case records.TypeAttr, records.TypeEventType, records.TypeEventUpdate, records.TypeFeature, records.TypeBuildID,
		records.TypeTracingData, records.TypeSimpleperfTracingData, records.TypeSimpleperfEventID:
	default:
		return
	}
	rec := &records.Record{Bytes: d.data, Schema: d.schema, Pos: d.pos} // escapes, so other types must not get this far
	body, _ := new(records.Decoder).Decode(rec)
	switch b := body.(type) {
	case *records.Attr:
		m.addEvent(b)
	case *records.EventType:
		m.change()
		m.eventTypes = append(m.eventTypes, eventType{b.Config, string(b.Name)})
	case *records.EventUpdate:
		if b.Kind == records.UpdateName {
			m.change()
			m.renames = append(m.renames, rename{b.ID, string(b.Name)})
		}
	case *records.Feature:
		if len(b.Data) > 0 && b.FeatID < 256 { // an empty one is the end marker
			m.addFeature(features.ID(b.FeatID), b.Data, rec.Pos)
		}
	case *records.TracingData:
		m.addFeature(features.IDTracingData, b.Data, rec.Pos)
	case *records.SimpleperfTracingData:
		m.addFeature(features.IDTracingData, b.Data, rec.Pos)
	case *records.BuildID:
		if m.open && m.pipe {
			m.buildIDs = append(m.buildIDs, features.BuildIDEntry{Misc: b.Misc, PID: b.PID, BuildID: slices.Clone(b.BuildID), Filename: string(b.Filename)})
		}
	case *records.SimpleperfEventID:
		m.change()
		for _, e := range b.Entries {
			if e.Event < uint64(len(m.Events)) {
				m.Events[e.Event].IDs = append(m.Events[e.Event].IDs, e.ID)
			}
		}
	}
}

func (m *metaState) addEvent(a *records.Attr) {
	// perf inject leaves ATTR records in a file that also has them in its header.
	if !m.pipe && len(m.Events) > 0 {
		if len(a.IDs) == 0 {
			return
		}
		if _, known := m.schema.EventByID(a.IDs[0]); known {
			return
		}
	}
	m.change()
	m.Events = append(m.Events, header.Event{Attr: a.Attr, IDs: a.IDs})
}

func (m *metaState) addFeature(id features.ID, data []byte, pos header.Position) {
	if !m.inHeader.Has(uint8(id)) {
		m.change()
		m.Features.PutSection(features.Section{ID: id, Data: slices.Clone(data), ByteOrder: m.ByteOrder, Pos: pos})
	}
}

// refresh recompiles before a kernel record at pos, within a limit that keeps
// a stream of tiny changes from taking quadratic time.
func (m *metaState) refresh(pos header.Position) error {
	if !m.stale || m.open {
		return nil
	}
	m.compile()
	m.work += len(m.eventTypes) + len(m.renames) + 1
	for i := range m.Events {
		m.work += 4 + len(m.Events[i].IDs)
	}
	for _, sec := range m.Features.Sections() {
		m.work += len(sec.Data) / 256
	}
	if m.work > maxMetaWork {
		return damage(pos, "", ErrLimit, "the events change too often in mid-stream")
	}
	return nil
}

func (m *metaState) compile() {
	for i := range m.Events {
		m.Events[i].PointerAuth = m.pointerAuth
	}
	m.describeEvents()
	m.schema, m.stale = records.NewSchema(m.ByteOrder, m.Events), false
}

// readPreamble absorbs the records before the first that is sure to be data,
// and returns the offset that it got to. Damage is left for a reader to find.
func (m *metaState) readPreamble(w *walker) int64 {
	// The last metadata follows the kernel's maps, which take a few kilobytes.
	const maxKernelBytes, maxBytes = 1 << 20, 256 << 20
	m.schema, m.open = records.NewSchema(m.ByteOrder, m.Events), true
	w.meta = m
	var d delivery
	start, end, kernel := w.off, w.off, 0
scan:
	for kernel < maxKernelBytes && end-start < maxBytes && w.next(&d, len(d.data)-d.first) == nil {
		end = w.rest.pos.Offset
		switch t := records.Type(m.ByteOrder.Uint32(d.data)); t {
		case records.TypeSample, records.TypeFinishedInit, records.TypeFinishedRound, records.TypeStat,
			records.TypeAuxtrace, records.TypeCompressed, records.TypeCompressed2:
			break scan
		default:
			if t.Kernel() {
				kernel += d.first
			}
		}
	}
	if len(m.buildIDs) > 0 && !m.Features.Has(features.IDBuildID) && m.Features.Put(&features.BuildID{Entries: m.buildIDs}) == nil {
		_ = m.Features.Reencode(features.IDBuildID, m.ByteOrder) // what was just encoded decodes
	}
	m.open, m.buildIDs = false, nil
	m.compile()
	return end
}
