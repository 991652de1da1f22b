package spe

import "github.com/goperfdata/go-perfdata/internal/wire"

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

// eventNames is indexed by bit number.
var eventNames = []string{
	"exception", "retired", "l1d-access", "l1d-refill", "tlb-access", "tlb-walk",
	"not-taken", "mispredicted", "llc-access", "llc-miss", "remote-access", "misaligned",
	16: "transactional", "partial-predicate", "empty-predicate", "l2d-access", "l2d-miss",
	"modified", "recently-fetched", "snooped", "streaming-sve", "smcu",
}

// String returns the names of the events, joined by "|".
func (e Events) String() string { return wire.FlagNames(uint64(e), eventNames) }

// sourceNames is indexed by the payload of a data source packet.
var sourceNames = []string{
	0: "l1d",
	8: "l2", "peer-core", "local-cluster", "system-cache", "peer-cluster", "remote", "dram",
}

// SourceName names a data source as Arm's own Cortex and Neoverse cores encode it, or gives its number.
func SourceName(source uint64) string { return wire.EnumName(source, sourceNames) }

// The payload of an address packet has 56 bits of address. The byte above them has the tag of a
// data address, or the exception level and security state of a code address.
const (
	addressMask = 1<<56 - 1
	topByte     = 0xff << 56
	nonSecure   = 1 << 63
	elShift     = 61
	elMask      = 3

	// kernelDataBits are all set in a data address of the kernel.
	kernelDataBits = 0xf << 52
)

// codeAddress returns the address and the exception level in a payload.
func codeAddress(payload uint64) (addr uint64, el uint8) {
	addr = payload & addressMask
	el = uint8(payload>>elShift) & elMask

	inKernel := payload&nonSecure != 0 && (el == 1 || el == 2)
	if inKernel {
		addr |= topByte
	}
	return addr, el
}

// codePayload is the inverse of codeAddress.
func codePayload(addr uint64, el uint8) uint64 {
	if el == 0 && addr&topByte == topByte {
		el = 1
	}
	return nonSecure | uint64(el&elMask)<<elShift | addr&addressMask
}

// dataAddress returns the virtual address in a payload, without its tag.
func dataAddress(payload uint64) uint64 {
	addr := payload & addressMask
	if addr&kernelDataBits == kernelDataBits {
		addr |= topByte
	}
	return addr
}

// apply stores a packet in its field. One with an unknown index has none.
func (r *Record) apply(p Packet) {
	switch p.Kind {
	case PacketTimestamp:
		r.Timestamp = p.Payload
	case PacketEvents:
		r.Events = Events(p.Payload)
	case PacketDataSource:
		r.Source = p.Payload
		r.HasSource = true
	case PacketContext:
		r.Context = uint32(p.Payload)
		r.HasContext = true
	case PacketOperation:
		r.Op = Op{Class: Class(p.Index + 1), Subclass: uint8(p.Payload)}
	case PacketCounter:
		if counters := r.counters(); int(p.Index) < len(counters) {
			*counters[p.Index] = uint16(p.Payload)
		}
	case PacketAddress:
		r.applyAddress(p)
	}
}

func (r *Record) applyAddress(p Packet) {
	switch p.Index {
	case addressPC:
		r.PC, r.EL = codeAddress(p.Payload)
	case addressTarget:
		r.Target, _ = codeAddress(p.Payload)
	case addressData:
		r.DataAddr = dataAddress(p.Payload)
	case addressPhysical:
		r.PhysAddr = p.Payload & addressMask
	case addressPreviousTarget:
		r.PreviousTarget, _ = codeAddress(p.Payload)
	}
}

// counters returns the latencies by the Index of their packets.
func (r *Record) counters() [3]*uint16 {
	return [...]*uint16{&r.TotalLatency, &r.IssueLatency, &r.TranslationLatency}
}

// Append appends the packets of the record to dst. A kernel address gets EL 1 if EL is 0.
func (r *Record) Append(dst []byte) []byte {
	add := func(kind PacketKind, index uint8, payload uint64) {
		dst = Packet{Kind: kind, Index: index, Payload: payload}.Append(dst)
	}

	add(PacketAddress, addressPC, codePayload(r.PC, r.EL))
	if r.HasContext {
		add(PacketContext, 0, uint64(r.Context))
	}
	if r.Op.Class != ClassNone {
		add(PacketOperation, uint8(r.Op.Class-1), uint64(r.Op.Subclass))
	}
	if r.Events != 0 {
		add(PacketEvents, 0, uint64(r.Events))
	}
	for i, latency := range r.counters() {
		if *latency != 0 {
			add(PacketCounter, uint8(i), uint64(*latency))
		}
	}

	if r.Target != 0 {
		add(PacketAddress, addressTarget, codePayload(r.Target, 0))
	}
	if r.DataAddr != 0 {
		add(PacketAddress, addressData, r.DataAddr&addressMask)
	}
	if r.PhysAddr != 0 {
		add(PacketAddress, addressPhysical, nonSecure|r.PhysAddr&addressMask)
	}
	if r.PreviousTarget != 0 {
		add(PacketAddress, addressPreviousTarget, codePayload(r.PreviousTarget, 0))
	}
	if r.HasSource {
		add(PacketDataSource, 0, r.Source)
	}

	if r.Timestamp != 0 {
		add(PacketTimestamp, 0, r.Timestamp)
	} else {
		add(PacketEnd, 0, 0)
	}
	return dst
}
