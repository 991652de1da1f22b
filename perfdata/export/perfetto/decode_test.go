package perfetto

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

// A message has the fields of a protobuf message by number. The tests spell out
// the numbers of Perfetto's schema, so that a wrong constant does not go unnoticed.
type message struct {
	t      *testing.T
	ints   map[protowire.Number][]uint64
	chunks map[protowire.Number][][]byte
}

func parse(t *testing.T, b []byte) message {
	m := message{t: t, ints: map[protowire.Number][]uint64{}, chunks: map[protowire.Number][][]byte{}}
	for len(b) > 0 {
		number, kind, size := protowire.ConsumeField(b)
		if size < 0 {
			t.Fatal(protowire.ParseError(size))
		}

		content := b[protowire.SizeTag(number):size]
		if kind == protowire.VarintType {
			value, _ := protowire.ConsumeVarint(content)
			m.ints[number] = append(m.ints[number], value)
		} else {
			value, _ := protowire.ConsumeBytes(content)
			m.chunks[number] = append(m.chunks[number], value)
		}
		b = b[size:]
	}
	return m
}

func (m message) int(n protowire.Number) uint64 {
	if len(m.ints[n]) == 0 {
		return 0
	}
	return m.ints[n][0]
}

func (m message) text(n protowire.Number) string {
	if len(m.chunks[n]) == 0 {
		return ""
	}
	return string(m.chunks[n][0])
}

func (m message) child(n protowire.Number) message { return parse(m.t, []byte(m.text(n))) }

func (m message) children(n protowire.Number) []message {
	var all []message
	for _, b := range m.chunks[n] {
		all = append(all, parse(m.t, b))
	}
	return all
}

// decoded is a trace as lines of text.
type decoded struct {
	samples  []string // time event tid count stack
	switches []string // cpu time prev/state>next
	events   []string // time type track name value arguments
	names    map[uint64]string
	clears   int // of the state of sequences with samples
}

// A sequenceState is what a reader keeps for a sequence. Each table has texts by interned id.
type sequenceState struct {
	event                                      string
	functions, paths, mappings, frames, stacks map[uint64]string
}

// decode reads a trace, and fails for each mistake that makes Perfetto lose samples, stacks or names.
func decode(t *testing.T, trace []byte) decoded {
	d := decoded{names: map[uint64]string{}}
	states := map[uint64]*sequenceState{}
	tracks := map[uint64]string{}

	for _, packet := range parse(t, trace).children(1) {
		time := packet.int(8)
		if len(packet.ints[58]) > 0 {
			t.Fatal("a packet names a clock, of which there is no snapshot")
		}

		if packet.int(13)&1 != 0 {
			states[packet.int(10)] = newSequenceState(packet.child(59).child(12).child(1).text(10))
			d.clears += len(packet.chunks[59])
		}
		state := states[packet.int(10)]
		if state == nil || packet.int(10) == 0 {
			t.Fatal("a sequence has no id, or does not start by clearing its state")
		}
		state.intern(packet.child(12))

		for _, s := range packet.children(66) {
			stack := lookup(t, state.stacks, s.int(4), "stack")
			d.samples = append(d.samples, fmt.Sprint(time, " ", state.event, " ", s.int(3), " ", s.int(6), " ", stack))
		}
		for _, thread := range packet.child(2).children(2) {
			d.names[thread.int(1)] = thread.text(2)
		}
		for _, e := range packet.child(1).children(2) {
			s := e.child(4)
			line := fmt.Sprintf("cpu%d %d %d/%d>%d", packet.child(1).int(1), e.int(1), s.int(2), s.int(4), s.int(6))
			d.switches = append(d.switches, line)
		}
		for _, track := range packet.children(60) {
			tracks[track.int(1)] = tracks[track.int(5)] + track.text(2)
			for _, thread := range track.children(4) {
				tracks[track.int(1)] = fmt.Sprint(thread.int(2), ":")
			}
		}
		for _, e := range packet.children(11) {
			d.events = append(d.events, describeEvent(time, lookup(t, tracks, e.int(11), "track"), e))
		}
	}
	return d
}

func describeEvent(time uint64, track string, e message) string {
	kinds := []string{1: "begin", 2: "end", 3: "instant", 4: "counter"}
	line := fmt.Sprint(time, " ", kinds[e.int(9)], " ", track, " ", e.text(23))
	for _, value := range e.ints[30] {
		line += fmt.Sprint(value)
	}

	for _, argument := range e.children(4) {
		line += " " + argument.text(10) + "=" + argument.text(6)
		for _, values := range argument.ints {
			line += fmt.Sprint(int64(values[0]))
		}
	}
	return strings.TrimSpace(line)
}

func newSequenceState(event string) *sequenceState {
	return &sequenceState{
		event:     event,
		functions: map[uint64]string{},
		paths:     map[uint64]string{},
		mappings:  map[uint64]string{},
		frames:    map[uint64]string{},
		stacks:    map[uint64]string{},
	}
}

func (s *sequenceState) intern(data message) {
	t := data.t
	for _, m := range data.children(5) {
		define(s.functions, m, m.text(2))
	}
	for _, m := range data.children(17) {
		define(s.paths, m, m.text(2))
	}
	for _, m := range data.children(19) {
		define(s.mappings, m, lookup(t, s.paths, m.int(7), "path"))
	}
	for _, m := range data.children(6) {
		lookup(t, s.mappings, m.int(3), "mapping")
		define(s.frames, m, lookup(t, s.functions, m.int(2), "function"))
	}

	for _, m := range data.children(7) {
		if len(m.chunks[2]) > 0 {
			t.Fatal("the frames of a stack are packed")
		}
		var names []string
		for _, id := range m.ints[2] {
			names = append(names, lookup(t, s.frames, id, "frame"))
		}
		define(s.stacks, m, strings.Join(names, ";"))
	}
}

func define(table map[uint64]string, entry message, text string) {
	id := entry.int(1)
	if _, taken := table[id]; taken || id == 0 {
		entry.t.Fatalf("%q is interned with the id %d, which is 0 or taken", text, id)
	}
	table[id] = text
}

func lookup(t *testing.T, table map[uint64]string, id uint64, kind string) string {
	text, ok := table[id]
	if !ok {
		t.Fatalf("there is no %s with the id %d", kind, id)
	}
	return text
}
