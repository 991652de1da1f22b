package replay

// Holding reports whether a sample waits for a deferred callchain, so that [Replayer.Next]
// will deliver it after records that came later.
func (r *Replayer) Holding() bool { return !r.queue.Empty() }
