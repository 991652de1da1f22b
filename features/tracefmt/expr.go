package tracefmt

import (
	"fmt"
	"strings"
)

// An op is what a node does.
type op uint8

const (
	opConstant op = iota
	opString
	opUnknown  // a value that only the kernel knows; evaluating it fails
	opField    // the value of field
	opAddress  // the bytes of field
	opLocal    // the variable with the number bits
	opAssign   // sets the variable with the number bits
	opSequence // evaluates each operand, and has the value of the last
	opHelper   // calls helper

	// From here on, the value depends on the operands alone.
	opCast
	opIndex   // a[b]
	opChoose  // a ? b : c
	opAndAlso // a && b
	opOrElse  // a || b

	// The rest compute a number from two numbers.
	opOr
	opXor
	opAnd
	opEqual
	opNotEqual
	opLess
	opLessOrEqual
	opGreater
	opGreaterOrEqual
	opShiftLeft
	opShiftRight
	opAdd
	opSubtract
	opMultiply
	opDivide
	opRemainder
)

// dependsOnOperandsAlone reports whether constant operands make the result a constant.
func (o op) dependsOnOperandsAlone() bool { return o >= opCast }

// A node is an expression. It does not change once the format is compiled.
type node struct {
	op       op
	typ      cType
	operands []*node
	depth    int // of the tree below

	bits   uint64       // the value of a constant, or the number of a variable
	text   []byte       // of opString
	field  *Field       // of opField and opAddress
	helper helper       // of opHelper
	table  []tableEntry // of helperFlags and helperSymbolic
}

func constant(bits uint64, t cType) *node { return &node{op: opConstant, typ: t, bits: t.wrap(bits)} }

func intConstant(n int64) *node { return constant(uint64(n), intType) }

// A binaryOperator with a higher precedence binds more tightly. The zero value is none.
type binaryOperator struct {
	op         op
	precedence int
}

var binaryOperators = map[string]binaryOperator{
	"||": {op: opOrElse, precedence: 1},
	"&&": {op: opAndAlso, precedence: 2},
	"|":  {op: opOr, precedence: 3},
	"^":  {op: opXor, precedence: 4},
	"&":  {op: opAnd, precedence: 5},
	"==": {op: opEqual, precedence: 6},
	"!=": {op: opNotEqual, precedence: 6},
	"<":  {op: opLess, precedence: 7},
	"<=": {op: opLessOrEqual, precedence: 7},
	">":  {op: opGreater, precedence: 7},
	">=": {op: opGreaterOrEqual, precedence: 7},
	"<<": {op: opShiftLeft, precedence: 8},
	">>": {op: opShiftRight, precedence: 8},
	"+":  {op: opAdd, precedence: 9},
	"-":  {op: opSubtract, precedence: 9},
	"*":  {op: opMultiply, precedence: 10},
	"/":  {op: opDivide, precedence: 10},
	"%":  {op: opRemainder, precedence: 10},
}

// A parser turns tokens into typed trees by recursive descent. At the first error it
// drops the remaining tokens, which ends every loop, so that err is checked only once.
type parser struct {
	machine *machine
	fields  map[string]*Field
	tokens  []token // those not yet read
	depth   int     // of the recursion
	err     error

	scope      []local // the variables that are visible, innermost last
	localCount int     // of all variables so far
}

// A local is a variable of a statement expression.
type local struct {
	name string
	node *node
}

// maxLocals bounds the search for a name.
const maxLocals = 256

func (p *parser) peek(ahead int) token {
	if ahead >= len(p.tokens) {
		return token{}
	}
	return p.tokens[ahead]
}

