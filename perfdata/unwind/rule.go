package unwind

import (
	"bytes"
	"math"
	"slices"

	"github.com/goperfdata/go-perfdata/perfdata/unwind/internal/cfi"
)

// A rule says how to get from the registers at one address to those of the caller. It is a row of call
// frame information, or its like from another source, without the columns that do not change.
// It refers to no file, and holds wherever that is mapped.
type rule struct {
	traits

	cfa           location
	returnAddress location
	saved         []savedRegister
	others        []registerRule

	plain bool // [frame.stepPlainly] can apply it; the cache of rules sets this
}

// The traits of a rule are what it says besides where values are.
type traits struct {
	end    cause // if it is not none, there is no way to the caller, and the other fields do not count
	method method

	signed           bool // the return address may carry arm64's pointer authentication code
	interruptsCaller bool // the "return address" is that of an interrupted instruction
	trampoline       bool // a signal handler returns here, though no call precedes it
	followsNoCall    bool // the bytes before the address are known to be no call
	forgetsRegisters bool // the registers that the rule does not name are lost, instead of unchanged
	forgetsSP        bool // the caller's stack pointer is only known to be at or above the CFA
	generated        bool // the code is a JIT compiler's
	switchesStacks   bool // the function may have left the stack that its caller is on
}

// equal reports whether two rules are the same. Two copies of an expression count as different.
func (r *rule) equal(other *rule) bool {
	sameFrame := r.traits == other.traits && r.cfa == other.cfa && r.returnAddress == other.returnAddress
	return sameFrame && slices.Equal(r.saved, other.saved) && slices.Equal(r.others, other.others)
}

// hash tells most rules apart, and is the same for equal ones.
func (r *rule) hash() uint64 {
	const multiplier = 1_000_003 // any large odd number will do

	h := uint64(r.cfa.offset)*multiplier + uint64(r.cfa.base)
	h = h*multiplier + uint64(r.end)
	h = h*multiplier + uint64(r.method)
	for _, s := range r.saved {
		h = h*multiplier + uint64(s.offset)
		h = h*multiplier + uint64(s.column)
	}
	return h
}

// clone returns a copy that stays as it is when r is overwritten.
func (r *rule) clone() *rule {
	c := *r
	c.saved = slices.Clone(r.saved)
	c.others = slices.Clone(r.others)
	return &c
}

// isPlain reports whether a rule is that of an ordinary compiled function: its CFA is a register
// plus an offset, and the return address and the registers that it has saved are in its frame.
func (r *rule) isPlain(m *machine) bool {
	isOrdinary := r.traits == traits{signed: r.signed, followsNoCall: r.followsNoCall}
	savesSP := slices.ContainsFunc(r.saved, func(s savedRegister) bool { return s.column == m.sp })
	if !isOrdinary || savesSP || len(r.others) > 0 {
		return false
	}

	cfaIsSum := r.cfa == sum(r.cfa.base, r.cfa.offset) && r.cfa.base < cfi.Columns
	return cfaIsSum && r.returnAddress == wordAt(cfaColumn, r.returnAddress.offset)
}

// A method says where a rule comes from, and so how far it can be trusted.
type method uint8

const (
	byTable           method = iota // the compiler or the kernel's ABI states it
	byTracing                       // it was read off the instructions
	guessFramePointer               // it holds only if the code keeps a frame pointer
)

// A savedRegister is on the stack, at an offset from the CFA. Nearly all registers of a rule are.
type savedRegister struct {
	offset int32
	column column
}

// A registerRule gives the caller's value of any other register.
type registerRule struct {
	column column
	location
}

// A location is a way to compute a value. That is a register plus an offset, or else the
// result of a DWARF expression. If inMemory is set, the value is the word at that address.
type location struct {
	offset     int64
	expression *[]byte // a pointer, to keep rules small
	base       column
	inMemory   bool
}

// lost is the location of a value that is nowhere.
var lost = location{base: noColumn}

func sum(base column, offset int64) location { return location{base: base, offset: offset} }

func wordAt(base column, offset int64) location {
	return location{base: base, offset: offset, inMemory: true}
}

func (l location) isRegister(c column) bool { return l == sum(c, 0) }

func endRule(why cause) *rule { return &rule{traits: traits{end: why}} }

// set says where the caller's value of a register is.
func (r *rule) set(c column, l location) {
	isSaved := l == wordAt(cfaColumn, l.offset) && l.offset >= math.MinInt32 && l.offset <= math.MaxInt32
	if isSaved {
		r.saved = append(r.saved, savedRegister{column: c, offset: int32(l.offset)})
	} else {
		r.others = append(r.others, registerRule{column: c, location: l})
	}
}

// reduce makes a rule of a row of call frame information. It may overwrite r, and return that.
func reduce(r *rule, row *cfi.Row, m *machine) *rule {
	returnColumn := column(row.ReturnColumn)
	returnRule := row.Regs[returnColumn]
	switch {
	case returnRule.Kind == cfi.Undefined:
		return endRule(outermost)
	case row.CFA.Kind == cfi.Unspecified:
		return endRule(badRule)
	}

	*r = rule{
		traits:        traits{signed: row.Signed, interruptsCaller: row.Signal, trampoline: row.Signal},
		cfa:           locationOf(row.CFA, noColumn, m),
		returnAddress: locationOf(returnRule, returnColumn, m),
		saved:         r.saved[:0],
		others:        r.others[:0],
	}

	// Hand-written code often signs without saying so, and stripping a plain address does no harm.
	if m == &arm64 {
		r.signed = true
	}

	// On x86 the column is the program counter's, which cannot be its own return address.
	if r.returnAddress.isRegister(m.pc) {
		return endRule(badRule)
	}

	for c := range column(row.Used) {
		unchanged := row.Regs[c].Kind == cfi.Unspecified || row.Regs[c].Kind == cfi.SameValue
		if !unchanged && c != returnColumn {
			r.set(c, locationOf(row.Regs[c], c, m))
		}
	}
	return r
}

// locationOf translates the rule for a column.
func locationOf(r cfi.Rule, c column, m *machine) location {
	switch r.Kind {
	case cfi.Unspecified, cfi.SameValue:
		return sum(c, 0)
	case cfi.Offset:
		return wordAt(cfaColumn, r.Offset)
	case cfi.ValOffset:
		return sum(cfaColumn, r.Offset)
	case cfi.Register:
		return sum(column(r.Reg), r.Offset)
	case cfi.Expression, cfi.ValExpression:
		return expressionLocation(r.Expr, r.Kind == cfi.Expression, m)
	}
	return lost
}

// expressionLocation does without the interpreter for the simple expressions
// that realigned frames and signal frames have. Any other is kept for it.
func expressionLocation(expr []byte, inMemory bool, m *machine) location {
	simple, isSimple := cfi.ParseSimple(expr)
	base := column(simple.Reg)
	loadsTwice := simple.Loads && inMemory
	if isSimple && base != m.pc && !loadsTwice {
		return location{base: base, offset: simple.Offset, inMemory: simple.Loads || inMemory}
	}

	// An expression may be as long as its section, and each rule of a function would have a copy.
	const maxLength = 256
	if len(expr) > maxLength {
		expr = nil // which fails if it is ever run
	}
	kept := bytes.Clone(expr)
	return location{base: noColumn, expression: &kept, inMemory: inMemory}
}
