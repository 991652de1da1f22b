package records

import (
	"math/bits"

	"github.com/goperfdata/go-perfdata/internal/wire"
)

// A SimpleperfKernelSymbol holds the text of /proc/kallsyms.
type SimpleperfKernelSymbol struct{ Kallsyms []byte }

// Type returns [TypeSimpleperfKernelSymbol].
func (*SimpleperfKernelSymbol) Type() Type { return TypeSimpleperfKernelSymbol }

// Decode implements [Body].
func (m *SimpleperfKernelSymbol) Decode(r *Record) error {
	c := r.decoder(TypeSimpleperfKernelSymbol, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *SimpleperfKernelSymbol) layout(c *codec) {
	c.simpleperfBlob("kallsyms", &m.Kallsyms, kallsymsAlign)
}

// simpleperf pads these blobs, not their records, and refuses a record of any other size.
const (
	kallsymsAlign    = 8
	tracingDataAlign = 64
)

// simpleperfBlob is a blob after its 32-bit length, padded to a multiple of align. It ends the record.
func (c *codec) simpleperfBlob(name string, p *[]byte, align int) {
	size := c.Count("size", 4, len(*p))
	start := c.Offset()
	c.Bytes(name, p, size)

	room := wire.AlignUp(len(*p), align)
	if room == 0 && c.recordType == TypeTracingData {
		// Only a size above that of perf's form tells the two forms of this type apart.
		room = align
	}

	// Release 1 has another default, so only text that states the padding means the same to every release.
	c.StatedPadTo("padding", start+room)
}

// A SimpleperfDSO declares a file for [SimpleperfSymbol] records. Current simpleperf uses a feature instead.
type SimpleperfDSO struct {
	Kind, ID, MinVaddr uint64
	Name               []byte
}

// Type returns [TypeSimpleperfDSO].
func (*SimpleperfDSO) Type() Type { return TypeSimpleperfDSO }

// Decode implements [Body].
func (m *SimpleperfDSO) Decode(r *Record) error {
	c := r.decoder(TypeSimpleperfDSO, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *SimpleperfDSO) layout(c *codec) {
	c.U64("dso_type", &m.Kind)
	c.U64("dso_id", &m.ID)
	c.Hex("min_vaddr", &m.MinVaddr)
	c.name("dso_name", &m.Name)
}

// A SimpleperfSymbol is a symbol of a [SimpleperfDSO].
type SimpleperfSymbol struct {
	Addr, Len, DSOID uint64
	Name             []byte
}

// Type returns [TypeSimpleperfSymbol].
func (*SimpleperfSymbol) Type() Type { return TypeSimpleperfSymbol }

// Decode implements [Body].
func (m *SimpleperfSymbol) Decode(r *Record) error {
	c := r.decoder(TypeSimpleperfSymbol, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *SimpleperfSymbol) layout(c *codec) {
	c.Hex("addr", &m.Addr)
	c.U64("len", &m.Len)
	c.U64("dso_id", &m.DSOID)
	c.name("name", &m.Name)
}

// A SimpleperfSplit is a piece of a record that is larger than [MaxSize].
// Readers join the pieces and writers make them.
type SimpleperfSplit struct{ Data []byte }

// Type returns [TypeSimpleperfSplit].
func (*SimpleperfSplit) Type() Type { return TypeSimpleperfSplit }

// Decode implements [Body].
func (m *SimpleperfSplit) Decode(r *Record) error {
	c := r.decoder(TypeSimpleperfSplit, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *SimpleperfSplit) layout(c *codec) { c.Rest("data", &m.Data) }

// A SimpleperfSplitEnd follows the last [SimpleperfSplit] of a record.
type SimpleperfSplitEnd struct{ Extra []byte }

// Type returns [TypeSimpleperfSplitEnd].
func (*SimpleperfSplitEnd) Type() Type { return TypeSimpleperfSplitEnd }

// Decode implements [Body].
func (m *SimpleperfSplitEnd) Decode(r *Record) error {
	c := r.decoder(TypeSimpleperfSplitEnd, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *SimpleperfSplitEnd) layout(c *codec) { c.extra(&m.Extra) }

// A SimpleperfEventID gives events more ids in mid-stream. Readers apply it.
type SimpleperfEventID struct {
	Entries []SimpleperfEventIDEntry
	Extra   []byte
}

// A SimpleperfEventIDEntry adds ID to the event with the index Event.
type SimpleperfEventIDEntry struct{ Event, ID uint64 }

// Type returns [TypeSimpleperfEventID].
func (*SimpleperfEventID) Type() Type { return TypeSimpleperfEventID }

// Decode implements [Body].
func (m *SimpleperfEventID) Decode(r *Record) error {
	c := r.decoder(TypeSimpleperfEventID, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *SimpleperfEventID) layout(c *codec) {
	for i := range wire.Counted(&c.Codec, "data", &m.Entries, 8, 2*wordSize) {
		c.Item(i)
		c.U64("attr_id", &m.Entries[i].Event)
		c.U64("event_id", &m.Entries[i].ID)
	}
	c.EndItems(len(m.Entries))
	c.extra(&m.Extra)
}

// A SimpleperfCallchain is an unwound stack with its stack pointers.
type SimpleperfCallchain struct {
	PID, TID   int32
	Kind, Time uint64
	IPs, SPs   []uint64
	Extra      []byte
}

// Type returns [TypeSimpleperfCallchain].
func (*SimpleperfCallchain) Type() Type { return TypeSimpleperfCallchain }

// Decode implements [Body].
func (m *SimpleperfCallchain) Decode(r *Record) error {
	c := r.decoder(TypeSimpleperfCallchain, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *SimpleperfCallchain) layout(c *codec) {
	c.task(&m.PID, &m.TID)
	c.U64("chain_type", &m.Kind)
	c.U64("time", &m.Time)
	c.frames(&m.IPs, &m.SPs)
	c.extra(&m.Extra)
}

// frames runs instruction pointers and as many stack pointers, after their number.
func (c *codec) frames(ips, sps *[]uint64) {
	n := c.Count("ip_nr", 8, len(*ips))
	c.Hexes("ips", ips, n)
	c.Hexes("sps", sps, n)
}

// A SimpleperfUnwindingResult says how unwinding the sample at Time went.
type SimpleperfUnwindingResult struct {
	Time, UsedTime, ErrorCode       uint64
	ErrorAddr, StackStart, StackEnd uint64
	// Short selects the older form, which ends here.
	Short    bool
	ABI      ABI
	RegMask  uint64
	Regs     []uint64
	Stack    Stack
	IPs, SPs []uint64
	Extra    []byte
}

// Type returns [TypeSimpleperfUnwindingResult].
func (*SimpleperfUnwindingResult) Type() Type { return TypeSimpleperfUnwindingResult }

// Decode implements [Body].
func (m *SimpleperfUnwindingResult) Decode(r *Record) error {
	c := r.decoder(TypeSimpleperfUnwindingResult, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *SimpleperfUnwindingResult) layout(c *codec) {
	if c.Decoding() {
		*m = SimpleperfUnwindingResult{Regs: m.Regs[:0], IPs: m.IPs[:0], SPs: m.SPs[:0]}
	}
	c.U64("time", &m.Time)
	c.U64("used_time", &m.UsedTime)
	c.U64("error_code", &m.ErrorCode)
	c.Hex("error_addr", &m.ErrorAddr)
	c.Hex("stack_start", &m.StackStart)
	c.Hex("stack_end", &m.StackEnd)

	if !c.Variant("short", &m.Short, len(c.Left()) == 0) {
		c.U64("abi", (*uint64)(&m.ABI))
		c.Hex("reg_mask", &m.RegMask)
		c.Hexes("regs", &m.Regs, uint64(bits.OnesCount64(m.RegMask)))
		m.Stack.layout(c)
		if m.hasFrames(c) {
			c.frames(&m.IPs, &m.SPs)
		}
	}
	c.extra(&m.Extra)
}

// hasFrames reports whether the optional list of frames comes next.
func (m *SimpleperfUnwindingResult) hasFrames(c *codec) bool {
	const oneFrameSize = 3 * wordSize // the number of frames, an ip and an sp
	if !c.Optional("ips", len(m.IPs) > 0, oneFrameSize) {
		return false
	}

	// An empty list is kept in Extra, as the struct cannot tell it from none.
	empty := c.Decoding() && wire.Zero(c.Left()[:wordSize])
	return !empty
}

// SimpleperfTracingData holds tracepoint formats, like [TracingData].
type SimpleperfTracingData struct{ Data []byte }

// Type returns [TypeSimpleperfTracingData].
func (*SimpleperfTracingData) Type() Type { return TypeSimpleperfTracingData }

// Decode implements [Body].
func (m *SimpleperfTracingData) Decode(r *Record) error {
	c := r.decoder(TypeSimpleperfTracingData, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *SimpleperfTracingData) layout(c *codec) {
	c.simpleperfBlob("data", &m.Data, tracingDataAlign)
}

// A SimpleperfDebug is a log message.
type SimpleperfDebug struct {
	Time    uint64
	Message []byte
}

// Type returns [TypeSimpleperfDebug].
func (*SimpleperfDebug) Type() Type { return TypeSimpleperfDebug }

// Decode implements [Body].
func (m *SimpleperfDebug) Decode(r *Record) error {
	c := r.decoder(TypeSimpleperfDebug, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *SimpleperfDebug) layout(c *codec) {
	c.U64("time", &m.Time)
	c.name("message", &m.Message)
}
