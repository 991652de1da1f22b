package perfetto

import (
	"fmt"

	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/perfdata/internal/timeline"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// A counter is the sum of one event's periods in one thread. The values in a
// recording would not do: with inherited events they go down as well as up.
type counter struct {
	track uint64
	total uint64
}

// openTrack starts to describe a new track, and returns its uuid.
func (t *trace) openTrack(time uint64) uint64 {
	t.tracks++
	t.openPacket(mainSequence, time)
	t.open(packetTrackDescriptor)
	t.uint(trackUUID, t.tracks)
	return t.tracks
}

// openEvent starts a packet with an event on a track.
func (t *trace) openEvent(kind, track, time uint64) {
	t.openPacket(mainSequence, time)
	t.open(packetTrackEvent)
	t.uint(eventType, kind)
	t.uint(eventTrack, track)
}

// closeMessageAndPacket ends the only open message of a packet, such as that of openTrack or openEvent, and the packet.
func (t *trace) closeMessageAndPacket() {
	t.close()
	t.closePacket()
}

// threadTrack returns the track of a thread. One that belongs to no process gets a track at the top.
func (t *trace) threadTrack(th *thread, time uint64) uint64 {
	if th.track != 0 {
		return th.track
	}

	th.track = t.openTrack(time)
	if th.known() {
		t.open(trackThread)
		t.int(trackThreadPID, th.pid)
		t.int(trackThreadTID, th.tid)
		t.close()
	} else {
		t.string(trackName, fmt.Sprintf("%s %d", th.comm, th.tid))
	}
	t.closeMessageAndPacket()
	return th.track
}

// count adds a sample that has read values to its thread's counter.
func (t *trace) count(th *thread, s *session.Sample, time uint64) {
	c := th.counters[s.Event]
	if c == nil {
		c = t.newCounter(th, s.Event, time)
	}
	c.total += s.Period

	t.openEvent(typeCounter, c.track, time)
	t.uint(eventCounterValue, c.total)
	t.closeMessageAndPacket()
}

func (t *trace) newCounter(th *thread, event int, time uint64) *counter {
	parent := t.threadTrack(th, time)

	c := &counter{track: t.openTrack(time)}
	t.uint(trackParent, parent)
	t.string(trackName, t.reader.EventName(event))
	t.bytes(trackCounter, nil)
	t.closeMessageAndPacket()

	if th.counters == nil {
		th.counters = map[int]*counter{}
	}
	th.counters[event] = c
	return c
}

// tracepoint writes a sample as an instant on its thread's track, with its fields as arguments.
func (t *trace) tracepoint(th *thread, s *session.Sample, time uint64) {
	t.openEvent(typeInstant, t.threadTrack(th, time), time)
	t.string(eventName, t.reader.EventName(s.Event))

	t.fieldValues = timeline.AppendFields(t.fieldValues[:0], t.reader.Format(s), s.Record.Raw)
	for _, value := range t.fieldValues {
		t.annotateField(value)
	}
	t.closeMessageAndPacket()
}

func (t *trace) annotateField(value tracefmt.Value) {
	field := value.Field
	t.open(eventAnnotation)
	t.string(annotationName, field.Name)

	switch {
	case field.Kind == tracefmt.Pointer:
		t.uint(annotationPointer, value.Uint(0))
	case field.Kind != tracefmt.Integer:
		t.string(annotationString, value.String())
	case field.Signed:
		t.uint(annotationInt, uint64(value.Int(0)))
	default:
		t.uint(annotationUint, value.Uint(0))
	}
	t.close()
}

// loss writes an instant on the track of losses, which is of no thread, since a buffer has the records of many.
func (t *trace) loss(name string, c *timeline.Change, time uint64) {
	if t.lossTrack == 0 {
		t.lossTrack = t.openTrack(time)
		t.string(trackName, "Losses")
		t.closeMessageAndPacket()
	}

	t.openEvent(typeInstant, t.lossTrack, time)
	t.string(eventName, name)
	t.annotate("count", c.Lost)
	if c.CPU >= 0 {
		t.annotate("cpu", uint64(c.CPU))
	}
	t.closeMessageAndPacket()
}

func (t *trace) annotate(name string, value uint64) {
	t.open(eventAnnotation)
	t.string(annotationName, name)
	t.uint(annotationUint, value)
	t.close()
}
