package tracefmt

// A helper is a function of the kernel that print formats call.
type helper uint8

const (
	helperFlags helper = iota
	helperSymbolic
	helperHex
	helperHexString
	helperHexDump
	helperArray
	helperBitmask
	helperCPUMask

	// The rest give a number, not a text.
	helperLength
	helperStrlen
	helperSwap
)

// A tableEntry is a { value, "name" } in the arguments of __print_flags or __print_symbolic.
type tableEntry struct {
	value uint64
	name  string
}

const nanosecondsPerSecond = 1e9

// hexDumpArguments is the most arguments that a helper takes. Those of __print_hex_dump are
// the prefix, its type, the sizes of a row and of a group, the bytes, their count, and whether to add text.
const hexDumpArguments = 7

// call parses the arguments of a function.
func (p *parser) call(name string) *node {
	switch name {
	case "__get_str", "__get_rel_str":
		return p.cast(p.fieldArgument(), p.machine.pointerTo(charType))
	case "__get_dynamic_array", "__get_rel_dynamic_array", "__get_sockaddr", "__get_rel_sockaddr":
		return p.fieldArgument()
	case "__get_dynamic_array_len", "__get_rel_dynamic_array_len":
		return p.numberHelper(helperLength, intSize, p.fieldArgument())
	case "__get_bitmask", "__get_rel_bitmask":
		return p.textHelper(helperBitmask, p.fieldArgument())
	case "__get_cpumask", "__get_rel_cpumask":
		return p.textHelper(helperCPUMask, p.fieldArgument())

	case "__print_flags", "__print_flags_u64":
		return p.withTable(p.textHelper(helperFlags, p.arguments(2)...))
	case "__print_symbolic", "__print_symbolic_u64":
		return p.withTable(p.textHelper(helperSymbolic, p.arguments(1)...))
	case "__print_hex":
		return p.textHelper(helperHex, p.arguments(2)...)
	case "__print_hex_str":
		return p.textHelper(helperHexString, p.arguments(2)...)
	case "__print_hex_dump":
		return p.textHelper(helperHexDump, p.arguments(hexDumpArguments)...)
	case "__print_array":
		return p.textHelper(helperArray, p.arguments(3)...)
	case "__print_dynamic_array":
		array := p.fieldArgument()
		p.expect(",")
		elemSize := p.expression()
		count := p.operation(opDivide, p.numberHelper(helperLength, intSize, array), elemSize)
		return p.textHelper(helperArray, array, count, elemSize)

	case "__print_ns_to_secs":
		return p.operation(opDivide, p.expression(), constant(nanosecondsPerSecond, unsignedType(longLongSize)))
	case "__print_ns_without_secs":
		return p.operation(opRemainder, p.expression(), constant(nanosecondsPerSecond, unsignedType(longLongSize)))
	case "__builtin_expect":
		return p.arguments(2)[0]
	case "__builtin_constant_p":
		return constant(truth(p.expression().op == opConstant).bits, intType)
	case "__builtin_choose_expr":
		args := p.arguments(3)
		return p.combine(opChoose, commonType(args[1].typ, args[2].typ), args...)
	case "strlen":
		return p.numberHelper(helperStrlen, p.machine.longSize, p.expression())
	case "__fswab16", "__builtin_bswap16":
		return p.numberHelper(helperSwap, 2, p.expression())
	case "__fswab32", "__builtin_bswap32":
		return p.numberHelper(helperSwap, 4, p.expression())
	case "__fswab64", "__builtin_bswap64":
		return p.numberHelper(helperSwap, 8, p.expression())
	}
	return p.fail("unknown function", name)
}

func (p *parser) arguments(count int) []*node {
	args := []*node{p.expression()}
	for len(args) < count {
		p.expect(",")
		args = append(args, p.expression())
	}
	return args
}

// fieldArgument parses the bare name of a field, which stands for its bytes.
func (p *parser) fieldArgument() *node { return p.fieldNode(opAddress, p.word()) }

func (p *parser) textHelper(h helper, args ...*node) *node {
	n := p.combine(opHelper, p.machine.pointerTo(charType), args...)
	n.helper = h
	return n
}

func (p *parser) numberHelper(h helper, resultSize int, arg *node) *node {
	n := p.combine(opHelper, unsignedType(resultSize), arg)
	n.helper = h
	return n
}

// withTable parses the entries that end the arguments of call. It leaves out those whose value is
// an enum that the format does not define, so that their values are printed as numbers.
func (p *parser) withTable(call *node) *node {
	ended := false
	for p.accept(",") && p.accept("{") {
		if p.accept("}") {
			ended = true
			continue
		}

		entry := p.arguments(2)
		p.accept(",")
		p.expect("}")

		// An entry without a name ends the table.
		value := entry[0]
		name := entry[1]
		ended = ended || name.op == opConstant
		if !ended && value.op == opConstant && name.op == opString {
			call.table = append(call.table, tableEntry{value: value.bits, name: string(name.text)})
		}
	}
	return call
}
