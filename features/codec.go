package features

import "github.com/goperfdata/go-perfdata/internal/wire"

// A codec is a wire.Codec with the CPU counts that two layouts depend on.
type codec struct {
	wire.Codec
	cpus NrCPUs
}

// items is a list of objects of at least size bytes each, after a 32-bit count.
func items[T any](c *codec, name string, p *[]T, size int, layout func(*T)) {
	itemsOf(c, name, p, c.Count(name, 4, len(*p)), size, layout)
}

func itemsOf[T any](c *codec, name string, p *[]T, n uint64, size int, layout func(*T)) {
	for i := range wire.List(&c.Codec, name, p, n, size) {
		c.Item(i)
		layout(&(*p)[i])
	}
	c.EndItems(len(*p))
}
