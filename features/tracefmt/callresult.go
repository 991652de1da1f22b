package tracefmt

import (
	"encoding/hex"
	"math/bits"
	"strconv"
)

// callHelper returns a number, or a pointer to the text that it has put at the end of out.
func (e *evaluator) callHelper(n *node) operand {
	// The arguments come first, because they may build texts of their own.
	var args [hexDumpArguments]operand
	for i, arg := range n.operands {
		args[i] = e.evaluate(arg)
	}
	if e.stopped() {
		return e.fail()
	}

	start := len(e.out)
	first := args[0]
	switch n.helper {
	case helperLength:
		return operand{bits: uint64(len(first.bytes))}
	case helperStrlen:
		text := e.cString(e.elements(first, 0, 1))
		return operand{bits: uint64(len(text))}
	case helperSwap:
		return operand{bits: bits.ReverseBytes64(first.bits) >> (64 - 8*n.typ.size)}

	case helperFlags:
		e.printFlags(n, first.bits, args[1].bytes)
	case helperSymbolic:
		e.printSymbolic(n, first.bits)
	case helperHex:
		e.out = appendHexBytes(e.out, e.leading(first, args[1].bits, 1), " ")
	case helperHexString:
		e.out = appendHexBytes(e.out, e.leading(first, args[1].bits, 1), "")
	case helperArray:
		e.printArray(first, args[1].bits, args[2].bits)
	case helperBitmask:
		e.printBitmask(first.bytes, 8*len(first.bytes))
	case helperCPUMask:
		e.printBitList(first.bytes, 8*len(first.bytes))
	case helperHexDump:
		dump := hexDump{
			prefix:     first.bytes,
			hasOffsets: args[1].bits != 0,
			rowSize:    int(args[2].bits),
			groupSize:  int(args[3].bits),
			hasText:    args[6].bits != 0,
		}
		e.printHexDump(dump, e.leading(args[4], args[5].bits, 1))
	}
	return pointerToBytes(e.out[start:])
}

// elements returns all the bytes of an array, which must have at least count elements of the size.
func (e *evaluator) elements(array operand, count, size uint64) []byte {
	if !array.hasBytes || count > uint64(len(array.bytes))/size {
		e.fail()
		return nil
	}
	return array.bytes
}

// leading returns the first count elements of an array.
func (e *evaluator) leading(array operand, count, size uint64) []byte {
	b := e.elements(array, count, size)
	if e.failed {
		return nil
	}
	return b[:count*size]
}

// printFlags prints the name of each entry whose bits are all set, and the remaining bits as a number.
func (e *evaluator) printFlags(call *node, flags uint64, separator []byte) {
	t := call.operands[0].typ
	flags = t.unsigned(flags)
	start := len(e.out)
	e.steps += len(call.table)

	for _, entry := range call.table {
		mask := t.promoted().unsigned(entry.value)
		if mask == 0 || flags&mask != mask || e.stopped() {
			continue
		}
		if len(e.out) > start {
			e.out = append(e.out, separator...)
		}
		e.out = append(e.out, entry.name...)
		flags &^= mask
	}

	if flags != 0 {
		if len(e.out) > start {
			e.out = append(e.out, separator...)
		}
		e.out = appendHexNumber(e.out, flags)
	}
}

// printSymbolic prints the name of the first entry with a value, or else the number.
func (e *evaluator) printSymbolic(call *node, value uint64) {
	t := call.operands[0].typ
	e.steps += len(call.table)

	// The kernel compares longs, unless the value is wider.
	compared := integer{size: max(t.size, e.machine.longSize)}
	for _, entry := range call.table {
		if compared.wrap(entry.value) == compared.wrap(value) {
			e.out = append(e.out, entry.name...)
			return
		}
	}
	e.out = appendHexNumber(e.out, t.unsigned(value))
}

// printArray prints "{0x1,0x2}".
func (e *evaluator) printArray(array operand, count, size uint64) {
	if size > longLongSize || !isIntegerSize(int(size)) {
		e.fail()
		return
	}

	b := e.leading(array, count, size)
	e.out = append(e.out, '{')
	for at := 0; at < len(b); at += int(size) {
		if at > 0 {
			e.out = append(e.out, ',')
		}
		e.out = appendHexNumber(e.out, e.load(b[at:][:size]))
	}
	e.out = append(e.out, '}')
}

