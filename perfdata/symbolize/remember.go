package symbolize

import "github.com/goperfdata/go-perfdata/internal/fibhash"

// freelyCachedFrames is the size up to which the cache takes every frame.
const freelyCachedFrames = 1 << 12

// remember caches the locations of a frame, unless that is likely to be a waste.
//
// Most addresses of a large program are looked up only once, and all are if the caller has a table of its own.
// Caching one costs about as much as finding its symbol, so it waits for the second time. Lines cost far more.
func (z *Symbolizer) remember(key cacheKey, locations []Location) {
	isWorthIt := z.opts.Lines || len(z.cache) < freelyCachedFrames || z.seen.add(key.offset)
	if !isWorthIt {
		return
	}

	if len(z.cache) == maxCachedFrames {
		clear(z.cache)
	}
	z.cache[key] = locations
}

const seenFilterBits = 16

// A seenFilter remembers recent offsets. Each can only be in the slot that it hashes to, and replaces what was there.
type seenFilter struct{ slots []uint32 }

// add notes an offset, and reports whether it was there. An answer may be wrong either way.
func (f *seenFilter) add(offset uint64) bool {
	if f.slots == nil {
		f.slots = make([]uint32, 1<<seenFilterBits)
	}
	last := &f.slots[fibhash.Slot(offset, seenFilterBits)]
	found := *last == uint32(offset)
	*last = uint32(offset)
	return found
}