func (p *parser) next() token {
	t := p.peek(0)
	if t.kind != tokenEnd {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) accept(operator string) bool {
	found := p.peek(0).is(operator)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(operator string) {
	if !p.accept(operator) {
		p.fail("no "+operator+" before", p.peek(0).text)
	}
}

func (p *parser) word() string {
	t := p.next()
	if t.kind != tokenWord {
		p.fail("no name before", t.text)
	}
	return t.text
}

// fail records an error, and returns a node to go on with.
func (p *parser) fail(problem, near string) *node {
	if p.err == nil {
		p.err = fmt.Errorf("%s %.40q", problem, near)
	}
	p.tokens = nil
	return p.unknown()
}

func (p *parser) unknown() *node { return &node{op: opUnknown, typ: intType} }

// enter counts a level of recursion, and reports whether to go on. Each call is paired with leave.
func (p *parser) enter() bool {
	p.depth++
	if p.depth > maxDepth {
		p.fail("nested too deeply at", p.peek(0).text)
	}
	return p.err == nil
}

func (p *parser) leave() { p.depth-- }

// combine returns a node with operands, or its value if that is the same for every sample.
func (p *parser) combine(o op, t cType, operands ...*node) *node {
	n := &node{op: o, typ: t, operands: operands}
	foldable := o.dependsOnOperandsAlone()
	for _, operand := range operands {
		n.depth = max(n.depth, operand.depth+1)
		foldable = foldable && operand.op == opConstant
	}
	if n.depth > maxDepth {
		return p.fail("nested too deeply at", p.peek(0).text)
	}
	if !foldable {
		return n
	}

	e := evaluator{machine: p.machine}
	bits := e.number(n)
	if e.failed {
		return p.unknown()
	}
	return constant(bits, t)
}

// expression parses anything but a comma or an assignment.
func (p *parser) expression() *node {
	defer p.leave()
	if !p.enter() {
		return p.unknown()
	}

	condition := p.binary(0)
	if !p.accept("?") {
		return condition
	}

	// GNU C lets the middle be left out.
	ifTrue := condition
	if !p.peek(0).is(":") {
		ifTrue = p.expression()
	}
	p.expect(":")
	ifFalse := p.expression()

	t := commonType(ifTrue.typ, ifFalse.typ)
	return p.combine(opChoose, t, condition, p.cast(ifTrue, t), p.cast(ifFalse, t))
}

// binary parses operands that are joined by operators which bind more tightly than precedence.
func (p *parser) binary(precedence int) *node {
	left := p.unary()
	for {
		operator := binaryOperators[p.peek(0).text]
		if p.peek(0).kind != tokenOperator || operator.precedence <= precedence {
			return left
		}
		p.next()
		left = p.operation(operator.op, left, p.binary(operator.precedence))
	}
}

// operation gives a binary operation and its operands the types that C does.
func (p *parser) operation(o op, left, right *node) *node {
	t := commonType(left.typ, right.typ)
	switch o {
	case opAndAlso, opOrElse:
		return p.combine(o, intType, left, right)
	case opShiftLeft, opShiftRight:
		t = left.typ.promoted()
		return p.combine(o, t, p.cast(left, t), right)
	case opEqual, opNotEqual, opLess, opLessOrEqual, opGreater, opGreaterOrEqual:
		return p.combine(o, intType, p.cast(left, t), p.cast(right, t))
	}
	return p.combine(o, t, p.cast(left, t), p.cast(right, t))
}

// cast converts n to a type. One that is not known is taken to hold the value.
func (p *parser) cast(n *node, t cType) *node {
	switch {
	case t.size == 0 || t == n.typ:
		return n
	case t.boolean:
		n = p.operation(opNotEqual, n, intConstant(0))
	}
	return p.combine(opCast, t, n)
}

// unary parses an operand with its prefixes and subscripts. Each prefix becomes a binary operation.
func (p *parser) unary() *node {
	defer p.leave()
	if !p.enter() {
		return p.unknown()
	}

	switch {
	case p.atCast():
		t := p.parenthesizedType()
		return p.cast(p.unary(), t)
	case p.accept("+"):
		return p.operation(opAdd, intConstant(0), p.unary())
	case p.accept("-"):
		return p.operation(opSubtract, intConstant(0), p.unary())
	case p.accept("~"):
		return p.operation(opXor, intConstant(-1), p.unary())
	case p.accept("!"):
		return p.operation(opEqual, intConstant(0), p.unary())
	case p.accept("*"):
		return p.index(p.unary(), intConstant(0))
	case p.accept("&"):
		return p.addressOf(p.unary())
	}

	n := p.primary()
	for p.accept("[") {
		n = p.index(n, p.expression())
		p.expect("]")
	}
	return n
}

func (p *parser) index(array, position *node) *node {
	if array.typ.elem.size == 0 {
		return p.fail("elements of unknown size before", p.peek(0).text)
	}
	return p.combine(opIndex, cType{integer: array.typ.elem}, array, position)
}

func (p *parser) addressOf(n *node) *node {
	switch n.op {
	case opField:
		elem := integer{size: n.field.ElemSize, signed: n.field.Signed}
		return &node{op: opAddress, typ: p.machine.pointerTo(elem), field: n.field}
	case opIndex:
		return p.operation(opAdd, n.operands[0], n.operands[1])
	}
	return p.fail("no address for the operand before", p.peek(0).text)
}

// primary parses a literal, a name, or something in parentheses.
func (p *parser) primary() *node {
	if p.peek(0).kind == tokenString {
		return &node{op: opString, typ: p.machine.pointerTo(charType), text: []byte(p.stringLiteral())}
	}

	t := p.next()
	switch {
	case t.kind == tokenNumber:
		return p.numberLiteral(t.text)
	case t.kind == tokenChar && len(t.text) == 1:
		return intConstant(int64(t.text[0]))
	case t.kind == tokenWord:
		return p.named(t.text)
	case !t.is("("):
		return p.fail("unexpected", t.text)
	}

	// Macros leave fields as (REC)->name.
	if p.peek(0).text == "REC" && p.peek(1).is(")") {
		p.next()
		p.next()
		return p.member()
	}

	var n *node
	if p.accept("{") {
		n = p.statements()
	} else {
		n = p.expression()
	}
	p.expect(")")
	return n
}

// stringLiteral parses adjacent strings, which are one.
func (p *parser) stringLiteral() string {
	if p.peek(0).kind != tokenString {
		p.fail("no string before", p.peek(0).text)
	}

	var joined strings.Builder
	for p.peek(0).kind == tokenString {
		joined.WriteString(p.next().text)
	}
	return joined.String()
}

// member parses what follows REC, which points to the raw data.
func (p *parser) member() *node {
	p.expect("->")
	name := p.word()

	// The struct ent at the start holds the common fields.
	if name == "ent" && p.accept(".") {
		name = "common_" + p.word()
	}
	return p.fieldNode(opField, name)
}

// fieldNode returns the node of opField or opAddress for the field with a name.
func (p *parser) fieldNode(o op, name string) *node {
	field := p.fields[name]
	if field == nil {
		return p.fail("no field", name)
	}

	t := p.machine.fieldType(field)
	if o == opAddress && !t.pointer {
		t = p.machine.pointerTo(charType)
	}
	return &node{op: o, typ: t, field: field}
}
