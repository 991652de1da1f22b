package tracefmt

import (
	"slices"
	"strconv"
	"strings"
)

// A cType is the type of an expression: an integer or a pointer. An array is a pointer to its elements.
// The zero cType is a type that the format names but does not define, such as most typedefs.
type cType struct {
	integer
	boolean bool
	pointer bool
	elem    integer // what a pointer points to; its size is 0 if that is not known
}

// An integer is the size and the signedness of an integer type.
type integer struct {
	size   int
	signed bool
}

const (
	intSize      = 4
	longLongSize = 8
)

var (
	charType = integer{size: 1} // the kernel is built with unsigned chars
	intType  = cType{integer: integer{size: intSize, signed: true}}
)

// wrap converts bits to the type. Numbers are held in 64 bits, with the sign extended if they are signed.
func (t integer) wrap(bits uint64) uint64 {
	unusedBits := 64 - 8*t.size
	if t.signed {
		return uint64(int64(bits) << unusedBits >> unusedBits)
	}
	return bits << unusedBits >> unusedBits
}

// unsigned returns bits without the extension of the sign.
func (t integer) unsigned(bits uint64) uint64 { return integer{size: t.size}.wrap(bits) }

// promoted applies C's integer promotions.
func (t cType) promoted() cType {
	if t.size < intSize {
		return intType
	}
	return t
}

// commonType applies C's usual arithmetic conversions.
func commonType(a, b cType) cType {
	a = a.promoted()
	b = b.promoted()
	switch {
	case a.pointer:
		return a
	case b.pointer || b.size > a.size:
		return b
	case a.size > b.size || !a.signed:
		return a
	}
	return b
}

func unsignedType(size int) cType { return cType{integer: integer{size: size}} }

func (m *machine) pointerTo(elem integer) cType {
	return cType{integer: integer{size: m.longSize}, pointer: true, elem: elem}
}

// fieldType returns the type of REC->field.
func (m *machine) fieldType(f *Field) cType {
	elem := integer{size: f.ElemSize, signed: f.Signed}
	switch f.Kind {
	case Integer:
		return cType{integer: elem}
	case Pointer:
		return m.pointerTo(integer{})
	}
	return m.pointerTo(elem)
}

// numberLiteral returns the value of a literal such as 0x10UL, in the first type that C allows and that holds it.
func (p *parser) numberLiteral(text string) *node {
	digits := strings.TrimRight(text, "uUlL")
	suffix := strings.ToLower(text[len(digits):])
	bits, err := strconv.ParseUint(digits, 0, 64)
	if err != nil {
		return p.fail("bad number", text)
	}

	sizes := []int{intSize, p.machine.longSize, longLongSize}
	maySign := !strings.Contains(suffix, "u")
	mayLackSign := !maySign || digits[0] == '0' // as octal and hexadecimal ones may
	narrowest := min(strings.Count(suffix, "l"), len(sizes)-1)
	for _, size := range sizes[narrowest:] {
		if maySign && bits>>(8*size-1) == 0 {
			return constant(bits, cType{integer: integer{size: size, signed: true}})
		}
		if mayLackSign && bits>>(8*size) == 0 {
			return constant(bits, unsignedType(size))
		}
	}
	return constant(bits, unsignedType(longLongSize))
}

var (
	qualifiers   = []string{"const", "volatile", "static", "__force", "__user"}
	tagKeywords  = []string{"struct", "union", "enum"}
	typeKeywords = []string{"void", "char", "short", "int", "long", "signed", "unsigned"}

	// typedefs spells the common typedefs that sizeOf does not know.
	typedefs = map[string]string{
		"_Bool": "bool", "uint": "u32", "ulong": "unsigned long", "uintptr_t": "unsigned long",
		"ssize_t": "long", "loff_t": "s64", "ktime_t": "s64", "dev_t": "u32", "gfp_t": "u32",
	}
)

func isTypeof(word string) bool { return word == "typeof" || word == "__typeof__" }

