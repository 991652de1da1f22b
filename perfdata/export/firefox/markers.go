package firefox

import (
	"cmp"
	"fmt"

	"github.com/goperfdata/go-perfdata/internal/text"
	"github.com/goperfdata/go-perfdata/perfdata/internal/timeline"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// The phases of a marker.
const (
	phaseInstant  = 0
	phaseInterval = 1
)

// The types of the markers that are no tracepoints. Each has a schema.
const (
	typeSwitch = "PerfSwitch"
	typeLoss   = "PerfLoss"
	typeRename = "PerfRename"
)

// A marker is a moment or an interval on a track.
type marker struct {
	name            int // the index of a string
	start, end      uint64
	phase, category uint8
	stack           int    // see stackSet; may be none
	data            string // the members of a JSON object
}

func (p *profile) instant(name string, category uint8, time uint64, data string) marker {
	return marker{
		name:     p.strings.number(name),
		start:    time,
		phase:    phaseInstant,
		category: category,
		stack:    none,
		data:     data,
	}
}

// tracepointMarker has the fields as text, since JavaScript's numbers would round addresses.
func (p *profile) tracepointMarker(s *session.Sample, time uint64, stack int) marker {
	b := append(p.text[:0], `"type":`...)
	b = text.Quote(b, tracepointType(s.Event))

	p.fields = timeline.AppendFields(p.fields[:0], p.reader.Format(s), s.Record.Raw)
	for _, value := range p.fields {
		b = append(b, ',')
		b = text.Quote(b, fieldKey(value.Field.Name))
		b = append(b, ':')
		b = text.Quote(b, value.String())
	}
	p.text = b

	m := p.instant(p.reader.EventName(s.Event), categoryTracepoint, time, string(b))
	m.stack = stack
	return m
}

func tracepointType(event int) string { return fmt.Sprint("PerfEvent", event) }

// fieldKey keeps a tracepoint's field from replacing a key that the profiler gives a meaning.
func fieldKey(name string) string {
	if name == "type" || name == "cause" {
		return name + "_"
	}
	return name
}

// rename gives a thread its latest name, and keeps the earlier one in a marker.
func (p *profile) rename(t *thread, c *timeline.Change) {
	if c.Comm == "" || c.Comm == t.name {
		return
	}

	if c.Time != 0 && timeline.IsNamed(t.name, t.tid) {
		name := "Rename"
		if c.Kind == timeline.Exec {
			name = "Exec"
		}
		data := fmt.Sprintf(`"type":%q,"from":%s,"to":%s`, typeRename, text.Quote(nil, t.name), text.Quote(nil, c.Comm))
		t.markers = append(t.markers, p.instant(name, categoryOther, p.place(c.Time), data))
	}
	t.name = c.Comm
}

func (p *profile) markLoss(t *thread, name string, c *timeline.Change) {
	data := fmt.Sprintf(`"type":%q,"count":%d`, typeLoss, c.Lost)
	t.markers = append(t.markers, p.instant(name, categoryLoss, p.place(c.Time), data))
}

// markSwitch marks the interval since the thread's last switch, if that went the other way.
func (p *profile) markSwitch(t *thread, c *timeline.Change) {
	// Each CPU has its own idle thread under the one id, so their switches do not pair.
	if t.tid <= 0 {
		return
	}

	current := *c
	current.Time = p.place(c.Time)

	if last := t.lastSwitch; last != nil && last.Kind != current.Kind {
		m := p.switchMarker(stateAfter(last), last)
		m.phase = phaseInterval
		m.end = max(current.Time, m.start)
		t.markers = append(t.markers, m)
	} else {
		p.markUnpairedSwitch(t)
	}

	t.lastSwitch = &current
	if current.Kind == timeline.SwitchOut && current.State == timeline.Dead {
		t.lastSwitch = nil
	}
}

// markUnpairedSwitch marks a thread's last switch as a moment, since nothing tells how long its state lasted.
func (p *profile) markUnpairedSwitch(t *thread) {
	if last := t.lastSwitch; last != nil {
		t.markers = append(t.markers, p.switchMarker(stateAfter(last)+" (end unknown)", last))
	}
}

func (p *profile) switchMarker(name string, c *timeline.Change) marker {
	data := `"type":"` + typeSwitch + `"`
	if c.CPU != timeline.Unknown {
		data = fmt.Sprintf(`%s,"cpu":%d`, data, c.CPU)
	}
	return p.instant(name, categoryScheduling, c.Time, data)
}

func stateAfter(c *timeline.Change) string {
	switch {
	case c.Kind == timeline.SwitchIn:
		return "Running"
	case c.State.Preempted():
		return "Preempted"
	default:
		return "Blocked"
	}
}

func compareStarts(a, b marker) int { return cmp.Compare(a.start, b.start) }
