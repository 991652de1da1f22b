package features

import "github.com/goperfdata/go-perfdata/internal/wire"

// A codec is a wire.Codec with the CPU counts that two layouts depend on.
type codec struct {
	wire.Codec
	cpus NrCPUs // set only for decoding; zero if NRCPUS is missing or damaged
}

// The fewest bytes that a field of variable size takes. A layout adds them up for the items of a list,
// so that a count which the section has no room for is refused before anything is allocated.
const (
	minStr  = 4 // its length
	minList = 4 // its count
)

// pipePadding is the alignment that a pipe pads each feature to. Fewer bytes than this are no field.
const pipePadding = 8

// section runs the layout of a whole section: the fields of f, then whatever follows them.
func (c *codec) section(f Feature) {
	f.layout(c)
	c.trailing()
}

// trailing runs the bytes after the last field of a section.
func (c *codec) trailing() { c.Pad("trailing", 1) }

// emptySection reports whether a section has no bytes where its writer owed it a length of 0.
// Patching keeps such a section empty for as long as length, that of the value, is 0.
func (c *codec) emptySection(length int) bool {
	return c.Omitted("empty", len(c.Left()) == 0, length)
}

// peek returns the integer of size bytes that lies skip bytes ahead, without moving on.
// It returns false if the section ends first, or if c is not decoding.
func (c *codec) peek(skip, size int) (uint64, bool) {
	left := c.Left()
	if len(left) < skip+size {
		return 0, false
	}
	return wire.Load(left[skip:skip+size], c.Big()), true
}

// items is a list of objects of at least minSize bytes each, after a 32-bit count.
func items[T any](c *codec, name string, list *[]T, minSize int, layout func(*T)) {
	count := c.Count(name, 4, len(*list))
	itemsOf(c, name, list, count, minSize, layout)
}

// itemsOf is [items] for a list whose count comes from elsewhere.
func itemsOf[T any](c *codec, name string, list *[]T, count uint64, minSize int, layout func(*T)) {
	for i := range wire.List(&c.Codec, name, list, count, minSize) {
		c.Item(i)
		layout(&(*list)[i])
	}
	c.EndItems(len(*list))
}
