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

// describeEvents sets the names and groups of the events. Producers store names in
// different places. Those are applied from the weakest to the strongest, so that
// the strongest one that names an event wins.
func (m *metaState) describeEvents() {
	events := m.Events
	for i := range events {
		events[i].Name = ""
		events[i].Group = 0
		events[i].GroupName = ""
	}
	schema := records.NewSchema(m.ByteOrder, events) // to find events by id

	nameByEventTypes(events, m.eventTypes)
	nameByMetaInfo(events, m.Features.MetaInfo("event_type_info"))
	nameByEventDesc(events, schema, m.Features)
	nameByRenames(events, schema, m.renames)
	nameUnnamed(events, m.Features)

	groupEvents(events, m.Features)
}

// nameByEventTypes goes by position where it can, because a hardware and a software
// event may share a config. Otherwise it names the events whose config is theirs alone.
func nameByEventTypes(events []header.Event, types []eventType) {
	names := map[uint64]string{}
	for _, t := range types {
		names[t.config] = t.name
	}
	uses := map[uint64]int{}
	for i := range events {
		uses[events[i].Attr.Config]++
	}

	for i := range events {
		config := events[i].Attr.Config
		switch {
		case len(types) == len(events) && types[i].config == config:
			events[i].Name = types[i].name
		case uses[config] == 1:
			events[i].Name = names[config]
		}
	}
}

// nameByMetaInfo reads simpleperf's lines of "name,type,config". A name may have commas too.
func nameByMetaInfo(events []header.Event, info string) {
	if info == "" {
		return
	}

	type key struct{ typ, config string }
	names := map[key]string{}
	for line := range strings.SplitSeq(info, "\n") {
		fields := strings.Split(line, ",")
		nameFields := len(fields) - 2
		if nameFields > 0 {
			k := key{typ: fields[nameFields], config: fields[nameFields+1]}
			names[k] = strings.Join(fields[:nameFields], ",")
		}
	}

	for i := range events {
		attr := &events[i].Attr
		k := key{typ: strconv.FormatUint(uint64(attr.Type), 10), config: strconv.FormatUint(attr.Config, 10)}
		if name := names[k]; name != "" {
			events[i].Name = name
		}
	}
}

// nameByEventDesc goes by position if the feature describes as many events as there are, and else by id where it can.
func nameByEventDesc(events []header.Event, schema *records.Schema, set features.Set) {
	var desc features.EventDesc
	_ = set.Get(&desc) // a damaged section still names the events before the damage

	byID := len(desc.Events) != len(events)
	for position, described := range desc.Events {
		index := position
		if byID && len(described.IDs) > 0 {
			if found, ok := schema.EventByID(described.IDs[0]); ok {
				index = found
			}
		}

		if index < len(events) && described.Name != "" {
			events[index].Name = described.Name
		}
	}
}

// nameByRenames applies EVENT_UPDATE records. A lone event is meant whatever the id, as it need not have any.
func nameByRenames(events []header.Event, schema *records.Schema, renames []rename) {
	for _, r := range renames {
		index, known := schema.EventByID(r.id)
		if known || len(events) == 1 {
			events[index].Name = r.name
		}
	}
}

// nameUnnamed gives the events that are left a name from their attr, or from their tracepoint's format.
func nameUnnamed(events []header.Event, set features.Set) {
	var formats *tracefmt.Data // parsed when the first tracepoint needs them
	for i := range events {
		event := &events[i]
		if event.Name != "" {
			continue
		}
		event.Name = event.Attr.DefaultName()
		if event.Attr.Type != header.TypeTracepoint {
			continue
		}

		if formats == nil {
			formats, _ = tracefmt.FromFeatures(set) // the formats before any damage are enough
		}
		if format := formats.Format(event.Attr.Config); format != nil {
			event.Name = format.System + ":" + format.Name
		}
	}
}

// groupEvents applies the GROUP_DESC feature, in which a group is a leader and the events that follow it.
func groupEvents(events []header.Event, set features.Set) {
	const unnamedGroup = "{anon_group}"

	var desc features.GroupDesc
	if set.Get(&desc) != nil {
		return
	}

	for n, group := range desc.Groups {
		name := group.Name
		if name == unnamedGroup {
			name = ""
		}

		first := uint64(group.Leader)
		end := min(first+uint64(group.Members), uint64(len(events)))
		for i := first; i < end; i++ {
			if events[i].Group != 0 {
				break // the groups overlap, and the earlier one keeps its events
			}
			events[i].Group = n + 1
			events[i].GroupName = name
		}
	}
}
