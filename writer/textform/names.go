package textform

import (
	"fmt"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// A namespace holds what the text has declared so far, which gives names their meaning. Package records
// knows only numbers and bytes, so a line with names or fields is rewritten to those before it is parsed.
type namespace struct {
	meta        perfdata.Meta
	attrRecords int            // ATTR records seen
	hasFormat   map[int]bool   // by index, the events whose line has a format
	tracing     *tracefmt.Data // parsed from meta on first use
}

// clone returns a copy that does not change with n.
func (n *namespace) clone() namespace {
	// The formats of the event lines are all known before the first record is written.
	return namespace{meta: n.meta.Clone(), attrRecords: n.attrRecords, hasFormat: n.hasFormat}
}

// learn takes note of the event or feature that a record declares, and reports whether
// it may declare one. Call it before the writer gets the record.
func (n *namespace) learn(rec *records.Record) bool {
	if rec.Type() == records.TypeAttr {
		n.learnEvent(rec)
		return true
	}

	sec, ok := featureOf(rec)
	if !ok || len(sec.Data) == 0 {
		return false
	}
	n.meta.Features.PutSection(sec)
	n.tracing = nil
	if sec.ID == features.IDEventDesc {
		nameEvents(&n.meta)
	}
	return true
}

// learnEvent adds the event of an ATTR record. Like the writer, it knows an event
// that it has already by the first id or, if there is none, by its place.
func (n *namespace) learnEvent(rec *records.Record) {
	var body records.Attr
	if body.Decode(rec) != nil {
		return
	}

	n.attrRecords++
	known := n.attrRecords <= len(n.meta.Events)
	if len(body.IDs) > 0 {
		_, known = rec.Schema.EventByID(body.IDs[0])
	}
	if !known {
		n.meta.Events = append(n.meta.Events, header.Event{Attr: body.Attr, IDs: body.IDs})
	}
}

// resolveRecord returns the line of a record with numbers for its names, and raw bytes for its fields.
func (n *namespace) resolveRecord(c *wire.Codec, line []byte, t records.Type) ([]byte, error) {
	switch {
	case c.Has("undecoded"):
		return line, nil
	case t == records.TypeSample:
		return n.resolveSample(c, line)
	case t == records.TypeAttr:
		return n.resolveAttrRecord(line)
	case t == records.TypeSimpleperfEventID:
		return resolveEventsInList(line, "data", "attr_id", n.meta.Events)
	}

	trailer := parseObject(c.Raw("sample_id"))
	if _, isName := wire.Name(trailer.get("event")); !isName {
		return line, nil
	}
	if err := resolveEvent(trailer, "event", n.meta.Events); err != nil {
		return nil, fmt.Errorf("sample_id.%w", err)
	}
	record := parseObject(line)
	record.set("sample_id", trailer.json())
	return record.json(), nil
}

func (n *namespace) resolveAttrRecord(line []byte) ([]byte, error) {
	record := parseObject(line)
	attr := parseObject(record.get("attr"))
	if attr == nil {
		return line, nil
	}
	if err := resolveAttr(attr, n.meta.Features); err != nil {
		return nil, err
	}
	record.set("attr", attr.json())
	return record.json(), nil
}

func (n *namespace) resolveSample(c *wire.Codec, line []byte) ([]byte, error) {
	// A disassembly has none of these, and is not split again.
	_, namesEvent := wire.Name(c.Raw("event"))
	namesRegisters := hasNamedRegisters(c.Raw("regs_user")) || hasNamedRegisters(c.Raw("regs_intr"))
	mayNeedRaw := c.Has("fields") || len(n.hasFormat) > 0
	if !namesEvent && !namesRegisters && !mayNeedRaw {
		return line, nil
	}

	sample := parseObject(line)
	if err := resolveEvent(sample, "event", n.meta.Events); err != nil {
		return nil, err
	}
	event := sample.number("event")
	if event >= uint64(len(n.meta.Events)) {
		return nil, fmt.Errorf("event: is %d, but there are %d events", event, len(n.meta.Events))
	}

	attr := &n.meta.Events[event].Attr
	if err := n.resolveRegisters(sample, "regs_user", attr.SampleRegsUser); err != nil {
		return nil, err
	}
	if err := n.resolveRegisters(sample, "regs_intr", attr.SampleRegsIntr); err != nil {
		return nil, err
	}
	if err := n.resolveFields(&sample, int(event)); err != nil {
		return nil, err
	}
	return sample.json(), nil
}

// resolveEvent replaces the name of an event under a key by its index.
func resolveEvent(o object, key string, events []header.Event) error {
	name, isName := wire.Name(o.get(key))
	if !isName {
		return nil
	}

	var matches []int
	for i := range events {
		if events[i].Name == name {
			matches = append(matches, i)
		}
	}
	switch len(matches) {
	case 0:
		return fmt.Errorf("%s: no event so far is called %.80q; give an index or one of: %.400s",
			key, name, eventNames(events))
	case 1:
		o.setNumber(key, uint64(matches[0]))
		return nil
	}
	return fmt.Errorf("%s: several events are called %.80q; give one of the indexes %v", key, name, matches)
}

func eventNames(events []header.Event) string {
	var names []string
	for i := range events {
		names = append(names, fmt.Sprintf("%q", events[i].Name))
	}
	return strings.Join(names, ", ")
}

// resolveEventsInList resolves the event under a key in each object of one of a line's lists.
func resolveEventsInList(line []byte, listKey, key string, events []header.Event) ([]byte, error) {
	outer := parseObject(line)
	list := outer.get(listKey)
	if !isList(list) {
		return line, nil
	}

	var entries [][]byte
	for i, element := range wire.Members(list) {
		if !isObject(element.Value) {
			return line, nil // for the parser to report
		}
		entry := parseObject(element.Value)
		if err := resolveEvent(entry, key, events); err != nil {
			return nil, fmt.Errorf("%s[%d].%w", listKey, i, err)
		}
		entries = append(entries, entry.json())
	}
	outer.set(listKey, joinList(entries))
	return outer.json(), nil
}

// resolveLeaders resolves the events on the line of a feature. Only GROUP_DESC has any.
func resolveLeaders(line []byte, events []header.Event) ([]byte, error) {
	return resolveEventsInList(line, "groups", "leader_idx", events)
}
