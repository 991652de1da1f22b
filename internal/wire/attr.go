package wire

import (
	"encoding/json"
	"fmt"
)

const (
	// An attr states its size in the four bytes after its type.
	attrSizeStart = 4
	attrSizeEnd   = 8
	// firstAttrSize is the size of the first version of an attr, for which a size of 0 stands.
	firstAttrSize = 64
	// bigEndian is the value of header.BigEndian.
	bigEndian = 1
)

// Embedded is header.Attr, whose layout is private to its package. O is its byte order type, in which 1 is big-endian.
type Embedded[O ~uint8] interface {
	Decode(b []byte, order O) error
	Append(dst []byte, order O) ([]byte, error)
	json.Marshaler
	json.Unmarshaler
	fmt.Stringer
}

// AttrSize returns how many bytes the attr at the start of b claims to have.
func AttrSize(b []byte, big bool) uint64 {
	if len(b) < attrSizeEnd || Zero(attrSizeField(b)) {
		return firstAttrSize
	}
	return Load(attrSizeField(b), big)
}

func attrSizeField(attr []byte) []byte { return attr[attrSizeStart:attrSizeEnd] }

// Attr runs an attr inside another layout. It has size bytes when decoding.
// A size field that says otherwise, such as 0 for 64, is kept as slack.
func Attr[O ~uint8](c *Codec, v Embedded[O], size uint64) {
	const name = "attr"
	var order O
	if c.big {
		order = bigEndian
	}

	var attr []byte // its bytes in the input or in the output; text has none
	var err error
	switch c.mode {
	case decoding:
		attr = c.take(name, size)
		if c.failure == nil {
			err = v.Decode(attr, order)
		}
	case encoding:
		start := len(c.buf)
		c.buf, err = v.Append(c.buf, order)
		attr = c.buf[start:]
	case parsing:
		if object := c.member(name); object != nil {
			err = v.UnmarshalJSON(object)
		}
	case printing:
		err = printAttr(c, name, v)
	}

	if err != nil {
		c.Fail(pathIn(c.scopes, name), err)
	}
	if c.failure == nil {
		c.attrSizeSlack(attr)
	}
}

func printAttr[O ~uint8](c *Codec, name string, v Embedded[O]) error {
	c.key(name)
	if c.style == Plain {
		c.buf = append(c.buf, '{')
		c.buf = append(c.buf, v.String()...)
		c.buf = append(c.buf, '}')
		return nil
	}

	object, err := v.MarshalJSON()
	c.buf = append(c.buf, object...)
	return err
}

// attrSizeSlack runs the two ways in which the size field of attr can differ from its length.
// When encoding, it writes them into attr.
func (c *Codec) attrSizeSlack(attr []byte) {
	var field []byte
	if c.Binary() {
		field = attrSizeField(attr)
	}

	_, wasZero := c.slackSite("attr_size_0", 0, nil, Zero(field))
	if wasZero && len(attr) == firstAttrSize {
		clear(field)
	}

	overstated := AttrSize(attr, c.big) > uint64(len(attr))
	if claimed, ok := c.slackSite("attr_size", len(attr), field, overstated); ok {
		copy(field, claimed)
	}
}
