package session

import "fmt"

// Warnings says what the samples so far lack although the recording is readable, such as
// records that the kernel lost. Each is a message for people, and its wording may change.
func (s *Session) Warnings() []string {
	var warnings []string

	if s.selection != nil {
		if why := s.selection.WhyNone(); why != "" {
			warnings = append(warnings, why)
		}
	}
	if strays := s.replay.Strays(); strays.Records > 0 {
		const format = "%d SAMPLE records have counters whose id no event has, and those give no samples\nthe first: %v"
		warnings = append(warnings, fmt.Sprintf(format, strays.Records, strays.First))
	}
	if s.simpleperfChains > 0 {
		const format = "%d CALLCHAIN records of simpleperf are not joined to their samples, " +
			"whose stacks may be shorter; perfdump records shows them"
		warnings = append(warnings, fmt.Sprintf(format, s.simpleperfChains))
	}
	if s.trace.ofOtherKind && !s.ignoresTrace {
		warnings = append(warnings, "the hardware trace is left out: only Arm SPE is decoded to samples; "+
			"perfdump aux shows it, and perf inject --itrace turns it into samples")
	}
	if s.ibs.undecoded > 0 {
		const format = "%d IBS samples have raw data that does not decode, and so lack its values\nthe first: %v"
		warnings = append(warnings, fmt.Sprintf(format, s.ibs.undecoded, s.ibs.firstErr))
	}
	if losses := s.losses.String(); losses != "" {
		warnings = append(warnings, losses)
	}
	warnings = append(warnings, s.offCPUWarnings()...)
	return append(warnings, s.replay.JITWarnings()...)
}
