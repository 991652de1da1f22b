package unwind

import "math/rand/v2"

// goldenRatio spreads a number that is multiplied by it over the upper bits.
const goldenRatio = 0x9e3779b97f4a7c15

// The bounds on a ruleCache. At the larger, its slots take 4 MiB.
const (
	minRuleSlots = 1 << 10
	maxRuleSlots = 1 << 18

	maxDistinctRules = 1 << 15
)

// A ruleKey has no address, so a rule serves every process that maps the file, and no change of maps outdates it.
type ruleKey struct {
	offset uint64
	tag    uint32 // twice the id of the module, plus 1 for a return address
}

func keyOf(mod *module, at place) ruleKey {
	key := ruleKey{offset: at.offset, tag: 2 * mod.id}
	if at.isReturn {
		key.tag++
	}
	return key
}

// A ruleCache is a hash table with linear probing, since a lookup is most of the work for a frame.
// It doubles as it fills, and starts over when it is full at its largest.
//
// The many addresses of a program have only some hundreds of distinct rules. Each is kept
// once, so they stay in the processor's cache, and the slots need no pointers.
type ruleCache struct {
	slots []ruleSlot // a power of two of them
	used  int
	salt  uint64 // keeps a recording from choosing addresses that collide

	rules   []*rule                 // by number; the first is nil
	numbers map[ruleFamily][]uint32 // of the rules that a new one may equal
}

// A ruleSlot has the fields of a key without its padding, so that it takes 16 bytes.
type ruleSlot struct {
	offset uint64
	tag    uint32
	number uint32 // of the rule; 0 if the slot is free
}

// A ruleFamily is the rules of one machine that have one hash.
type ruleFamily struct {
	machine *machine
	hash    uint64
}

func (c *ruleCache) find(key ruleKey) *rule {
	if len(c.slots) == 0 {
		return nil
	}
	return c.rules[c.slot(key).number]
}

// slot returns the slot that has a key, or else the free one where it belongs.
func (c *ruleCache) slot(key ruleKey) *ruleSlot {
	mask := uint64(len(c.slots) - 1)
	hash := ((key.offset + uint64(key.tag+1)*c.salt) * goldenRatio) >> 32
	for i := hash; ; i++ {
		s := &c.slots[i&mask]
		if s.number == 0 || (s.offset == key.offset && s.tag == key.tag) {
			return s
		}
	}
}

// add stores a copy of a rule, and returns that.
func (c *ruleCache) add(key ruleKey, r *rule, m *machine) *rule {
	isCrowded := c.used >= len(c.slots)/2
	switch {
	case len(c.slots) == 0, len(c.rules) == maxDistinctRules, isCrowded && len(c.slots) == maxRuleSlots:
		c.startOver()
	case isCrowded:
		c.grow()
	}

	number := c.numberOf(r, m)
	*c.slot(key) = ruleSlot{offset: key.offset, tag: key.tag, number: number}
	c.used++
	return c.rules[number]
}

// numberOf returns the number of a rule that equals r, which may be new.
func (c *ruleCache) numberOf(r *rule, m *machine) uint32 {
	const maxFamily = 8 // bounds the search; a rule that is kept twice costs only memory

	family := ruleFamily{machine: m, hash: r.hash()}
	numbers := c.numbers[family]
	for _, number := range numbers {
		if c.rules[number].equal(r) {
			return number
		}
	}

	kept := r.clone()
	kept.plain = kept.isPlain(m)
	number := uint32(len(c.rules))
	c.rules = append(c.rules, kept)
	if len(numbers) < maxFamily {
		c.numbers[family] = append(numbers, number)
	}
	return number
}

func (c *ruleCache) startOver() {
	if c.slots == nil {
		c.slots = make([]ruleSlot, minRuleSlots)
	}
	clear(c.slots)

	*c = ruleCache{
		slots:   c.slots,
		salt:    rand.Uint64(),
		rules:   []*rule{nil},
		numbers: map[ruleFamily][]uint32{},
	}
}

func (c *ruleCache) grow() {
	old := c.slots
	c.slots = make([]ruleSlot, 2*len(old))
	for _, s := range old {
		if s.number != 0 {
			*c.slot(ruleKey{offset: s.offset, tag: s.tag}) = s
		}
	}
}
