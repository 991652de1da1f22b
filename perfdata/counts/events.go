package counts

import (
	"fmt"
	"math"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/text"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/internal/input"
	"github.com/goperfdata/go-perfdata/records"
)

// firstToolType is the lowest attr type of the events that perf counts without the kernel,
// such as duration_time and the sensors of hwmon.
const firstToolType = 0xfffe0000

// The type and configs of user_time and system_time, the tool events that are read on every CPU.
const (
	typeTool         = 0xfffffffe
	configUserTime   = 2
	configSystemTime = 3
)

// maxScale keeps every value finite.
const maxScale = 1e100

// updateOrder is the order in which perf writes the EVENT_UPDATE records of one event.
var updateOrder = []records.UpdateKind{records.UpdateUnit, records.UpdateScale, records.UpdateCPUs, records.UpdateName}

// An event is what is needed to show the readings of one event.
type event struct {
	name    string
	unit    string
	scale   float64
	wasRead bool // an event that is not supported has no readings
}

// An eventTable finds the event of a record.
//
// That is mostly a matter of its id. But in perf 7.3 the tool events have none, and all their
// records say 0. Those records come in the order of the events, and so are matched by position.
type eventTable struct {
	events []event
	schema *records.Schema

	tools       []int // the tool events without ids
	perCPUTools []int // those of them that are read on every CPU, not just on the first

	// The updates of one tool event come in updateOrder, so one that goes back in it starts the next event.
	updateTool int // the position in tools that updates are about
	updateRank int // the place in updateOrder of the last such update, or -1
}

func newEventTable(meta perfdata.Meta) *eventTable {
	t := &eventTable{
		schema:     records.NewSchema(meta.ByteOrder, meta.Events),
		updateRank: -1,
	}
	for i, e := range meta.Events {
		t.events = append(t.events, event{name: e.Name, scale: 1})
		if len(e.IDs) > 0 || e.Attr.Type < firstToolType {
			continue
		}

		t.tools = append(t.tools, i)
		isCPUTime := e.Attr.Config == configUserTime || e.Attr.Config == configSystemTime
		if e.Attr.Type == typeTool && isCPUTime {
			t.perCPUTools = append(t.perCPUTools, i)
		}
	}
	return t
}

// find returns the event with an id.
func (t *eventTable) find(id uint64) (index int, ok bool) {
	if len(t.events) == 1 {
		return 0, true // as in perf, a lone event needs no id
	}
	return t.schema.EventByID(id)
}

// isToolID reports whether the records with an id have to be matched by position.
func (t *eventTable) isToolID(id uint64) bool { return id == 0 && len(t.tools) > 0 }

// toolsRead returns the events of the n readings without an id that a round has for one CPU and thread.
// It returns nil if n fits no list of events.
func (t *eventTable) toolsRead(n int) []int {
	switch n {
	case len(t.tools):
		return t.tools
	case len(t.perCPUTools):
		return t.perCPUTools
	}
	return nil
}

// findUpdated returns the event of an update that has a place in updateOrder. It must see each update once.
func (t *eventTable) findUpdated(id uint64, rank int) (index int, ok bool) {
	if !t.isToolID(id) {
		return t.find(id)
	}

	if rank <= t.updateRank {
		t.updateTool++
	}
	t.updateRank = rank
	if t.updateTool >= len(t.tools) {
		return 0, false
	}
	return t.tools[t.updateTool], true
}

// update applies an EVENT_UPDATE record.
func (t *eventTable) update(update *records.EventUpdate, pos header.Position) error {
	rank := slices.Index(updateOrder, update.Kind)
	if rank < 0 {
		return nil
	}

	index, known := t.findUpdated(update.ID, rank)
	if !known {
		return nil // it may be about an event that was not supported, and a reading with this id is reported
	}

	e := &t.events[index]
	switch update.Kind {
	case records.UpdateUnit:
		e.unit = string(update.Unit)
	case records.UpdateName:
		e.name = string(update.Name)
	case records.UpdateScale:
		if math.IsNaN(update.Scale) || math.Abs(update.Scale) > maxScale {
			return input.Damage(pos, "EVENT_UPDATE.scale", header.ErrCorrupt, fmt.Sprint(update.Scale, " is no scale"))
		}
		e.scale = update.Scale
	}
	return nil
}

// names returns a different name for each event.
func (t *eventTable) names() []string {
	names := make([]string, len(t.events))
	for i, e := range t.events {
		names[i] = e.name
	}
	return text.UniqueNames(names)
}
