package tracefmt

import (
	"bytes"

	"github.com/goperfdata/go-perfdata/internal/wire"
)

// An operand is the value of an expression: a number, or a pointer to bytes that are at hand.
type operand struct {
	bits     uint64 // 1 for a pointer to bytes, so that it is true
	bytes    []byte // from the pointer to the end of its object
	hasBytes bool
}

func pointerToBytes(b []byte) operand { return operand{bits: 1, bytes: b, hasBytes: true} }

func truth(condition bool) operand {
	if condition {
		return operand{bits: 1}
	}
	return operand{}
}

// An evaluator prints one sample. A failure is remembered, and checked after each conversion.
//
// Helpers such as __print_flags build their text at the end of out, and the conversion
// that takes the text moves it into place. So printing needs no buffer of its own.
type evaluator struct {
	machine *machine
	raw     []byte    // the sample's data
	locals  []operand // the variables of statement expressions, by number

	out      []byte
	outLimit int // the length of out at which printing is given up
	steps    int // the work so far, which maxSteps bounds
	failed   bool
}

func (e *evaluator) fail() operand {
	e.failed = true
	return operand{}
}

// stopped reports whether something failed or a limit is reached.
func (e *evaluator) stopped() bool {
	return e.failed || e.steps > maxSteps || len(e.out) > e.outLimit
}

func (e *evaluator) number(n *node) uint64 { return e.evaluate(n).bits }

// cString returns the bytes before the first NUL.
func (e *evaluator) cString(b []byte) []byte {
	text, _, _ := bytes.Cut(b, []byte{0})
	e.steps += len(text)
	return text
}

func (e *evaluator) load(b []byte) uint64 { return wire.Load(b, e.machine.bigEndian()) }

func (e *evaluator) evaluate(n *node) operand {
	e.steps++
	if e.stopped() {
		return e.fail()
	}

	switch n.op {
	case opConstant:
		return operand{bits: n.bits}
	case opString:
		return pointerToBytes(n.text)
	case opUnknown:
		return e.fail()
	case opField, opAddress:
		return e.field(n)
	case opLocal, opAssign, opSequence:
		return e.statement(n)
	case opHelper:
		return e.callHelper(n)
	case opIndex:
		return e.element(n)

	case opCast:
		v := e.evaluate(n.operands[0])
		v.bits = n.typ.wrap(v.bits)
		return v

	case opChoose:
		if e.number(n.operands[0]) != 0 {
			return e.evaluate(n.operands[1])
		}
		return e.evaluate(n.operands[2])

	case opAndAlso:
		return truth(e.number(n.operands[0]) != 0 && e.number(n.operands[1]) != 0)
	case opOrElse:
		return truth(e.number(n.operands[0]) != 0 || e.number(n.operands[1]) != 0)
	}
	return e.binary(n)
}

func (e *evaluator) field(n *node) operand {
	start, size := n.field.extent(e.raw)
	if start+size > len(e.raw) {
		return e.fail()
	}

	b := e.raw[start : start+size]
	isScalar := n.field.Kind == Integer || n.field.Kind == Pointer
	if n.op == opField && isScalar {
		return operand{bits: n.typ.wrap(e.load(b))}
	}
	return pointerToBytes(b)
}

// statement evaluates a sequence, or reads or sets a variable.
func (e *evaluator) statement(n *node) operand {
	var last operand
	for _, step := range n.operands {
		last = e.evaluate(step)
	}
	if n.op == opSequence {
		return last
	}

	for uint64(len(e.locals)) <= n.bits {
		e.locals = append(e.locals, operand{})
	}
	if n.op == opAssign {
		e.locals[n.bits] = last
	}
	return e.locals[n.bits]
}

func (e *evaluator) element(n *node) operand {
	array := e.evaluate(n.operands[0])
	position := e.number(n.operands[1])
	size := uint64(n.typ.size)
	if position >= uint64(len(array.bytes))/size {
		return e.fail()
	}

	stored := array.bytes[position*size:][:size]
	return operand{bits: n.typ.wrap(e.load(stored))}
}

func (e *evaluator) binary(n *node) operand {
	left := e.evaluate(n.operands[0])
	right := e.evaluate(n.operands[1])
	signed := n.operands[0].typ.signed

	switch n.op {
	case opEqual:
		return truth(left.bits == right.bits)
	case opNotEqual:
		return truth(left.bits != right.bits)
	case opLess:
		return truth(less(left.bits, right.bits, signed))
	case opLessOrEqual:
		return truth(!less(right.bits, left.bits, signed))
	case opGreater:
		return truth(less(right.bits, left.bits, signed))
	case opGreaterOrEqual:
		return truth(!less(left.bits, right.bits, signed))
	}

	if left.hasBytes || right.hasBytes {
		return e.advance(n, left, right)
	}
	if (n.op == opDivide || n.op == opRemainder) && right.bits == 0 {
		return e.fail()
	}
	return operand{bits: n.typ.wrap(arithmetic(n.op, left.bits, right.bits, signed))}
}

// advance adds a count of elements to a pointer into the sample.
func (e *evaluator) advance(n *node, pointer, count operand) operand {
	size := uint64(max(n.typ.elem.size, 1))
	if n.op != opAdd || count.hasBytes || count.bits > uint64(len(pointer.bytes))/size {
		return e.fail()
	}
	return pointerToBytes(pointer.bytes[count.bits*size:])
}

func less(a, b uint64, signed bool) bool {
	if signed {
		return int64(a) < int64(b)
	}
	return a < b
}

// arithmetic computes in 64 bits. The caller has ruled out a division by zero.
func arithmetic(o op, a, b uint64, signed bool) uint64 {
	if signed {
		switch o {
		case opShiftRight:
			return uint64(int64(a) >> b)
		case opDivide:
			return uint64(int64(a) / int64(b))
		case opRemainder:
			return uint64(int64(a) % int64(b))
		}
	}

	switch o {
	case opOr:
		return a | b
	case opXor:
		return a ^ b
	case opAnd:
		return a & b
	case opShiftLeft:
		return a << b
	case opShiftRight:
		return a >> b
	case opAdd:
		return a + b
	case opSubtract:
		return a - b
	case opMultiply:
		return a * b
	case opDivide:
		return a / b
	default:
		return a % b
	}
}
