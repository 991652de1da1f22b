package wire

import (
	"encoding/json"
	"fmt"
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
	if len(b) < 8 || Zero(b[4:8]) {
		return 64
	}
	return Load(b[4:8], big)
}

// Attr runs an attr inside another layout. It has size bytes when decoding.
// A size field that says otherwise, such as 0 for 64, is kept as slack.
func Attr[O ~uint8](c *Codec, v Embedded[O], size uint64) {
	const name = "attr"
	start := len(c.buf)
	var slot []byte
	var order O
	if c.big {
		order = 1
	}
	var err error
	switch c.mode {
	case decoding:
		if slot = c.take(name, size); c.failure == nil {
			err = v.Decode(slot, order)
		}
	case encoding:
		c.buf, err = v.Append(c.buf, order)
	case parsing:
		if b := c.member(name); b != nil {
			err = v.UnmarshalJSON(b)
		}
	case printing:
		c.key(name)
		if c.style == Plain {
			c.buf = append(append(append(c.buf, '{'), v.String()...), '}')
			break
		}
		var b []byte
		b, err = v.MarshalJSON()
		c.buf = append(c.buf, b...)
	}
	if err != nil {
		c.Fail(c.path(name), err)
	}
	if c.failure != nil {
		return
	}
	if _, ok := c.stray("attr_size_0", 0, nil, len(slot) > 0 && Zero(slot[4:8])); ok && len(c.buf)-start == 64 {
		clear(c.buf[start+4 : start+8])
	}
	at, claimed := len(c.buf)-start, []byte(nil)
	if c.mode == decoding {
		at, claimed = len(slot), slot[4:8]
	}
	if data, ok := c.stray("attr_size", at, claimed, AttrSize(slot, c.big) > size); ok {
		copy(c.buf[start+4:start+8], data)
	}
}
