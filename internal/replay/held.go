package replay

import (
	"github.com/goperfdata/go-perfdata/internal/counters"
	"github.com/goperfdata/go-perfdata/internal/deferred"
	"github.com/goperfdata/go-perfdata/records"
)

// maxSpare bounds the heldSamples that are kept for reuse. Each may grow to the size of the largest record.
const maxSpare = 256

// A heldSample waits for a deferred callchain, its own or an earlier sample's.
// It owns a copy of its record, which is decoded again when its turn comes.
type heldSample struct {
	rec     records.Record
	sample  Sample
	origin  Origin
	members []counters.Delta
}

// hold moves the current sample to the end of the queue.
func (r *Replayer) hold(rec *records.Record) {
	r.queue.Push(r.copyCurrent(rec), len(rec.Bytes), r.raw.TID, r.raw.Callchain)
}

// copyCurrent returns a copy of the current sample, which takes over its counters.
func (r *Replayer) copyCurrent(rec *records.Record) *heldSample {
	h := r.newHeldSample()
	bytes := append(h.rec.Bytes[:0], rec.Bytes...)
	h.rec = *rec
	h.rec.Bytes = bytes
	h.sample = r.sample
	h.origin = r.origin
	h.members = append(h.members[:0], r.members...)

	r.members = nil
	return h
}

func (r *Replayer) newHeldSample() *heldSample {
	if len(r.spare) == 0 {
		return new(heldSample)
	}
	last := len(r.spare) - 1
	h := r.spare[last]
	r.spare = r.spare[:last]
	return h
}

// resolveDeferred hands a user callchain to the samples that wait for it.
func (r *Replayer) resolveDeferred(chain *records.CallchainDeferred) {
	if r.perf.on {
		r.perf.release(chain)
		return
	}
	tid := chain.SampleID.TID

	// The user part is unwound on the way out of the kernel. After an exec, it is the new program's.
	for h := range r.queue.Waiting(tid, chain.Cookie) {
		if (*h).origin.System != Host {
			continue
		}
		out := &(*h).sample
		t := r.host.threads.get(out.PID, out.TID)
		out.Comm = t.comm
		out.Maps.user = t.process.maps
	}

	r.queue.Resolve(tid, chain.Cookie, chain.IPs)
}

// resume makes a sample that waits for nothing more the current one.
func (r *Replayer) resume(item *deferred.Item[*heldSample]) {
	r.restore(item.Value)
	r.chain = deferred.Join(r.chain, item.User)
	r.queue.Recycle(item)
	r.complete(r.chain)
}

// restore makes a held sample the current one, with a copy of its stored callchain in r.chain.
func (r *Replayer) restore(h *heldSample) {
	if r.resumed != nil && len(r.spare) < maxSpare {
		r.spare = append(r.spare, r.resumed)
	}
	r.resumed = h

	_, _ = r.decodeSample(&h.rec) // it decoded before it was held
	r.sample = h.sample
	r.origin = h.origin
	r.members = h.members

	r.chain = append(r.chain[:0], r.raw.Callchain...)
}
