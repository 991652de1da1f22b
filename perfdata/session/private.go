package session

import (
	"time"

	"github.com/goperfdata/go-perfdata/internal/private"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/jitdump"
)

type privatePart = private.Part[privateSide]

// privateSide has what our own symbolizer, exports and command need of a session, and users do not.
// They reach it with [private.Of].
type privateSide struct{ s *Session }

// Layout says how the recording is stored.
func (p privateSide) Layout() (*perfdata.Layout, error) { return p.s.reader.Layout() }

// ModTime returns when the recording's file was last written, or zero if that is not known.
func (p privateSide) ModTime() time.Time { return private.Of(p.s.reader).ModTime() }

// Live reports whether the recording is a stream, so that its processes may still be running.
func (p privateSide) Live() bool { return private.Of(p.s.reader).Live() }

// SampleCount returns how many samples of an event, an index into [Session.Events], Next has delivered so far.
func (p privateSide) SampleCount(event int) int64 {
	if event < 0 || event >= len(p.s.counts) {
		return 0
	}
	return p.s.counts[event]
}

// Unselected returns how many samples [Options.Selection] has left out so far.
func (p privateSide) Unselected() int64 { return p.s.unselected }

// Selects reports whether [Options.Selection] has the thread, CPU and time of a record from [Session.SideBand].
func (p privateSide) Selects(rec *records.Record) bool { return p.s.selects(rec) }

// SPESource names the place that served the current sample's memory access, such as "l2", as the core
// that wrote the SPE trace means it. It is a number if that is not known, and "" if the sample has none.
func (p privateSide) SPESource() string {
	if r := p.s.sample.SPE; r != nil && r.HasSource {
		return p.s.trace.core.SourceName(r.Source)
	}
	return ""
}

// IgnoreTrace says that the caller leaves out the samples of a hardware trace, so that none are missed.
func (p privateSide) IgnoreTrace() { p.s.ignoresTrace = true }

// ObserveRecords has [Session.Next] call observe in the place of [Options.Record]. Unlike that, it
// may be called before an export has written the samples of earlier records, as suits a progress bar.
func (p privateSide) ObserveRecords(observe func(*records.Record)) {
	p.s.opts.Record = observe
	p.s.recordMayRunAhead = true
}

// ReadAhead is for a caller that reads on while other goroutines name the frames of earlier samples.
//
// [Session.Next] calls settle before it changes what those may read: the fields of an [Object], and the
// results of Events, Kernel, Kallsyms and Owner. settle returns when they have finished. Each frame then
// gets the name that it would have got before the next sample was read. nil ends the calls.
//
// ReadAhead reports false, and does nothing, if each sample should be dealt with before the next is read.
// That is so for a live stream, and with an [Options.Record].
func (p privateSide) ReadAhead(settle func()) bool {
	s := p.s
	inStep := s.opts.Record != nil && !s.recordMayRunAhead
	if inStep || p.Live() {
		return false
	}

	s.settle = settle
	s.replay.SettleWith(settle)
	return true
}

// FollowPerf makes the session follow the rules of perf script where its own differ.
// It is called before the first sample.
//
//   - A thread loses its name and maps at its EXIT.
//   - A sample with a deferred callchain comes when that arrives. If it never does, the cookie stays.
//   - [Sample.Callchain] has no LBR call stack.
//   - No jitdump is read.
//
// With [Options.OffCPU], the rules stay the session's own.
//
// If sideBand is not nil, [Session.Next] calls it with each record that is no sample, once the
// threads and maps show its effect. For an EXIT, it calls it before. Both arguments are borrowed.
func (p privateSide) FollowPerf(sideBand func(*records.Record, records.Body)) {
	s := p.s
	if s.offCPU != nil {
		s.SideBand(sideBand) // perf gives no such samples, and its order would part waits from their stacks
		return
	}

	s.unwinding.stepsBack = false
	s.replay.FollowPerf(sideBand)
}

// ReadJITDumps makes each piece of code in a process's jitdump a [Map] of the process, from the time
// when it was loaded. Its Object is of the kind [ObjectJITDump], and [Map.FileOffset] gives an offset
// for [jitdump.Dump.LoadAt].
//
// A process announces its dump by mapping it. [Session.Next] then calls open with that map, whose
// Object is the one that the code will have. open returns the dump, or nil if it has none.
// Dumps that were announced before the call of ReadJITDumps are not read.
func (p privateSide) ReadJITDumps(open func(announcement *Map) *jitdump.Dump) {
	p.s.replay.ReadJITDumps(func(announcement *replay.Map) *jitdump.Dump {
		return open(publicMap(announcement))
	})
}

// Owner describes the process that has an object of the kind [ObjectGenerated], which is what tells the perf maps
// of several processes apart. It returns the process's present maps and, if the process got generated code by
// a fork, those that its parent had then. Both are empty unless ReadJITDumps was called first.
func (p privateSide) Owner(generated *Object) (present, inherited Maps) {
	present.replayed, inherited.replayed = p.s.replay.Owner(replayedObject(generated))
	return present, inherited
}
