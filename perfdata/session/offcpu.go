package session

import (
	"fmt"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/records"
)

// OffCPUEvent is the name of the event that [Options.OffCPU] adds.
const OffCPUEvent = "off-cpu"

// maxChanges bounds the changes that wait for a held sample. Beyond it, waits lose their stacks.
const maxChanges = 1 << 18

// offCPU is the state of a session that gives blocked time in the place of the recorded samples.
//
// A sample with a deferred callchain is held back until its thread returns to user space, which is after
// the switch records of its wait. So what the other records say goes through a queue, and is applied
// once all earlier samples have been. Without deferred callchains, the queue has one entry at most.
type offCPU struct {
	recorded []header.Event // the list that events and roles were made from
	events   []header.Event // recorded, and then the event off-cpu
	roles    []eventRole
	source   waitSource
	err      error // why the recording cannot tell

	waits waitTable
	trace switchTrace

	changes     []threadChange
	nextChange  int   // the first that has not been applied
	lastChange  int64 // the index of the last one that has
	pushed      int64 // records so far
	sampleWaits bool  // the replay's current sample has not been looked at
	lastRecord  int64 // the index of the last sample's record
	lastTime    uint64

	sawSwitch, sawLeaving, sawCPUWide bool

	finished   bool    // all records have been applied
	unfinished []int32 // the threads whose last wait is still to be delivered

	record records.Sample // of the current sample
}

// startOffCPU makes s a session of blocked time.
func (s *Session) startOffCPU() {
	s.offCPU = &offCPU{waits: newWaitTable(), lastRecord: -1}
	s.offCPU.trace.onCPU = map[int32]int32{}
	s.loadOffCPUEvents()
}

// offCPUEvents returns the recorded events and then off-cpu.
func (s *Session) offCPUEvents() []header.Event {
	o := s.offCPU

	// A stream can add or rename events, and the replay then has a new list.
	recorded := s.replay.Events()
	sameList := len(recorded) == len(o.recorded) && (len(recorded) == 0 || &recorded[0] == &o.recorded[0])
	if !sameList {
		s.loadOffCPUEvents()
	}
	return o.events
}

func (s *Session) loadOffCPUEvents() {
	o := s.offCPU
	recorded := s.replay.Events()
	indexInUse := len(recorded) != len(o.recorded) && o.lastRecord >= 0

	o.recorded = recorded
	o.roles = eventRoles(recorded, s.reader.Meta().Features)
	o.events = append(slices.Clone(recorded), offCPUEvent(recorded, o.roles))

	var reason string
	o.source, o.trace.event, reason = chooseWaitSource(recorded, o.roles)
	if indexInUse {
		reason = "it declares an event after its first samples"
	}
	if reason != "" && o.err == nil {
		o.err = cannotTellWaits(s.Name(), reason)
	}
}

// nextWait advances to the next sample of blocked time.
func (s *Session) nextWait() bool {
	o := s.offCPU
	for o.err == nil && !s.closed && !s.watch.Step() {
		if !o.sampleWaits {
			o.sampleWaits = s.replay.Next()
		}

		var wait *Sample
		switch {
		case s.changeIsDue():
			wait = o.applyChange()
		case o.sampleWaits:
			o.sampleWaits = false
			wait = s.applySample()
		case !s.ended:
			s.pushNextRecord()
		case !o.finished:
			s.finishWaits()
		case len(o.unfinished) > 0:
			wait = o.waits.resume(o.unfinished[0], o.lastTime)
			o.unfinished = o.unfinished[1:]
		default:
			return false
		}

		if wait != nil {
			s.setWait(wait)
			if s.skipsSample() {
				continue
			}
			s.countSample()
			return true
		}
	}
	return false
}

func (s *Session) pushNextRecord() {
	if !s.reader.Next() {
		s.end()
		return
	}

	rec := s.reader.Record()
	if field, ok := rec.Time(); ok {
		s.offCPU.lastTime = max(s.offCPU.lastTime, replay.Time(field))
	}
	s.offCPU.pushed++
	s.push(rec)
	s.offCPUEvents()
}

// changeIsDue reports whether the queue starts with a change that no sample precedes.
func (s *Session) changeIsDue() bool {
	o := s.offCPU
	queued := o.changes[o.nextChange:]
	switch {
	case len(queued) == 0:
		return false
	case o.sampleWaits:
		return queued[0].index < s.replay.Origin().Index
	}
	return !s.replay.Holding() || len(queued) > maxChanges
}

func (o *offCPU) applyChange() *Sample {
	change := o.changes[o.nextChange]
	o.lastChange = change.index
	o.nextChange++
	if o.nextChange > len(o.changes)/2 {
		o.changes = slices.Delete(o.changes, 0, o.nextChange)
		o.nextChange = 0
	}

	if change.kind == recordsLost {
		clear(o.trace.onCPU)
	} else if o.trace.namespaced {
		return nil // the record's id is not the one that the thread is known by
	}
	return o.waits.apply(&change)
}

