package main

import (
	"github.com/spf13/cobra"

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
