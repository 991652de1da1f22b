package replay

import (
	"fmt"
	"strconv"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/counters"
	"github.com/goperfdata/go-perfdata/internal/deferred"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/arch"
)

// ErrTooManyCounters is the cause of the one error of [Replayer.Push] after which a replay cannot go on.
var ErrTooManyCounters = fmt.Errorf("%w: more than %d counters of threads", header.ErrLimit, counters.MaxKeys)

// A Sample is one sample of one event. session.Sample describes its fields.
type Sample struct {
	Event         int
	Period        uint64
	Time          uint64
	PID, TID, CPU int32
	Comm          string

	Callchain records.Callchain
	Maps      Maps
	Leak      arch.Leak

	Record *records.Sample
}

// An Origin says where a sample comes from.
type Origin struct {
	// Index is the number of records that were pushed before its SAMPLE record.
	Index int64
	// System is the one whose thread the sample's PID and TID name.
	System SystemID
}

// Options control a replay.
type Options struct {
	// Scale multiplies counter differences by time enabled over time running.
	Scale bool
	// PointerAuthMask has the signature bits to remove from arm64 callchains.
	// If it is 0, a mask in the sample or in simpleperf's metadata is used.
	PointerAuthMask uint64
}

// A Replayer turns records into samples. Push the records in time order. After
// each, and after End, call Next until it returns false:
//
//	body, err := r.Push(rec)
//	for r.Next() {
//		use(r.Sample())
//	}
//
// Most SAMPLE records give one sample at once. One with read values gives a sample for
// each counter that moved. One whose user callchain is deferred is held back until that
// arrives, and so are all after it, which keeps their order.
type Replayer struct {
	*Machine
	opts Options

	loadEvents func() []header.Event
	schema     *records.Schema // events were loaded for this one
	events     []header.Event
	offCPU     []bool // by event

	hasCallStacks bool // some event has; the other recordings so skip a test for each sample

	pushed  int64
	effect  Effect
	decoder records.Decoder
	away    OffCPU
	jit     jitReplay
	perf    perfRules

	// The current sample, and what it points to.
	sample Sample
	origin Origin
	raw    records.Sample
	chain  records.Callchain
	calls  records.Callchain // the chain with an LBR call stack

	ready   bool // Next has yet to deliver the current sample
	tracker counters.Tracker
	members []counters.Delta // the counters of the current sample that Next has yet to deliver
	strays  Strays

	queue   deferred.Queue[*heldSample]
	resumed *heldSample // the current sample borrows from it
	spare   []*heldSample
}

// New returns a Replayer for a recording with the given features. It calls events for
// the recording's events, at the start and whenever a record has a new schema.
func New(set features.Set, events func() []header.Event, opts Options) *Replayer {
	if opts.PointerAuthMask == 0 {
		if mask, err := strconv.ParseUint(set.MetaInfo("arm64_pac_mask"), 0, 64); err == nil {
			opts.PointerAuthMask = mask
		}
	}

	r := &Replayer{Machine: NewMachine(set), opts: opts, loadEvents: events}
	r.refreshEvents()
	return r
}

// UseSchema brings the events up to date for a record that is about to be pushed. Push does so too.
func (r *Replayer) UseSchema(schema *records.Schema) {
	if schema != r.schema {
		r.schema = schema
		r.refreshEvents()
	}
}

func (r *Replayer) refreshEvents() {
	r.events = r.loadEvents()
	r.offCPU = make([]bool, len(r.events))
	for i := range r.events {
		if HasCallStacks(&r.events[i].Attr) {
			r.hasCallStacks = true
		}
		if IsOffCPU(&r.events[i]) {
			r.offCPU[i] = true
			r.ExpectLateSamples()
		}
	}
}

// Events returns the events that samples refer to.
func (r *Replayer) Events() []header.Event { return r.events }

// Sample returns the current sample. The pointer is always the same, and what
// it points to is valid until the next call of Push or Next.
func (r *Replayer) Sample() *Sample { return &r.sample }

// Origin says where the current sample comes from.
func (r *Replayer) Origin() Origin { return r.origin }

// Effect says what the last record other than a sample was about.
func (r *Replayer) Effect() Effect { return r.effect }

// Push applies a record and returns its body, which is valid until the next call of Push or Next.
// The body of an off-CPU sample has the fields of its raw data in place of its own.
// The record must stay valid until Next has returned false. One that does not decode changes nothing.
func (r *Replayer) Push(rec *records.Record) (records.Body, error) {
	r.UseSchema(rec.Schema)
	r.pushed++

	if rec.Type() == records.TypeSample {
		if err := r.pushSample(rec); err != nil {
			return nil, err
		}
		return &r.raw, nil
	}

	body, err := r.decoder.Decode(rec)
	if err != nil {
		return nil, err
	}
	r.applyAndShow(rec, body)

	switch b := body.(type) {
	case *records.Exit:
		if r.effect.System == Host {
			r.queue.Exit(b.TID)
		}
	case *records.CallchainDeferred:
		r.resolveDeferred(b)
	}
	return body, nil
}

// End says that no more records come, so that no sample waits any longer.
func (r *Replayer) End() {
	r.queue.Drain()
	r.perf.releaseAll()
}

// Next advances to the next sample that the records so far have completed.
func (r *Replayer) Next() bool {
	if r.ready {
		r.ready = false
		return true
	}
	return r.hasBacklog() && r.nextOfBacklog()
}

