package textform

import (
	"fmt"
	"strings"
	"sync"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

// takeEvent reads only the name. The rest may need the features, whose lines can come later.
func (a *assembler) takeEvent(c *wire.Codec, line []byte) error {
	var event header.Event
	c.Label("event", &event.Name)
	a.meta.Events = append(a.meta.Events, event)
	a.eventLines = append(a.eventLines, a.hold(line))
	return c.Err()
}

// completeEvents reads the event lines in full, and stores their formats as tracing data.
func (a *assembler) completeEvents() error {
	var formats formatSet
	for i, line := range a.eventLines {
		if err := a.completeEvent(i, parseObject(line.text), &formats); err != nil {
			return atLine(line.number, err)
		}
	}
	return formats.store(&a.meta)
}

func (a *assembler) completeEvent(index int, line object, formats *formatSet) error {
	event := &a.meta.Events[index]

	// The name or the format may say what the event counts.
	implied, isImplied := genericCounter(event.Name)
	isTracepoint := line.has("format")
	if isTracepoint {
		id, err := a.addFormat(formats, index, line.get("format"))
		if err != nil {
			return fmt.Errorf("format: %w", err)
		}
		implied = counter{eventType: header.TypeTracepoint, config: id}
		isImplied = true
	}

	if isObject(line.get("attr")) {
		attr := parseObject(line.get("attr"))
		if isTracepoint || (isImplied && !isDisassembled(attr)) {
			implied.fillIn(&attr)
		}
		if err := resolveAttr(attr, a.meta.Features); err != nil {
			return err
		}
		line.set("attr", attr.json())
	}

	c := wire.Parser(line.json(), nil)
	eventLine(&c, event)
	c.Raw("format")

	// A modifier, as in cycles:u, stands for flags that only an attr can give.
	hasDefaultAttr := isTracepoint || (isImplied && event.Name == baseName(event.Name))
	switch {
	case !c.Has("attr") && hasDefaultAttr:
		event.Attr = implied.defaultAttr(len(a.meta.Events))
	case !c.Has("attr"):
		c.Invalid("attr", fmt.Sprintf(`is needed, since %q is not a generic event such as cycles or page-faults, `+
			`and has no "format"`, event.Name))
	case isTracepoint && counterOf(event.Attr) != implied:
		c.Invalid("attr", fmt.Sprintf("the format needs type tracepoint and its ID, %d, as config; leave both out",
			implied.config))
	}
	return endLine(&c)
}

// isDisassembled reports whether an attr is in the form that every release's Disassemble writes: with a
// size, and a number as type. There a missing config is 0, whatever the event is called.
func isDisassembled(attr object) bool {
	_, typeIsName := wire.Name(attr.get("type"))
	return attr.has("size") && attr.has("type") && !typeIsName
}

// resolveAttr replaces the names in an attr that depend on the features: those of PMUs and registers.
func resolveAttr(attr object, set features.Set) error {
	var mappings features.PMUMappings
	name, typeIsName := wire.Name(attr.get("type"))
	if typeIsName && set.Get(&mappings) == nil {
		for _, pmu := range mappings.PMUs {
			if pmu.Name == name {
				attr.setNumber("type", uint64(pmu.Type))
			}
		}
	}

	for _, key := range []string{"sample_regs_user", "sample_regs_intr"} {
		if err := resolveMask(attr, key, set); err != nil {
			return fmt.Errorf("attr: %w", err)
		}
	}
	return nil
}

// A counter is what an event counts.
type counter struct {
	eventType header.EventType
	config    uint64
}

func counterOf(attr header.Attr) counter { return counter{eventType: attr.Type, config: attr.Config} }

// fillIn adds the type and the config to an attr that lacks them. Beside another type, the config would mean nothing.
func (c counter) fillIn(attr *object) {
	if !attr.has("type") {
		attr.setNumber("type", uint64(c.eventType))
	}

	var given header.Attr
	err := given.UnmarshalJSON(object{{Key: "type", Value: attr.get("type")}}.json())
	hasSameType := err == nil && given.Type == c.eventType
	if hasSameType && !attr.has("config") {
		attr.setNumber("config", c.config)
	}
}

// defaultAttr returns the attr that most fixtures want, in a recording with the given number of events.
func (c counter) defaultAttr(events int) header.Attr {
	attr := header.Attr{
		Type:         c.eventType,
		Config:       c.config,
		SamplePeriod: 1,
		SampleType:   header.SampleIP | header.SampleTID | header.SampleTime | header.SamplePeriod,
		Flags:        header.FlagSampleIDAll,
	}
	if c.eventType == header.TypeTracepoint {
		attr.SampleType |= header.SampleCPU | header.SampleRaw
	}
	// The records of several events must say which of them they belong to.
	if events > 1 {
		attr.SampleType |= header.SampleIdentifier
	}
	return attr
}

// baseName strips the modifiers and terms from a name such as cycles:u or cycles/period=9/.
func baseName(name string) string {
	if end := strings.IndexAny(name, ":/"); end >= 0 {
		return name[:end]
	}
	return name
}

// genericCounter returns what an event such as cycles or page-faults:u counts.
func genericCounter(name string) (counter, bool) {
	c, ok := genericCounters()[baseName(name)]
	return c, ok
}

// eventAliases are the other names that perf takes for generic events.
var eventAliases = map[string]string{
	"cpu-cycles":           "cycles",
	"branch-instructions":  "branches",
	"idle-cycles-frontend": "stalled-cycles-frontend",
	"idle-cycles-backend":  "stalled-cycles-backend",
	"faults":               "page-faults",
	"cs":                   "context-switches",
	"migrations":           "cpu-migrations",
}

// genericCounters inverts [header.Attr.DefaultName] by trying every config that may have a name.
var genericCounters = sync.OnceValue(func() map[string]counter {
	const (
		configs = 16 // more than there are hardware events, software events or caches

		// The config of a cache event has a byte each for the cache, the operation and the result.
		operations, operationShift = 3, 8
		results, resultShift       = 2, 16
	)

	byName := map[string]counter{}
	add := func(eventType header.EventType, config uint64) {
		attr := header.Attr{Type: eventType, Config: config}
		byName[attr.DefaultName()] = counterOf(attr)
	}
	for config := range uint64(configs) {
		add(header.TypeHardware, config)
		add(header.TypeSoftware, config)
		for operation := range uint64(operations) {
			for result := range uint64(results) {
				add(header.TypeHWCache, config|operation<<operationShift|result<<resultShift)
			}
		}
	}

	for alias, name := range eventAliases {
		byName[alias] = byName[name]
	}
	return byName
})
