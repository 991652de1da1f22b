package unwind

import "slices"

// maxTracedInstructions bounds the work for one address.
const maxTracedInstructions = 2000

// traceRule reads a rule off code that has no table, as arm64's vdso and the stubs of lld have none.
// It returns nil if it cannot.
//
// It follows the instructions from the place to a return, and keeps each register in terms of the values at the
// place. At the return, the stack pointer and the return address are the caller's. Any path gives the same
// answer, so it takes the first that it understands. That needs neither symbols nor a frame pointer.
func traceRule(m *machine, code []byte, at place) *rule {
	var execute func(*path, []byte) outcome
	switch {
	case m.isX86():
		execute = (*path).executeX86
	case m == &arm64:
		execute = (*path).executeArm64
	default:
		return nil
	}

	first := path{machine: m, next: at.offset}
	for c := range first.registers {
		first.registers[c] = term{location: sum(column(c), 0)}
	}
	if at.isReturn {
		first.call()
	}

	waiting := []path{first}
	seen := map[uint64]bool{}
	for len(waiting) > 0 && len(seen) < maxTracedInstructions {
		p := &waiting[len(waiting)-1]
		result := deadEnd
		if p.next < uint64(len(code)) && !seen[p.next] {
			seen[p.next] = true
			result = execute(p, code[p.next:])
		}

		switch result {
		case forks:
			taken := *p
			taken.next = p.target
			waiting = append(waiting, taken)
		case returns:
			if r := p.rule(); r != nil {
				return r
			}
			fallthrough
		case deadEnd:
			waiting = waiting[:len(waiting)-1]
		}
	}
	return nil
}

// An outcome says where a path goes after an instruction.
type outcome uint8

const (
	continues outcome = iota // at next
	forks                    // at next or at target
	returns                  // to the caller, or by a tail call
	deadEnd
)

// A term is a value on a path: what a location gave at its start, plus a number.
type term struct {
	location
	addend int64 // 0 unless the location is in memory
}

var unknownTerm = term{location: lost}

// alignedSP stands for a stack pointer that was rounded down. Its value is unknown, but what is pushed can be popped.
var alignedSP = term{location: sum(spareColumn, 0)}

func (t term) plus(n int64) term {
	if t.inMemory {
		t.addend += n
	} else {
		t.offset += n
	}
	return t
}

// isPlain reports whether a rule can compute the term.
func (t term) isPlain() bool { return t.base < cfaColumn && t.addend == 0 }

// A path is one way through a function. Its slices are shared with the paths that fork from it.
type path struct {
	machine      *machine
	next, target uint64 // offsets in the code

	registers [32]term
	stores    []store
	calls     []term // the stack pointer at each
}

type store struct{ address, value term }

func (p *path) store(address, value term) {
	if address.base != noColumn {
		p.stores = append(slices.Clip(p.stores), store{address: address, value: value})
	}
}

func (p *path) load(address term) term {
	for _, s := range slices.Backward(p.stores) {
		if s.address == address {
			return s.value
		}
	}
	if address.inMemory {
		return unknownTerm
	}
	return term{location: wordAt(address.base, address.offset)}
}

func (p *path) call() {
	m := p.machine
	p.calls = append(slices.Clip(p.calls), p.registers[m.sp])
	if !m.isX86() {
		p.registers[m.link] = unknownTerm
	}
}

// rule returns the rule of a path that has come to a return, or nil if that is not the traced function's.
func (p *path) rule() *rule {
	m := p.machine
	sp := p.registers[m.sp]

	// After a call that never returns comes another function. That seems to return without freeing any frame.
	if slices.Contains(p.calls, sp) {
		return nil
	}

	r := &rule{traits: traits{method: byTracing, forgetsRegisters: true, signed: m == &arm64}}
	cfa := sp
	if m.isX86() {
		overwritten := slices.ContainsFunc(p.stores, func(s store) bool { return s.address == sp })
		if overwritten {
			return nil
		}
		cfa = sp.plus(m.wordSize)
		r.returnAddress = wordAt(cfaColumn, -m.wordSize)
	} else {
		link := p.registers[m.link]
		if !link.isPlain() {
			return nil
		}
		r.returnAddress = link.location
	}

	// A path may have computed any other register in a way that was not followed.
	isOnStack := cfa.base == m.fp || (cfa.base == m.sp && cfa.offset >= 0)
	if !cfa.isPlain() || !isOnStack {
		return nil
	}
	r.cfa = cfa.location

	if fp := p.registers[m.fp]; fp.isPlain() {
		r.set(m.fp, fp.location)
	}
	return r
}
