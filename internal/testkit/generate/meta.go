package generate

import (
	"crypto/sha256"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

// The configs of the software events.
const (
	configCPUClock    = 0
	configTaskClock   = 1
	configPageFaults  = 2
	configSwitches    = 3
	configMinorFaults = 5
	configBPFOutput   = 10
)

const (
	cpuCount = 3
	// guestID is the id under which the first event has the records of the virtual machine.
	guestID = 100
	// guestMachine is the host's process that runs the virtual machine.
	guestMachine = 500
	kernelName   = "[kernel.kallsyms]"
)

// eventIndexes say where the events of the traits are. The clock is always event 0.
type eventIndexes struct {
	offCPU, leader, bare, userOnly int
}

// addEvent declares an event with the id that follows from its index, and returns the index.
func (s *story) addEvent(name string, config uint64, fields header.SampleType) int {
	index := len(s.meta.Events)
	s.meta.Events = append(s.meta.Events, header.Event{
		Name: name,
		IDs:  []uint64{idOf(index)},
		Attr: header.Attr{
			Type:         header.TypeSoftware,
			Config:       config,
			SamplePeriod: 1000,
			SampleType:   header.SampleIdentifier | header.SampleIP | header.SampleTime | fields,
			Flags:        header.FlagSampleIDAll,
		},
	})
	return index
}

func idOf(event int) uint64 { return uint64(event + 1) }

func (s *story) declareEvents() {
	const usual = header.SampleTID | header.SampleCPU | header.SamplePeriod

	s.addEvent("cpu-clock", configCPUClock, usual|header.SampleCallchain)
	clock := &s.meta.Events[0]
	if s.traits.Deferred {
		clock.Attr.Flags |= header.FlagDeferCallchain | header.FlagDeferOutput
	}
	if s.traits.Guests {
		clock.IDs = append(clock.IDs, guestID)
	}

	if s.traits.OffCPU {
		s.events.offCPU = s.addEvent("offcpu-time", configBPFOutput, usual|header.SampleRaw)
	}
	if s.traits.Groups {
		s.events.leader = s.addEvent("task-clock", configTaskClock, usual|header.SampleRead)
		s.addEvent("page-faults", configPageFaults, usual|header.SampleRead)
		for i := s.events.leader; i < len(s.meta.Events); i++ {
			s.meta.Events[i].Group = 1
			s.meta.Events[i].Attr.ReadFormat = header.ReadGroup | header.ReadID
		}
	}
	if s.traits.AbsentFields {
		s.events.bare = s.addEvent("context-switches", configSwitches, 0)
	}
	if s.traits.Leaks32 {
		s.events.userOnly = s.addEvent("minor-faults:u", configMinorFaults, usual)
		s.meta.Events[s.events.userOnly].Attr.Flags |= header.FlagExcludeKernel
	}
}

func (s *story) declareFeatures() {
	machine := "x86_64"
	if s.traits.Leaks32 {
		machine = "armv7l"
	}

	ids := []features.BuildIDEntry{buildID(records.ModeKernel, kernelName)}
	for _, name := range modules {
		ids = append(ids, buildID(records.ModeKernel, name))
	}
	for _, name := range s.programs {
		ids = append(ids, buildID(records.ModeUser, name))
	}
	for _, name := range s.libraries {
		ids = append(ids, buildID(records.ModeUser, name))
	}

	for _, feature := range []features.Feature{
		&features.Arch{Name: machine},
		&features.NrCPUs{Available: cpuCount, Online: cpuCount},
		&features.BuildID{Entries: ids},
	} {
		if err := s.meta.Features.Put(feature); err != nil {
			panic(err) // only a mistake in the lines above gets here
		}
	}
}

// buildID gives a file an id that no other has.
func buildID(mode records.Misc, name string) features.BuildIDEntry {
	const size = 20
	sum := sha256.Sum256([]byte(name))
	return features.BuildIDEntry{Misc: mode, PID: -1, BuildID: sum[:size], Filename: name}
}
