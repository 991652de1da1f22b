package textform

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/goperfdata/go-perfdata/internal/text"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

// An object is a JSON object that is being rewritten. It keeps unknown and
// repeated keys, so that the parser which gets the result reports them.
type object []wire.Member

// parseObject splits a valid JSON value. Anything but an object has no members.
func parseObject(value []byte) object {
	if !isObject(value) {
		return nil
	}
	return wire.Members(value)
}

func isObject(value []byte) bool { return bytes.HasPrefix(value, []byte("{")) }

func isList(value []byte) bool { return bytes.HasPrefix(value, []byte("[")) }

func (o object) index(key string) int {
	return slices.IndexFunc(o, func(m wire.Member) bool { return m.Key == key })
}

// get returns the value of a key, or nil if it is missing or null.
func (o object) get(key string) []byte {
	i := o.index(key)
	if i < 0 || string(o[i].Value) == "null" {
		return nil
	}
	return o[i].Value
}

func (o object) has(key string) bool { return o.get(key) != nil }

// number returns the integer under a key. It is 0 for a bad one, which the parser of the whole line reports.
func (o object) number(key string) uint64 {
	c := wire.Parser(object{{Key: key, Value: o.get(key)}}.json(), nil)
	var n uint64
	c.U64(key, &n)
	return n
}

func (o *object) set(key string, value []byte) {
	if i := o.index(key); i >= 0 {
		(*o)[i].Value = value
		return
	}
	*o = append(*o, wire.Member{Key: key, Value: value})
}

func (o *object) setNumber(key string, n uint64) { o.set(key, fmt.Append(nil, n)) }

func (o *object) remove(key string) {
	if i := o.index(key); i >= 0 {
		*o = slices.Delete(*o, i, i+1)
	}
}

// json joins the members that have a value.
func (o object) json() []byte {
	b := []byte{'{'}
	for _, m := range o {
		if m.Value == nil {
			continue
		}
		if len(b) > 1 {
			b = append(b, ',')
		}
		b = text.Quote(b, m.Key)
		b = append(b, ':')
		b = append(b, m.Value...)
	}
	return append(b, '}')
}

// joinList makes a JSON list of values.
func joinList(values [][]byte) []byte {
	return fmt.Appendf(nil, "[%s]", bytes.Join(values, []byte(",")))
}
