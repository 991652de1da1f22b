package records

import (
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

// An Attr declares an event in a pipe (PERF_RECORD_HEADER_ATTR).
type Attr struct {
	Attr  header.Attr
	IDs   []uint64
	Extra []byte
}

// Type returns [TypeAttr].
func (*Attr) Type() Type { return TypeAttr }

// Decode implements [Body].
func (m *Attr) Decode(r *Record) error {
	c := r.decoder(TypeAttr, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *Attr) layout(c *codec) {
	wire.Attr(&c.Codec, &m.Attr, wire.AttrSize(c.Left(), c.Big()))
	c.U64s("id", &m.IDs, c.Fit(8, len(m.IDs)))
	c.Rest("extra", &m.Extra)
}

// An EventType names the events with a config, in pipes of perf 3.x (PERF_RECORD_HEADER_EVENT_TYPE).
type EventType struct {
	Config uint64
	Name   []byte
}

// Type returns [TypeEventType].
func (*EventType) Type() Type { return TypeEventType }

// Decode implements [Body].
func (m *EventType) Decode(r *Record) error {
	c := r.decoder(TypeEventType, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *EventType) layout(c *codec) {
	c.U64("event_id", &m.Config)
	c.name("name", &m.Name)
}

// TracingData holds tracepoint formats in a pipe (PERF_RECORD_HEADER_TRACING_DATA).
// Package features/tracefmt parses them.
type TracingData struct {
	// Inline selects older simpleperf's form, which has Data inside the record instead of after it.
	Inline bool
	Data   []byte
}

// Type returns [TypeTracingData].
func (*TracingData) Type() Type { return TypeTracingData }

// Decode implements [Body].
func (m *TracingData) Decode(r *Record) error {
	c := r.decoder(TypeTracingData, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *TracingData) layout(c *codec) {
	longerThanPerfs := len(c.Left()) > tracingDataSize-HeaderSize
	if c.Variant("inline", &m.Inline, longerThanPerfs) {
		c.simpleperfBlob("data", &m.Data, tracingDataAlign)
		return
	}

	size, pad := c.payloadSize(4, len(m.Data))
	c.Pad("padding", 8)
	c.payload(&m.Data, size)
	c.Zeros(pad)
}

// A Feature is a feature section in a pipe (PERF_RECORD_HEADER_FEATURE).
// Package features decodes Data. One without Data marks the end of the features.
type Feature struct {
	FeatID uint64
	Data   []byte
}

// Type returns [TypeFeature].
func (*Feature) Type() Type { return TypeFeature }

// Decode implements [Body].
func (m *Feature) Decode(r *Record) error {
	c := r.decoder(TypeFeature, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *Feature) layout(c *codec) {
	c.U64("feat_id", &m.FeatID)
	c.Rest("data", &m.Data)
}

// An IDIndex says which CPU and thread each id was opened on (PERF_RECORD_ID_INDEX).
type IDIndex struct {
	Entries []IDIndexEntry
	Guests  []IDIndexGuest // empty, or one for each entry
	Extra   []byte
}

// An IDIndexEntry describes one id. CPU and TID are -1 for any.
type IDIndexEntry struct {
	ID, Idx  uint64
	CPU, TID int64
}

// An IDIndexGuest names the virtual machine and CPU of an id.
type IDIndexGuest struct{ MachinePID, VCPU int64 }

// Type returns [TypeIDIndex].
func (*IDIndex) Type() Type { return TypeIDIndex }

// Decode implements [Body].
func (m *IDIndex) Decode(r *Record) error {
	c := r.decoder(TypeIDIndex, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *IDIndex) layout(c *codec) {
	for i := range wire.Counted(&c.Codec, "entries", &m.Entries, 8, 4*wordSize) {
		e := &m.Entries[i]
		c.Item(i)
		c.U64("id", &e.ID)
		c.U64("idx", &e.Idx)
		c.I64("cpu", &e.CPU)
		c.I64("tid", &e.TID)
	}
	c.EndItems(len(m.Entries))

	// The table of guests has no count of its own; only the size of the record shows it.
	const guestSize = 2 * wordSize
	if c.Optional("guests", len(m.Guests) > 0, guestSize*len(m.Entries)) {
		for i := range wire.List(&c.Codec, "guests", &m.Guests, uint64(len(m.Entries)), guestSize) {
			c.Item(i)
			c.I64("machine_pid", &m.Guests[i].MachinePID)
			c.I64("vcpu", &m.Guests[i].VCPU)
		}
		c.EndItems(len(m.Guests))
	} else if c.Decoding() {
		m.Guests = m.Guests[:0]
	}
	c.extra(&m.Extra)
}

// An UpdateKind says which field an [EventUpdate] has.
type UpdateKind uint64

// The kinds of [EventUpdate].
const (
	UpdateUnit UpdateKind = iota
	UpdateScale
	UpdateName
	UpdateCPUs
)

// An EventUpdate sets one property of an event (PERF_RECORD_EVENT_UPDATE).
type EventUpdate struct {
	Kind  UpdateKind
	ID    uint64 // any id of the event
	Unit  []byte
	Scale float64
	Name  []byte
	CPUs  CPUSet
	Extra []byte // the payload of an unknown kind
}

// Type returns [TypeEventUpdate].
func (*EventUpdate) Type() Type { return TypeEventUpdate }

// Decode implements [Body].
func (m *EventUpdate) Decode(r *Record) error {
	c := r.decoder(TypeEventUpdate, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *EventUpdate) layout(c *codec) {
	if c.Decoding() {
		*m = EventUpdate{CPUs: m.CPUs.emptied()}
	}
	c.U64("kind", (*uint64)(&m.Kind))
	c.U64("id", &m.ID)

	switch m.Kind {
	case UpdateUnit:
		c.name("unit", &m.Unit)
	case UpdateName:
		c.name("name", &m.Name)
	case UpdateScale:
		c.F64("scale", &m.Scale)
		c.Pad("padding", 8)
	case UpdateCPUs:
		m.CPUs.layout(c)
	default:
		c.extra(&m.Extra)
	}
}

// A FinishedRound says that perf has been through all ring buffers once (PERF_RECORD_FINISHED_ROUND).
// No record after the next one is older than any before this one.
type FinishedRound struct{ Extra []byte }

// Type returns [TypeFinishedRound].
func (*FinishedRound) Type() Type { return TypeFinishedRound }

// Decode implements [Body].
func (m *FinishedRound) Decode(r *Record) error {
	c := r.decoder(TypeFinishedRound, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *FinishedRound) layout(c *codec) { c.extra(&m.Extra) }

// A FinishedInit ends the records that perf synthesizes at the start (PERF_RECORD_FINISHED_INIT).
type FinishedInit struct{ Extra []byte }

// Type returns [TypeFinishedInit].
func (*FinishedInit) Type() Type { return TypeFinishedInit }

// Decode implements [Body].
func (m *FinishedInit) Decode(r *Record) error {
	c := r.decoder(TypeFinishedInit, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *FinishedInit) layout(c *codec) { c.extra(&m.Extra) }
