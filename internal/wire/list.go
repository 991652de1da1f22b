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
		// The first test keeps the product in the second from overflowing.
		left := uint64(len(c.buf) - c.off)
		if n > left || n*uint64(size) > left {
			c.Fail(name, fmt.Errorf("%w: %d entries in %d bytes", ErrTruncated, n, left))
			n = 0
		}
		room := slices.Grow((*p)[:0], int(n))
		*p = room[:n]
	case encoding:
		if uint64(len(*p)) != n {
			c.Invalid(name, fmt.Sprintf("has %d entries, needs %d", len(*p), n))
		}
	case printing:
		c.printOpening(name, '[')
	case parsing:
		*p = nil
		length := c.openScope(name, c.member(name), '[')
		if length > 0 {
			*p = make(S, length)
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
		decodeRepeated(c, p, layout)
		return
	}

	elements := List(c, name, p, uint64(len(*p)), 0)
	for i := range elements {
		c.Item(i)
		layout(&elements[i])
	}
	c.EndItems(len(elements))
}

func decodeRepeated[S ~[]T, T any](c *Codec, p *S, layout func(*T)) {
	*p = nil
	for len(c.Left()) > 0 {
		var zero T
		*p = append(*p, zero)
		last := len(*p) - 1
		layout(&(*p)[last])

		// The elements before a broken one are still good.
		if c.failure != nil {
			*p = (*p)[:last]
			return
		}
	}
}

// Item starts element i of a list of objects, and ends the one before it.
func (c *Codec) Item(i int) {
	if !c.Binary() {
		c.item(i)
	}
}

// item is apart from Item so that Item is inlined, and costs the binary modes no call.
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
		c.printOpening(name, '{')
	case parsing:
		c.openScope(name, c.member(name), '{')
	}
}

// EndObject closes what Object opened.
func (c *Codec) EndObject() { c.end('}') }

// end closes the innermost list or object.
func (c *Codec) end(bracket byte) {
	switch c.mode {
	case printing:
		c.buf = append(c.buf, bracket)
		c.needsSeparator = true
		c.openLists >>= 1
	case parsing:
		c.closeScope()
	}
}

// U64s is a list of n numbers.
func (c *Codec) U64s(name string, p *[]uint64, n uint64) { c.words(name, p, n, decimal) }

// Hexes is a list of n addresses or masks.
func (c *Codec) Hexes(name string, p *[]uint64, n uint64) { c.words(name, p, n, hexadecimal) }

// words runs a list of 64-bit words. Little-endian ones are moved all at once.
func (c *Codec) words(name string, p *[]uint64, n uint64, how notation) {
	words := List(c, name, p, n, 8)
	switch {
	case c.mode == decoding && !c.big:
		CopyWords(words, c.take(name, 8*uint64(len(words))))
	case c.mode == encoding && !c.big:
		c.buf = AppendWords(c.buf, words)
	default:
		for i := range words {
			integer(c, name, &words[i], 8, how)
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
	start    int    // encoding: where the part starts in the output, just after its size
	width    int    // of the size, in bytes
	counted  int    // bytes before the part that the size includes
	outerEnd uint64 // decoding: where the input ends outside the part
}

// Frame starts such a part. The size has width bytes and also covers counted
// bytes before the part. While decoding, the input ends where the part does.
func (c *Codec) Frame(name string, width, counted int) Frame {
	// The encoder writes a zero, which EndFrame replaces.
	size := c.Count(name, width, 0)

	frame := Frame{start: len(c.buf), width: width, counted: counted}
	end := uint64(c.off) + size - uint64(counted)
	frame.outerEnd = c.Limit(name, end)
	return frame
}

// EndFrame ends the part. Bytes of it that are left are slack.
func (c *Codec) EndFrame(f Frame) {
	c.Pad("unused", 1)
	c.Limit("size", f.outerEnd)
	if c.mode != encoding {
		return
	}

	size := uint64(len(c.buf) - f.start + f.counted)
	c.checkFits("size", size, f.width)
	Store(c.buf[f.start-f.width:f.start], size, c.big)
}
