package unwind

import "encoding/binary"

// An arm64Instruction is decoded by masks, which are those of the Arm Architecture Reference Manual's encodings.
type arm64Instruction uint32

func (i arm64Instruction) is(mask, value uint32) bool { return uint32(i)&mask == value }

// field returns width bits from a position on, and signedField extends their sign.
func (i arm64Instruction) field(from, width int) int64 { return int64(i>>from) & (1<<width - 1) }

func (i arm64Instruction) signedField(from, width int) int64 {
	return i.field(from, width) << (64 - width) >> (64 - width)
}

// The registers that an instruction names. 31 is the stack pointer in some, and zero in others.
func (i arm64Instruction) rd() column  { return column(i.field(0, 5)) }
func (i arm64Instruction) rn() column  { return column(i.field(5, 5)) }
func (i arm64Instruction) rt2() column { return column(i.field(10, 5)) }

// executeArm64 runs the first instruction of code.
func (p *path) executeArm64(code []byte) outcome {
	if len(code) < arm64InstructionSize {
		return deadEnd
	}
	inst := arm64Instruction(binary.LittleEndian.Uint32(code))
	here := p.next
	p.next += arm64InstructionSize

	switch {
	case inst == 0xd65f03c0 || inst.is(0xfffffbff, 0xd65f0bff): // RET, RETAA, RETAB
		return returns
	case inst == 0xd61f0220: // BR X17, the tail call of a PLT entry
		return returns
	case isArm64Call(uint32(inst)):
		p.call()
	case inst.is(0xfe000000, 0xd6000000), inst.is(0xffe00000, 0xd4200000), inst.is(0xffff0000, 0): // BR, BRK, UDF
		return deadEnd
	case inst.is(0xfc000000, 0x14000000): // B
		p.next = here + uint64(inst.signedField(0, 26)*arm64InstructionSize)
	case inst.is(0xff000000, 0x54000000), inst.is(0x7e000000, 0x34000000): // B.cond, CBZ, CBNZ
		p.target = here + uint64(inst.signedField(5, 19)*arm64InstructionSize)
		return forks
	case inst.is(0x7e000000, 0x36000000): // TBZ, TBNZ
		p.target = here + uint64(inst.signedField(5, 14)*arm64InstructionSize)
		return forks
	case inst.is(0x0a000000, 0x08000000): // all loads and stores
		p.transferArm64(inst)
	default:
		p.computeArm64(inst)
	}
	return continues
}

// computeArm64 runs an instruction that works on registers alone.
func (p *path) computeArm64(inst arm64Instruction) {
	switch {
	case inst.is(0xbf800000, 0x91000000): // ADD and SUB of a number, which MOV to or from SP is too
		const shiftedBy = 12
		number := inst.field(10, 12) << (shiftedBy * inst.field(22, 1))
		if isSub := inst.field(30, 1) == 1; isSub {
			number = -number
		}
		p.registers[inst.rd()] = p.registers[inst.rn()].plus(number)

	// The others that may write SP: ADD and SUB of an extended register, AND of a number, and ADDVL.
	case inst.is(0xbfe00000, 0x8b200000), inst.is(0xff800000, 0x92000000), inst.is(0xffa0f800, 0x04205000):
		p.registers[inst.rd()] = unknownTerm

	case inst.is(0x0e000000, 0x0e000000): // most floating-point and vector instructions write their own registers
	case inst.rd() != arm64.sp:
		p.registers[inst.rd()] = unknownTerm
	}
}

// transferArm64 runs a load or a store.
func (p *path) transferArm64(inst arm64Instruction) {
	const wordSize = 8
	isVector := inst.field(26, 1) == 1
	isLoad := inst.field(22, 1) == 1

	var offset, mode int64
	var wholeWords bool
	registers := []column{inst.rd()}
	switch {
	case inst.is(0x38000000, 0x28000000): // LDP, STP
		sizeLog := inst.field(30, 2)
		if !isVector {
			sizeLog >>= 1
		}
		offset = inst.signedField(15, 7) * 4 << sizeLog
		mode = inst.field(23, 2)
		wholeWords = sizeLog == 1
		registers = append(registers, inst.rt2())
	case inst.is(0x3b200000, 0x38000000): // LDR, STR with a signed offset
		offset = inst.signedField(12, 9)
		mode = inst.field(10, 2)
		wholeWords = inst.field(30, 2) == 3
	case inst.is(0xffc00000, 0xf9400000), inst.is(0xffc00000, 0xf9000000): // LDR, STR of a word with a scaled offset
		offset = inst.field(10, 12) * wordSize
		wholeWords = true
	}

	const postIndex, preIndex = 1, 3
	base := p.registers[inst.rn()]
	address := base.plus(offset)
	if mode == postIndex || mode == preIndex {
		p.registers[inst.rn()] = address
	}
	if mode == postIndex {
		address = base
	}

	for i, c := range registers {
		slot := address.plus(int64(i) * wordSize)
		switch {
		case isVector || c == arm64.sp: // no general register
		case isLoad && wholeWords:
			p.registers[c] = p.load(slot)
		case isLoad:
			p.registers[c] = unknownTerm
		case wholeWords:
			p.store(slot, p.registers[c])
		}
	}
}
