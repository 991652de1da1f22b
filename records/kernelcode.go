package records

import "github.com/goperfdata/go-perfdata/internal/wire"

// A Ksymbol adds or removes a kernel symbol, such as a BPF program (PERF_RECORD_KSYMBOL).
type Ksymbol struct {
	Misc     Misc
	Addr     uint64
	Len      uint32
	KsymType uint16 // 1 BPF, 2 out-of-line code
	Flags    uint16 // bit 0: removed
	Name     []byte
	SampleID SampleID
}

// Type returns [TypeKsymbol].
func (*Ksymbol) Type() Type { return TypeKsymbol }

// Decode implements [Body].
func (m *Ksymbol) Decode(r *Record) error {
	c := r.decoder(TypeKsymbol, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *Ksymbol) layout(c *codec) {
	c.misc(&m.Misc)
	c.Hex("addr", &m.Addr)
	c.U32("len", &m.Len)
	c.U16("ksym_type", &m.KsymType)
	c.U16("flags", &m.Flags)
	c.name("name", &m.Name)
	c.trailer(&m.SampleID)
}

// A BPFEvent is the loading or unloading of a BPF program (PERF_RECORD_BPF_EVENT).
type BPFEvent struct {
	Misc     Misc
	BPFType  uint16 // 1 load, 2 unload
	Flags    uint16
	ID       uint32
	Tag      [8]byte
	SampleID SampleID
}

// Type returns [TypeBPFEvent].
func (*BPFEvent) Type() Type { return TypeBPFEvent }

// Decode implements [Body].
func (m *BPFEvent) Decode(r *Record) error {
	c := r.decoder(TypeBPFEvent, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *BPFEvent) layout(c *codec) {
	c.misc(&m.Misc)
	c.U16("bpf_type", &m.BPFType)
	c.U16("flags", &m.Flags)
	c.U32("id", &m.ID)
	c.Array("tag", m.Tag[:])
	c.Pad("padding", 8)
	c.trailer(&m.SampleID)
}

// A TextPoke is a change to the kernel's code (PERF_RECORD_TEXT_POKE).
type TextPoke struct {
	Misc     Misc
	Addr     uint64
	Old, New []byte
	SampleID SampleID
}

// Type returns [TypeTextPoke].
func (*TextPoke) Type() Type { return TypeTextPoke }

// Decode implements [Body].
func (m *TextPoke) Decode(r *Record) error {
	c := r.decoder(TypeTextPoke, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *TextPoke) layout(c *codec) {
	c.misc(&m.Misc)
	c.Hex("addr", &m.Addr)
	oldLen := c.Count("old_len", 2, len(m.Old))
	newLen := c.Count("new_len", 2, len(m.New))
	c.Bytes("old", &m.Old, oldLen)
	c.Bytes("new", &m.New, newLen)
	c.Pad("padding", 8)
	c.trailer(&m.SampleID)
}

// BPFMetadata holds the metadata variables of a BPF program (PERF_RECORD_BPF_METADATA).
type BPFMetadata struct {
	ProgName []byte
	Entries  []BPFMetadataEntry
	Extra    []byte
}

// A BPFMetadataEntry is one variable.
type BPFMetadataEntry struct{ Key, Value []byte }

// Type returns [TypeBPFMetadata].
func (*BPFMetadata) Type() Type { return TypeBPFMetadata }

// Decode implements [Body].
func (m *BPFMetadata) Decode(r *Record) error {
	c := r.decoder(TypeBPFMetadata, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *BPFMetadata) layout(c *codec) {
	const (
		nameSize  = 512
		keySize   = 64
		valueSize = 256
	)

	wire.Chars(&c.Codec, "prog_name", &m.ProgName, nameSize)
	for i := range wire.Counted(&c.Codec, "entries", &m.Entries, 8, keySize+valueSize) {
		c.Item(i)
		wire.Chars(&c.Codec, "key", &m.Entries[i].Key, keySize)
		wire.Chars(&c.Codec, "value", &m.Entries[i].Value, valueSize)
	}
	c.EndItems(len(m.Entries))
	c.extra(&m.Extra)
}
