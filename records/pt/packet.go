package pt

import (
	"fmt"

	"github.com/goperfdata/go-perfdata/internal/wire"
)

// A PacketKind is the type of a [Packet].
type PacketKind uint8

// The kinds of packet, by their names in Intel's manual, with what Payload and Detail have.
const (
	Bad       PacketKind = iota // bytes that are no packet, or that lie between such and the next PSB
	PAD                         // padding
	PSB                         // a point where decoding can start
	PSBEND                      // the end of the state that follows a PSB
	TNT                         // a set bit for each taken branch, the oldest highest; the number of branches
	TIP                         // the compressed target of a branch; the compression, which is 0 without an address
	TIPPGE                      // as TIP, where tracing starts
	TIPPGD                      // as TIP, where tracing stops
	FUP                         // as TIP, for the source of an event
	ModeExec                    // 16, 32 or 64 bits; 1 if interrupts are enabled
	ModeTSX                     // bit 0 in a transaction, bit 1 after an abort
	PIP                         // CR3 without its lowest 5 bits; 1 in a guest
	VMCS                        // the page number of the VMCS
	TSC                         // the time stamp counter
	TMA                         // the crystal clock; the fast counter
	MTC                         // 8 bits of the crystal clock
	CYC                         // cycles since the last CYC
	CBR                         // the ratio of core to bus clock, in the low byte
	OVF                         // the processor has lost packets
	TraceStop                   // a stop region was reached
	MNT                         // a maintenance payload
	PTWRITE                     // the operand of the instruction
	EXSTOP                      // execution has stopped
	MWAIT                       // hints and extensions
	PWRE                        // the state that a core enters
	PWRX                        // the states that a core leaves, and why
	BBP                         // the type of a block; the bytes in each of its items
	BIP                         // the value of an item; its id
	BEP                         // the end of a block
	CFE                         // the vector of an event; its type
	EVD                         // data of an event; their type
)

var kindNames = []string{
	"Bad packet!", "PAD", "PSB", "PSBEND", "TNT", "TIP", "TIP.PGE", "TIP.PGD", "FUP", "MODE.Exec", "MODE.TSX",
	"PIP", "VMCS", "TSC", "TMA", "MTC", "CYC", "CBR", "OVF", "TraceSTOP", "MNT", "PTWRITE", "EXSTOP",
	"MWAIT", "PWRE", "PWRX", "BBP", "BIP", "BEP", "CFE", "EVD",
}

// String returns perf's name for the kind, such as "TIP.PGE".
func (k PacketKind) String() string { return wire.EnumName(uint64(k), kindNames) }

func (k PacketKind) hasAddress() bool { return k == TIP || k == TIPPGE || k == TIPPGD || k == FUP }

// A Packet is the unit of the trace. The constants of [PacketKind] say what Payload and Detail are.
type Packet struct {
	Kind   PacketKind
	Offset uint64 // among all the bytes that were fed
	// Bytes are borrowed until the next Feed. As in perf, they include the padding
	// that follows in the same piece, as long as that makes no more than 8 bytes.
	Bytes []byte

	Payload uint64
	Detail  uint16

	// IP is the whole address of a TIP, TIP.PGE, TIP.PGD or FUP. HasIP is false if the
	// packet has none, or if it is compressed against an address that was lost.
	IP    uint64
	HasIP bool
	// FUPFollows says that a FUP gives the address of this PTWRITE, EXSTOP, BEP or CFE.
	FUPFollows bool
}

// String describes the packet as perf report -D does, such as "TNT TTN (3)".
func (p Packet) String() string {
	if operands := p.operands(); operands != "" {
		return p.Kind.String() + " " + operands
	}
	return p.Kind.String()
}

func (p Packet) operands() string {
	v := p.Payload
	fup := "IP:0"
	if p.FUPFollows {
		fup = "IP:1"
	}
	if p.Kind.hasAddress() && p.Detail == noAddress {
		return "no ip"
	}

	switch p.Kind {
	case Bad, PAD, PSB, PSBEND, OVF, TraceStop:
		return ""
	case TNT:
		return fmt.Sprintf("%s (%d)", p.branches(), p.Detail)
	case ModeExec:
		return fmt.Sprintf("IF:%d %d", p.Detail, v)
	case ModeTSX:
		return fmt.Sprintf("TXAbort:%d InTX:%d", v>>1, v&1)
	case PIP:
		return fmt.Sprintf("%#x (NR=%d)", v, p.Detail)
	case TMA:
		return fmt.Sprintf("CTC %#x FC %#x", v, p.Detail)
	case PTWRITE:
		return fmt.Sprintf("%#x %s", v, fup)
	case EXSTOP, BEP:
		return fup
	case MWAIT:
		return fmt.Sprintf("%#x Hints %#x Extensions %#x", v, uint8(v), v>>32&3)
	case PWRE:
		return fmt.Sprintf("%#x HW:%d CState:%d Sub-CState:%d", v, v>>7&1, nibble(v, 3), nibble(v, 2))
	case PWRX:
		const format = "%#x Last CState:%d Deepest CState:%d Wake Reason %#x"
		return fmt.Sprintf(format, v, nibble(v, 1), nibble(v, 0), nibble(v, 2))
	case BBP:
		return fmt.Sprintf("SZ %d-byte Type %#x", p.Detail, v)
	case BIP:
		return fmt.Sprintf("ID 0x%02x Value %#x", p.Detail, v)
	case CFE:
		return fmt.Sprintf("%s Type 0x%02x Vector %#x", fup, p.Detail, v)
	case EVD:
		return fmt.Sprintf("Type 0x%02x Payload %#x", p.Detail, v)
	}
	return fmt.Sprintf("%#x", v)
}

func nibble(v uint64, n int) uint64 { return v >> (4 * n) & 0xf }

// branches spells the outcomes of a TNT, the oldest first.
func (p Packet) branches() []byte {
	var letters []byte
	for bit := int(p.Detail) - 1; bit >= 0; bit-- {
		letters = append(letters, "NT"[p.Payload>>bit&1])
	}
	return letters
}
