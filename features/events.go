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

func (f *EventDesc) layout(c *codec) {
	n := c.Count("nr_events", 4, len(f.Events))
	var size uint32
	for i := 0; c.Encoding() && i < len(f.Events); i++ {
		if a := f.Events[i].Attr; a.Size == 0 {
			size = max(size, a.MinSize())
		} else {
			size = max(size, a.Size)
		}
	}
	need := uint64(size)
	if left := c.Left(); n > 0 && len(left) > 4 {
		need = wire.AttrSize(left[4:], c.Big())
	}
	stride := c.Stride("attr_size", 4, need)
	if n > 0 && stride > maxAttrSize {
		c.Invalid("attr_size", fmt.Sprintf("is %d", stride))
		return
	}
	events := f.Events
	if c.Encoding() {
		events = slices.Clone(events)
	}
	for i := range wire.List(&c.Codec, "events", &events, n, 72) {
		e := &events[i]
		c.Item(i)
		if c.Encoding() && e.Attr.Size == 0 {
			e.Attr.Size = size
		}
		start := c.Offset()
		wire.Attr(&c.Codec, &e.Attr, min(stride, wire.AttrSize(c.Left(), c.Big())))
		c.Reserved("unused", max(int(stride)-(c.Offset()-start), 0))
		ids := c.Count("nr_ids", 4, len(e.IDs))
		c.Str("name", &e.Name)
		c.U64s("ids", &e.IDs, ids)
	}
	c.EndItems(len(events))
	if c.Fills() {
		f.Events = events
	}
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
	items(c, "groups", &f.Groups, 12, func(g *Group) {
		c.Str("name", &g.Name)
		c.U32("leader_idx", &g.Leader)
		c.U32("nr_members", &g.Members)
	})
}
