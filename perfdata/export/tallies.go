package export

// A tallyKey stands for a callchain in a setting. Comparing the chains themselves would
// spend most of the time in cache misses, and two randomly keyed hashes of 64 bits do not collide.
type tallyKey struct{ a, b uint64 }

// A tally counts the samples with one key, which all belong to one entry.
type tally struct {
	key             tallyKey
	entry           *entry
	samples, period uint64
}

// tallies is a hash table with the counts in its slots, so that a sample costs one cache miss.
type tallies struct {
	slots   []tally
	used    int
	touched uint64
}

// reserve makes room for n more keys. At its largest, the table starts over instead of growing.
func (t *tallies) reserve(n int) {
	const least, most = 1 << 13, 1 << 19
	if 2*(t.used+n) <= len(t.slots) {
		return
	}
	if len(t.slots) == most {
		t.flush()
		return
	}
	old := t.slots
	t.slots, t.used = make([]tally, max(2*len(old), least)), 0
	for _, slot := range old {
		if slot.entry != nil {
			*t.find(slot.key) = slot
		}
	}
}

// warm loads the slot that find will start at.
func (t *tallies) warm(key tallyKey) { t.touched += t.slots[key.a&uint64(len(t.slots)-1)].samples }

// find returns the key's slot. The caller must give a new one its entry.
func (t *tallies) find(key tallyKey) *tally {
	for i := key.a; ; i++ {
		slot := &t.slots[i&uint64(len(t.slots)-1)]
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
func (t *tallies) flush() {
	for i := range t.slots {
		if slot := &t.slots[i]; slot.entry != nil {
			slot.entry.samples += slot.samples
			slot.entry.period += slot.period
		}
	}
	clear(t.slots)
	t.used = 0
}
