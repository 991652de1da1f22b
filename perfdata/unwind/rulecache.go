package unwind

import "github.com/goperfdata/go-perfdata/perfdata/internal/placecache"

// maxDistinctRules is the number of rules at which a ruleCache starts over.
const maxDistinctRules = 1 << 15

// keyOf returns the key of a place's rule. It has no address, so a rule serves
// every process that maps the file, and no change of maps outdates it.
func keyOf(mod *module, at place) placecache.Key {
	key := placecache.Key{Offset: at.offset, Group: 2 * mod.id}
	if at.isReturn {
		key.Group++
	}
	return key
}

// A ruleCache has the rules of the places that were met recently.
//
// The many addresses of a program have only some hundreds of distinct rules. Each is kept
// once, so they stay in the processor's cache, and a place needs only the number of its rule.
type ruleCache struct {
	places  placecache.Cache
	rules   []*rule                 // by number; the first is nil
	numbers map[ruleFamily][]uint32 // of the rules that a new one may equal
}

// A ruleFamily is the rules of one machine that have one hash.
type ruleFamily struct {
	machine *machine
	hash    uint64
}

// find returns the rule of a key, or nil.
func (c *ruleCache) find(key placecache.Key) *rule {
	if number := c.places.Get(key); number != 0 {
		return c.rules[number]
	}
	return nil
}

// add stores a copy of a rule, and returns that.
func (c *ruleCache) add(key placecache.Key, r *rule, m *machine) *rule {
	if len(c.rules) == 0 || len(c.rules) == maxDistinctRules {
		c.startOver()
	}

	number := c.numberOf(r, m)
	c.places.Put(key, number)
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
	c.places.Clear()
	c.rules = []*rule{nil}
	c.numbers = map[ruleFamily][]uint32{}
}
