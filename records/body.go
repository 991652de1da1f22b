package records

import (
	"errors"
	"fmt"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

// A Body is a decoded record: a pointer to one of this package's structs.
//
// A struct of a fixed size has an Extra field for bytes that a later version
// of the format may add. It is empty for every producer known today.
//
// Decode fails on a record of another type, so check [Record.Type] first.
type Body interface {
	// Type returns the record type that the struct stands for.
	Type() Type
	// Decode replaces the value by that of r. Its error is a [*header.FormatError].
	Decode(r *Record) error

	layout(c *codec)
}

// ErrUnknownEvent reports a sample whose id belongs to no event. Decode has
// then read it as one of the first event, which is right if all have the same
// layout. It wraps [header.ErrCorrupt].
var ErrUnknownEvent = fmt.Errorf("%w: the id matches no event", header.ErrCorrupt)

// Unknown is a record of a type that this package has no struct for.
type Unknown struct {
	RecordType Type
	Misc       Misc
	Data       []byte // all that follows the header, a trailer included
}

// Type returns u.RecordType.
func (u *Unknown) Type() Type { return u.RecordType }

// Decode implements [Body]. It takes a record of any type.
func (u *Unknown) Decode(r *Record) error {
	u.RecordType = r.Type()
	c := r.decoder(u.RecordType, nil)
	u.layout(&c)
	return c.finish(r)
}

func (u *Unknown) layout(c *codec) {
	c.misc(&u.Misc)
	c.Limit("data", c.end)
	c.Bytes("data", &u.Data, c.Fit(1, len(u.Data)))
}

// newBody returns an empty struct for a record of type t.
func newBody(t Type) Body {
	if info, ok := knownTypes[t]; ok {
		return info.newBody()
	}
	return &Unknown{RecordType: t}
}

// A Decoder decodes records of any type, for use with a type switch. It keeps
// one value of each type and reuses it. The zero Decoder is ready to use; it
// is not safe for concurrent use.
type Decoder struct {
	sample  Sample
	bodies  map[Type]Body
	unknown Unknown
}

// Decode returns the body of r, which is valid as long as r is and until the
// next call. The body is nil if the error is anything but [ErrUnknownEvent].
func (d *Decoder) Decode(r *Record) (Body, error) {
	b := d.body(r.Type())
	err := b.Decode(r)
	if err != nil && !errors.Is(err, ErrUnknownEvent) {
		return nil, err
	}
	return b, err
}

// body returns the value that d keeps for type t, and makes it on first use.
func (d *Decoder) body(t Type) Body {
	if t == TypeSample {
		return &d.sample
	}
	if b, ok := d.bodies[t]; ok {
		return b
	}

	// Unknown types share one value, so that a damaged file cannot make the map grow.
	if !t.Known() {
		return &d.unknown
	}

	if d.bodies == nil {
		d.bodies = map[Type]Body{}
	}
	b := newBody(t)
	d.bodies[t] = b
	return b
}

// Append appends the canonical encoding of b to dst: zeros for all slack, and
// perf's padding. Sample and trailer fields that the event does not select are left out.
func (s *Schema) Append(dst []byte, b Body) ([]byte, error) { return s.encode(dst, b, nil) }

// Patch appends b like [Schema.Append], but with the slack of r, the record
// that b was decoded from: stale bytes after strings, reserved fields and odd
// padding. If b is unchanged, the result equals r.Bytes.
func (s *Schema) Patch(dst []byte, r *Record, b Body) ([]byte, error) {
	if b.Type() != r.Type() {
		return dst, fmt.Errorf("cannot patch a %v record with a %v", r.Type(), b.Type())
	}
	if _, raw := b.(*Unknown); raw {
		return s.Append(dst, b)
	}

	// Decoding r again collects its slack.
	w := getWorkspace()
	defer w.release()
	if _, err := w.decode(r); err != nil {
		return dst, err
	}
	return s.encode(dst, b, &w.slack)
}

// encode appends b with the given slack, which may be nil.
func (s *Schema) encode(dst []byte, b Body, slack *wire.Slack) ([]byte, error) {
	w := getWorkspace()
	defer w.release()
	w.codec = codec{Codec: wire.Encoder(dst, s.bigEndian(), slack), schema: s, recordType: b.Type()}
	c := &w.codec

	// The header is filled in last, when misc and size are known.
	c.Zeros(HeaderSize)
	b.layout(c)
	out := c.Output()
	c.fillHeader(out[len(dst):])

	if err := c.Err(); err != nil {
		return dst, fmt.Errorf("%v.%w", c.recordType, err)
	}
	return out, nil
}

// fillHeader writes the header at the start of the record that c has encoded.
func (c *codec) fillHeader(record []byte) {
	// A payload does not count.
	size := uint64(len(record))
	if c.end != 0 {
		size = c.end
	}

	sizeHas32Bits := c.recordType.simpleperf() && !c.hasMisc
	if sizeHas32Bits {
		c.miscValue = Misc(size >> 16)
	} else if size > MaxSize {
		c.Invalid("size", fmt.Sprintf("%d bytes do not fit in a record, which holds %d", size, MaxSize))
	}

	misc := record[miscOffset:sizeOffset]
	wire.Store(record[:miscOffset], uint64(c.recordType), c.Big())
	wire.Store(misc, uint64(c.miscValue), c.Big())
	wire.Store(record[sizeOffset:HeaderSize], size, c.Big())
	c.unusedMisc(misc)
}
