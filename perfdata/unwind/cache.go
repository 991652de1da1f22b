package unwind

import (
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

// ruleAt returns the rule for the frame at an address and the module that it is in, or nil if it is in no map.
func (u *Unwinder) ruleAt(pc uint64, isReturn bool) (*rule, *module) {
	// A return address belongs to the call before it, which may be the last instruction of a map.
	var reg *region
	if isReturn {
		reg = u.regionAt(pc - 1)
	}
	if reg == nil {
		isReturn = false // only a trampoline is returned to at the start of a map
		reg = u.regionAt(pc)
	}
	if reg == nil {
		return nil, nil
	}

	mod := reg.module
	if mod.everywhere != nil {
		return mod.everywhere, mod
	}

	key := ruleKey{module: mod, place: place{offset: pc + reg.bias, isReturn: isReturn}}
	r := u.rules.find(key)
	if r == nil {
		r = u.makeRule(mod, key.place)
		u.rules.add(key, r)
	}
	return r, mod
}

// A region is a map with its module.
type region struct {
	start, size uint64
	bias        uint64 // turns an address into an offset in the module
	module      *module
}

// A regionCache has the maps that the last frames were in. A stack goes through few,
// so that searching them all is faster than a lookup in the address space.
type regionCache struct {
	maps    session.Maps
	machine *machine
	regions [8]region
	next    int // the one to replace
}

// use empties the cache, unless it is of the same address space.
func (c *regionCache) use(maps session.Maps, m *machine) {
	if c.maps != maps || c.machine != m {
		*c = regionCache{maps: maps, machine: m}
	}
}

// regionAt returns the region that holds an address, or nil. It is valid until the next call.
func (u *Unwinder) regionAt(addr uint64) *region {
	c := &u.regions
	for i := range c.regions {
		if reg := &c.regions[i]; addr-reg.start < reg.size {
			return reg
		}
	}

	m := c.maps.Find(records.ModeUser, addr)
	if m == nil {
		return nil
	}

	reg := &c.regions[c.next]
	c.next = (c.next + 1) % len(c.regions)
	*reg = region{start: m.Start, size: m.End - m.Start, bias: m.FileOffset(0), module: u.moduleOf(m, c.machine)}
	return reg
}

// A place is where in a module a frame is.
type place struct {
	offset   uint64
	isReturn bool
}

// instruction returns an offset within the instruction that the frame is at.
func (p place) instruction() uint64 {
	if p.isReturn {
		return p.offset - 1
	}
	return p.offset
}

// A ruleKey has no address, so a rule serves every process that maps the file, and no change of maps outdates it.
type ruleKey struct {
	module *module
	place
}

// The bounds on the slots of a ruleCache. At the larger, it takes about 20 MiB with its rules.
const (
	minRuleSlots = 1 << 10
	maxRuleSlots = 1 << 17
)

// A ruleCache is a hash table with linear probing, since a lookup is most of the work for a frame.
// It doubles as it fills, and starts over when it is full at its largest.
type ruleCache struct {
	slots []ruleSlot // a power of two of them
	used  int
}

type ruleSlot struct {
	key  ruleKey
	rule *rule // nil if the slot is free
}

func (c *ruleCache) find(key ruleKey) *rule {
	if len(c.slots) == 0 {
		return nil
	}
	return c.slot(key).rule
}

// slot returns the slot that has a key, or else the free one where it belongs.
func (c *ruleCache) slot(key ruleKey) *ruleSlot {
	const goldenRatio = 0x9e3779b97f4a7c15 // multiplying by it spreads a number over the upper bits

	mask := uint64(len(c.slots) - 1)
	hash := ((key.offset + key.module.salt) * goldenRatio) >> 32
	for i := hash; ; i++ {
		s := &c.slots[i&mask]
		if s.key == key || s.rule == nil {
			return s
		}
	}
}

func (c *ruleCache) add(key ruleKey, r *rule) {
	if c.used >= len(c.slots)/4*3 {
		c.makeRoom()
	}
	*c.slot(key) = ruleSlot{key: key, rule: r}
	c.used++
}

func (c *ruleCache) makeRoom() {
	if len(c.slots) == maxRuleSlots {
		clear(c.slots)
		c.used = 0
		return
	}

	old := c.slots
	c.slots = make([]ruleSlot, max(2*len(old), minRuleSlots))
	for _, s := range old {
		if s.rule != nil {
			*c.slot(s.key) = s
		}
	}
}
