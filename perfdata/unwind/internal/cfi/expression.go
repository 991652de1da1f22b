package cfi

// The operations (DW_OP_*) that have a meaning in call frame information. DW_OP_addr
// is not among them: its operand is an address of the file, not of the process.
const (
	opDeref      = 0x06
	opConst1u    = 0x08
	opConst8s    = 0x0f
	opConstu     = 0x10
	opConsts     = 0x11
	opDup        = 0x12
	opDrop       = 0x13
	opOver       = 0x14
	opPick       = 0x15
	opSwap       = 0x16
	opRot        = 0x17
	opAbs        = 0x19
	opAnd        = 0x1a
	opDiv        = 0x1b
	opMinus      = 0x1c
	opMod        = 0x1d
	opMul        = 0x1e
	opNeg        = 0x1f
	opNot        = 0x20
	opOr         = 0x21
	opPlus       = 0x22
	opPlusUconst = 0x23
	opShl        = 0x24
	opShr        = 0x25
	opShra       = 0x26
	opXor        = 0x27
	opBra        = 0x28
	opEq         = 0x29
	opGe         = 0x2a
	opGt         = 0x2b
	opLe         = 0x2c
	opLt         = 0x2d
	opNe         = 0x2e
	opSkip       = 0x2f
	opLit0       = 0x30
	opLit31      = 0x4f
	opReg0       = 0x50
	opReg31      = 0x6f
	opBreg0      = 0x70
	opBreg31     = 0x8f
	opRegx       = 0x90
	opBregx      = 0x92
	opDerefSize  = 0x94
	opNop        = 0x96
)

// Real expressions have about ten operations, and three values on the stack.
const (
	maxOperations = 1000
	maxStack      = 64
)

// A Frame gives an expression the state of the function that is being unwound.
type Frame interface {
	// Register returns a register by its DWARF number, which is below Columns.
	// On x86, PLT entries ask for the program counter by the return address's number.
	Register(number int) (value uint64, ok bool)

	// Load returns the unsigned number of 1, 2, 4 or 8 bytes at an address.
	Load(addr uint64, size int) (value uint64, ok bool)
}

// Eval runs a DWARF expression on a stack that starts with the values of initial:
// none for the rule of the CFA, and the CFA for that of a register.
//
// It allocates nothing. The error is [ErrRegister], [ErrMemory], [ErrDamaged] or [ErrUnsupported], unwrapped.
func Eval(expr []byte, target Target, frame Frame, initial ...uint64) (uint64, error) {
	e := evaluator{target: target}
	e.data = expr
	e.bigEndian = target.BigEndian
	for _, v := range initial {
		e.push(v)
	}

	for steps := 0; e.more() && !e.failed(); steps++ {
		if steps == maxOperations {
			return 0, ErrUnsupported
		}
		e.step(frame)
	}

	result := e.pop()
	if e.failed() {
		return 0, e.failure.Err
	}
	return result, nil
}

// An evaluator is the stack machine that runs an expression. Its values have the size of an address.
type evaluator struct {
	cursor
	target Target
	stack  [maxStack]uint64
	depth  int
}

func (e *evaluator) push(v uint64) {
	if e.depth == maxStack {
		e.fail(ErrUnsupported, "the stack is too deep")
		return
	}
	e.stack[e.depth] = v & e.target.wordMask()
	e.depth++
}

// peek returns the value that has n others above it.
func (e *evaluator) peek(n int) uint64 {
	if n >= e.depth {
		e.fail(ErrDamaged, "too few values on the stack")
		return 0
	}
	return e.stack[e.depth-1-n]
}

func (e *evaluator) pop() uint64 {
	v := e.peek(0)
	e.depth = max(e.depth-1, 0)
	return v
}

// asSigned takes a value for a signed number.
func (e *evaluator) asSigned(v uint64) int64 { return extendSign(v, 8*e.target.wordSize()) }

// step runs one operation.
func (e *evaluator) step(frame Frame) {
	op := e.byte()
	switch {
	case opLit0 <= op && op <= opLit31:
		e.push(uint64(op - opLit0))
	case opConst1u <= op && op <= opConst8s:
		e.pushConstant(op)

	// DWARF has these two name a place, but libgcc takes the register's value, and producers rely on it.
	case opReg0 <= op && op <= opReg31:
		e.pushRegister(frame, uint64(op-opReg0), 0)
	case op == opRegx:
		e.pushRegister(frame, e.uleb(), 0)

	case opBreg0 <= op && op <= opBreg31:
		e.pushRegister(frame, uint64(op-opBreg0), e.sleb())
	case op == opBregx:
		e.pushRegister(frame, e.uleb(), e.sleb())
	case op == opDeref:
		e.load(frame, e.target.wordSize())
	case op == opDerefSize:
		e.load(frame, int(e.byte()))
	default:
		e.compute(op)
	}
}

