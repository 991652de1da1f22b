package debuginfo

import "fmt"

// A format is what decides the sizes of values in a unit or a line table.
type format struct {
	version     int
	addressSize int
	offsetSize  int
}

func (f format) check(c *cursor) {
	if f.version < 2 || f.version > 5 {
		c.fail(fmt.Sprintf("unknown version %d", f.version))
	}
	if f.addressSize != 4 && f.addressSize != 8 {
		c.fail(fmt.Sprintf("addresses of %d bytes", f.addressSize))
	}
}

// maxAddress has all the bits of an address set.
func (f format) maxAddress() uint64 { return 1<<(8*f.addressSize) - 1 }

// lengthSize is the size of the length that starts a unit or a table. 64-bit DWARF has a mark before it.
func (f format) lengthSize() uint64 {
	const markSize = 4

	if f.offsetSize == 8 {
		return markSize + 8
	}
	return 4
}

// variableSize stands for the size of what must be read to be skipped.
const variableSize = -1

// size returns how many bytes a value takes, or variableSize.
func (f format) size(of form) int {
	switch of {
	case formFlagPresent, formImplicitConst:
		return 0
	case formData1, formFlag, formRef1, formStrx1, formAddrx1:
		return 1
	case formData2, formRef2, formStrx2, formAddrx2:
		return 2
	case formStrx3, formAddrx3:
		return 3
	case formData4, formRef4, formRefSup4, formStrx4, formAddrx4:
		return 4
	case formData8, formRef8, formRefSig8, formRefSup8:
		return 8
	case formAddr:
		return f.addressSize
	case formStrp, formLineStrp, formSecOffset, formStrpSup, formGNURefAlt, formGNUStrpAlt:
		return f.offsetSize
	case formRefAddr:
		if f.version == 2 {
			return f.addressSize
		}
		return f.offsetSize
	}
	return variableSize
}

// A value is an attribute as it is stored. The zero value is that of an absent attribute.
type value struct {
	form   form
	number uint64 // for a string that is stored in place, its offset
}

func (v value) present() bool { return v.form != 0 }

// value reads one value. Blocks are skipped, since nothing here needs one.
func (c *cursor) value(f format, of form) value {
	for of == formIndirect {
		of = form(c.uleb())
	}

	v := value{form: of}
	switch of {
	case formUdata, formRefUdata, formStrx, formAddrx, formLoclistx, formRnglistx, formGNUAddrIndex, formGNUStrIndex:
		v.number = c.uleb()
	case formSdata:
		v.number = uint64(c.sleb())
	case formString:
		v.number = c.pos
		c.cstring()
	case formBlock, formExprloc:
		c.skip(c.uleb())
	case formBlock1:
		c.skip(c.uint(1))
	case formBlock2:
		c.skip(c.uint(2))
	case formBlock4:
		c.skip(c.uint(4))
	case formData16:
		c.skip(16)
	default:
		size := f.size(of)
		if size == variableSize {
			c.fail(fmt.Sprintf("unknown form %#x", uint16(of)))
			return value{}
		}
		v.number = c.uint(size)
	}
	return v
}

// isAddress tells an address from a constant.
func (v value) isAddress() bool {
	switch v.form {
	case formAddr, formAddrx, formAddrx1, formAddrx2, formAddrx3, formAddrx4, formGNUAddrIndex:
		return true
	}
	return false
}

// address returns the address that a value holds or points to.
func (u *unit) address(v value) (uint64, error) {
	if v.form == formAddr || !v.isAddress() {
		return v.number, nil
	}
	return u.indexedAddress(v.number)
}

func (u *unit) indexedAddress(index uint64) (uint64, error) {
	linked := u.linked()
	return linked.file.addr.element(linked.addrBase, index, u.addressSize)
}

// text returns a copy of the string of a value that was read from a section, or "" if it is absent.
func (u *unit) text(v value, from *section) (string, error) {
	switch v.form {
	case formString:
		return from.text(v.number)
	case formStrp:
		return u.file.str.text(v.number)
	case formLineStrp:
		return u.file.lineStr.text(v.number)
	case formStrx, formStrx1, formStrx2, formStrx3, formStrx4, formGNUStrIndex:
		offset, err := u.file.strOffsets.element(u.strOffsetsBase, v.number, u.offsetSize)
		if err != nil {
			return "", err
		}
		return u.file.str.text(offset)
	case formStrpSup, formGNUStrpAlt:
		shared, err := u.file.supplement()
		if err != nil {
			return "", err
		}
		return shared.str.text(v.number)
	}
	return "", nil
}

// follow returns the unit and the offset of the entry that a value refers to.
// The unit is nil for a reference to a type unit, which has no code.
func (u *unit) follow(v value) (*unit, uint64, error) {
	target := u.file
	switch v.form {
	case formRef1, formRef2, formRef4, formRef8, formRefUdata:
		return u, u.offset + v.number, nil
	case formRefAddr:
		if u.offset <= v.number && v.number < u.end {
			return u, v.number, nil
		}
	case formRefSup4, formRefSup8, formGNURefAlt:
		shared, err := u.file.supplement()
		if err != nil {
			return nil, 0, err
		}
		target = shared
	default:
		return nil, 0, nil
	}

	other, err := target.unitAround(v.number)
	return other, v.number, err
}
