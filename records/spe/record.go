package spe

import (
	"errors"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

// A Record is one sampled operation. A field whose packet is absent is zero.
type Record struct {
	// Timestamp counts ticks, which [records.TimeConv] converts. Without one, the record ends in an End packet.
	Timestamp uint64

	// Addresses are in their usual form: without a tag, and with the top byte set for the kernel.
	PC, Target, PreviousTarget uint64
	DataAddr, PhysAddr         uint64
	EL                         uint8 // the exception level of PC: 0 user, 1 or 2 kernel

	Op     Op
	Events Events

	TotalLatency, IssueLatency, TranslationLatency uint16

	// Source says where a load was served. Its meaning depends on the core; see [SourceName].
	Source    uint64
	HasSource bool
	// Context is the thread id, if the kernel keeps it in CONTEXTIDR. It is not a process id.
	Context    uint32
	HasContext bool
}

// An Op is the type of an operation.
type Op struct {
	Class    Class
	Subclass uint8
}

// A Class is the main type of an operation.
type Class uint8

// The classes. Their numbers are one above the packet's.
const (
	ClassNone Class = iota
	ClassOther
	ClassLoadStore
	ClassBranch
)

// String returns text such as "load", "store simd" or "branch conditional".
func (o Op) String() string {
	v := o.Subclass
	when := func(ok bool, text string) string {
		if ok {
			return text
		}
		return ""
	}
	switch o.Class {
	case ClassOther:
		return "other" + when(v&0x89 == 0x08, " sve") + when(v&0x89 == 0x88, " sme")
	case ClassLoadStore:
		return when(v&1 == 0, "load") + when(v&1 != 0, "store") +
			when(v&0xfe == 0x04, " simd") + when(v&0xe2 == 2, " atomic") + when(v&0x0a == 8, " sve")
	case ClassBranch:
		return "branch" + when(v&1 != 0, " conditional") + when(v&2 != 0, " indirect") +
			when(v>>3&3 == 1, " call") + when(v>>3&3 == 2, " return")
	}
	return ""
}

// Events are what happened to an operation.
type Events uint64

// The common bits of [Events]. String also names the newer ones.
const (
	Exception Events = 1 << iota
	Retired
	L1DAccess
	L1DRefill
	TLBAccess
	TLBWalk
	NotTaken
	Mispredicted
	LLCAccess
	LLCMiss
	RemoteAccess
	Misaligned
)

var eventNames = []string{
	"exception", "retired", "l1d-access", "l1d-refill", "tlb-access", "tlb-walk", "not-taken", "mispredicted",
	"llc-access", "llc-miss", "remote-access", "misaligned", 16: "transactional", "partial-predicate", "empty-predicate",
	"l2d-access", "l2d-miss", "modified", "recently-fetched", "snooped", "streaming-sve", "smcu",
}

// String returns the names of the events, joined by "|".
func (e Events) String() string { return wire.FlagNames(uint64(e), eventNames) }

// SourceName names a data source as Arm's own Cortex and Neoverse cores encode it, or gives its number.
func SourceName(source uint64) string {
	return wire.EnumName(source, []string{"l1d", 8: "l2", "peer-core", "local-cluster", "system-cache", "peer-cluster", "remote", "dram"})
}

const (
	addressBits = 1<<56 - 1
	topByte     = 0xff << 56
	nonSecure   = 1 << 63
)

func codeAddress(payload uint64) (addr uint64, el uint8) {
	addr, el = payload&addressBits, uint8(payload>>61&3)
	if payload&nonSecure != 0 && (el == 1 || el == 2) {
		addr |= topByte
	}
	return addr, el
}

// apply adds a packet, and reports whether it ends the record.
func (r *Record) apply(p Packet) bool {
	switch p.Kind {
	case PacketEnd, PacketTimestamp:
		r.Timestamp = p.Payload
		return true
	case PacketEvents:
		r.Events = Events(p.Payload)
	case PacketDataSource:
		r.Source, r.HasSource = p.Payload, true
	case PacketContext:
		r.Context, r.HasContext = uint32(p.Payload), true
	case PacketOperation:
		r.Op = Op{Class(p.Index + 1), uint8(p.Payload)}
	case PacketCounter:
		if counters := r.counters(); int(p.Index) < len(counters) {
			*counters[p.Index] = uint16(p.Payload)
		}
	case PacketAddress:
		switch p.Index {
		case 0:
			r.PC, r.EL = codeAddress(p.Payload)
		case 1:
			r.Target, _ = codeAddress(p.Payload)
		case 2:
			if r.DataAddr = p.Payload & addressBits; r.DataAddr>>52 == 0xf {
				r.DataAddr |= topByte
			}
		case 3:
			r.PhysAddr = p.Payload & addressBits
		case 4:
			r.PreviousTarget, _ = codeAddress(p.Payload)
		}
	}
	return false
}

func (r *Record) counters() [3]*uint16 {
	return [...]*uint16{&r.TotalLatency, &r.IssueLatency, &r.TranslationLatency}
}

// Append appends the packets of the record to dst. A kernel address gets EL 1 if EL is 0.
func (r *Record) Append(dst []byte) []byte {
	add := func(present bool, kind PacketKind, index uint8, payload uint64) {
		if present {
			dst = Packet{kind, index, payload}.Append(dst)
		}
	}
	code := func(addr uint64, el uint8) uint64 {
		if addr&topByte == topByte {
			el = max(el, 1)
		}
		return nonSecure | uint64(el&3)<<61 | addr&addressBits
	}
	add(true, PacketAddress, 0, code(r.PC, r.EL))
	add(r.HasContext, PacketContext, 0, uint64(r.Context))
	add(r.Op.Class != ClassNone, PacketOperation, uint8(r.Op.Class-1), uint64(r.Op.Subclass))
	add(r.Events != 0, PacketEvents, 0, uint64(r.Events))
	for i, latency := range r.counters() {
		add(*latency != 0, PacketCounter, uint8(i), uint64(*latency))
	}
	add(r.Target != 0, PacketAddress, 1, code(r.Target, 0))
	add(r.DataAddr != 0, PacketAddress, 2, r.DataAddr&addressBits)
	add(r.PhysAddr != 0, PacketAddress, 3, nonSecure|r.PhysAddr&addressBits)
	add(r.PreviousTarget != 0, PacketAddress, 4, code(r.PreviousTarget, 0))
	add(r.HasSource, PacketDataSource, 0, r.Source)
	add(r.Timestamp != 0, PacketTimestamp, 0, r.Timestamp)
	add(r.Timestamp == 0, PacketEnd, 0, 0)
	return dst
}

// A Decoder turns one stream of trace bytes into records. Packets and records may be split between
// pieces. The zero Decoder is ready to use. It is not safe for concurrent use.
type Decoder struct {
	buf     []byte
	at      int
	offset  uint64 // of buf[at] in the stream
	partial Record
	begun   bool
	skipped int64
}

// Feed adds the next piece of the stream, and copies it.
func (d *Decoder) Feed(piece []byte) {
	if d.at > len(d.buf)/2 {
		d.buf, d.at = d.buf[:copy(d.buf, d.buf[d.at:])], 0
	}
	d.buf = append(d.buf, piece...)
}

// Next stores the next whole record in r. It returns false if it needs another piece first.
func (d *Decoder) Next(r *Record) bool {
	for {
		var p Packet
		n, err := p.Decode(d.buf[d.at:], d.offset)
		if errors.Is(err, header.ErrTruncated) {
			return false
		}
		if err != nil {
			// As perf does, skip one byte and drop the record so far.
			n, d.partial, d.begun = 1, Record{}, false
			d.skipped++
		}
		d.at, d.offset = d.at+n, d.offset+uint64(n)
		if err != nil || p.Kind == PacketPad {
			continue
		}
		if d.begun = true; d.partial.apply(p) {
			*r, d.partial, d.begun = d.partial, Record{}, false
			return true
		}
	}
}

// Skipped returns the number of bytes so far that were no packet header. Each may have cost a record.
func (d *Decoder) Skipped() int64 { return d.skipped }

// Unfinished reports whether the bytes so far stop inside a record. Ask after Next has returned false.
func (d *Decoder) Unfinished() bool { return d.begun || d.at < len(d.buf) }
