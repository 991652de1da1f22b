package spe

import (
	"errors"

	"github.com/goperfdata/go-perfdata/header"
)

// This file tells packets from bytes that only look like them, which is how the decoder finds a cut.
// A run of packets is sound if every header is known, no code address has reserved bits set, and
// each record has a PC and no packet twice.

// A packetSet has a bit for each packet that a record can have.
type packetSet uint64

// Each kind takes bitsPerKind bits, one for each index. That covers the indexes which the
// architecture defines, and the higher ones, which are a core's own, share otherBit.
const (
	bitsPerKind = 6

	pcBit    packetSet = 1 << (PacketAddress*bitsPerKind + addressPC)
	otherBit packetSet = 1 << 63
)

func (p Packet) bit() packetSet {
	if p.Index >= bitsPerKind {
		return otherBit
	}
	return 1 << (uint8(p.Kind)*bitsPerKind + p.Index)
}

// add adds the next packet of a record to the set, and reports whether the record is still sound.
func (s *packetSet) add(p Packet) bool {
	if p.Kind == PacketPad {
		return true
	}

	bit := p.bit()
	repeated := *s&bit != 0 && bit != otherBit
	*s |= bit
	lacksPC := p.endsRecord() && *s&pcBit == 0
	return !repeated && !lacksPC && !p.hasReservedBits()
}

// hasReservedBits reports whether p is a code address with bits set that a core leaves clear.
func (p Packet) hasReservedBits() bool {
	const reserved = 0xf << 56
	isCode := p.Index == addressPC || p.Index == addressTarget || p.Index == addressPreviousTarget
	return p.Kind == PacketAddress && isCode && p.Payload&reserved != 0
}

// soundRecordSize returns the size of the record at the start of b, which is at the given offset of
// its stream. It returns false unless that record is whole and sound.
func soundRecordSize(b []byte, offset uint64) (int, bool) {
	var seen packetSet
	at := 0
	for {
		var p Packet
		size, err := p.Decode(b[at:], offset+uint64(at))
		if err != nil || !seen.add(p) {
			return 0, false
		}
		at += size
		if p.endsRecord() {
			return at, true
		}
	}
}

// continuesSoundly reports whether the packets that start in the first n bytes of b are sound,
// as the rest of a record that has the packets in seen.
func continuesSoundly(b []byte, offset uint64, seen packetSet, n int) bool {
	for at := 0; at < n; {
		var p Packet
		size, err := p.Decode(b[at:], offset+uint64(at))
		if errors.Is(err, header.ErrTruncated) {
			return true // a later piece may have the rest
		}
		if err != nil || !seen.add(p) {
			return false
		}
		at += size
		if p.endsRecord() {
			seen = 0
		}
	}
	return true
}
