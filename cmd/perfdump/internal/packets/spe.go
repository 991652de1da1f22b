package packets

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records/spe"
)

// maxPadding is how many bytes of padding perf shows as one packet.
const maxPadding = 16

// A speDecoder splits an SPE stream. As perf does, it goes on one byte after a bad header.
type speDecoder struct {
	rest   []byte
	offset uint64 // of rest in the stream
	ended  bool
}

// Feed implements decoder.
func (d *speDecoder) Feed(piece []byte) {
	d.rest = append(d.rest, piece...)
	d.ended = false
}

// End implements decoder.
func (d *speDecoder) End() { d.ended = true }

func (d *speDecoder) next() (Packet, bool) {
	var p spe.Packet
	size, err := p.Decode(d.rest, d.offset)
	cut := errors.Is(err, header.ErrTruncated)

	switch {
	case len(d.rest) == 0 || (cut && !d.ended):
		return Packet{}, false
	case cut:
		return d.take(len(d.rest), badName, badName), true
	case err != nil:
		return d.take(1, badName, badName), true
	case p.Kind == spe.PacketPad:
		for size < min(maxPadding, len(d.rest)) && d.rest[size] == 0 {
			size++
		}
		return d.take(size, "PAD", "PAD"), true
	case p.Kind == spe.PacketEnd:
		return d.take(size, "END", "END"), true
	}

	text := describeSPE(p)
	name, _, _ := strings.Cut(text, " ")
	out := d.take(size, name, text)
	out.Payload = fmt.Sprintf("%#x", p.Payload)
	return out, true
}

func (d *speDecoder) take(size int, name, text string) Packet {
	p := newPacket(d.offset, d.rest[:size], name, text)
	d.rest = d.rest[size:]
	d.offset += uint64(size)
	return p
}

// describeSPE gives perf's words for a packet with a payload.
func describeSPE(p spe.Packet) string {
	switch p.Kind {
	case spe.PacketTimestamp:
		return fmt.Sprintf("TS %d", p.Payload)
	case spe.PacketDataSource:
		return fmt.Sprintf("DATA-SOURCE %d", p.Payload)
	case spe.PacketContext:
		return fmt.Sprintf("CONTEXT %#x el%d", p.Payload, p.Index+1)
	case spe.PacketEvents:
		return describeEvents(p.Payload)
	case spe.PacketAddress:
		return describeAddress(p)
	case spe.PacketOperation:
		return describeOperation(p)
	}

	text := fmt.Sprintf("LAT %d", p.Payload)
	if counters := [...]string{" TOT", " ISSUE", " XLAT"}; int(p.Index) < len(counters) {
		text += counters[p.Index]
	}
	return text
}

// eventNames is indexed by bit number.
var eventNames = [64]string{
	"EXCEPTION-GEN", "RETIRED", "L1D-ACCESS", "L1D-REFILL", "TLB-ACCESS", "TLB-REFILL",
	"NOT-TAKEN", "MISPRED", "LLC-ACCESS", "LLC-REFILL", "REMOTE-ACCESS", "ALIGNMENT",
	16: "TXN", "SVE-PARTIAL-PRED", "SVE-EMPTY-PRED", "L2D-ACCESS", "L2D-MISS",
	"HITM", "LFB", "SNOOPED", "STREAMING-SVE", "SMCU",
}

func describeEvents(events uint64) string {
	text := "EV"
	var unnamed []string
	for bit, name := range eventNames {
		switch {
		case events>>bit&1 == 0:
		case name == "":
			unnamed = append(unnamed, strconv.Itoa(bit))
		default:
			text += " " + name
		}
	}

	if len(unnamed) > 0 {
		text += " IMPDEF:" + strings.Join(unnamed, ",")
	}
	return text
}

func describeAddress(p spe.Packet) string {
	const addressBits = 56

	names := [...]string{"PC", "TGT", "VA", "PA", "PBT"}
	if int(p.Index) >= len(names) {
		return fmt.Sprintf("ADDR %#x (%d)", p.Payload, p.Index)
	}

	name := names[p.Index]
	address := p.Payload & (1<<addressBits - 1)
	top := p.Payload >> addressBits
	nonSecure := top >> 7
	switch name {
	case "VA":
		return fmt.Sprintf("VA %#x", p.Payload)
	case "PA":
		return fmt.Sprintf("PA %#x ns=%d ch=%d pat=%x", address, nonSecure, top>>6&1, top&0xf)
	}
	return fmt.Sprintf("%s %#x el%d ns=%d", name, address, top>>5&3, nonSecure)
}

// A subclass is the payload of an operation packet. Its bits are numbered as in Arm's manual.
type subclass uint8

// word returns a word after a space if a bit is set.
func (s subclass) word(bit int, word string) string {
	if s>>bit&1 == 0 {
		return ""
	}
	return " " + word
}

func (s subclass) vectorLength() string { return fmt.Sprintf(" EVLEN %d", 32<<(s>>4&7)) }

func describeOperation(p spe.Packet) string {
	s := subclass(p.Payload)
	switch spe.Class(p.Index + 1) {
	case spe.ClassOther:
		return s.describeOther()
	case spe.ClassLoadStore:
		return [...]string{"LD", "ST"}[s&1] + s.describeAccess()
	case spe.ClassBranch:
		kind := [...]string{"", " CR-BL", " CR-RET", " CR-NON-BL-RET"}[s>>3&3]
		return "B" + s.word(0, "COND") + s.word(1, "IND") + s.word(2, "GCS") + kind
	}
	return fmt.Sprintf("OP-TYPE %#x (%d)", p.Payload, p.Index)
}

func (s subclass) describeOther() string {
	switch {
	case s&0b1000_1001 == 0b0000_1000:
		return "SVE-OTHER" + s.vectorLength() + s.word(1, "FP") + s.word(2, "PRED")
	case s&0b1000_1001 == 0b1000_1000:
		tileSize := 128 << (s>>4&7<<1 | s>>2&1)
		return fmt.Sprintf("SME-OTHER ETS %d", tileSize) + s.word(1, "FP")
	case s&0b1111_1000 == 0:
		return "OTHER" + s.word(2, "ASE") + s.word(1, "FP") + [...]string{" INSN-OTHER", " COND-SELECT"}[s&1]
	}
	return fmt.Sprintf("OP-TYPE %#x (0)", uint8(s))
}

// plainAccesses is indexed by a subclass without its bit for a store.
var plainAccesses = map[subclass]string{
	0x00: " GP-REG", 0x04: " SIMD-FP", 0x10: " UNSPEC-REG", 0x14: " MTE-TAG", 0x20: " MEMCPY", 0x30: " NV-SYSREG",
}

func (s subclass) describeAccess() string {
	switch {
	case s&0b1110_0010 == 0b0000_0010:
		return s.word(2, "AT") + s.word(3, "EXCL") + s.word(4, "AR")
	case s == 0b0010_0101:
		return " MEMSET"
	case s&0b0000_1010 == 0b0000_1000:
		return " SVE-SME-REG" + s.vectorLength() + s.word(2, "PRED") + s.word(7, "SG")
	case s&0b1111_1010 == 0b0100_0000:
		return " GCS" + s.word(2, "COMM")
	}
	return plainAccesses[s&^1]
}
