package session

import "github.com/goperfdata/go-perfdata/records"

// SideBand has [Session.Next] call show with each record that is no sample, such as a switch, the start or
// exit of a thread, or a loss. It does so once [Session.Thread] has the record's effect, or for an EXIT just
// before. Both arguments are borrowed. The call replaces an earlier one, and nil ends the calls.
// [Options.Selection] applies to switches as it does to samples.
//
// The records come in time order among the samples, except for samples that are late: those that wait
// for a deferred callchain, and those of time off the CPU.
func (s *Session) SideBand(show func(*records.Record, records.Body)) {
	s.replay.ShowSideBand(s.withoutUnselectedSwitches(show))
}
