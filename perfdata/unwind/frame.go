package unwind

import (
	"encoding/binary"
	"errors"

	"github.com/goperfdata/go-perfdata/perfdata/unwind/internal/cfi"
	"github.com/goperfdata/go-perfdata/records"
)

// farAway is a distance from the stack pointer at which an address is taken to be on another stack.
const farAway = 1 << 20

// A state says what a frame has of a register.
type state uint8

const (
	unknown state = iota
	known         // its value
	spilled       // the address of its value
)

// A frame has the registers of the function that is being unwound, and the copy of the stack.
//
// Few of the registers that functions save are ever needed to find a caller, so a frame only notes
// where each is. The stack is read when a rule asks for the value.
type frame struct {
	machine   *machine
	bigEndian bool

	stack      []byte
	stackStart uint64 // the address of stack[0]

	pc          uint64
	interrupted bool   // pc is no return address
	sp          uint64 // the stack pointer or, if that register is unknown, an address below it
	chained     bool   // the frame was found by the frame pointer of its callee

	values [columnCount]uint64
	states [columnCount]state

	pending [cfi.Columns]register // scratch space for step
}

// A register is an entry of a frame's values and states.
type register struct {
	value uint64
	state state
}

// start makes f the innermost frame of a sample.
func (f *frame) start(l *layout, s *records.Sample) {
	f.machine = l.machine
	f.bigEndian = l.bigEndian
	f.interrupted = true
	f.chained = false

	clear(f.states[:])
	for i, value := range s.RegsUser.Values[:min(len(s.RegsUser.Values), len(l.columns))] {
		f.values[l.columns[i]] = value & l.machine.addressMask
		f.states[l.columns[i]] = known
	}

	f.sp = f.values[l.machine.sp]
	f.stack = s.StackUser.Data
	f.stackStart = f.sp
}

// step makes f the frame of its caller, and returns the caller's address.
func (f *frame) step(r *rule) (uint64, cause) {
	if r.end != none {
		return 0, r.end
	}

	cfa, why := f.findCFA(r)
	if why != none {
		return 0, why
	}
	f.values[cfaColumn] = cfa
	f.states[cfaColumn] = known

	caller, why := f.value(&r.returnAddress)
	if why != none {
		return 0, f.explain(why, r)
	}

	f.restore(r, cfa)
	why = f.advance(r)
	return caller, why
}

// stepPlainly is step for the usual frame: one of 64 little-endian bits that has made a call, and
// has a plain rule. This is the hot path. For any other frame, it changes nothing and reports false.
func (f *frame) stepPlainly(r *rule) (caller uint64, done bool) {
	const wordSize = 8

	m := f.machine
	if !r.plain || f.interrupted || f.bigEndian || m.wordSize != wordSize || f.states[r.cfa.base] != known {
		return 0, false
	}

	cfa := f.values[r.cfa.base] + uint64(r.cfa.offset)
	sp := cfa - uint64(m.cfaBias)
	returnAt := cfa + uint64(r.returnAddress.offset) - f.stackStart
	if sp <= f.sp || returnAt >= uint64(len(f.stack)) || len(f.stack[returnAt:]) < wordSize {
		return 0, false
	}

	f.states[m.link] = unknown
	for _, s := range r.saved {
		f.values[s.column] = cfa + uint64(int64(s.offset))
		f.states[s.column] = spilled
	}

	f.sp = sp
	f.values[m.sp] = sp
	f.states[m.sp] = known
	f.chained = false
	return binary.LittleEndian.Uint64(f.stack[returnAt:]), true
}

// findCFA returns the canonical frame address (CFA), from which a rule counts its offsets.
// On most machines it is the stack pointer that the caller had before the call.
func (f *frame) findCFA(r *rule) (uint64, cause) {
	m := f.machine
	f.states[cfaColumn] = unknown
	cfa, why := f.value(&r.cfa)

	switch {
	case why == none:
		return cfa, none

	// A frame pointer of arm64 does not say where its frame ends, so the caller has no stack pointer.
	// But if the caller has a frame record as well, the rule says how far that is below the CFA.
	case m == &arm64 && f.states[m.sp] == unknown && r.returnAddress.base == cfaColumn:
		record := r.returnAddress.offset - m.wordSize
		for _, s := range r.saved {
			if s.column == m.fp && int64(s.offset) == record {
				return f.value(&location{base: m.fp, offset: -record})
			}
		}

	// A leaf of ppc64 saves registers below its stack pointer, where the copy lacks them.
	// But every function that calls has the address of its caller's frame at the bottom of its own.
	case m == &ppc64 && !f.interrupted && r.cfa.expression == nil:
		return f.value(&location{base: m.sp, inMemory: true})
	}
	return 0, f.explain(why, r)
}

// explain tells a read that a larger copy would not have served from one that it would.
func (f *frame) explain(why cause, r *rule) cause {
	if why == copyEnded && r.switchesStacks {
		return otherStack
	}
	return why
}

