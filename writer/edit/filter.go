package edit

import (
	"fmt"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
)

// Filter is a step that keeps the samples that meet all its conditions. An empty list sets none.
//
// The conditions apply to samples as a session gives them. A sample that lacks
// a field, such as its CPU or its time, does not meet a condition on it.
//
// It also keeps the names, forks, maps and deferred callchains that those samples need, so
// the output resolves as the input did. It drops those of other processes and, if the samples
// are few, the maps of files that they do not touch. Read values are rewritten so that each
// sample keeps its periods.
type Filter struct {
	PIDs, TIDs, CPUs []int32
	Comms            []string // thread names at the time of the sample
	Events           []int    // indexes of events; a member of a counter group counts as its own
	Time             TimeRange
	// Every keeps the first of each so many samples that meet the other conditions.
	Every int
	// MaxStack cuts callchains to so many of their innermost frames, if it is not 0.
	MaxStack    int
	KernelLeaks LeakPolicy
}

// A LeakPolicy says what becomes of a sample that holds kernel state although its event excludes the kernel.
type LeakPolicy uint8

// The policies.
const (
	KeepLeaks LeakPolicy = iota
	DropLeaks
	// MaskLeaks removes the kernel state. The ip becomes that of the user registers or stack, or else 0.
	MaskLeaks
)

// plan surveys the recording to learn what to keep. Its first stage then only follows that verdict.
func (f Filter) plan(j *job) ([]stage, error) {
	if err := f.check(j.meta.Events); err != nil {
		return nil, err
	}
	j.order = perfdata.TimeOrder

	needs, err := survey(j, &f)
	if err != nil {
		return nil, err
	}
	if err := j.dropUnneededFeatures(needs); err != nil {
		return nil, err
	}

	stages := []stage{newFilterStage(j, needs)}
	if f.MaxStack > 0 || f.KernelLeaks == MaskLeaks {
		// Both work on whole stacks.
		stages = append(stages, j.joinDeferred()...)
		stages = append(stages, newTrimmer(j, &f, needs.events))
	}
	return stages, nil
}

// check refuses a condition on a field that was not recorded, which would drop every sample.
func (f *Filter) check(events []header.Event) error {
	var recorded header.SampleType
	for _, event := range events {
		recorded |= event.Attr.SampleType
	}

	const missing = "cannot filter by %s, which the samples do not have%s"
	byThread := len(f.PIDs) > 0 || len(f.TIDs) > 0 || len(f.Comms) > 0
	switch {
	case byThread && recorded&header.SampleTID == 0:
		return fmt.Errorf(missing, "thread", "")
	case len(f.CPUs) > 0 && recorded&header.SampleCPU == 0:
		return fmt.Errorf(missing, "CPU", "; perf record --sample-cpu adds it")
	case f.Time != TimeRange{} && recorded&header.SampleTime == 0:
		return fmt.Errorf(missing, "time", "; perf record -T adds it")
	}

	unknownEvent := func(index int) bool { return index < 0 || index >= len(events) }
	if f.Every < 0 || f.MaxStack < 0 || slices.ContainsFunc(f.Events, unknownEvent) {
		return fmt.Errorf("filter has a negative count, or an event index outside 0 to %d", len(events)-1)
	}
	return nil
}

// dropUnneededFeatures removes the build ids and BPF programs that no kept sample needs.
func (j *job) dropUnneededFeatures(needs *needs) error {
	var ids features.BuildID
	if j.meta.Features.Get(&ids) == nil {
		ids.Entries = slices.DeleteFunc(ids.Entries, func(entry features.BuildIDEntry) bool {
			return !needs.buildID(entry.Misc, entry.Filename)
		})
		if err := j.meta.Features.Put(&ids); err != nil {
			return err
		}
	}

	if needs.touched.anyBPF() {
		return nil
	}
	const emptyListSize = 8 // at most; it has only a count
	for _, id := range []features.ID{features.IDBPFProgInfo, features.IDBPFBTF} {
		section, _ := j.meta.Features.Section(id)
		if len(section.Data) > emptyListSize {
			j.dropFeature(id, "no sample is in a BPF program")
		}
	}
	return nil
}
