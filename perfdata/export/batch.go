package export

import (
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

// A batch is handed over when it has this many samples, or this many entries of callchains.
const (
	maxBatchSamples = 2048
	maxBatchWords   = 32 << 10
)

// A sampleContext is everything besides the callchain that decides which entry
// a sample belongs to.
type sampleContext struct {
	owner
	maps session.Maps
	mode records.Misc
}

// A pendingSample is a sample that is read but not counted yet.
type pendingSample struct {
	context  int // an index into the batch's contexts
	chainEnd int // where its callchain ends in the batch's words
	ip       uint64
	period   uint64
	key      tallyKey // set by the goroutine that counts
}

// A sampleBatch carries samples from the goroutine that reads the session to
// the one that counts. It holds copies, because a session reuses its sample.
//
// Neighbours with an equal context share one element of contexts. The
// callchains lie end to end in words, so each starts where the last one ended.
type sampleBatch struct {
	samples  []pendingSample
	contexts []sampleContext
	words    []uint64

	// One core writes these fields for every sample while the other reads those of
	// the batch before. The padding keeps the two out of each other's cache lines.
	_ [128]byte
}

// fill replaces the content of the batch with the next samples of src, and
// extends times to cover them. It reports whether src may have more samples.
func (b *sampleBatch) fill(src *source, times *timeSpan) bool {
	b.samples = b.samples[:0]
	b.contexts = b.contexts[:0]
	b.words = b.words[:0]

	sample := src.Sample()
	for len(b.samples) < maxBatchSamples && len(b.words) < maxBatchWords {
		if !src.next() {
			return false
		}
		b.add(sample, src.opts.Threads)
		times.include(sample.Time)

		if !src.sawKernel && sample.Record.Misc.Mode() == records.ModeKernel {
			src.preloadKernel()
		}
	}
	return true
}

// add copies a sample into the batch.
func (b *sampleBatch) add(s *session.Sample, byThread bool) {
	var pid, tid int32
	if byThread {
		pid = s.PID
		tid = s.TID
	}
	mode := s.Record.Misc.Mode()

	// This runs for every sample. Comparing field by field is faster than building a context to compare.
	sameAsLast := false
	if len(b.contexts) > 0 {
		last := &b.contexts[len(b.contexts)-1]
		sameOwner := last.event == s.Event && last.pid == pid && last.tid == tid && last.comm == s.Comm
		sameAsLast = sameOwner && last.maps == s.Maps && last.mode == mode
	}
	if !sameAsLast {
		b.contexts = append(b.contexts, sampleContext{
			owner: owner{event: s.Event, pid: pid, tid: tid, comm: s.Comm},
			maps:  s.Maps,
			mode:  mode,
		})
	}

	b.words = append(b.words, s.Callchain...)
	b.samples = append(b.samples, pendingSample{
		context:  len(b.contexts) - 1,
		chainEnd: len(b.words),
		ip:       s.Record.IP,
		period:   s.Period,
	})
}

// A timeSpan is the earliest and the latest time of any sample. Both are 0 if
// no sample has a time.
type timeSpan struct{ first, last uint64 }

// include extends the span to a sample's time, where 0 is no time. It assumes no
// order: a stream's SPE samples can be late, and so can those that perf flushed late.
func (span *timeSpan) include(time uint64) {
	if time == 0 {
		return
	}
	if span.first == 0 || time < span.first {
		span.first = time
	}
	span.last = max(span.last, time)
}
