// Package fibhash is Fibonacci hashing, for the tables of a fixed size that the hot paths use as caches.
package fibhash

// goldenRatio is 2^64 divided by the golden ratio. The top bits of a product with it spread nearby numbers evenly.
const goldenRatio = 0x9e3779b97f4a7c15

// Slot returns the index of a key in a table of 1<<bits slots.
func Slot(key uint64, bits uint) uint64 { return (key * goldenRatio) >> (64 - bits) }
