package features

import (
	"fmt"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

// EventDesc names the events, in the order of the attr section (HEADER_EVENT_DESC).
// Readers copy the names to [header.Event], and the writer copies them back.
type EventDesc struct{ Events []EventDescEntry }

// maxAttrSize is the largest attr that package header takes.
const maxAttrSize = 1 << 16

// An EventDescEntry describes one event.
type EventDescEntry struct {
	Attr header.Attr
	Name string
	IDs  []uint64
}

// ID returns [IDEventDesc].
func (*EventDesc) ID() ID { return IDEventDesc }

// layout runs the count, then the room that each attr has, then the events.
// An attr states its own size too, which may be less than its room.
func (f *EventDesc) layout(c *codec) {
	const minEvent = 64 + minList + minStr // the first attr had 64 bytes

	count := c.Count("nr_events", 4, len(f.Events))

	events := f.Events
	var attrSize uint64
	if c.Encoding() {
		events, attrSize = withAttrSizes(f.Events)
	} else if left := c.Left(); count > 0 && len(left) > 4 {
		// The first attr follows the four bytes of attr_size.
		attrSize = wire.AttrSize(left[4:], c.Big())
	}
	room := c.Stride("attr_size", 4, attrSize)
	if count > 0 && room > maxAttrSize {
		c.Invalid("attr_size", fmt.Sprintf("is %d", room))
		return
	}

	itemsOf(c, "events", &events, count, minEvent, func(e *EventDescEntry) {
		e.layout(c, room)
	})
	if c.Fills() {
		f.Events = events
	}
}

// withAttrSizes returns the size of the largest attr, and a copy of events in which
// each attr that states no size has that one.
func withAttrSizes(events []EventDescEntry) ([]EventDescEntry, uint64) {
	var largest uint32
	for _, e := range events {
		size := e.Attr.Size
		if size == 0 {
			size = e.Attr.MinSize()
		}
		largest = max(largest, size)
	}

	sized := slices.Clone(events)
	for i := range sized {
		if sized[i].Attr.Size == 0 {
			sized[i].Attr.Size = largest
		}
	}
	return sized, uint64(largest)
}

// layout runs one event, whose attr lies at the start of room bytes.
func (e *EventDescEntry) layout(c *codec, room uint64) {
	start := c.Offset()
	attrSize := min(room, wire.AttrSize(c.Left(), c.Big()))
	wire.Attr(&c.Codec, &e.Attr, attrSize)
	used := c.Offset() - start
	c.Reserved("unused", max(int(room)-used, 0))

	idCount := c.Count("nr_ids", 4, len(e.IDs))
	c.Str("name", &e.Name)
	c.U64s("ids", &e.IDs, idCount)
}

// GroupDesc lists the counter groups (HEADER_GROUP_DESC).
// Readers copy them to [header.Event], and the writer copies them back.
type GroupDesc struct{ Groups []Group }

// A Group is a run of events that are counted together.
type Group struct {
	Name            string // "{anon_group}" if it has none
	Leader, Members uint32 // the index of the first event, and the count with it
}

// ID returns [IDGroupDesc].
func (*GroupDesc) ID() ID { return IDGroupDesc }

func (f *GroupDesc) layout(c *codec) {
	const minGroup = minStr + 4 + 4
	items(c, "groups", &f.Groups, minGroup, func(g *Group) {
		c.Str("name", &g.Name)
		c.U32("leader_idx", &g.Leader)
		c.U32("nr_members", &g.Members)
	})
}
