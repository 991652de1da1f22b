// Package placecache remembers a number for each of the places in code that were met recently.
//
// A long recording keeps meeting addresses that it has not met before, most of them only once. A table of
// all of them would grow with the samples. This one has a fixed size, and forgets what is seldom asked for.
package placecache

import "github.com/goperfdata/go-perfdata/internal/fibhash"

// A cache has 2^setBits sets of slotsInSet slots. That is 131,072 slots in 2 MiB.
const (
	setBits    = 15
	slotsInSet = 4 // they fill one line of the processor's cache

	// Capacity is the most places that a Cache holds.
	Capacity = slotsInSet << setBits
)

// A Key is a place: an offset in some file or address space.
type Key struct {
	Offset uint64
	Group  uint32 // the caller's number for what the offset is in
}

// A Cache maps keys to numbers other than 0. The zero value is empty, and takes no memory until the first Put.
//
// A key can only be in the one set that it hashes to. A new key goes to the front of its set and pushes the
// last one out, and a key that is found moves one slot forward. So a lookup costs the same however
// a recording chooses its addresses, and the same calls always have the same results.
type Cache struct {
	sets *[1 << setBits]set
}

type set [slotsInSet]slot

// A slot has the fields of a key without its padding, so that it takes 16 bytes.
type slot struct {
	offset uint64
	group  uint32
	number uint32 // 0 if the slot is free
}

func (s *slot) holds(key Key) bool { return s.offset == key.Offset && s.group == key.Group }

func (c *Cache) setOf(key Key) *set {
	return &c.sets[fibhash.Slot(key.Offset+uint64(key.Group)<<32, setBits)]
}

// Get returns the number of a key, or 0 if the cache never had it or has forgotten it.
func (c *Cache) Get(key Key) uint32 {
	if c.sets == nil {
		return 0
	}

	slots := c.setOf(key)
	if slots[0].holds(key) {
		return slots[0].number
	}
	for i := 1; i < slotsInSet; i++ {
		if slots[i].holds(key) && slots[i].number != 0 {
			slots[i-1], slots[i] = slots[i], slots[i-1]
			return slots[i-1].number
		}
	}
	return 0
}

// Put sets the number of a key.
func (c *Cache) Put(key Key, number uint32) {
	if c.sets == nil {
		c.sets = new([1 << setBits]set)
	}

	slots := c.setOf(key)
	for i := range slots {
		if slots[i].holds(key) && slots[i].number != 0 {
			slots[i].number = number
			return
		}
	}

	copy(slots[1:], slots[:])
	slots[0] = slot{offset: key.Offset, group: key.Group, number: number}
}

// Clear forgets all keys, and keeps the memory.
func (c *Cache) Clear() {
	if c.sets != nil {
		clear(c.sets[:])
	}
}
