package session

import (
	"unsafe"

	"github.com/goperfdata/go-perfdata/internal/replay"
)

// Map and Object are this package's own types, and the replay below it makes the values.
// Users compare the pointers and see an Object change, so a copy would not do. Each type has
// the fields of its twin in package replay, which a test holds, and the pointers are converted.

func publicMap(m *replay.Map) *Map { return (*Map)(unsafe.Pointer(m)) }

func publicObject(o *replay.Object) *Object { return (*Object)(unsafe.Pointer(o)) }

func replayedObject(o *Object) *replay.Object { return (*replay.Object)(unsafe.Pointer(o)) }

func replayedMap(m *Map) *replay.Map { return (*replay.Map)(unsafe.Pointer(m)) }

// set makes s the sample that a replay has given.
func (s *Sample) set(from *replay.Sample) {
	s.Event = from.Event
	s.Period = from.Period
	s.Time = from.Time
	s.PID, s.TID, s.CPU = from.PID, from.TID, from.CPU
	s.Comm = from.Comm
	s.Callchain = from.Callchain
	s.Maps.replayed = from.Maps
	s.StackCut = 0
	s.Leak = from.Leak
	s.Record = from.Record
	s.SPE = nil
	s.IBSOp = nil
	s.IBSFetch = nil
}
