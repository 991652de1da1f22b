package session

import (
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/records/jitdump"
)

// ReadJITDumps makes each piece of code in a process's jitdump a [Map] of the process, from the time
// when it was loaded. Its Object is of the kind [ObjectJITDump], and [Map.FileOffset] gives an offset
// for [jitdump.Dump.LoadAt]. symbolize.New calls this, so few programs need to.
//
// A process announces its dump by mapping it. [Session.Next] then calls open with that map, whose
// Object is the one that the code will have. open returns the dump, or nil if it has none.
// Dumps that were announced before the call of ReadJITDumps are not read.
func (s *Session) ReadJITDumps(open func(announcement *Map) *jitdump.Dump) {
	s.replay.ReadJITDumps(func(announcement *replay.Map) *jitdump.Dump {
		return open(publicMap(announcement))
	})
}

// Owner describes the process that has an object of the kind [ObjectGenerated], which is what tells the perf maps
// of several processes apart. It returns the process's present maps and, if the process got generated code by
// a fork, those that its parent had then. Both are empty unless [Session.ReadJITDumps] was called first.
func (s *Session) Owner(generated *Object) (present, inherited Maps) {
	present.replayed, inherited.replayed = s.replay.Owner(replayedObject(generated))
	return present, inherited
}