// bit reports whether bit i is set in an array of the kernel's longs.
func (e *evaluator) bit(mask []byte, i int) bool {
	at := i / 8
	if e.machine.bigEndian() {
		at ^= e.machine.longSize - 1 // counts the bytes of each long from its end
	}
	return at < len(mask) && mask[at]>>(i%8)&1 != 0
}

// printBitmask prints the first count bits in hexadecimal, the highest first, with a comma between groups of 32.
func (e *evaluator) printBitmask(mask []byte, count int) {
	const (
		digitBits = 4
		groupBits = 32
	)
	e.steps += count

	var digit uint64
	for i := count - 1; i >= 0; i-- {
		digit = digit<<1 | truth(e.bit(mask, i)).bits
		if i%digitBits == 0 {
			e.out = strconv.AppendUint(e.out, digit, 16)
			digit = 0
		}
		if i > 0 && i%groupBits == 0 {
			e.out = append(e.out, ',')
		}
	}
}

// printBitList prints which of the first count bits are set, as in "0-3,8".
func (e *evaluator) printBitList(mask []byte, count int) {
	start := len(e.out)
	e.steps += count

	for i := 0; i < count; i++ {
		if !e.bit(mask, i) {
			continue
		}
		if len(e.out) > start {
			e.out = append(e.out, ',')
		}
		e.out = strconv.AppendInt(e.out, int64(i), 10)

		first := i
		for i+1 < count && e.bit(mask, i+1) {
			i++
		}
		if i > first {
			e.out = append(e.out, '-')
			e.out = strconv.AppendInt(e.out, int64(i), 10)
		}
	}
}

// A hexDump is the layout that __print_hex_dump is asked for.
type hexDump struct {
	prefix             []byte
	hasOffsets         bool // also in place of addresses, which a recording does not have
	rowSize, groupSize int
	hasText            bool
}

// printHexDump prints a newline, and then a line for each row of b.
func (e *evaluator) printHexDump(dump hexDump, b []byte) {
	const (
		narrowRow    = 16
		wideRow      = 32
		offsetDigits = 8
	)
	if dump.rowSize != wideRow {
		dump.rowSize = narrowRow
	}

	e.out = append(e.out, '\n')
	for at := 0; at < len(b) && !e.stopped(); at += dump.rowSize {
		e.out = append(e.out, dump.prefix...)
		if dump.hasOffsets {
			e.out = appendDigits(e.out, uint64(at), 16, offsetDigits)
			e.out = append(e.out, ": "...)
		}
		e.printHexRow(dump, b[at:min(at+dump.rowSize, len(b))])
		e.out = append(e.out, '\n')
	}
}

func (e *evaluator) printHexRow(dump hexDump, row []byte) {
	group := dump.groupSize
	if !isIntegerSize(group) || len(row)%group != 0 {
		group = 1
	}

	start := len(e.out)
	for at := 0; at < len(row); at += group {
		if at > 0 {
			e.out = append(e.out, ' ')
		}
		e.out = appendDigits(e.out, e.load(row[at:at+group]), 16, 2*group)
	}
	if !dump.hasText {
		return
	}

	// A full row has two digits for each byte and a space after each group. One more space follows.
	textColumn := 2*dump.rowSize + dump.rowSize/group + 1
	e.out = insertPadding(e.out, len(e.out), start+textColumn-len(e.out), ' ')
	for _, c := range row {
		if c < ' ' || c > '~' {
			c = '.'
		}
		e.out = append(e.out, c)
	}
}

func appendHexNumber(dst []byte, n uint64) []byte {
	dst = append(dst, "0x"...)
	return strconv.AppendUint(dst, n, 16)
}

func appendHexBytes(dst, b []byte, separator string) []byte {
	for i := range b {
		if i > 0 {
			dst = append(dst, separator...)
		}
		dst = hex.AppendEncode(dst, b[i:i+1])
	}
	return dst
}