// isTypeWord reports whether a word can only be the start of a type.
func isTypeWord(word string) bool {
	isKeyword := slices.Contains(qualifiers, word) || slices.Contains(tagKeywords, word) ||
		slices.Contains(typeKeywords, word) || isTypeof(word)
	isTypedef := strings.HasSuffix(word, "_t") || typedefs[word] != "" || sizeOf(word, longLongSize) != 0
	return isKeyword || isTypedef
}

// atCast reports whether a type in parentheses is next. A typedef that is not known shows by what follows it.
func (p *parser) atCast() bool {
	word := p.peek(1)
	if !p.peek(0).is("(") || word.kind != tokenWord {
		return false
	}
	if isTypeWord(word.text) {
		return true
	}
	if p.peek(2).is("*") {
		return p.peek(3).is(")")
	}

	after := p.peek(3)
	startsOperand := after.is("(") || after.is("~") || after.kind == tokenWord || after.kind == tokenNumber
	return p.peek(2).is(")") && startsOperand
}

// typeName parses a type such as "const unsigned long *".
func (p *parser) typeName() cType {
	t := p.baseType()
	for {
		p.skipQualifiers()
		if !p.accept("*") {
			return t
		}
		t = p.machine.pointerTo(t.integer)
	}
}

func (p *parser) skipQualifiers() {
	for p.atWordOf(qualifiers) {
		p.next()
	}
}

func (p *parser) atWordOf(words []string) bool {
	return p.peek(0).kind == tokenWord && slices.Contains(words, p.peek(0).text)
}

// baseType parses a type up to its first star.
func (p *parser) baseType() cType {
	p.skipQualifiers()
	if p.atWordOf(typeKeywords) {
		return p.keywordType()
	}

	word := p.word()
	switch {
	case isTypeof(word):
		return p.operandType()
	case slices.Contains(tagKeywords, word):
		p.word()
		return cType{}
	}

	if spelled, ok := typedefs[word]; ok {
		word = spelled
	}

	// Names such as s32, int64_t and short are signed.
	bare := strings.TrimPrefix(word, "__")
	hasSignedName := strings.HasPrefix(bare, "s") || strings.HasPrefix(bare, "int")
	signed := (hasSignedName && bare != "size_t") || bare == "long" || bare == "pid_t"
	return cType{
		integer: integer{size: sizeOf(word, p.machine.longSize), signed: signed},
		boolean: word == "bool",
	}
}

// keywordType parses a type such as "long unsigned int".
func (p *parser) keywordType() cType {
	count := map[string]int{}
	for p.atWordOf(typeKeywords) {
		count[p.next().text]++
	}

	t := integer{size: intSize, signed: count["unsigned"] == 0}
	switch {
	case count["void"] > 0:
		return cType{}
	case count["char"] > 0:
		t = integer{size: 1, signed: count["signed"] > 0}
	case count["short"] > 0:
		t.size = 2
	case count["long"] == 1:
		t.size = p.machine.longSize
	case count["long"] > 1:
		t.size = longLongSize
	}
	return cType{integer: t}
}

// operandType parses the operand of typeof.
func (p *parser) operandType() cType {
	if !p.atCast() {
		return p.unary().typ
	}
	return p.parenthesizedType()
}

func (p *parser) parenthesizedType() cType {
	defer p.leave()
	if !p.enter() {
		return cType{}
	}

	p.expect("(")
	t := p.typeName()
	p.expect(")")
	return t
}

// sizeof parses the operand of sizeof.
func (p *parser) sizeof() *node {
	var size int
	if p.peek(0).is("(") && isTypeWord(p.peek(1).text) {
		size = p.parenthesizedType().size
	} else {
		operand := p.unary()
		size = operand.typ.size
		if operand.op == opField {
			size = operand.field.Size
		}
	}

	if size == 0 {
		return p.unknown()
	}
	return constant(uint64(size), unsignedType(p.machine.longSize))
}