func (r *Replayer) hasBacklog() bool {
	return len(r.members) > 0 || !r.queue.Empty() || len(r.perf.released) > 0
}

// nextOfBacklog delivers the remaining counters of the current sample, and then the samples that were held back.
func (r *Replayer) nextOfBacklog() bool {
	for !r.nextMember() {
		if len(r.perf.released) > 0 {
			r.resumeReleased()
		} else if item := r.queue.Pop(); item != nil {
			r.resume(item)
		} else {
			return false
		}
		if len(r.members) == 0 {
			return true
		}
	}
	return true
}

// nextMember moves on to the next counter of the current sample that has moved.
func (r *Replayer) nextMember() bool {
	for len(r.members) > 0 {
		member := &r.members[0]
		r.members = r.members[1:]

		if member.Event >= 0 && member.Value != 0 {
			r.sample.Event = member.Event
			r.sample.Period = r.value(member.Reading)
			return true
		}
	}
	return false
}

func (r *Replayer) value(reading counters.Reading) uint64 {
	if r.opts.Scale {
		return reading.Scaled()
	}
	return reading.Value
}

// pushSample makes a SAMPLE record the current sample, or holds it back.
func (r *Replayer) pushSample(rec *records.Record) error {
	unwrapped, err := r.decodeSample(rec)
	if err != nil {
		return err
	}
	raw, out := &r.raw, &r.sample
	attr := &r.events[raw.Event].Attr

	out.Event = raw.Event
	out.Time = Time(raw.Time)
	out.Period = Period(attr, raw)
	out.PID, out.TID, out.CPU = raw.PID, raw.TID, raw.CPU
	if attr.SampleType&header.SampleTID == 0 && !unwrapped {
		out.PID, out.TID = Unknown, Unknown
	}
	if attr.SampleType&header.SampleCPU == 0 {
		out.CPU = Unknown
	}

	if r.jit.active {
		r.AdvanceJIT(out.PID, out.TID, out.Time)
	}
	r.origin.Index = r.pushed - 1
	r.origin.System = r.locate(out, raw)
	out.Leak = r.arch.Leaks(attr, raw)

	if len(raw.Read.Values) > 0 {
		if r.tracker.Len() > counters.MaxKeys {
			return &header.FormatError{Pos: rec.Pos, Field: "SAMPLE.read", Err: ErrTooManyCounters}
		}
		r.members = r.tracker.Deltas(r.schema, r.events, raw)
		r.noteStrayCounters(rec)
	}

	_, deferredStack := raw.Callchain.Cookie()
	if deferredStack && r.perf.on {
		r.wait(rec)
		return nil
	}
	if deferredStack || !r.queue.Empty() {
		r.hold(rec)
		return nil
	}

	r.complete(raw.Callchain)
	r.ready = len(r.members) == 0
	return nil
}

// decodeSample fills r.raw. It reports whether the fields are those of an off-CPU sample's raw data.
func (r *Replayer) decodeSample(rec *records.Record) (unwrapped bool, err error) {
	if err := r.raw.Decode(rec); err != nil {
		return false, err
	}
	if r.raw.Event >= len(r.events) {
		cause := fmt.Errorf("%w: event %d is not declared", header.ErrCorrupt, r.raw.Event)
		return false, &header.FormatError{Pos: rec.Pos, Field: "SAMPLE.id", Err: cause}
	}

	if r.offCPU[r.raw.Event] && r.away.Decode(r.raw.Raw, rec.Schema.ByteOrder()) {
		r.away.ApplyTo(&r.raw)
		return true, nil
	}
	return false, nil
}

// complete gives the current sample its whole callchain, without pointer signatures.
func (r *Replayer) complete(chain records.Callchain) {
	if r.hasCallStacks && !r.perf.on && HasCallStacks(&r.events[r.raw.Event].Attr) {
		chain = r.joinCallStack(chain)
	}

	mask := r.opts.PointerAuthMask
	if mask == 0 {
		mask = r.raw.PointerAuth.InsnMask
	}
	if mask != 0 {
		chain = r.stripSignatures(chain, mask)
	}

	r.sample.Callchain = chain
	r.sample.Record = &r.raw
}

// stripSignatures works on a copy, so that the sample's Record stays as it is stored.
func (r *Replayer) stripSignatures(chain records.Callchain, mask uint64) records.Callchain {
	r.chain = append(r.chain[:0], chain...)
	for i, pc := range r.chain {
		if records.Context(pc) < records.ContextMax {
			r.chain[i] = arch.StripPointerAuth(pc, mask)
		}
	}
	return r.chain
}

// OwnReading returns the event of a READ record and that event's value. The record may hold the
// values of a whole group, but each member gets a record of its own.
func (r *Replayer) OwnReading(read *records.Read) (event int, value uint64, ok bool) {
	event = read.SampleID.Event
	if event < 0 || event >= len(r.events) {
		return 0, 0, false
	}

	counts := &read.Counts
	for i, v := range counts.Values {
		if len(counts.Values) == 1 || counters.Event(r.schema, r.events, event, i, v.ID) == event {
			reading := counters.Reading{Value: v.Value, Enabled: counts.TimeEnabled, Running: counts.TimeRunning}
			return event, r.value(reading), true
		}
	}
	return 0, 0, false
}
