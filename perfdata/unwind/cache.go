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

	at := place{offset: pc + reg.bias, isReturn: isReturn}
	key := keyOf(mod, at)
	r := u.rules.find(key)
	if r == nil {
		r = u.rules.add(key, u.makeRule(mod, at), mod.machine)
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
	*reg = region{
		start:  m.Start,
		size:   m.End - m.Start,
		bias:   m.FileOffset(0),
		module: u.moduleOf(m, c.machine),
	}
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