// pushConstant runs DW_OP_const1u to DW_OP_const8s, which come in pairs of unsigned and signed for each size.
func (e *evaluator) pushConstant(op byte) {
	n := op - opConst1u
	size := 1 << (n / 2)
	if n%2 == 0 {
		e.push(e.unsigned(size))
	} else {
		e.push(uint64(e.signed(size)))
	}
}

func (e *evaluator) pushRegister(frame Frame, number uint64, offset int64) {
	if number < Columns {
		if v, ok := frame.Register(int(number)); ok {
			e.push(v + uint64(offset))
			return
		}
	}
	e.fail(ErrRegister, "")
}

func (e *evaluator) load(frame Frame, size int) {
	addr := e.pop()
	if size != 1 && size != 2 && size != 4 && size != e.target.wordSize() {
		e.fail(ErrUnsupported, "odd size of a load")
	}
	if e.failed() {
		return
	}

	v, ok := frame.Load(addr, size)
	if !ok {
		e.fail(ErrMemory, "")
	}
	e.push(v)
}

// compute runs an operation that needs nothing of the frame.
func (e *evaluator) compute(op byte) {
	switch op {
	case opNop:
	case opConstu:
		e.push(e.uleb())
	case opConsts:
		e.push(uint64(e.sleb()))

	case opDup:
		e.push(e.peek(0))
	case opOver:
		e.push(e.peek(1))
	case opPick:
		e.push(e.peek(int(e.byte())))
	case opDrop:
		e.pop()
	case opSwap:
		e.sinkTop(1)
	case opRot:
		e.sinkTop(2)

	case opSkip:
		e.jump(e.signed(2))
	case opBra:
		distance := e.signed(2)
		if e.pop() != 0 {
			e.jump(distance)
		}

	case opAbs:
		v := e.asSigned(e.pop())
		e.push(uint64(max(v, -v)))
	case opNeg:
		e.push(-e.pop())
	case opNot:
		e.push(^e.pop())
	case opPlusUconst:
		e.push(e.pop() + e.uleb())

	case opAnd, opOr, opXor, opPlus, opMinus, opMul, opDiv, opMod, opShl, opShr, opShra:
		right := e.pop()
		e.push(e.arithmetic(op, e.pop(), right))
	case opEq, opNe, opLt, opLe, opGt, opGe:
		right := e.asSigned(e.pop())
		if compare(op, e.asSigned(e.pop()), right) {
			e.push(1)
		} else {
			e.push(0)
		}

	default:
		e.fail(ErrUnsupported, "unknown operation")
	}
}

// sinkTop moves the top value below the n that are under it.
func (e *evaluator) sinkTop(n int) {
	e.peek(n)
	if e.failed() {
		return
	}

	values := e.stack[e.depth-1-n : e.depth]
	top := values[n]
	copy(values[1:], values)
	values[0] = top
}

func (e *evaluator) jump(distance int64) {
	to := int64(e.pos) + distance
	if to < 0 || to > int64(len(e.data)) {
		e.fail(ErrDamaged, "jump out of the expression")
		return
	}
	e.pos = int(to)
}

func (e *evaluator) arithmetic(op byte, left, right uint64) uint64 {
	if right == 0 && (op == opDiv || op == opMod) {
		e.fail(ErrDamaged, "division by zero")
		return 0
	}

	switch op {
	case opAnd:
		return left & right
	case opOr:
		return left | right
	case opXor:
		return left ^ right
	case opPlus:
		return left + right
	case opMinus:
		return left - right
	case opMul:
		return left * right
	case opDiv:
		return uint64(e.asSigned(left) / e.asSigned(right))
	case opMod:
		return left % right
	case opShl:
		return left << right
	case opShr:
		return left >> right
	default: // opShra
		return uint64(e.asSigned(left) >> right)
	}
}

func compare(op byte, left, right int64) bool {
	switch op {
	case opEq:
		return left == right
	case opNe:
		return left != right
	case opLt:
		return left < right
	case opLe:
		return left <= right
	case opGt:
		return left > right
	default: // opGe
		return left >= right
	}
}
