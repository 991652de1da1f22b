package export

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
)

// An accumulator adds up stacks whose frames have their names. Unlike a collector, it tells
// locations apart by their content, so that equal ones from different sessions become one.
type accumulator struct {
	events    []header.Event // unused if the events are those of a session
	units     []string       // of the periods of each of events
	locations []location
	entries   []*entry

	locationIDs  map[string]uint32
	entriesByKey map[entryKey]*entry // the key's stack is followed by the labels

	// Buffers.
	key        []byte
	stack      []uint32
	labelNames []string
}

func newAccumulator() *accumulator {
	return &accumulator{locationIDs: map[string]uint32{}, entriesByKey: map[entryKey]*entry{}}
}

// addEvent returns the index of a new event.
func (a *accumulator) addEvent(name, unit string, attr *header.Attr) int {
	a.units = append(a.units, unit)
	a.events = append(a.events, header.Event{Name: name, Attr: *attr})
	return len(a.events) - 1
}

// stackOf returns the locations of frames, in a buffer that the next call reuses.
func (a *accumulator) stackOf(frames []Frame) []uint32 {
	a.stack = a.stack[:0]
	for _, f := range frames {
		a.stack = append(a.stack, a.locationID(f.location()))
	}
	if len(a.stack) == 0 {
		a.stack = append(a.stack, a.locationID(location{}))
	}
	return a.stack
}

// locationID returns the index of a location, which may be new.
func (a *accumulator) locationID(l location) uint32 {
	a.key = l.appendKey(a.key[:0])
	if id, ok := a.locationIDs[string(a.key)]; ok {
		return id
	}

	id := uint32(len(a.locations))
	a.locationIDs[string(a.key)] = id
	l.lines = slices.Clone(l.lines)
	a.locations = append(a.locations, l)
	return id
}

// appendKey appends all that an export shows of a location, but for where its file was mapped.
func (l *location) appendKey(key []byte) []byte {
	offset := l.Address
	buildID := ""
	if l.Map != nil {
		offset = l.Map.FileOffset(l.Address)
		buildID = l.Map.Object.BuildID
	}

	key = binary.AppendUvarint(key, offset)
	key = appendKeyFlag(key, l.Kernel())
	key = appendKeyFlag(key, l.Return)
	key = appendKeyString(key, l.ObjectName())
	key = appendKeyString(key, buildID)
	key = appendKeyString(key, l.commonFile)

	for i := range l.lines {
		line := &l.lines[i]
		key = appendKeyString(key, line.Function)
		key = appendKeyString(key, line.File)
		key = binary.AppendVarint(key, int64(line.Line))
	}
	return key
}

func appendKeyString(key []byte, s string) []byte {
	key = binary.AppendUvarint(key, uint64(len(s)))
	return append(key, s...)
}

func appendKeyFlag(key []byte, set bool) []byte {
	if set {
		return append(key, 1)
	}
	return append(key, 0)
}

// entry returns the entry of a stack, which may be new. It keeps copies of the stack and the labels.
func (a *accumulator) entry(who owner, stack []uint32, labels map[string]string) *entry {
	a.key = binary.AppendUvarint(a.key[:0], uint64(len(stack)))
	for _, id := range stack {
		a.key = binary.AppendUvarint(a.key, uint64(id))
	}

	a.labelNames = slices.AppendSeq(a.labelNames[:0], maps.Keys(labels))
	slices.Sort(a.labelNames)
	for _, name := range a.labelNames {
		a.key = appendKeyString(a.key, name)
		a.key = appendKeyString(a.key, labels[name])
	}

	// The key is spelled out twice because a conversion inside a lookup does not allocate.
	if e := a.entriesByKey[entryKey{owner: who, stack: string(a.key)}]; e != nil {
		return e
	}
	e := &entry{owner: who, stack: slices.Clone(stack), labels: maps.Clone(labels)}
	a.entriesByKey[entryKey{owner: who, stack: string(a.key)}] = e
	a.entries = append(a.entries, e)
	return e
}

// copyEntries returns entries that later additions do not change.
func (a *accumulator) copyEntries() []*entry {
	copies := make([]*entry, len(a.entries))
	for i, e := range a.entries {
		copied := *e
		copies[i] = &copied
	}
	return copies
}

// profileOfOwnEvents returns a profile with a series for each call of addEvent.
func (a *accumulator) profileOfOwnEvents() *Profile {
	p := &Profile{locations: slices.Clone(a.locations), entries: a.copyEntries()}
	p.meta.Events = slices.Clone(a.events)

	for i, name := range eventNames(a.events) {
		p.series = append(p.series, series{name: name, events: []int{i}, unit: a.units[i]})
	}
	p.assignSeries()
	return p
}
