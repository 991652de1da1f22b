// Package spe decodes and encodes the trace of Arm's Statistical Profiling Extension.
//
// Feed the Data of one stream's AUXTRACE records to a [Decoder] to get a
// [Record] for each sampled operation. Package perfdata/session does that and
// merges the result with the other samples. To build a fixture without the
// hardware, use [Record.Append] and [Info.Record].
//
// The package is checked against perf's decoding of built files, not against a recording from real hardware.
package spe

import (
	"fmt"
	"math/bits"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

// A PacketKind is the type of a [Packet].
type PacketKind uint8

// The kinds of packet.
const (
	PacketPad PacketKind = iota
	PacketEnd
	PacketTimestamp
	PacketEvents
	PacketDataSource
	PacketContext   // Index 0 is EL1, 1 is EL2
	PacketOperation // Index is the class
	PacketAddress   // Index 0 is the PC, 1 a branch target, 2 and 3 the virtual and physical data address, 4 the previous target
	PacketCounter   // Index 0 is the total latency, 1 that of issue, 2 that of translation
)

// A Packet is the unit of the trace. Packets are little-endian in any recording.
type Packet struct {
	Kind    PacketKind
	Index   uint8
	Payload uint64
}

// forms has the header of each kind, and the bits of it that hold the index or the payload size.
var forms = [...]struct{ header, index, size uint8 }{
	PacketPad: {0x00, 0, 0}, PacketEnd: {0x01, 0, 0}, PacketTimestamp: {0x71, 0, 0},
	PacketEvents: {0x42, 0, 0x30}, PacketDataSource: {0x43, 0, 0x30},
	PacketContext: {0x64, 3, 0}, PacketOperation: {0x48, 3, 0}, PacketAddress: {0xb0, 7, 0}, PacketCounter: {0x98, 7, 0},
}

// extended is the header that gives the next one two more bits of index.
const extended = 0x20

func payloadSize(h uint8) int {
	if h <= 1 {
		return 0
	}
	return 1 << (h >> 4 & 3)
}

// Decode reads the packet at the start of b, which is at the given offset of
// its stream, and returns its size. An alignment packet reads as padding.
// The error is [header.ErrTruncated] or wraps [header.ErrCorrupt].
func (p *Packet) Decode(b []byte, offset uint64) (int, error) {
	*p = Packet{}
	at := 0
	if len(b) > 0 && b[0]&^3 == extended {
		p.Index, at = b[0]&3<<3, 1
	}
	if at >= len(b) {
		return 0, header.ErrTruncated
	}
	h, size := b[at], -1
	for kind, f := range forms {
		if h&^(f.index|f.size) == f.header && (at == 0 || f.index == 7) {
			p.Kind, p.Index, size = PacketKind(kind), p.Index|h&f.index, at+1+payloadSize(h)
		}
	}
	if at == 1 && h == 0 {
		align := uint64(2) << (b[0] & 3)
		*p, size, at = Packet{}, int(align-offset%align), -1
	}
	switch {
	case size < 0:
		return 0, errBadHeader
	case size > len(b):
		return 0, header.ErrTruncated
	case at >= 0:
		p.Payload = wire.Load(b[at+1:size], false)
	}
	return size, nil
}

var errBadHeader = fmt.Errorf("%w: unknown SPE packet header", header.ErrCorrupt)

// Append appends the packet to dst. Bits of Index and Payload that the kind has no room for are left out.
func (p Packet) Append(dst []byte) []byte {
	f := forms[min(p.Kind, PacketCounter)]
	h := f.header | p.Index&f.index
	if f.index == 7 && p.Index > 7 {
		dst = append(dst, extended|p.Index>>3&3)
	}
	if f.size != 0 {
		h |= uint8(bits.Len(uint(max(bits.Len64(p.Payload)-1, 0)/8))) << 4
	}
	var payload [8]byte
	wire.Store(payload[:], p.Payload, false)
	return append(append(dst, h), payload[:payloadSize(h)]...)
}
