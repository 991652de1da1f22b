package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

func (s *sampleFlags) addOffCPU(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&s.session.OffCPU, "off-cpu", false, "weigh stacks by nanoseconds off the CPU, as the event off-cpu")
}

// startOffCPU selects the event of --off-cpu. It refuses a recording whose
// events cannot tell blocked time, before any output is written.
func (s *sampleFlags) startOffCPU(from *session.Session) error {
	if !s.session.OffCPU {
		return nil
	}

	if s.export.Event != "" && s.export.Event != session.OffCPUEvent {
		return usagef("--off-cpu gives only the event "+session.OffCPUEvent+", so --event cannot be %q", s.export.Event)
	}
	s.export.Event = session.OffCPUEvent
	return from.Err()
}

// The hints under the rows of waits. The function that enters the kernel is often a library's, so its callers matter.
const (
	waitRowsHint    = "kernel frames are left out; --callers FUNC shows who waits in a function, and export -o waits.html whole stacks"
	waitChangesHint = "kernel frames are left out; -o diff.html shows whole stacks, and so which callers wait more or less"
)

// ranksWaits reports whether the rows of a grouping are to be made of the stacks of [withoutKernelFrames].
func (s *sampleFlags) ranksWaits(by export.Grouping) bool {
	hasRowsOfFrames := by == export.ByFunction || by == export.ByLine || by == export.ByLibrary
	return s.session.OffCPU && hasRowsOfFrames
}

// withoutKernelFrames returns a profile of waits that have their user frames alone, as those of
// perf record --off-cpu do. Otherwise every wait ends in the scheduler, which gets all of the self share.
// A stack without user frames, such as that of a kernel thread, stays whole.
func withoutKernelFrames(waits *export.Profile) (*export.Profile, error) {
	builder, err := export.NewBuilder(nil, nil)
	if err != nil {
		return nil, err
	}

	inUserSpace := func(f export.Frame) bool { return !f.Kernel() }
	for stack := range waits.Stacks() {
		if first := slices.IndexFunc(stack.Frames, inUserSpace); first > 0 {
			stack.Frames = stack.Frames[first:]
		}
		builder.AddStack(stack)
	}
	return builder.Profile(), nil
}
