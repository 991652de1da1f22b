package pt

import (
	"encoding/binary"
	"math/bits"
)

// A form is the layout of a packet: its header bytes, and then a little-endian payload.
type form struct {
	kind            PacketKind
	header, payload int // in bytes
}

const (
	padByte      = 0x00
	extendedByte = 0x02 // the second byte tells the kind
	tscByte      = 0x19
	mtcByte      = 0x59
	modeByte     = 0x99
	mntThirdByte = 0x88

	typeMask = 0x1f // of the first byte of a packet with an address, and the third of a BBP or CFE
	topBit   = 0x80

	maxCYCSize = 10

	psbBytes = "\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82"
)

// extendedForms is indexed by the second byte.
var extendedForms = [256]form{
	0x03: {kind: CBR, header: 2, payload: 2},
	0x12: {kind: PTWRITE, header: 2, payload: 4},
	0x13: {kind: CFE, header: 3, payload: 1},
	0x22: {kind: PWRE, header: 2, payload: 2},
	0x23: {kind: PSBEND, header: 2},
	0x32: {kind: PTWRITE, header: 2, payload: 8},
	0x33: {kind: BEP, header: 2},
	0x43: {kind: PIP, header: 2, payload: 6},
	0x53: {kind: EVD, header: 3, payload: 8},
	0x62: {kind: EXSTOP, header: 2},
	0x63: {kind: BBP, header: 2, payload: 1},
	0x73: {kind: TMA, header: 2, payload: 5},
	0x82: {kind: PSB, header: len(psbBytes)},
	0x83: {kind: TraceStop, header: 2},
	0x92: {kind: PTWRITE, header: 2, payload: 4},
	0xa2: {kind: PWRX, header: 2, payload: 5},
	0xa3: {kind: TNT, header: 2, payload: 6},
	0xb2: {kind: PTWRITE, header: 2, payload: 8},
	0xb3: {kind: BEP, header: 2},
	0xc2: {kind: MWAIT, header: 2, payload: 8},
	0xc3: {kind: MNT, header: 3, payload: 8},
	0xc8: {kind: VMCS, header: 2, payload: 5},
	0xe2: {kind: EXSTOP, header: 2},
	0xf3: {kind: OVF, header: 2},
}

// addressKinds is indexed by the type bits of the first byte. The bits above them are the compression.
var addressKinds = [typeMask + 1]PacketKind{0x01: TIPPGD, 0x0d: TIP, 0x11: TIPPGE, 0x1d: FUP}

// The compressions of an address. The low ones replace that many bits of the last address.
const (
	noAddress    = 0
	low16        = 1
	low32        = 2
	signExtended = 3
	low48        = 4
	wholeAddress = 6

	compressionShift = 5
)

var addressSizes = [8]int{low16: 2, low32: 4, signExtended: 6, low48: 6, wholeAddress: 8}

// formOf returns the form of the packet that b starts with, which may be longer than b. Its kind
// is Bad if there is none. itemSize is that of the block that b is in, or 0.
func formOf(b []byte, itemSize int) form {
	first := b[0]
	switch {
	case itemSize != 0 && first&0b111 == 0b100: // outside a block, that is a TNT
		return form{kind: BIP, header: 1, payload: itemSize}
	case first == padByte:
		return form{kind: PAD, header: 1}
	case first == extendedByte && len(b) == 1:
		return form{header: 2}
	case first == extendedByte:
		return extendedForms[b[1]]
	case first&1 == 0:
		return form{kind: TNT, header: 1}
	case first&0b11 == 0b11:
		return cycForm(b)
	case first == tscByte:
		return form{kind: TSC, header: 1, payload: 7}
	case first == mtcByte:
		return form{kind: MTC, header: 1, payload: 1}
	case first == modeByte:
		return form{kind: ModeExec, header: 1, payload: 1}
	}

	kind := addressKinds[first&typeMask]
	compression := first >> compressionShift
	size := addressSizes[compression]
	if kind == Bad || (size == 0 && compression != noAddress) {
		return form{}
	}
	return form{kind: kind, header: 1, payload: size}
}

// cycForm measures a CYC. Bit 2 of its first byte, and bit 0 of each other, say that one more follows.
func cycForm(b []byte) form {
	size := 1
	more := b[0]&0b100 != 0
	for more {
		if size == maxCYCSize {
			return form{}
		}
		more = size < len(b) && b[size]&1 != 0
		size++
	}
	return form{kind: CYC, header: size}
}

// parse returns the packet that has exactly the bytes b. Its kind is Bad if they have a reserved value.
func (f form) parse(b []byte) Packet {
	var payload [8]byte
	copy(payload[:], b[f.header:])
	p := Packet{Kind: f.kind, Payload: binary.LittleEndian.Uint64(payload[:])}

	switch f.kind {
	case PSB:
		if string(b) != psbBytes {
			return Packet{}
		}
	case MNT:
		if b[2] != mntThirdByte {
			return Packet{}
		}
	case ModeExec:
		return parseMode(b[1])
	case TNT:
		if len(b) == 1 {
			p.Payload = uint64(b[0] >> 1)
		}
		// The highest set bit only marks where the branches start.
		p.Detail = uint16(max(bits.Len64(p.Payload)-1, 0))
		p.Payload &^= 1 << p.Detail
	case TIP, TIPPGE, TIPPGD, FUP:
		p.Detail = uint16(b[0] >> compressionShift)
	case CYC:
		const firstBits, laterBits = 5, 7
		p.Payload = uint64(b[0] >> (8 - firstBits))
		for i, later := range b[1:] {
			p.Payload |= uint64(later>>1) << (firstBits + i*laterBits)
		}
	case PIP:
		p.Detail = uint16(p.Payload & 1)
		p.Payload >>= 1
	case TMA:
		const fastShift, fastMask = 24, 0x1ff
		p.Detail = uint16(p.Payload >> fastShift & fastMask)
		p.Payload = uint64(uint16(p.Payload))
	case PTWRITE, EXSTOP, BEP:
		p.FUPFollows = b[1]&topBit != 0
	case BBP:
		p.Detail = 8
		if b[2]&topBit != 0 {
			p.Detail = 4
		}
		p.Payload &= typeMask
	case BIP:
		p.Detail = uint16(b[0] >> 3)
	case CFE:
		p.FUPFollows = b[2]&topBit != 0
		p.Detail = uint16(b[2] & typeMask)
	case EVD:
		const evdTypeMask = 0x3f
		p.Detail = uint16(b[2] & evdTypeMask)
	}
	return p
}

// parseMode reads the second byte of a MODE packet, whose top three bits say which mode it is about.
func parseMode(b byte) Packet {
	const (
		leafShift, execLeaf, tsxLeaf = 5, 0, 1
		stateMask, reservedState     = 0b11, 0b11
		interruptShift               = 2
	)

	state := b & stateMask
	switch {
	case state == reservedState:
		return Packet{}
	case b>>leafShift == execLeaf:
		widths := [...]uint64{16, 64, 32}
		return Packet{Kind: ModeExec, Payload: widths[state], Detail: uint16(b >> interruptShift & 1)}
	case b>>leafShift == tsxLeaf:
		return Packet{Kind: ModeTSX, Payload: uint64(state)}
	}
	return Packet{}
}
