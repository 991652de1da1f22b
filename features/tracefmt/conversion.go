package tracefmt

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// A conversion is a piece of the format string: plain text, and the % specification after it.
type conversion struct {
	text string
	verb byte // 0 if there is only text

	flags            string // of "-+ #0"
	width, precision *node  // nil if there is none
	size             int    // of the integer that the length modifier names
	extension        string // the letters after %p
	argument         *node
}

func (c *conversion) hasFlag(flag byte) bool { return strings.IndexByte(c.flags, flag) >= 0 }

// compile turns a print format into its conversions.
func compile(f *Format, m *machine) ([]conversion, error) {
	if len(f.PrintFmt) > maxSourceSize {
		return nil, errors.New("the print format is too long")
	}
	if m.longSize != intSize && m.longSize != longLongSize {
		return nil, errors.New("a long has neither 4 nor 8 bytes")
	}
	tokens, err := tokenize(f.PrintFmt)
	if err != nil {
		return nil, err
	}

	p := parser{machine: m, tokens: tokens, fields: map[string]*Field{}}
	for i := range slices.Backward(f.Fields) { // so that the first of a name wins
		p.fields[f.Fields[i].Name] = &f.Fields[i]
	}

	var conversions []conversion
	rest := p.stringLiteral()
	for rest != "" && p.err == nil {
		var c conversion
		c, rest = p.conversion(rest)
		conversions = append(conversions, c)
	}

	// printf ignores arguments that are left over.
	if len(p.tokens) > 0 {
		p.expect(",")
	}
	return conversions, p.err
}

// conversion parses the first conversion of a format string, with the arguments that it takes.
func (p *parser) conversion(format string) (c conversion, rest string) {
	text, rest, found := strings.Cut(format, "%")
	c.text = text
	if !found {
		return c, ""
	}
	if strings.HasPrefix(rest, "%") {
		c.text += "%"
		return c, rest[1:]
	}

	c.flags, rest = cutAny(rest, "-+ #0")
	c.width, rest = p.widthOrPrecision(rest)
	if strings.HasPrefix(rest, ".") {
		c.precision, rest = p.widthOrPrecision(rest[1:])
		if c.precision == nil {
			c.precision = intConstant(0)
		}
	}

	modifier, rest := cutAny(rest, "hlLzZtjq")
	c.size = p.modifiedSize(modifier)
	if rest == "" || !strings.Contains("diuxXocsp", rest[:1]) {
		p.fail("unknown conversion", rest)
		return c, ""
	}
	c.verb = rest[0]
	rest = rest[1:]

	if c.verb == 'p' {
		c.extension = rest[:prefixSize(rest, isAlphanumeric)]
		rest = rest[len(c.extension):]
	}
	if strings.HasPrefix(c.extension, "h") && c.width == nil {
		c.width = intConstant(1) // the width of %ph is its number of bytes
	}
	c.argument = p.nextArgument()
	return c, rest
}

// cutAny splits off the bytes at the start of text that are in set.
func cutAny(text, set string) (prefix, rest string) {
	rest = strings.TrimLeft(text, set)
	return text[:len(text)-len(rest)], rest
}

func (p *parser) nextArgument() *node {
	p.expect(",")
	return p.expression()
}

// widthOrPrecision parses digits, or a star that takes an argument. n is nil if there is neither.
func (p *parser) widthOrPrecision(format string) (n *node, rest string) {
	if strings.HasPrefix(format, "*") {
		return p.cast(p.nextArgument(), intType), format[1:]
	}

	digits, rest := cutAny(format, "0123456789")
	if digits == "" {
		return nil, rest
	}
	number, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return p.fail("bad width", digits), rest
	}
	return intConstant(number), rest
}

// modifiedSize returns the size of the integer that a length modifier such as "ll" stands for.
func (p *parser) modifiedSize(modifier string) int {
	switch modifier {
	case "hh":
		return 1
	case "h":
		return 2
	case "":
		return intSize
	case "l", "z", "Z", "t":
		return p.machine.longSize
	}
	return longLongSize
}

// A layout is the width and the precision of a conversion for one sample.
type layout struct {
	width     int
	precision int // negative if there is none
	alignLeft bool
}

