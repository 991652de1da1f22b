package session

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/replay"
)

// A waitSource is what times the waits of a recording. Only one is used, so that no wait counts twice.
type waitSource uint8

const (
	fromBPF           waitSource = iota + 1 // the samples of perf record --off-cpu
	fromSwitchRecords                       // SWITCH and SWITCH_CPU_WIDE
	fromTracepoint                          // the sched_switch samples of whole CPUs
)

// offCPURecipe records all that blocked time needs, for any target.
const offCPURecipe = "perf record -g -e context-switches -c 1 --switch-events"

// Reasons why a recording cannot tell blocked time.
const (
	noSwitches   = "it has no switch records"
	onlySomeOuts = "its sched_switch samples cover only some tasks, and do not show when those ran again"
)

func cannotTellWaits(recording, reason string) error {
	message := fmt.Sprintf("the recording cannot tell time off the CPU: %s; record with %s", reason, offCPURecipe)
	if recording != "" {
		message = recording + ": " + message
	}
	return errors.New(message)
}

// An eventRole says what the samples of an event tell about waits.
type eventRole struct {
	bpf    bool // each is a wait, or a sum of waits
	leaves bool // each has the stack of a thread that is about to leave its CPU

	// The fields of sched_switch, if the samples show every switch. Otherwise they are nil.
	prevPID, prevState, nextPID *tracefmt.Field
}

func eventRoles(events []header.Event, set features.Set) []eventRole {
	const contextSwitches = 3 // PERF_COUNT_SW_CONTEXT_SWITCHES

	formats, _ := tracefmt.FromFeatures(set) // a damaged format is as good as none

	roles := make([]eventRole, len(events))
	for i := range events {
		event := &events[i]
		switch event.Attr.Type {
		case header.TypeSoftware:
			roles[i] = eventRole{bpf: replay.IsOffCPU(event), leaves: event.Attr.Config == contextSwitches}
		case header.TypeTracepoint:
			roles[i] = tracepointRole(event, formats.Format(event.Attr.Config))
		}
	}
	return roles
}

func tracepointRole(event *header.Event, format *tracefmt.Format) eventRole {
	if format == nil {
		name, _, _ := strings.Cut(event.Name, "/")
		return eventRole{leaves: name == "sched:sched_switch"}
	}
	if format.System != "sched" || format.Name != "sched_switch" {
		return eventRole{}
	}

	const needed = header.SampleTID | header.SampleTime | header.SampleCPU | header.SampleRaw
	attr := &event.Attr
	takesEverySwitch := attr.Flags&header.FlagFreq == 0 && attr.SamplePeriod == 1
	role := eventRole{
		leaves:    true,
		prevPID:   format.Field("prev_pid"),
		prevState: format.Field("prev_state"),
		nextPID:   format.Field("next_pid"),
	}

	hasFields := role.prevPID != nil && role.prevState != nil && role.nextPID != nil
	if !hasFields || !takesEverySwitch || attr.SampleType&needed != needed {
		return eventRole{leaves: true}
	}
	return role
}

// chooseWaitSource returns the best source of a recording and, for fromTracepoint, its event.
// If there is none, it returns the reason.
func chooseWaitSource(events []header.Event, roles []eventRole) (source waitSource, event int, reason string) {
	if slices.ContainsFunc(roles, func(r eventRole) bool { return r.bpf }) {
		return fromBPF, 0, ""
	}

	reason = noSwitches
	for i := range events {
		const needed = header.SampleTID | header.SampleTime
		attr := &events[i].Attr
		if attr.Flags&header.FlagContextSwitch == 0 {
			continue
		}
		if attr.Flags&header.FlagSampleIDAll != 0 && attr.SampleType&needed == needed {
			return fromSwitchRecords, 0, ""
		}
		reason = "its switch records have no times"
	}

	for i, role := range roles {
		if role.nextPID == nil {
			continue
		}
		// Only the event of a task can wait for its exec. Other such events show in their samples.
		if events[i].Attr.Flags&header.FlagEnableOnExec == 0 {
			return fromTracepoint, i, ""
		}
		reason = onlySomeOuts
	}
	return 0, 0, reason
}

// offCPUEvent describes the samples of blocked time. Its attr is that of a software
// clock, which tells every reader that periods are nanoseconds.
func offCPUEvent(recorded []header.Event, roles []eventRole) header.Event {
	fields := header.SampleIP | header.SampleTID | header.SampleTime | header.SamplePeriod | header.SampleCallchain
	for i, role := range roles {
		if role.bpf || role.leaves {
			fields |= recorded[i].Attr.SampleType & (header.SampleCPU | header.SampleCgroup)
		}
	}
	attr := header.Attr{Type: header.TypeSoftware, SamplePeriod: 1, SampleType: fields}
	return header.Event{Name: OffCPUEvent, Attr: attr}
}
