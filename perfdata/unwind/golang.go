package unwind

import "github.com/goperfdata/go-perfdata/perfdata/internal/pclntab"

// goRule makes a rule from the table by which Go's runtime walks its own stacks.
// It returns nil for an address that is not in Go code.
func goRule(table *pclntab.Table, mod *module, addr uint64, isReturn bool) *rule {
	stack, ok := table.StackAt(addr)
	if !ok {
		return nil
	}
	m := mod.machine
	function, _ := table.Find(addr)
	size := int64(stack.SPDelta)

	// Before Go 1.17 there are no flags, so the names stand in for them.
	switch function.Name {
	case "runtime.goexit", "runtime.mstart", "runtime.rt0_go":
		return endRule(outermost)
	case "runtime.mcall", "runtime.clone":
		if isReturn {
			return endRule(outermost) // the scheduler and a new thread start on an empty stack
		}
		stack.Flags |= pclntab.WritesSP
	case "runtime.systemstack", "runtime.morestack", "runtime.asmcgocall", "runtime.cgocallback", "runtime.gogo":
		stack.Flags |= pclntab.WritesSP
	}

	switch {
	case stack.Flags&pclntab.TopFrame != 0:
		return endRule(outermost)
	case stack.Flags&pclntab.WritesSP != 0 && (isReturn || mayHaveSwitched(mod, function, addr)):
		return goSwitchRule(m, size, isReturn)
	}

	r := goFrameRule(m, size)

	// The signal handler fakes a call of these. With a link register, it first saves that in a small frame.
	if function.Name == "runtime.asyncPreempt" || function.Name == "runtime.sigpanic" {
		r.interruptsCaller = true
		if !m.isX86() {
			r.set(m.link, wordAt(m.sp, size))
			r.cfa.offset += m.goCallFrame
		}
	}
	return r
}

// mayHaveSwitched reports whether a function that sets its stack pointer may be on another stack when it is interrupted at addr.
func mayHaveSwitched(mod *module, function pclntab.Function, addr uint64) bool {
	if addr == function.Start {
		return false
	}

	code := restOfSegment(mod.file, function.Start).Data
	code = code[:min(uint64(len(code)), function.End-function.Start)]
	return !isOnOwnStack(mod.machine, code, addr-function.Start)
}

// goFrameRule is the rule for a Go function whose stack pointer is size bytes below that at its entry.
func goFrameRule(m *machine, size int64) *rule {
	// Go has no registers that a callee must save.
	r := &rule{traits: traits{forgetsRegisters: size > 0}}

	if m.isX86() {
		r.cfa = sum(m.sp, size+m.wordSize)
		r.returnAddress = wordAt(cfaColumn, -m.wordSize)
		if m == &amd64 && size > 0 {
			r.set(m.fp, wordAt(cfaColumn, -2*m.wordSize))
		}
		return r
	}

	r.cfa = sum(m.sp, size+m.cfaBias)
	r.returnAddress = sum(m.link, 0)
	if size > 0 {
		r.returnAddress = wordAt(m.sp, 0)
	}
	return r
}

// goSwitchRule is the rule for a function that sets its stack pointer, as those do that call C or the vdso.
//
// The copy is of one stack, so it has the callers only if the function has stayed on that. The frame
// pointer of amd64 shows it: such a function leaves that pointing at its frame, wherever that is.
func goSwitchRule(m *machine, size int64, isReturn bool) *rule {
	// An interrupted function may not have set it yet, until it has more than the saved one in its frame.
	hasFramePointer := m == &amd64 && (size > m.wordSize || (size > 0 && isReturn))
	if !hasFramePointer {
		return endRule(otherStack)
	}

	r := framePointerRule(m)
	r.method = byTable
	r.switchesStacks = true
	return r
}