func (e *evaluator) layoutOf(c *conversion) layout {
	var width int64
	if c.width != nil {
		width = int64(e.number(c.width))
	}
	precision := int64(-1)
	if c.precision != nil {
		precision = int64(e.number(c.precision))
	}

	// Anything above the limit on output fails in the same way.
	return layout{
		width:     int(min(max(width, -width), maxOutput+1)),
		precision: int(min(precision, maxOutput+1)),
		alignLeft: width < 0 || c.hasFlag('-'),
	}
}

// convert prints one conversion.
func (e *evaluator) convert(c *conversion, kernel Names) {
	e.out = append(e.out, c.text...)
	if c.verb == 0 {
		return
	}

	start := len(e.out)
	l := e.layoutOf(c)
	v := e.evaluate(c.argument)
	if c.verb == 'p' {
		e.printPointer(c.extension, l.width, v, start, kernel)
		return // perf does not pad these
	}

	e.out = e.out[:start]
	switch c.verb {
	case 's':
		e.printString(v, l.precision)
	case 'c':
		// Formats print a NUL to end a text, or for nothing.
		if byte(v.bits) != 0 {
			e.out = append(e.out, byte(v.bits))
		}
	default:
		e.printInteger(c, l, v)
	}

	padAt := start
	if l.alignLeft {
		padAt = len(e.out)
	}
	e.out = insertPadding(e.out, padAt, start+l.width-len(e.out), ' ')
}

// printString prints a text, or for an address the kernel's constant there, or else the address.
func (e *evaluator) printString(v operand, precision int) {
	start := len(e.out)
	if v.hasBytes {
		e.out = append(e.out, e.cString(v.bytes)...)
	} else if text, ok := e.machine.constants()[v.bits]; ok {
		e.out = append(e.out, text...)
	} else {
		e.out = strconv.AppendUint(e.out, v.bits, 16)
		return
	}

	if precision >= 0 {
		e.out = e.out[:min(len(e.out), start+precision)]
	}
}

// printInteger prints the sign or prefix and the digits. convert adds the spaces around them.
func (e *evaluator) printInteger(c *conversion, l layout, v operand) {
	if v.hasBytes {
		e.fail() // the address of the sample in the kernel's buffer is not known
		return
	}

	// An argument that is narrower than the conversion is passed with its upper half clear.
	t := integer{size: c.size, signed: c.verb == 'd' || c.verb == 'i'}
	n := t.wrap(c.argument.typ.promoted().unsigned(v.bits))

	start := len(e.out)
	base := 10
	switch {
	case t.signed && int64(n) < 0:
		e.out = append(e.out, '-')
		n = -n
	case t.signed && c.hasFlag('+'):
		e.out = append(e.out, '+')
	case t.signed && c.hasFlag(' '):
		e.out = append(e.out, ' ')
	case c.verb == 'o':
		base = 8
	case c.verb == 'x' || c.verb == 'X':
		base = 16
		if c.hasFlag('#') && n != 0 {
			e.out = append(e.out, "0x"...)
		}
	}

	firstDigit := len(e.out)
	if n != 0 || l.precision != 0 {
		e.out = appendDigits(e.out, n, base, l.precision)
	}
	startsWithZero := len(e.out) > firstDigit && e.out[firstDigit] == '0'
	if c.verb == 'o' && c.hasFlag('#') && !startsWithZero {
		e.out = insertPadding(e.out, firstDigit, 1, '0')
	}
	if c.hasFlag('0') && !l.alignLeft && l.precision < 0 {
		e.out = insertPadding(e.out, firstDigit, start+l.width-len(e.out), '0')
	}
	if c.verb == 'X' {
		toUpper(e.out[start:])
	}
}

// appendDigits appends n with zeros before it, so that it has at least count digits.
func appendDigits(dst []byte, n uint64, base, count int) []byte {
	start := len(dst)
	dst = strconv.AppendUint(dst, n, base)
	return insertPadding(dst, start, max(count, 0)-(len(dst)-start), '0')
}

// insertPadding inserts count bytes at an offset of b, or none if count is negative.
func insertPadding(b []byte, at, count int, padding byte) []byte {
	if count <= 0 {
		return b
	}

	b = slices.Grow(b, count)[:len(b)+count]
	copy(b[at+count:], b[at:])
	for i := range count {
		b[at+i] = padding
	}
	return b
}

func toUpper(b []byte) {
	for i, c := range b {
		if 'a' <= c && c <= 'z' {
			b[i] = c - 'a' + 'A'
		}
	}
}
