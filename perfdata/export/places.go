package export

import (
	"slices"

	"github.com/goperfdata/go-perfdata/perfdata/internal/placecache"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// maxLinksAndObjects is the size above which a placeTable forgets everything. It takes
// many thousands of files to reach it, or the inlined calls of a very large program.
const maxLinksAndObjects = 1 << 18

// A placeTable knows which rows the frames at a place count in. A place is an offset in a file or,
// without one, an address. The table remembers only the places that it has met recently, and has
// any other named again. So its memory does not grow with the length of a recording.
//
// Naming is done for many places at once, at the end of a round. Until then a new place is pending.
type placeTable struct {
	cache   placecache.Cache // has the placeID of each
	objects map[*session.Object]uint32

	// The last frame's object, which is usually that of the next. Its number is 0 if there is none.
	lastObject *session.Object
	lastNumber uint32

	pending      []location
	pendingLinks []uint32 // the first link of each pending place, once it is named

	// A place has a row for each inlined call. Those form a list, and places with the same rows share it.
	links       []rowLink // by number; the first is not used
	linkNumbers map[rowLink]uint32
}

// A placeID is the number of a place's first link or else, with pendingBit, its index among the pending places.
type placeID uint32

const pendingBit placeID = 1 << 31

// The group of a place's key is all of it but its offset: the number of its object, above these flags.
const (
	groupIsKernel = 1 << 0
	groupIsReturn = 1 << 1
	groupFlagBits = 2
)

// A rowLink is an element of a list of rows, which starts with the innermost.
type rowLink struct {
	row   uint32
	outer uint32 // the number of the next link, or 0
}

func newPlaceTable() *placeTable {
	return &placeTable{
		objects:     map[*session.Object]uint32{},
		links:       make([]rowLink, 1),
		linkNumbers: map[rowLink]uint32{},
	}
}

// idOf returns the ID of a frame's place, which is valid until the round ends.
func (t *placeTable) idOf(f session.Frame) placeID {
	key := t.keyOf(f)
	id := placeID(t.cache.Get(key))
	if id == 0 {
		id = pendingBit | placeID(len(t.pending))
		t.pending = append(t.pending, location{Frame: f})
		t.cache.Put(key, uint32(id))
	}
	return id
}

func (t *placeTable) keyOf(f session.Frame) placecache.Key {
	var object *session.Object
	offset := f.Address
	if f.Map != nil {
		object = f.Map.Object
		offset = f.Map.FileOffset(f.Address)
	}

	group := t.numberOf(object) << groupFlagBits
	if f.Kernel() {
		group |= groupIsKernel
	}
	if f.Return {
		group |= groupIsReturn
	}
	return placecache.Key{Offset: offset, Group: group}
}

// numberOf numbers the objects from 1 up. nil gets a number too.
func (t *placeTable) numberOf(object *session.Object) uint32 {
	if object == t.lastObject && t.lastNumber != 0 {
		return t.lastNumber
	}

	number := t.objects[object]
	if number == 0 {
		number = uint32(len(t.objects)) + 1
		t.objects[object] = number
	}
	t.lastObject = object
	t.lastNumber = number
	return number
}

// namePending finds the rows of the pending places in a table, which may get new ones.
func (t *placeTable) namePending(src *source, table *topTable) {
	src.nameAll(t.pending)
	for i := range t.pending {
		l := &t.pending[i]
		first := t.listOf(table.rowsOfLocation(l))
		t.pendingLinks = append(t.pendingLinks, first)
		t.cache.Put(t.keyOf(l.Frame), first)
	}
}

// listOf returns the number of the first link of a list of rows.
func (t *placeTable) listOf(rows []int) uint32 {
	var number uint32
	for _, row := range slices.Backward(rows) {
		link := rowLink{row: uint32(row), outer: number}
		number = t.linkNumbers[link]
		if number == 0 {
			number = uint32(len(t.links))
			t.links = append(t.links, link)
			t.linkNumbers[link] = number
		}
	}
	return number
}

// firstLink returns the number of the link with a place's innermost row. The pending places must have been named.
func (t *placeTable) firstLink(id placeID) uint32 {
	if id&pendingBit != 0 {
		return t.pendingLinks[id&^pendingBit]
	}
	return uint32(id)
}

// endRound ends the life of all IDs so far.
func (t *placeTable) endRound() {
	clear(t.pending)
	t.pending = t.pending[:0]
	t.pendingLinks = t.pendingLinks[:0]

	if len(t.links)+len(t.objects) > maxLinksAndObjects {
		*t = *newPlaceTable()
	}
}
