package unwind

// framePointerRule is the rule for code that keeps a frame pointer. [Unwinder.checkFramePointer] tests whether it does.
func framePointerRule(m *machine) *rule {
	r := &rule{traits: traits{method: guessFramePointer, forgetsRegisters: true}}

	switch m {
	case &s390x:
		return endRule(noRule) // its back chain is rarely kept

	case &ppc64:
		// The ABI demands a pointer to the caller's frame at the bottom of each.
		const linkSlot = 16
		r.cfa = wordAt(m.sp, 0)
		r.returnAddress = wordAt(cfaColumn, linkSlot)
		return r

	case &riscv64:
		r.cfa = sum(m.fp, 0)

	default:
		r.cfa = sum(m.fp, 2*m.wordSize)
	}

	r.returnAddress = wordAt(cfaColumn, -m.wordSize)
	r.set(m.fp, wordAt(cfaColumn, -2*m.wordSize))
	r.signed = m == &arm64
	r.forgetsSP = m == &arm64 // the frame record may be anywhere in its frame
	return r
}

// generatedRule is the rule for code of a JIT compiler that has not described it.
func generatedRule(m *machine) *rule {
	r := framePointerRule(m)
	r.generated = true
	return r
}

// checkFramePointer says why the frame pointer cannot be trusted to lead to the caller of the current frame.
//
// If a function keeps none, the register may still point at the frame of one further out, and to follow it would
// skip the callers in between. Their return addresses then lie on the stack below it, which gives that away.
func (u *Unwinder) checkFramePointer(r *rule) cause {
	f := &u.frame
	m := f.machine

	// An interrupted function may have its return address in the link register alone.
	if f.interrupted && !m.isX86() && (!r.generated || m == &ppc64) {
		return noRule
	}
	if m == &ppc64 {
		return none
	}

	cfa, why := f.value(&r.cfa)
	if why != none {
		return why
	}

	// The frame record is the saved frame pointer and the return address.
	record := cfa - uint64(2*m.wordSize)
	onThisStack := record >= f.sp && record-f.sp < farAway
	if !onThisStack || record%uint64(m.wordSize) != 0 {
		return noRule
	}

	// Generated code nearly always keeps the chain, and its frames may hold stale return addresses. There it is
	// enough to look where a prologue or a stub has its own, and only until the chain has been found.
	if r.generated && f.chained {
		return none
	}
	end := record
	if r.generated {
		end = min(end, f.sp+uint64(2*m.wordSize))
	}

	for addr := f.sp; addr < end; addr += uint64(m.wordSize) {
		word, why := f.word(addr)
		if why != none {
			return why
		}
		if u.mayBeReturnAddress(word) {
			return noRule
		}
	}
	return none
}

func (u *Unwinder) mayBeReturnAddress(word uint64) bool {
	if u.frame.machine == &arm64 {
		word = u.stripSignature(word)
	}
	r, _ := u.ruleAt(word, true)
	return r != nil && r.end != notCode && !r.followsNoCall
}
