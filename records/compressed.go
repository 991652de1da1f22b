package records

// A Compressed is a piece of the recording's zstd stream (PERF_RECORD_COMPRESSED).
// The piece need not end at a record, or even at a zstd block. Readers unpack these.
type Compressed struct{ Data []byte }

// Type returns [TypeCompressed].
func (*Compressed) Type() Type { return TypeCompressed }

// Decode implements [Body].
func (m *Compressed) Decode(r *Record) error {
	c := r.decoder(TypeCompressed, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *Compressed) layout(c *codec) { c.Rest("data", &m.Data) }

// A Compressed2 is a [Compressed] that is padded to 8 bytes (PERF_RECORD_COMPRESSED2).
// perf 6.12 and earlier cannot read it.
type Compressed2 struct{ Data []byte }

// Type returns [TypeCompressed2].
func (*Compressed2) Type() Type { return TypeCompressed2 }

// Decode implements [Body].
func (m *Compressed2) Decode(r *Record) error {
	c := r.decoder(TypeCompressed2, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *Compressed2) layout(c *codec) {
	c.Bytes("data", &m.Data, c.Count("data_size", 8, len(m.Data)))
	c.Pad("padding", 8)
}
