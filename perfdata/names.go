package perfdata

import (
	"strconv"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

// An eventType is how perf 3.x names the events that have a config.
type eventType struct {
	config uint64
	name   string
}

// A rename is an EVENT_UPDATE record with a name.
type rename struct {
	id   uint64
	name string
}

// describeEvents sets names and groups, from the weakest source to the strongest.
func (m *metaState) describeEvents() {
	events := m.Events
	for i := range events {
		events[i].Name, events[i].Group, events[i].GroupName = "", 0, ""
	}
	ids := records.NewSchema(m.ByteOrder, events)
	nameByEventTypes(events, m.eventTypes)
	nameByMetaInfo(events, m.Features.MetaInfo("event_type_info"))
	var desc features.EventDesc
	_ = m.Features.Get(&desc) // a damaged section still names the events before the damage
	for i, d := range desc.Events {
		if len(d.IDs) > 0 {
			if j, ok := ids.EventByID(d.IDs[0]); ok && len(desc.Events) != len(events) {
				i = j
			}
		}
		if i < len(events) && d.Name != "" {
			events[i].Name = d.Name
		}
	}
	for _, r := range m.renames {
		if i, ok := ids.EventByID(r.id); ok || len(events) == 1 {
			events[i].Name = r.name
		}
	}
	nameTheRest(events, m.Features)
	groupEvents(events, m.Features)
}

// nameByEventTypes goes by position where it can, because a hardware and a software event may share a config.
func nameByEventTypes(events []header.Event, types []eventType) {
	names, uses := map[uint64]string{}, map[uint64]int{}
	for _, t := range types {
		names[t.config] = t.name
	}
	for i := range events {
		uses[events[i].Attr.Config]++
	}
	for i := range events {
		if config := events[i].Attr.Config; len(types) == len(events) && types[i].config == config {
			events[i].Name = types[i].name
		} else if uses[config] == 1 {
			events[i].Name = names[config]
		}
	}
}

// nameByMetaInfo reads simpleperf's lines of "name,type,config".
func nameByMetaInfo(events []header.Event, info string) {
	if info == "" {
		return
	}
	names := map[string]string{}
	for line := range strings.SplitSeq(info, "\n") {
		if f := strings.Split(line, ","); len(f) >= 3 {
			names[strings.Join(f[len(f)-2:], ",")] = strings.Join(f[:len(f)-2], ",")
		}
	}
	for i := range events {
		a := &events[i].Attr
		if name := names[strconv.FormatUint(uint64(a.Type), 10)+","+strconv.FormatUint(a.Config, 10)]; name != "" {
			events[i].Name = name
		}
	}
}

func nameTheRest(events []header.Event, set features.Set) {
	var formats *tracefmt.Data
	for i := range events {
		e := &events[i]
		if e.Name != "" {
			continue
		}
		e.Name = e.Attr.DefaultName()
		if e.Attr.Type != header.TypeTracepoint {
			continue
		}
		if formats == nil {
			formats, _ = tracefmt.FromFeatures(set) // the formats before any damage are enough
		}
		if f := formats.Format(e.Attr.Config); f != nil {
			e.Name = f.System + ":" + f.Name
		}
	}
}

func groupEvents(events []header.Event, set features.Set) {
	var desc features.GroupDesc
	if set.Get(&desc) != nil {
		return
	}
	for n, g := range desc.Groups {
		if g.Name == "{anon_group}" {
			g.Name = ""
		}
		for i := uint64(g.Leader); i < min(uint64(g.Leader)+uint64(g.Members), uint64(len(events))) && events[i].Group == 0; i++ {
			events[i].Group, events[i].GroupName = n+1, g.Name
		}
	}
}
