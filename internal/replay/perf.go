package replay

import (
	"cmp"
	"slices"

	"github.com/goperfdata/go-perfdata/internal/deferred"
	"github.com/goperfdata/go-perfdata/records"
)

// perfRules has the state of a replay that follows perf script.
//
// The kernel may defer the user part of a callchain: the sample ends in a cookie, and a later record of
// its thread has the frames. perf prints such a sample when that record comes, and not at its own time.
type perfRules struct {
	on       bool
	sideBand func(*records.Record, records.Body) // may be nil

	waiting      map[int32][]*heldSample // for a deferred callchain, by tid
	waitingBytes int                     // the size of their records
	released     []waitingSample         // Next has yet to deliver them
}

// FollowPerf switches to the rules of perf script. FollowPerf in package session describes them.
func (r *Replayer) FollowPerf(sideBand func(*records.Record, records.Body)) {
	r.perf = perfRules{on: true, sideBand: sideBand, waiting: map[int32][]*heldSample{}}
	r.dropsExited = true
}

// applyAndShow applies a record that is no sample, and shows it to the side-band callback while its thread exists.
func (r *Replayer) applyAndShow(rec *records.Record, body records.Body) {
	if r.perf.sideBand == nil {
		r.apply(body)
		return
	}

	// Applying an EXIT removes its thread.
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

// maxWaiting is how many bytes of samples may wait for their deferred callchains. Beyond that, all go without.
const maxWaiting = 32 << 20

// A waitingSample is one that has waited for a deferred callchain.
type waitingSample struct {
	*heldSample
	answer *records.CallchainDeferred // the next of its thread, whatever its cookie, or nil
}

// wait sets the current sample aside until its thread's next deferred callchain. Later samples overtake it.
func (r *Replayer) wait(rec *records.Record) {
	p := &r.perf
	p.waiting[r.raw.TID] = append(p.waiting[r.raw.TID], r.copyCurrent(rec))
	p.waitingBytes += len(rec.Bytes)
	if p.waitingBytes > maxWaiting {
		p.releaseAll()
	}
}

// release lets the samples of a thread go on, now that a deferred callchain of it has come.
func (p *perfRules) release(chain *records.CallchainDeferred) {
	tid := chain.SampleID.TID
	for _, h := range p.waiting[tid] {
		p.waitingBytes -= len(h.rec.Bytes)
		p.released = append(p.released, waitingSample{heldSample: h, answer: chain})
	}
	delete(p.waiting, tid)
}

// releaseAll lets all samples go on with their cookies, in the order in which they came.
func (p *perfRules) releaseAll() {
	for _, ofThread := range p.waiting {
		for _, h := range ofThread {
			p.released = append(p.released, waitingSample{heldSample: h})
		}
	}
	slices.SortFunc(p.released, func(a, b waitingSample) int { return cmp.Compare(a.origin.Index, b.origin.Index) })

	clear(p.waiting)
	p.waitingBytes = 0
}

// resumeReleased makes the first released sample the current one. It has the name and maps of this moment.
func (r *Replayer) resumeReleased() {
	w := r.perf.released[0]
	r.perf.released = r.perf.released[1:]

	r.restore(w.heldSample)
	r.locate(&r.sample, &r.raw)

	cookie, _ := r.chain.Cookie()
	switch {
	case w.answer == nil:
		// The cookie stays, and is printed as such.
	case w.answer.Cookie == cookie:
		r.chain = deferred.Join(r.chain, w.answer.IPs)
	default:
		// perf takes a cookie that was passed over for a user address.
		const markerAndCookie = 2
		r.chain[len(r.chain)-markerAndCookie] = uint64(records.ContextUser)
	}
	r.complete(r.chain)
}
