package replay

import "github.com/goperfdata/go-perfdata/records"

// perfRules has the state of a replay that follows perf script.
type perfRules struct {
	on       bool
	sideBand func(*records.Record, records.Body) // may be nil
}

// FollowPerf switches to the rules of perf script. session.Session.FollowPerf describes them.
func (r *Replayer) FollowPerf(sideBand func(*records.Record, records.Body)) {
	r.perf = perfRules{on: true, sideBand: sideBand}
}

// applyAndShow applies a record that is no sample, and shows it to the side-band callback while its thread exists.
func (r *Replayer) applyAndShow(rec *records.Record, body records.Body) {
	if r.perf.sideBand == nil {
		r.apply(body)
		return
	}

	if rec.Type() == records.TypeExit {
		r.perf.sideBand(rec, body)
		r.apply(body)
		return
	}
	r.apply(body)
	r.perf.sideBand(rec, body)
}

func (r *Replayer) apply(body records.Body) {
	if r.jit.open != nil {
		r.effect = r.applyWithJIT(body)
	} else {
		r.effect = r.Apply(body)
	}
}
