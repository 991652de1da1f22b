package debuginfo

import (
	"cmp"
	"math"
	"slices"
)

// maxAttributes limits the attributes of one entry. Compilers write about 20 at most.
const maxAttributes = 255

// An abbrev is the layout that entries with one code share.
// A large program has hundreds of thousands, so its fields are small.
type abbrev struct {
	code        uint32
	first       uint32 // its fields in those of the table
	count       uint8
	hasChildren bool
	hasCode     bool // it has an attribute for addresses
	hasSibling  bool
	tag         tag
	size        int16 // of all values together, or variableSize
}

// A field is one attribute of a layout.
type field struct {
	attribute attribute
	form      form
	constant  int32 // the value of formImplicitConst; lines and file numbers fit
}

// An abbrevTable has the layouts of a unit, sorted by code.
type abbrevTable struct {
	abbrevs []abbrev
	fields  []field
}

// An abbrevKey identifies a table. After dwz, many units share one.
type abbrevKey struct {
	offset uint64
	format format
}

func (f *file) readAbbrevs(key abbrevKey) (*abbrevTable, error) {
	// Most tables fit these, and so are allocated once, at their exact size.
	abbrevs := make([]abbrev, 0, 256)
	fields := make([]field, 0, 2048)

	c := f.abbrev.at(key.offset)
	for c.more() {
		code := c.uleb()
		if code == 0 {
			break
		}

		a := abbrev{code: uint32(code), first: uint32(len(fields))}
		a.tag = tag(c.uleb())
		a.hasChildren = c.byte() != 0
		for {
			next := readField(&c)
			if next.attribute == 0 && next.form == 0 {
				break
			}
			if a.count == maxAttributes {
				c.fail("too many attributes")
			}
			a.add(next, key.format)
			fields = append(fields, next)
		}
		abbrevs = append(abbrevs, a)
		f.budget.spend(&c, 1+int(a.count))
	}
	if c.err != nil {
		return nil, c.err
	}

	table := &abbrevTable{abbrevs: slices.Clone(abbrevs), fields: slices.Clone(fields)}
	slices.SortFunc(table.abbrevs, func(a, b abbrev) int { return cmp.Compare(a.code, b.code) })
	return table, nil
}

func readField(c *cursor) field {
	var f field
	f.attribute = attribute(c.uleb())
	f.form = form(c.uleb())
	if f.form == formImplicitConst {
		f.constant = int32(c.sleb())
	}
	return f
}

func (a *abbrev) add(f field, in format) {
	a.count++
	switch f.attribute {
	case attrHighPC, attrRanges:
		a.hasCode = true
	case attrSibling:
		a.hasSibling = true
	}

	size := in.size(f.form)
	if size == variableSize || a.size == variableSize {
		a.size = variableSize
	} else {
		a.size += int16(size)
	}
}

// next reads the code that starts an entry. It returns nil at the end of a list of children, and on failure.
func (t *abbrevTable) next(c *cursor) *abbrev {
	code := c.uleb()
	if code == 0 {
		return nil
	}

	// Compilers count from 1.
	if code <= uint64(len(t.abbrevs)) && uint64(t.abbrevs[code-1].code) == code {
		return &t.abbrevs[code-1]
	}

	i, found := slices.BinarySearchFunc(t.abbrevs, uint32(code), func(a abbrev, code uint32) int {
		return cmp.Compare(a.code, code)
	})
	if !found || code > math.MaxUint32 {
		c.fail("unknown abbreviation")
		return nil
	}
	return &t.abbrevs[i]
}

func (t *abbrevTable) fieldsOf(a *abbrev) []field {
	return t.fields[a.first:][:a.count]
}

func (f field) read(c *cursor, in format) value {
	if f.form == formImplicitConst {
		return value{form: f.form, number: uint64(f.constant)}
	}
	return c.value(in, f.form)
}