// queueChange notes what a record other than a sample means for the waits.
func (s *Session) queueChange(body records.Body) {
	o := s.offCPU
	if o.source == fromBPF || s.replay.Effect().System != replay.Host {
		return
	}

	var change threadChange
	switch b := body.(type) {
	case *records.Switch:
		change = s.switchChange(b.Misc, &b.SampleID)
	case *records.SwitchCPUWide:
		o.sawCPUWide = true
		change = s.switchChange(b.Misc, &b.SampleID)
	case *records.Fork:
		// perf makes up records without a time for the threads that are there already.
		if b.SampleID.Time != 0 {
			change = threadChange{kind: threadStarts, thread: Thread{TID: b.TID}}
		}
	case *records.Comm:
		// A thread that calls exec takes over the id of the main thread, which exits.
		if b.Misc&records.MiscCommExec != 0 {
			change = threadChange{kind: threadStarts, thread: Thread{TID: b.TID}}
		}
	case *records.Exit:
		change = threadChange{kind: threadExits, thread: Thread{TID: b.TID}}
	case *records.Lost:
		change.kind = recordsLost
	}

	if change.kind != 0 {
		change.index = o.pushed - 1
		o.changes = append(o.changes, change)
	}
}

func (s *Session) switchChange(misc records.Misc, id *records.SampleID) threadChange {
	o := s.offCPU
	if o.source != fromSwitchRecords || id.Time == 0 {
		return threadChange{}
	}
	o.sawSwitch = true

	if misc&records.MiscSwitchOut == 0 {
		return threadChange{kind: threadReturns, time: id.Time, thread: Thread{TID: id.TID}}
	}

	cpu := int32(replay.Unknown)
	if id.Event < len(o.recorded) && o.recorded[id.Event].Attr.SampleType&header.SampleCPU != 0 {
		cpu = id.CPU
	}
	return threadChange{
		kind:      threadLeaves,
		time:      id.Time,
		thread:    s.threadOrUnnamed(id.PID, id.TID),
		cpu:       cpu,
		preempted: misc&records.MiscSwitchPreempt != 0,
		reporter:  id.Event,
	}
}

// applySample looks at the replay's current sample. It returns the wait that this completes, or nil.
func (s *Session) applySample() *Sample {
	o := s.offCPU
	origin := s.replay.Origin()
	if origin.Index == o.lastRecord || origin.System != replay.Host {
		return nil // the members of a counter group share a record
	}
	o.lastRecord = origin.Index

	sample := &s.sample
	sample.set(s.replay.Sample())
	if s.selection != nil {
		s.selection.Start(sample.Time) // relative times count from the first recorded sample, not the first wait
	}
	event := sample.Record.Event
	role := &o.roles[event]

	switch {
	case o.source == fromBPF && role.bpf && sample.TID != 0:
		return sample
	case o.source == fromSwitchRecords && role.leaves:
		o.sawLeaving = true
		if origin.Index < o.lastChange {
			return nil // the queue overflowed, and the wait has gone without this stack
		}
		s.unwindLeaving()
		o.waits.aboutToLeave(sample)
	case o.source == fromTracepoint && event == o.trace.event:
		s.unwindLeaving()
		return o.trace.apply(&o.waits, role, sample)
	}
	return nil
}

func (s *Session) unwindLeaving() {
	if s.unwinding.unwinder != nil && len(s.sample.Record.RegsUser.Values) > 0 {
		s.unwind()
	}
}

// finishWaits judges the recording as a whole, and lists the threads that are still away at its end.
func (s *Session) finishWaits() {
	o := s.offCPU
	o.finished = true

	switch {
	case o.source == fromTracepoint && !o.trace.coversCPUs():
		o.err = cannotTellWaits(s.Name(), onlySomeOuts)
	case o.source == fromSwitchRecords && o.sawLeaving && !o.sawSwitch:
		o.err = cannotTellWaits(s.Name(), noSwitches)
	default:
		o.unfinished = o.waits.awayBefore(o.lastTime)
		o.waits.unfinished = len(o.unfinished)
	}
}

// setWait makes a wait the current sample, with a record that fits the event off-cpu.
func (s *Session) setWait(wait *Sample) {
	o := s.offCPU
	event := len(o.events) - 1
	o.record = records.Sample{
		Misc:      wait.Record.Misc.Mode(),
		Event:     event,
		IP:        wait.Record.IP,
		PID:       wait.PID,
		TID:       wait.TID,
		Time:      wait.Time,
		CPU:       wait.CPU,
		Period:    wait.Period,
		Callchain: wait.Callchain,
		Cgroup:    wait.Record.Cgroup,
	}

	s.sample = *wait
	s.sample.Event = event
	s.sample.Record = &o.record
}

// offCPUWarnings says what could not be timed.
func (s *Session) offCPUWarnings() []string {
	o := s.offCPU
	if o == nil || o.err != nil {
		return nil
	}
	warnings := o.waits.warnings()

	// An event on CPUs has an id for each.
	ids := 0
	for i := range o.recorded {
		ids = max(ids, len(o.recorded[i].IDs))
	}
	var cpus features.NrCPUs
	watchesCPUs := o.sawCPUWide || o.source == fromTracepoint
	if watchesCPUs && s.reader.Meta().Features.Get(&cpus) == nil && ids > 0 && ids < int(cpus.Online) {
		const format = "%s: only %d of %d CPUs were recorded, so time on the others may count as a wait"
		warnings = append(warnings, fmt.Sprintf(format, OffCPUEvent, ids, cpus.Online))
	}
	return warnings
}
