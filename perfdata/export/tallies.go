package export

// The sizes of a tallyTable, in slots. Both are powers of two.
const (
	minTallySlots = 1 << 13
	maxTallySlots = 1 << 19
)

// A tallyKey stands for a callchain in a context. Comparing the chains themselves
// would spend most of the time in cache misses, and two randomly keyed hashes of
// 64 bits do not collide.
type tallyKey struct {
	index uint64 // also chooses the slot
	check uint64
}

// A tally counts the samples with one key, which all belong to one entry.
type tally struct {
	key     tallyKey
	entry   *entry // nil in a free slot
	samples uint64
	period  uint64
	squares float64
}

// A tallyTable is a hash table that has the counts in its slots, so that a sample
// costs one cache miss. A key whose slot is taken goes to the next free one, and
// the table is never more than half full.
type tallyTable struct {
	slots []tally
	used  int
	sink  uint64 // keeps the compiler from dropping the loads of warm
}

// reserve makes room for n more keys, where n is at most the size of a batch.
// At its largest, the table is flushed and starts over instead of growing.
func (t *tallyTable) reserve(n int) {
	switch {
	case 2*(t.used+n) <= len(t.slots):
		// There is room.
	case len(t.slots) == maxTallySlots:
		t.flush()
	default:
		t.grow()
	}
}

// grow doubles the table.
func (t *tallyTable) grow() {
	old := t.slots
	t.slots = make([]tally, max(2*len(old), minTallySlots))
	t.used = 0

	for _, slot := range old {
		if slot.entry != nil {
			*t.find(slot.key) = slot
		}
	}
}

// slot returns the slot at an index, which wraps around.
func (t *tallyTable) slot(index uint64) *tally {
	return &t.slots[index&uint64(len(t.slots)-1)]
}

// warm loads the slot that find will start at into the processor's cache.
func (t *tallyTable) warm(key tallyKey) {
	t.sink += t.slot(key.index).samples
}

// find returns the tally of a key. If that has no entry it is new, and the
// caller must give it one before the next call.
func (t *tallyTable) find(key tallyKey) *tally {
	for i := key.index; ; i++ {
		slot := t.slot(i)
		if slot.entry == nil {
			slot.key = key
			t.used++
		}
		if slot.key == key {
			return slot
		}
	}
}

// flush adds the counts to their entries and empties the table.
func (t *tallyTable) flush() {
	for i := range t.slots {
		slot := &t.slots[i]
		if slot.entry != nil {
			slot.entry.samples += slot.samples
			slot.entry.period += slot.period
			slot.entry.squares += slot.squares
		}
	}

	clear(t.slots)
	t.used = 0
}
