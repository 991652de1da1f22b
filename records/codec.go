package records

import (
	"fmt"
	"slices"
	"sync"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

// A codec is a wire.Codec that also knows the record header and the event.
// When decoding, its input ends where the body does, before any trailer or payload.
type codec struct {
	wire.Codec
	schema     *Schema
	recordType Type
	event      *eventLayout // decoding: the record's event
	miscValue  Misc         // the header's misc, as decoded or to be encoded
	hasMisc    bool         // the layout has given misc a meaning

	// end is the size with trailer and payload when decoding.
	// When encoding, it is where a payload starts, or 0.
	end uint64

	dataSrcTexts *dataSrcCache // printing
}

// decoder starts to decode r as a record of type t.
func (r *Record) decoder(t Type, slack *wire.Slack) codec {
	// Limit can reach as far as the capacity, so that must end with the record.
	b := slices.Clip(r.Bytes)
	c := codec{schema: r.Schema, recordType: t, event: &noEvent, miscValue: r.Misc(), end: uint64(len(b))}
	if len(b) < HeaderSize {
		c.Fail("header", header.ErrTruncated)
		return c
	}

	c.Codec = wire.Decoder(b, HeaderSize, r.Schema.bigEndian(), slack)
	event, trailer, _ := r.locate()
	c.event = event

	// Hide a payload or a trailer from the fields that take the rest of the body.
	switch {
	case r.Type() != t:
		c.Fail("type", fmt.Errorf("wrong struct for a %v record", r.Type()))
	case t == TypeAuxtrace || t == TypeTracingData:
		c.Limit("size", uint64(r.Schema.order.Uint16(b[sizeOffset:])))
	case trailer != 0 && t.Known():
		// noRoomForTrailer becomes a limit out of range, which fails as truncated.
		c.Limit("sample_id", uint64(trailer))
	}
	return c
}

// finish ends the decoding of r.
func (c *codec) finish(r *Record) error {
	if f := c.Failure(); f != nil {
		return &header.FormatError{Pos: r.Pos, Field: c.recordType.String() + "." + f.Field, Err: f.Err}
	}
	return nil
}

// misc runs the header's misc for a type that gives it a meaning.
func (c *codec) misc(p *Misc) {
	c.hasMisc = true
	switch {
	case c.Decoding():
		*p = c.miscValue
	case c.Encoding():
		c.miscValue = *p
	default:
		c.U16("misc", (*uint16)(p))
		if c.Annotating() && p.Mode() != 0 {
			c.NoteText("cpumode", quotedModeNames[p.Mode()])
		}
	}
}

// unusedMisc treats misc as slack in the other types, where perf often leaves it uninitialized.
// In a large simpleperf record it is half of the size.
func (c *codec) unusedMisc(field []byte) {
	holdsSize := c.recordType.simpleperf() && c.Binary() && c.Offset() > MaxSize
	if !c.hasMisc && !holdsSize {
		c.Unused("misc", field)
	}
}

// defaultMode gives a record that was typed without misc the mode of its
// address. perf looks no address up in the unknown mode.
func (c *codec) defaultMode(p *Misc, addr uint64) {
	if !c.Parsing() || c.Has("misc") {
		return
	}

	const upperHalf = 1 << 63
	if addr >= upperHalf {
		*p = ModeKernel
	} else {
		*p = ModeUser
	}
}

// name is a string that ends the body and is padded to 8 bytes.
func (c *codec) name(key string, p *[]byte) { wire.CString(&c.Codec, key, p, 8, c.Offset()) }

// extra takes what is left of the body, unless that is only padding.
func (c *codec) extra(p *[]byte) {
	padding := wire.AlignUp(c.Offset(), wordSize) - c.Offset()
	if c.Decoding() && len(c.Left()) <= padding {
		*p = nil
	} else {
		c.Rest("extra", p)
	}

	if len(*p) == 0 {
		c.Pad("padding", wordSize)
	}
}

// payload is the blob of n bytes that follows the record outside its header's size.
func (c *codec) payload(p *[]byte, n uint64) {
	if c.Encoding() {
		c.end = uint64(c.Offset())
	}
	c.Limit("data", c.end)
	c.Bytes("data", p, n)
}

// selectEvent runs the event index, which only text has, and returns that event's layout.
func (c *codec) selectEvent(p *int) *eventLayout {
	if c.Decoding() {
		*p = c.event.index
		return c.event
	}

	if !c.Binary() {
		index := uint32(*p)
		c.U32("event", &index)
		if c.Parsing() {
			*p = int(index)
		}
	}

	// Only a sample needs an event. Other records just have no trailer in a recording without one.
	l, exists := c.schema.layoutOf(*p)
	needsEvent := *p != 0 || c.recordType == TypeSample
	if needsEvent && !exists {
		c.Invalid("event", fmt.Sprintf("is %d, but there are %d events", *p, len(c.schema.layouts)))
	}
	return l
}

// id runs the id of a sample or trailer, which is at idPosition if the events
// are told apart by it. The encoder fills in an id that was left zero, and
// refuses one that would hand the record to another event.
func (c *codec) id(p *uint64, l *eventLayout, idPosition int) uint64 {
	if !c.Encoding() {
		c.U64("id", p)
		return *p
	}

	id := l.idOr(*p)
	owner, _ := c.schema.byID(id)
	if idPosition != 0 && owner != l {
		c.Invalid("id", fmt.Sprintf("%d is not an id of event %d", id, l.index))
	}
	c.U64("id", &id)
	return id
}

// A workspace holds what a layout that is called through Body would otherwise allocate: the compiler
// cannot see through the interface, so it would put a local codec on the heap. Workspaces are pooled.
type workspace struct {
	codec   codec
	parser  codec // apart, so that it keeps its memory
	slack   wire.Slack
	decoder Decoder

	recent       wire.RecentFields
	dataSrcTexts dataSrcCache
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func getWorkspace() *workspace { return workspaces.Get().(*workspace) }

func (w *workspace) release() { workspaces.Put(w) }

// emptyBody is newBody, but does not allocate a sample.
func (w *workspace) emptyBody(t Type) Body {
	if t != TypeSample {
		return newBody(t)
	}
	w.decoder.sample = Sample{}
	return &w.decoder.sample
}

// decode decodes r and collects its slack.
func (w *workspace) decode(r *Record) (Body, error) {
	w.slack.Reset()
	b := w.decoder.body(r.Type())

	// An Unknown holds all of its bytes, so it has no slack.
	if unknown, ok := b.(*Unknown); ok {
		return unknown, unknown.Decode(r)
	}

	w.codec = r.decoder(r.Type(), &w.slack)
	b.layout(&w.codec)
	if w.codec.Failure() == nil {
		w.codec.unusedMisc(r.Bytes[miscOffset:sizeOffset])
	}
	return b, w.codec.finish(r)
}
