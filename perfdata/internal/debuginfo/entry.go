package debuginfo

// An entry has the attributes that matter of a unit, a function or an inlined call.
type entry struct {
	lowPC, highPC, ranges value
	name, linkageName     value
	origin                value // the entry that describes this one further
	declLine              uint64

	callFile                            value
	callLine, callColumn, discriminator uint64
}

// readEntry reads the values that follow an entry's code.
func (u *unit) readEntry(c *cursor, a *abbrev) entry {
	var e entry
	for _, f := range u.abbrevs.fieldsOf(a) {
		e.set(f.attribute, f.read(c, u.format))
	}
	return e
}

func (e *entry) set(a attribute, v value) {
	switch a {
	case attrLowPC:
		e.lowPC = v
	case attrHighPC:
		e.highPC = v
	case attrRanges:
		e.ranges = v
	case attrName:
		e.name = v
	case attrLinkageName, attrMIPSLinkageName:
		e.linkageName = v
	case attrAbstractOrigin, attrSpecification:
		e.origin = v
	case attrDeclLine:
		e.declLine = v.number
	case attrCallFile:
		e.callFile = v
	case attrCallLine:
		e.callLine = v.number
	case attrCallColumn:
		e.callColumn = v.number
	case attrGNUDiscriminator:
		e.discriminator = v.number
	}
}

// entryAt reads the entry at an offset in the section.
func (u *unit) entryAt(offset uint64) (entry, error) {
	c := u.at(offset)
	a := u.abbrevs.next(&c)
	if a == nil || offset < u.firstEntry {
		c.fail("reference to no entry")
		return entry{}, c.err
	}

	e := u.readEntry(&c, a)
	return e, c.err
}

// skipEntry moves past the values that follow an entry's code. If the entry's children
// can have no code, and it says where they end, it moves past them too.
// It reports whether the entry's children come next.
func (u *unit) skipEntry(c *cursor, a *abbrev) bool {
	if a.hasSibling && u.holdsNoCode(a.tag) {
		return u.skipToSibling(c, a)
	}

	if a.size != variableSize {
		c.skip(uint64(a.size))
		return a.hasChildren
	}
	for _, f := range u.abbrevs.fieldsOf(a) {
		c.value(u.format, f.form)
	}
	return a.hasChildren
}

func (u *unit) skipToSibling(c *cursor, a *abbrev) bool {
	var sibling uint64
	for _, f := range u.abbrevs.fieldsOf(a) {
		v := c.value(u.format, f.form)
		if f.attribute == attrSibling && v.form != formRefAddr {
			sibling = u.offset + v.number
		}
	}

	if sibling < c.pos {
		return a.hasChildren
	}
	c.seek(sibling)
	return false
}

func (u *unit) holdsNoCode(t tag) bool {
	switch t {
	case tagArray, tagSubroutine, tagCallSite, tagGNUCallSite:
		return true
	case tagStructure, tagUnion, tagEnumeration:
		return u.isC // other languages have methods
	}
	return false
}

// describe fills in a function's names and first line, each from the first entry that has it.
// An inlined call refers to the function's definition, and that may refer to a declaration.
func (u *unit) describe(frame *Frame, e entry) error {
	const maxReferences = 16 // those of a damaged file may form a loop

	var problem firstError
	for range maxReferences {
		if frame.Name == "" {
			frame.Name = problem.text(u.text(e.name, &u.file.info))
		}
		if frame.Linkage == "" {
			frame.Linkage = problem.text(u.text(e.linkageName, &u.file.info))
		}
		if frame.StartLine == 0 {
			frame.StartLine = toInt(e.declLine)
		}

		next, offset, err := u.follow(e.origin)
		if next != nil {
			u = next
			e, err = u.entryAt(offset)
		}
		if next == nil || err != nil {
			problem.note(err)
			if frame.Linkage == "" {
				frame.Linkage = frame.Name
			}
			return problem.err
		}
	}
	return u.file.info.errorAt(u.offset, "references form a loop")
}