// restore gives the registers the values that they have in the caller.
func (f *frame) restore(r *rule, cfa uint64) {
	m := f.machine

	// All rules refer to the callee's registers, so none may change before the last is computed.
	for i := range r.others {
		f.pending[i] = f.locate(&r.others[i].location)
	}

	if r.forgetsRegisters {
		clear(f.states[:])
	}

	// The call has overwritten the link register, unless it was one of RISC-V's, which may link through t0.
	const riscvT0 = 5
	if m != &riscv64 || !r.returnAddress.isRegister(riscvT0) {
		f.states[m.link] = unknown
	}
	f.values[m.sp] = cfa - uint64(m.cfaBias)
	f.states[m.sp] = known

	// Compilers for x86 do not note that an epilogue has popped a register. Its slot is then outside the frame.
	mayHavePopped := f.interrupted && m.isX86() && !r.interruptsCaller

	for _, s := range r.saved {
		addr := cfa + uint64(int64(s.offset))
		if mayHavePopped && addr < f.sp {
			continue
		}
		f.values[s.column] = addr
		f.states[s.column] = spilled
	}

	for i := range r.others {
		p := f.pending[i]
		if mayHavePopped && p.state == spilled && (p.value < f.sp || p.value >= cfa) {
			continue
		}
		f.values[r.others[i].column] = p.value
		f.states[r.others[i].column] = p.state
	}
}

// advance checks that the caller's frame lies above the callee's, and completes the step to it.
func (f *frame) advance(r *rule) cause {
	m := f.machine
	sp, why := f.register(m.sp)
	if why != none {
		return why
	}

	// Only an interrupted function can be without a frame. A signal handler may have a stack of its own.
	rose := sp > f.sp || (sp == f.sp && f.interrupted)
	changedStacks := r.interruptsCaller && sp < f.stackStart
	if !rose && !changedStacks {
		return badFrame
	}

	f.sp = sp
	f.values[m.sp] = sp
	f.states[m.sp] = known
	if r.forgetsSP {
		f.states[m.sp] = unknown
	}
	f.interrupted = r.interruptsCaller
	f.chained = r.method == guessFramePointer
	return none
}

// locate computes a location without reading the value, if that is in memory.
func (f *frame) locate(l *location) register {
	value, why := f.compute(l)
	switch {
	case why != none:
		return register{state: unknown}
	case l.inMemory:
		return register{value: value, state: spilled}
	}
	return register{value: value, state: known}
}

// value returns what is at a location.
func (f *frame) value(l *location) (uint64, cause) {
	value, why := f.compute(l)
	if why != none || !l.inMemory {
		return value, why
	}
	return f.word(value)
}

// compute returns the sum or the result of the expression.
func (f *frame) compute(l *location) (uint64, cause) {
	if l.expression != nil {
		return f.evaluate(*l.expression)
	}
	base, why := f.register(l.base)
	return (base + uint64(l.offset)) & f.machine.addressMask, why
}

func (f *frame) evaluate(expr []byte) (uint64, cause) {
	target := cfi.Target{BigEndian: f.bigEndian, Is32: f.machine == &i386}

	// The expression of a register starts with the CFA on its stack.
	initial := f.values[cfaColumn:cfaColumn]
	if f.states[cfaColumn] == known {
		initial = initial[:1]
	}

	value, err := cfi.Eval(expr, target, f, initial...)
	switch {
	case err == nil:
		return value, none
	case errors.Is(err, cfi.ErrRegister):
		return 0, noRegister
	case errors.Is(err, cfi.ErrMemory):
		return 0, copyEnded
	}
	return 0, badRule
}

func (f *frame) register(c column) (uint64, cause) {
	switch f.states[c] {
	case known:
		return f.values[c], none
	case spilled:
		return f.word(f.values[c])
	}
	return 0, noRegister
}

// word reads a word from the copy of the stack.
func (f *frame) word(addr uint64) (uint64, cause) {
	value, ok := f.Load(addr, int(f.machine.wordSize))
	if ok {
		return value, none
	}

	if addr-f.stackStart < farAway {
		return 0, copyEnded
	}
	return 0, otherStack
}

// Register implements [cfi.Frame].
func (f *frame) Register(number int) (uint64, bool) {
	if column(number) == f.machine.pc {
		return f.pc, true
	}
	value, why := f.register(column(number))
	return value, why == none
}

// Load implements [cfi.Frame].
func (f *frame) Load(addr uint64, size int) (uint64, bool) {
	offset := addr - f.stackStart
	if offset > uint64(len(f.stack)) || len(f.stack)-int(offset) < size {
		return 0, false
	}

	b := f.stack[offset:][:size]
	if size == 8 && !f.bigEndian {
		return binary.LittleEndian.Uint64(b), true
	}

	var value uint64
	for i := range b {
		if f.bigEndian {
			value = value<<8 | uint64(b[i])
		} else {
			value |= uint64(b[i]) << (8 * i)
		}
	}
	return value, true
}
