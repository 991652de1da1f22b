package tracefmt

import (
	"slices"
	"strings"
)

// wellKnownConstants has the values of names that formats use without defining them.
// Kernels before 4.1 leave all enums so, and perf knows the same ones.
var wellKnownConstants = map[string]int64{
	"false": 0, "true": 1, "NULL": 0,
	"HI_SOFTIRQ": 0, "TIMER_SOFTIRQ": 1, "NET_TX_SOFTIRQ": 2, "NET_RX_SOFTIRQ": 3, "BLOCK_SOFTIRQ": 4,
	"BLOCK_IOPOLL_SOFTIRQ": 5, "IRQ_POLL_SOFTIRQ": 5, "TASKLET_SOFTIRQ": 6, "SCHED_SOFTIRQ": 7,
	"HRTIMER_SOFTIRQ": 8, "RCU_SOFTIRQ": 9,
	"HRTIMER_NORESTART": 0, "HRTIMER_RESTART": 1,
}

// named parses an operand that starts with a name, which has been read.
func (p *parser) named(name string) *node {
	switch {
	case name == "REC":
		return p.member()
	case name == "sizeof":
		return p.sizeof()
	case p.accept("("):
		n := p.call(name)
		p.expect(")")
		return n
	}

	for _, variable := range slices.Backward(p.scope) {
		if variable.name == name {
			return variable.node
		}
	}
	if n, ok := wellKnownConstants[name]; ok {
		return intConstant(n)
	}

	// A guess at an enum would choose a wrong name. A variable is mostly the base of an address,
	// and with perf's 0 for it the addresses still tell objects apart.
	isEnum := name != strings.ToLower(name)
	if isEnum {
		return p.unknown()
	}
	return constant(0, unsignedType(p.machine.longSize))
}

// statements parses the inside of ({ ... }), as macros such as min leave it:
// variables with their values, and expressions, of which the last is the result.
func (p *parser) statements() *node {
	outerScope := len(p.scope)
	var steps []*node

	for p.err == nil && !p.accept("}") {
		if p.accept(";") {
			continue
		}

		first := p.peek(0)
		isDeclaration := first.kind == tokenWord && (isTypeWord(first.text) || p.peek(1).kind == tokenWord)
		if isDeclaration {
			steps = append(steps, p.declaration())
		} else {
			steps = append(steps, p.expression())
		}
		p.expect(";")
	}

	p.scope = p.scope[:outerScope]
	if len(steps) == 0 {
		return p.fail("no statement before", p.peek(0).text)
	}
	return p.combine(opSequence, steps[len(steps)-1].typ, steps...)
}

// declaration parses "int x = 1".
func (p *parser) declaration() *node {
	t := p.typeName()
	name := p.word()
	p.expect("=")
	initial := p.cast(p.expression(), t)

	if p.localCount == maxLocals {
		return p.fail("too many variables at", name)
	}
	number := uint64(p.localCount)
	p.localCount++
	p.scope = append(p.scope, local{name: name, node: &node{op: opLocal, typ: initial.typ, bits: number}})

	assignment := p.combine(opAssign, initial.typ, initial)
	assignment.bits = number
	return assignment
}
