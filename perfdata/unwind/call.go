package unwind

import "encoding/binary"

// followsNoCall reports whether the instruction that ends at an offset of code is known to be no call.
func followsNoCall(m *machine, code []byte, offset uint64) bool {
	if offset > uint64(len(code)) {
		return false
	}

	before := code[:offset]
	switch {
	case m.isX86():
		return !endsInX86Call(before)
	case m == &arm64 && len(before) >= arm64InstructionSize:
		return !isArm64Call(binary.LittleEndian.Uint32(before[len(before)-arm64InstructionSize:]))
	}
	return false
}

// endsInX86Call tries each length of a call, since instructions cannot be decoded backwards.
func endsInX86Call(code []byte) bool {
	const (
		direct, directSize = 0xe8, 5

		// The byte after the opcode has a 2 in its middle three bits.
		indirect, longestIndirect = 0xff, 7
		operationMask, isCall     = 0b00_111_000, 0b00_010_000
	)

	if len(code) >= directSize && code[len(code)-directSize] == direct {
		return true
	}
	for size := 2; size <= min(longestIndirect, len(code)); size++ {
		call := code[len(code)-size:]
		if call[0] == indirect && call[1]&operationMask == isCall {
			return true
		}
	}
	return false
}

const arm64InstructionSize = 4

// isArm64Call recognizes BL, and BLR with its authenticating forms.
func isArm64Call(inst uint32) bool {
	return inst&0xfc000000 == 0x94000000 || inst&0xfefff000 == 0xd63f0000
}
