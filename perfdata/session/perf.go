package session

import "github.com/goperfdata/go-perfdata/records"

// FollowPerf makes the session follow the rules of perf script where its own differ. Package
// perfscript calls it before the first sample, so few programs need to.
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
func (s *Session) FollowPerf(sideBand func(*records.Record, records.Body)) {
	if s.offCPU != nil {
		s.SideBand(sideBand) // perf gives no such samples, and its order would part waits from their stacks
		return
	}

	s.unwinding.stepsBack = false
	s.replay.FollowPerf(sideBand)
}
