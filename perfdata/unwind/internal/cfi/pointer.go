package cfi

// An encoding (DW_EH_PE_*) says how an address is stored: the low four bits
// give the format of the number, and the next three what it is relative to.
type encoding byte

const (
	formatMask   encoding = 0x0f
	formatWord   encoding = 0x00
	formatULEB   encoding = 0x01
	formatUint16 encoding = 0x02
	formatUint32 encoding = 0x03
	formatUint64 encoding = 0x04
	formatSigned encoding = 0x08 // a signed word, and the bit that marks all signed formats
	formatSLEB   encoding = 0x09

	baseMask     encoding = 0x70
	baseNone     encoding = 0x00
	basePC       encoding = 0x10 // the address of the stored number itself
	baseText     encoding = 0x20
	baseData     encoding = 0x30
	baseFunction encoding = 0x40
	baseAligned  encoding = 0x50 // no base, but padding up to a word comes first

	encodingIndirect encoding = 0x80 // the address of the address
	encodingOmitted  encoding = 0xff
)

// size returns how many bytes a number takes, or 0 if that varies or the format is unknown.
func (e encoding) size(target Target) int {
	switch e & formatMask &^ formatSigned {
	case formatWord:
		return target.wordSize()
	case formatUint16:
		return 2
	case formatUint32:
		return 4
	case formatUint64:
		return 8
	}
	return 0
}

// A reader is a cursor over a section, which can also read encoded addresses.
type reader struct {
	cursor
	target   Target
	addr     uint64 // of the section
	function uint64 // the start of the current FDE, or 0
}

// newReader returns a reader at an offset of a section, which has failed if there is no such offset.
func newReader(name string, section Section, target Target, offset uint64) reader {
	r := reader{target: target, addr: section.Addr}
	r.data = section.Data
	r.bigEndian = target.BigEndian
	r.failure.Section = name
	r.bytes(offset)
	return r
}

// number reads the number of an encoded address, without adding its base.
func (r *reader) number(e encoding) uint64 {
	if e&baseMask == baseAligned {
		here := r.addr + uint64(r.pos)
		r.bytes(-here % uint64(r.target.wordSize()))
	}

	size := e.size(r.target)
	switch {
	case e&formatMask == formatULEB:
		return r.uleb()
	case e&formatMask == formatSLEB:
		return uint64(r.sleb())
	case size == 0:
		r.fail(ErrDamaged, "unknown format of an address")
		return 0
	case e&formatSigned != 0:
		return uint64(r.signed(size))
	}
	return r.unsigned(size)
}

// base returns what the address that comes next is relative to.
func (r *reader) base(e encoding) uint64 {
	if e&encodingIndirect != 0 {
		// Only the running program has the memory that it points to.
		r.fail(ErrUnsupported, "indirect address of code")
		return 0
	}

	var base uint64
	switch e & baseMask {
	case baseNone, baseAligned:
		return 0
	case basePC:
		return r.addr + uint64(r.pos)
	case baseText:
		base = r.target.Text
	case baseData:
		base = r.target.Data
	case baseFunction:
		base = r.function
	}

	if base == 0 {
		r.fail(ErrUnsupported, "address relative to an unknown base")
	}
	return base
}

// address reads an encoded address.
func (r *reader) address(e encoding) uint64 {
	base := r.base(e)
	return (base + r.number(e)) & r.target.wordMask()
}
