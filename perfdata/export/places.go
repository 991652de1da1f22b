package export

import "github.com/goperfdata/go-perfdata/perfdata/session"

// placeNumbers numbers the places that frames are at, from 0 up. A place is an offset in a file or, without
// one, an address. Each file has a map of its own, since plain numbers as keys take half the room and time.
type placeNumbers struct {
	count  uint32
	groups map[placeGroup]map[uint64]uint32

	// The last frame's group, which is usually that of the next.
	lastGroup   placeGroup
	lastNumbers map[uint64]uint32
}

// A placeGroup is all of a place but its offset.
type placeGroup struct {
	object   *session.Object
	kernel   bool
	isReturn bool
}

func (p *placeNumbers) number(f session.Frame) (number uint32, isNew bool) {
	group := placeGroup{kernel: f.Kernel(), isReturn: f.Return}
	offset := f.Address
	if f.Map != nil {
		group.object = f.Map.Object
		offset = f.Map.FileOffset(f.Address)
	}
	if group != p.lastGroup || p.lastNumbers == nil {
		p.enter(group)
	}

	if number, ok := p.lastNumbers[offset]; ok {
		return number, false
	}
	p.lastNumbers[offset] = p.count
	p.count++
	return p.count - 1, true
}

// enter makes a group the last one.
func (p *placeNumbers) enter(group placeGroup) {
	if p.groups == nil {
		p.groups = map[placeGroup]map[uint64]uint32{}
	}

	numbers := p.groups[group]
	if numbers == nil {
		numbers = map[uint64]uint32{}
		p.groups[group] = numbers
	}
	p.lastGroup = group
	p.lastNumbers = numbers
}
