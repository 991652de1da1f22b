package spe

import (
	"fmt"
	"math"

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

// The Index of a [PacketAddress].
const (
	addressPC = iota
	addressTarget
	addressData
	addressPhysical
	addressPreviousTarget
)

// A packet is a header byte and a payload. Apart from the bits that tell the kind, the header may
// have an index in its lowest bits, and has the logarithm of the payload's size in bits 4 and 5.
//
// An extension byte may come first. It gives an address or counter two more bits of index. If a
// zero byte follows it instead, the two are an alignment packet.
const (
	shortIndexMask = 0x03
	longIndexMask  = 0x07 // only these can be extended
	longIndexBits  = 3
	sizeMask       = 0x30
	sizeShift      = 4

	extensionHeader = 0x20
	extensionMask   = 0x03 // the bits of an extension byte that vary

	padHeader = 0x00
	endHeader = 0x01
)

// A headerForm describes the header bytes of one kind of packet.
type headerForm struct {
	fixed     uint8 // the header with all varying bits clear
	indexMask uint8
	sizeMask  uint8 // 0 if the payload has only one size
}

var headerForms = [...]headerForm{
	PacketPad:        {fixed: padHeader},
	PacketEnd:        {fixed: endHeader},
	PacketTimestamp:  {fixed: 0x71},
	PacketEvents:     {fixed: 0x42, sizeMask: sizeMask},
	PacketDataSource: {fixed: 0x43, sizeMask: sizeMask},
	PacketContext:    {fixed: 0x64, indexMask: shortIndexMask},
	PacketOperation:  {fixed: 0x48, indexMask: shortIndexMask},
	PacketAddress:    {fixed: 0xb0, indexMask: longIndexMask},
	PacketCounter:    {fixed: 0x98, indexMask: longIndexMask},
}

func (f headerForm) matches(h uint8) bool { return h&^(f.indexMask|f.sizeMask) == f.fixed }

func (f headerForm) extensible() bool { return f.indexMask == longIndexMask }

// kindOf returns the kind of packet that a header byte starts, or false if there is none.
func kindOf(h uint8) (PacketKind, bool) {
	for kind := range headerForms {
		if headerForms[kind].matches(h) {
			return PacketKind(kind), true
		}
	}
	return 0, false
}

// payloadSize returns the number of bytes that follow a header byte.
func payloadSize(h uint8) int {
	if h == padHeader || h == endHeader {
		return 0
	}
	return 1 << ((h & sizeMask) >> sizeShift)
}

// sizeBits returns the bits of a header for the smallest size that holds the payload.
func sizeBits(payload uint64) uint8 {
	switch {
	case payload <= math.MaxUint8:
		return 0 << sizeShift
	case payload <= math.MaxUint16:
		return 1 << sizeShift
	case payload <= math.MaxUint32:
		return 2 << sizeShift
	default:
		return 3 << sizeShift
	}
}

var errBadHeader = fmt.Errorf("%w: unknown SPE packet header", header.ErrCorrupt)

// Decode reads the packet at the start of b, which is at the given offset of
// its stream, and returns its size. An alignment packet reads as padding.
// The error is [header.ErrTruncated] or wraps [header.ErrCorrupt].
func (p *Packet) Decode(b []byte, offset uint64) (int, error) {
	*p = Packet{}
	if len(b) == 0 {
		return 0, header.ErrTruncated
	}

	h := b[0]
	headerSize := 1
	var extension uint8
	extended := h&^extensionMask == extensionHeader
	if extended {
		if len(b) < 2 {
			return 0, header.ErrTruncated
		}
		extension = h & extensionMask
		h = b[1]
		headerSize = 2
		if h == padHeader {
			return alignmentSize(extension, offset, len(b))
		}
	}

	kind, ok := kindOf(h)
	form := headerForms[kind]
	if !ok || (extended && !form.extensible()) {
		return 0, errBadHeader
	}
	p.Kind = kind
	p.Index = extension<<longIndexBits | h&form.indexMask

	size := headerSize + payloadSize(h)
	if size > len(b) {
		return 0, header.ErrTruncated
	}
	p.Payload = wire.Load(b[headerSize:size], false)
	return size, nil
}

// alignmentSize returns the size of an alignment packet at an offset of the stream.
// It reaches up to the next multiple of 2, 4, 8 or 16 bytes, as its extension bits say.
func alignmentSize(extension uint8, offset uint64, available int) (int, error) {
	alignment := uint64(2) << extension
	size := int(alignment - offset%alignment)
	if size > available {
		return 0, header.ErrTruncated
	}
	return size, nil
}

// Append appends the packet to dst. Bits of Index and Payload that the kind has no room for are left out.
func (p Packet) Append(dst []byte) []byte {
	form := headerForms[min(p.Kind, PacketCounter)]
	if form.extensible() && p.Index > longIndexMask {
		extension := (p.Index >> longIndexBits) & extensionMask
		dst = append(dst, extensionHeader|extension)
	}

	h := form.fixed
	h |= p.Index & form.indexMask
	h |= sizeBits(p.Payload) & form.sizeMask
	dst = append(dst, h)

	var payload [8]byte
	wire.Store(payload[:], p.Payload, false)
	return append(dst, payload[:payloadSize(h)]...)
}

// endsRecord reports whether p is the last packet of a record.
func (p Packet) endsRecord() bool { return p.Kind == PacketEnd || p.Kind == PacketTimestamp }
