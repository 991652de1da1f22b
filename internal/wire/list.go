package wire

import (
	"fmt"
	"slices"
)

// List opens a list of n elements, each at least size bytes on the wire, and
// returns the elements to run the layout on. Close it with EndList, or with
// EndItems if the elements are objects. The capacity of *p is reused.
func List[S ~[]T, T any](c *Codec, name string, p *S, n uint64, size int) S {
	switch c.mode {
	case decoding:
		if left := uint64(len(c.buf) - c.off); n > left || n*uint64(size) > left {
			c.Fail(name, fmt.Errorf("%w: %d entries in %d bytes", ErrTruncated, n, left))
			n = 0
		}
		*p = slices.Grow((*p)[:0], int(n))[:n]
	case encoding:
		if uint64(len(*p)) != n {
			c.Invalid(name, fmt.Sprintf("has %d entries, needs %d", len(*p), n))
		}
	case printing:
		c.nest(name, '[')
	case parsing:
		*p = nil
		if n := c.open(name, c.member(name), '['); n > 0 {
			*p = make(S, n)
		}
	}
	return *p
}

// Counted is a List after its own count of countSize bytes.
func Counted[S ~[]T, T any](c *Codec, name string, p *S, countSize, size int) S {
	return List(c, name, p, c.Count(name, countSize, len(*p)), size)
}

// Fit returns how many elements of size bytes a list that runs to the end has:
// as many as fit when decoding, and otherwise n.
func (c *Codec) Fit(size, n int) uint64 {
	if c.mode == decoding {
		n = len(c.Left()) / size
	}
	return uint64(n)
}

// Repeated runs layout on each element of a list of objects that has no count
// and ends with the input. layout must consume at least one byte.
func Repeated[S ~[]T, T any](c *Codec, name string, p *S, layout func(*T)) {
	if c.mode == decoding {
		for *p = nil; len(c.Left()) > 0; {
			*p = append(*p, *new(T))
			layout(&(*p)[len(*p)-1])
		}
		if c.failure != nil && len(*p) > 0 {
			*p = (*p)[:len(*p)-1]
		}
		return
	}
	for i := range List(c, name, p, uint64(len(*p)), 0) {
		c.Item(i)
		layout(&(*p)[i])
	}
	c.EndItems(len(*p))
}

// Item starts element i of a list of objects, and ends the one before it.
func (c *Codec) Item(i int) {
	if !c.Binary() {
		c.item(i)
	}
}

func (c *Codec) item(i int) {
	if i > 0 {
		c.EndObject()
	}
	c.Object("")
}

// EndItems closes a list of n objects.
func (c *Codec) EndItems(n int) {
	if n > 0 {
		c.EndObject()
	}
	c.EndList()
}

// EndList closes a list of plain values.
func (c *Codec) EndList() { c.end(']') }

// Object opens a named group of fields. It has no bytes of its own.
func (c *Codec) Object(name string) {
	switch c.mode {
	case printing:
		c.nest(name, '{')
	case parsing:
		c.open(name, c.member(name), '{')
	}
}

// EndObject closes what Object opened.
func (c *Codec) EndObject() { c.end('}') }

func (c *Codec) end(bracket byte) {
	switch c.mode {
	case printing:
		c.buf, c.follow = append(c.buf, bracket), true
		c.lists >>= 1
	case parsing:
		c.close()
	}
}

// U64s is a list of n numbers.
func (c *Codec) U64s(name string, p *[]uint64, n uint64) { c.words(name, p, n, decimal) }

// Hexes is a list of n addresses or masks.
func (c *Codec) Hexes(name string, p *[]uint64, n uint64) { c.words(name, p, n, hexadecimal) }

func (c *Codec) words(name string, p *[]uint64, n uint64, how notation) {
	s := List(c, name, p, n, 8)
	switch {
	case c.mode == decoding && !c.big:
		CopyWords(s, c.take(name, 8*uint64(len(s))))
	case c.mode == encoding && !c.big:
		c.buf = AppendWords(c.buf, s)
	default:
		for i := range s {
			integer(c, name, &s[i], 8, how)
		}
	}
	c.EndList()
}

// Integers is a list of n numbers of size bytes each.
func Integers[T Unsigned](c *Codec, name string, p *[]T, n uint64, size int) {
	for i := range List(c, name, p, n, size) {
		integer(c, name, &(*p)[i], size, decimal)
	}
	c.EndList()
}

// Strs is a counted list of length-prefixed strings.
func (c *Codec) Strs(name string, p *[]string) {
	for i := range Counted(c, name, p, 4, 4) {
		c.Str(name, &(*p)[i])
	}
	c.EndList()
}

// A Frame is a part of a layout that starts with its own size.
type Frame struct {
	at, width, counted int
	outer              uint64
}

// Frame starts such a part. The size has width bytes and also covers counted
// bytes before the part. While decoding, the input ends where the part does.
func (c *Codec) Frame(name string, width, counted int) Frame {
	size := c.Count(name, width, 0)
	return Frame{len(c.buf), width, counted, c.Limit(name, uint64(c.off)+size-uint64(counted))}
}

// EndFrame ends the part. Bytes of it that are left are slack.
func (c *Codec) EndFrame(f Frame) {
	c.Pad("unused", 1)
	c.Limit("size", f.outer)
	if c.mode == encoding {
		size := uint64(len(c.buf) - f.at + f.counted)
		if size>>(8*f.width) != 0 {
			c.Invalid("size", fmt.Sprintf("%d does not fit in %d bytes", size, f.width))
		}
		Store(c.buf[f.at-f.width:f.at], size, c.big)
	}
}
