package unwind

import "golang.org/x/arch/x86/x86asm"

// maxSwitchingFunction bounds the code that is read for one address. The runtime's largest has a few hundred bytes.
const maxSwitchingFunction = 4096

// isOnOwnStack reports whether a function that switches stacks is certainly on the one that it was called
// on. That is so before its first switch, and on its last steps to a return. pc is an offset in its code.
// Only x86 is understood.
func isOnOwnStack(m *machine, code []byte, pc uint64) bool {
	if !m.isX86() || pc >= uint64(len(code)) || len(code) > maxSwitchingFunction {
		return false
	}
	return !hasSwitch(m, code[:pc]) || returnsWithoutSwitch(m, code[pc:])
}

// hasSwitch reads instructions in the order of their addresses, since the runtime never jumps back across a switch.
// What it cannot decode counts as one.
func hasSwitch(m *machine, code []byte) bool {
	for len(code) > 0 {
		inst, ok := decodeX86(m, code)
		if !ok || maySwitch(inst) {
			return true
		}
		code = code[inst.Len:]
	}
	return false
}

// returnsWithoutSwitch reports whether code comes to a return with no switch, jump or call before it.
func returnsWithoutSwitch(m *machine, code []byte) bool {
	for {
		inst, ok := decodeX86(m, code)
		if !ok || maySwitch(inst) {
			return false
		}
		if inst.Op == x86asm.RET {
			return true
		}

		_, isRelative := inst.Args[0].(x86asm.Rel)
		if isRelative || inst.Op == x86asm.JMP || inst.Op == x86asm.CALL {
			return false
		}
		code = code[inst.Len:]
	}
}

// maySwitch reports whether an instruction may change the stack pointer in a way that Go's table does not show.
func maySwitch(inst x86asm.Inst) bool {
	if inst.Op == x86asm.SYSCALL || inst.Op == x86asm.INT {
		return true // a new thread comes back from clone on its own stack
	}

	_, hasNumber := inst.Args[1].(x86asm.Imm)
	addsNumber := hasNumber && (inst.Op == x86asm.ADD || inst.Op == x86asm.SUB)
	setsSP := inst.Args[0] == x86asm.RSP || inst.Args[0] == x86asm.ESP
	return setsSP && !addsNumber
}
