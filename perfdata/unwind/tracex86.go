package unwind

import (
	"bytes"

	"golang.org/x/arch/x86/x86asm"
)

// endBranch starts ENDBR32 and ENDBR64, which have one more byte and do nothing here.
var endBranch = []byte{0xf3, 0x0f, 0x1e}

// executeX86 runs the first instruction of code.
func (p *path) executeX86(code []byte) outcome {
	m := p.machine
	if bytes.HasPrefix(code, endBranch) {
		p.next += uint64(len(endBranch)) + 1
		return continues
	}

	inst, ok := decodeX86(m, code)
	if !ok {
		return deadEnd
	}
	p.next += uint64(inst.Len)

	distance, isRelative := inst.Args[0].(x86asm.Rel)
	p.target = p.next + uint64(distance)

	switch inst.Op {
	case x86asm.RET:
		if inst.Args[0] != nil {
			return deadEnd // it pops arguments too
		}
		return returns
	case x86asm.INT, x86asm.HLT, x86asm.UD1, x86asm.UD2, x86asm.ENTER, x86asm.LRET, x86asm.LJMP,
		x86asm.PUSHAD, x86asm.POPAD, x86asm.PUSHFD, x86asm.POPFD, x86asm.PUSHFQ, x86asm.POPFQ:
		return deadEnd
	case x86asm.CALL:
		if isRelative && distance == 0 {
			p.push(unknownTerm) // this is how i386 reads its program counter
		} else {
			p.call()
		}
		return continues
	case x86asm.JMP:
		if isRelative {
			p.next = p.target
			return continues
		}
		if jumpsThroughGOT(inst) {
			return returns
		}
		return deadEnd
	}

	if isRelative {
		return forks
	}
	p.computeX86(inst)
	return continues
}

// decodeX86 decodes one instruction. The decoder is not proof against all bytes, so a panic counts as a failure.
func decodeX86(m *machine, code []byte) (inst x86asm.Inst, ok bool) {
	const longest = 15

	// The copy keeps a fault in a mapped file from being taken for the decoder's.
	code = bytes.Clone(code[:min(len(code), longest)])
	defer func() {
		if recover() != nil {
			ok = false
		}
	}()

	inst, err := x86asm.Decode(code, int(m.wordSize)*8)
	return inst, err == nil && inst.Op != 0
}

// jumpsThroughGOT tells the jump of a PLT entry, which is a tail call, from that of a switch.
func jumpsThroughGOT(inst x86asm.Inst) bool {
	mem, ok := inst.Args[0].(x86asm.Mem)
	return ok && mem.Index == 0 && (mem.Base == x86asm.RIP || mem.Base == x86asm.EBX || mem.Base == 0)
}

// computeX86 runs an instruction that is no jump.
func (p *path) computeX86(inst x86asm.Inst) {
	m := p.machine
	dst := inst.Args[0]
	src := inst.Args[1]
	number, hasNumber := src.(x86asm.Imm)

	switch {
	case inst.Op == x86asm.CMP || inst.Op == x86asm.TEST || inst.Op == x86asm.NOP:
	case inst.Op == x86asm.PUSH:
		p.push(p.readX86(dst))
	case inst.Op == x86asm.POP:
		p.writeX86(dst, p.pop())
	case inst.Op == x86asm.LEAVE:
		p.registers[m.sp] = p.registers[m.fp]
		p.registers[m.fp] = p.pop()
	case inst.Op == x86asm.MOV:
		p.writeX86(dst, p.readX86(src))
	case inst.Op == x86asm.LEA:
		p.writeX86(dst, p.addressX86(src))
	case inst.Op == x86asm.ADD && hasNumber:
		p.writeX86(dst, p.readX86(dst).plus(int64(number)))
	case inst.Op == x86asm.SUB && hasNumber:
		p.writeX86(dst, p.readX86(dst).plus(-int64(number)))
	case inst.Op == x86asm.AND && (dst == x86asm.RSP || dst == x86asm.ESP):
		p.registers[m.sp] = alignedSP
	case inst.Op == x86asm.XCHG:
		p.writeX86(src, unknownTerm)
		p.writeX86(dst, unknownTerm)
	default:
		p.writeX86(dst, unknownTerm)
	}
}

func (p *path) push(value term) {
	sp := &p.registers[p.machine.sp]
	*sp = sp.plus(-p.machine.wordSize)
	p.store(*sp, value)
}

func (p *path) pop() term {
	sp := &p.registers[p.machine.sp]
	value := p.load(*sp)
	*sp = sp.plus(p.machine.wordSize)
	return value
}

// amd64Columns has the DWARF numbers of the registers, in the order of their encoding.
var amd64Columns = [...]column{0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15}

// columnX86 returns the register that an operand is part of, or noColumn, and whether it is all of it.
func (p *path) columnX86(arg x86asm.Arg) (c column, whole bool) {
	reg, _ := arg.(x86asm.Reg)
	switch {
	case p.machine == &i386 && reg >= x86asm.EAX && reg <= x86asm.EDI:
		return column(reg - x86asm.EAX), true
	case reg >= x86asm.RAX && reg <= x86asm.R15:
		return amd64Columns[reg-x86asm.RAX], true
	case reg >= x86asm.EAX && reg <= x86asm.R15L:
		return amd64Columns[reg-x86asm.EAX], false
	case reg == x86asm.BP || reg == x86asm.BPB:
		return p.machine.fp, false
	}
	return noColumn, false
}

func (p *path) addressX86(arg x86asm.Arg) term {
	mem, ok := arg.(x86asm.Mem)
	base, whole := p.columnX86(mem.Base)
	if !ok || !whole || mem.Index != 0 || mem.Segment != 0 {
		return unknownTerm
	}
	return p.registers[base].plus(int64(int32(mem.Disp)))
}

func (p *path) readX86(arg x86asm.Arg) term {
	if c, whole := p.columnX86(arg); whole {
		return p.registers[c]
	}
	return p.load(p.addressX86(arg))
}

func (p *path) writeX86(arg x86asm.Arg, value term) {
	c, whole := p.columnX86(arg)
	switch {
	case whole:
		p.registers[c] = value
	case c != noColumn:
		p.registers[c] = unknownTerm
	default:
		p.store(p.addressX86(arg), value)
	}
}
