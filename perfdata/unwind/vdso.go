package unwind

import "slices"

// The vdso's bytes are often not to be had: a recording from another machine or a compressed one has no copy
// or no build id, and a 64-bit process cannot read the vdso of a 32-bit one. But the two frames
// in it that most stacks have are laid out by the kernel's ABI, and the stack shows which it is.

// A signalFrame is a layout that the kernel gives the stack for a signal handler.
type signalFrame struct {
	rule *rule

	// Some hold a pointer to a part of themselves. Both offsets are from the stack pointer, or 0 if it has none.
	pointerAt, pointsTo int64
}

// signalFrames returns the layouts that the vdso of a machine returns from, in the order in which to try them.
func signalFrames(m *machine) []signalFrame {
	switch m {
	case &i386:
		return []signalFrame{
			{rule: i386Trampolines[1].rule(m), pointerAt: 8, pointsTo: 140}, // the handler's third argument
			{rule: i386Trampolines[0].rule(m)},
		}

	case &s390x:
		return []signalFrame{
			{rule: s390xTrampolines[0].rule(m), pointerAt: 168, pointsTo: 176}, // sigcontext.sregs
			{rule: s390xTrampolines[1].rule(m)},
		}

	case &ppc64:
		t := trampoline{
			pcAt:      616,
			registers: []savedRun{{offset: 360, columns: columnRange(0, 31)}, {offset: 648, columns: []column{m.link}}},
		}
		return []signalFrame{{rule: t.rule(m), pointerAt: 352, pointsTo: 360}} // sigcontext.regs

	case &arm64, &riscv64:
		return []signalFrame{{rule: m.trampolines[0].rule(m)}}
	}
	return nil // on x86-64 the trampoline is libc's
}

// vsyscallPushes are the registers that i386's __kernel_vsyscall has on the stack
// during a system call, from the stack pointer up: ebp, edx and ecx.
var vsyscallPushes = [...]column{5, 2, 1}

// A missingVDSO has the rules that hold in a vdso without its file.
type missingVDSO struct {
	signalFrames []signalFrame
	vsyscall     *rule // only on i386
}

func newMissingVDSO(m *machine) *missingVDSO {
	v := &missingVDSO{signalFrames: signalFrames(m)}
	if m == &i386 {
		v.vsyscall = &rule{
			traits:        traits{method: byTracing},
			cfa:           sum(m.sp, int64(len(vsyscallPushes)+1)*m.wordSize),
			returnAddress: wordAt(cfaColumn, -m.wordSize),
		}
	}
	return v
}

// ruleFor returns the rule for a frame in the vdso, or else fallback.
func (v *missingVDSO) ruleFor(f *frame, fallback *rule) *rule {
	if f.interrupted {
		if v.vsyscall != nil && f.isInVsyscall() {
			return v.vsyscall
		}
		return fallback
	}

	// The vdso calls nothing outside itself, so what returns into it is a signal handler.
	index := slices.IndexFunc(v.signalFrames, func(s signalFrame) bool {
		if s.pointerAt == 0 {
			return true
		}
		pointer, why := f.word(f.sp + uint64(s.pointerAt))
		return why == none && pointer == f.sp+uint64(s.pointsTo)
	})
	if index < 0 {
		return fallback
	}
	return v.signalFrames[index].rule
}

// isInVsyscall reports whether the top of the stack has the values of the registers that __kernel_vsyscall pushes.
func (f *frame) isInVsyscall() bool {
	for i, c := range vsyscallPushes {
		pushed, whyNoWord := f.word(f.sp + uint64(int64(i)*f.machine.wordSize))
		value, whyNoValue := f.register(c)
		if whyNoWord != none || whyNoValue != none || pushed != value {
			return false
		}
	}
	return true
}
