// Package timeline gives the formats that have a time axis what happens beside the samples:
// threads that start, are named, enter and leave a CPU and exit, and losses.
package timeline

import (
	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/private"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/internal/text"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

// Unknown is a PID, TID or CPU that the recording does not give.
const Unknown = -1

// A Kind says what a [Change] is.
type Kind uint8

// The kinds of change.
const (
	Start       Kind = iota // the thread was created; if the time is 0, before the recording
	Name                    // the thread got the name Comm
	Exec                    // a Name that comes from running another program
	Exit                    // samples of the thread may still follow
	SwitchIn                // the thread enters the CPU
	SwitchOut               // the thread leaves the CPU
	LostRecords             // a full buffer dropped Lost records
	LostSamples             // the hardware dropped Lost samples
)

// A Change is something other than a sample that happened to a thread.
//
// Switches need not come in pairs: records get lost, the first run of a program has no SwitchIn,
// and sched_switch samples of single threads tell only of the switches away from those.
type Change struct {
	Kind Kind
	Time uint64 // in nanoseconds; 0 if it was not recorded
	// PID, TID and CPU may be Unknown. The idle thread has the TID 0.
	PID, TID, CPU int32
	Comm          string // "" if no record has named the thread

	// Unselected says that the session's selection leaves out this thread, CPU or time, and so the switches there.
	Unselected bool

	ParentPID int32  // of a Start; it equals PID for a further thread of a process
	State     State  // of a SwitchOut
	Lost      uint64 // of a loss

	// Only a switch of sched_switch has a priority. It is the kernel's number, in which 0 is the highest of real time.
	Priority    int32
	HasPriority bool
}

// A Reader goes through the samples of a session, and reports the changes between them.
type Reader struct {
	session *session.Session
	report  func(*Change)
	change  Change // the one being reported

	// What is known of the session's events; see update.
	events        []header.Event
	names         []string
	formats       []*tracefmt.Format // nil for an event that is no tracepoint
	switchRecords bool               // some event asks for them, or one has come

	threadSwitches bool // there were switch records of single threads
}

// NewReader takes over a new session. [Reader.Next] calls report for each change, which is borrowed.
// Changes are in time order, and so are samples, except as [session.Session.SideBand] says.
func NewReader(s *session.Session, report func(*Change)) *Reader {
	r := &Reader{session: s, report: report}
	s.SideBand(r.record)
	return r
}

// Next advances the session to its next sample.
func (r *Reader) Next() bool {
	if !r.session.Next() {
		return false
	}
	r.update()

	// Switch records are preferred, since they also tell when a single thread comes back.
	sample := r.session.Sample()
	if format := r.Format(sample); format != nil && !r.switchRecords && isSchedSwitch(format) {
		r.schedSwitch(sample, format)
	}
	return true
}

// HasSwitchRecords reports whether the switches so far came from switch records, and not from sched_switch.
func (r *Reader) HasSwitchRecords() bool { return r.switchRecords }

// EventName returns the name under which the event of a sample is printed and selected.
func (r *Reader) EventName(event int) string { return r.names[event] }

// Format returns the format of a sample's raw data, or nil if that is not a tracepoint's.
// The members of a group share one record, whose raw data is that of the event that overflowed.
func (r *Reader) Format(s *session.Sample) *tracefmt.Format {
	if s.Event != s.Record.Event {
		return nil
	}
	return r.formats[s.Event]
}

// AppendFields appends the fields of a tracepoint's sample, as far as its raw
// data has them, without those that all tracepoints share.
func AppendFields(values []tracefmt.Value, format *tracefmt.Format, raw []byte) []tracefmt.Value {
	for i := range format.Fields {
		value, err := format.Fields[i].Value(raw)
		if err == nil && !value.Field.Common() {
			values = append(values, value)
		}
	}
	return values
}

// update follows the events that a stream adds or renames, for which the session makes a new list.
func (r *Reader) update() {
	events := r.session.Events()
	sameList := len(events) == len(r.events) && &events[0] == &r.events[0]
	if sameList {
		return
	}
	r.events = events
	r.formats = make([]*tracefmt.Format, len(events))

	names := make([]string, len(events))
	formats, _ := tracefmt.FromFeatures(r.session.Meta().Features) // the formats before any damage still serve
	for i := range events {
		attr := &events[i].Attr
		names[i] = events[i].Name
		if attr.Type == header.TypeTracepoint {
			r.formats[i] = formats.Format(attr.Config)
		}
		if attr.Flags&header.FlagContextSwitch != 0 {
			r.switchRecords = true
		}
	}
	r.names = text.UniqueNames(names)
}

// record reports the change that a record other than a sample stands for.
func (r *Reader) record(rec *records.Record, body records.Body) {
	switch b := body.(type) {
	case *records.Fork:
		r.begin(Start, rec, b.PID, b.TID)
		r.change.ParentPID = b.PPID
		r.orTime(b.Time)
	case *records.Exit:
		r.exit(rec, b)
	case *records.Comm:
		kind := Name
		if b.Misc&records.MiscCommExec != 0 {
			kind = Exec
		}
		r.begin(kind, rec, b.PID, b.TID)
	case *records.Switch:
		r.threadSwitches = true
		r.beginSwitch(rec)
	case *records.SwitchCPUWide:
		r.beginSwitch(rec)
	case *records.Lost:
		r.beginByTrailer(LostRecords, rec)
		r.change.Lost = b.Lost
	case *records.LostSamples:
		// The totals that perf appends have no time, and count again what LOST records have.
		r.beginByTrailer(LostSamples, rec)
		if r.change.Time == 0 || b.Misc&records.MiscLostSamplesBPF != 0 {
			return
		}
		r.change.Lost = b.Lost
	default:
		return
	}
	r.report(&r.change)
}

// exit begins an Exit. The events of a single thread end before its last switch, so that is made up.
func (r *Reader) exit(rec *records.Record, exit *records.Exit) {
	if r.threadSwitches && private.Of(r.session).Selects(rec) {
		r.begin(SwitchOut, rec, exit.PID, exit.TID)
		r.change.State = Dead
		r.orTime(exit.Time)
		r.report(&r.change)
	}
	r.begin(Exit, rec, exit.PID, exit.TID)
	r.orTime(exit.Time)
}

// begin makes the current change one of a thread, at the time and on the CPU of a record.
func (r *Reader) begin(kind Kind, rec *records.Record, pid, tid int32) {
	time, _ := rec.Time()
	cpu, ok := rec.CPU()
	if !ok {
		cpu = Unknown
	}

	r.change = Change{Kind: kind, Time: replay.Time(time), PID: pid, TID: tid, CPU: cpu}
	r.change.Unselected = !private.Of(r.session).Selects(rec)
	if thread, ok := r.session.Thread(tid); ok && IsNamed(thread.Comm, tid) {
		r.change.Comm = thread.Comm
	}
}

// beginByTrailer is for a record whose body names no thread.
func (r *Reader) beginByTrailer(kind Kind, rec *records.Record) {
	pid, tid, ok := rec.Task()
	if !ok {
		pid = Unknown
		tid = Unknown
	}
	r.begin(kind, rec, pid, tid)
}

// orTime gives the current change the time in its record's body, if the trailer has none.
func (r *Reader) orTime(time uint64) {
	if r.change.Time == 0 {
		r.change.Time = replay.Time(time)
	}
}
