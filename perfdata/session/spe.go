package session

import (
	"container/heap"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/internal/spesource"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/spe"
)

const (
	// untimed sorts a record without a timestamp after all others.
	untimed = math.MaxUint64

	// anyCPU is the CPU of a stream that follows a thread.
	anyCPU = -1

	// auxFlagPartial in an AUX record says that the hardware stopped inside a record (PERF_AUX_FLAG_PARTIAL).
	auxFlagPartial = 0x04
)

// A trace turns SPE data into samples, in step with the other records.
//
// The data comes in pieces, one in each AUXTRACE record, which make up a stream for each CPU or thread.
// A stream is in time order, so a heap of the streams gives the earliest record of all. Before the
// session replays a record, it takes the samples that are older.
//
// perf may write a piece long after the other records of its time. So in a file the pieces come
// from a [lookahead]. In a pipe they are taken as the session meets them.
type trace struct {
	s    *Session
	file *perfdata.File // nil for a pipe

	// These are set by the AUXTRACE_INFO record.
	active  bool
	info    spe.Info
	cpuID   string // from the feature
	event   int    // the index of the SPE event
	timed   bool   // the recording has times to merge by
	infoErr error  // why the trace cannot be decoded

	ofOtherKind bool // the recording has a trace that gives no samples, such as Intel PT

	conv    records.TimeConv
	streams map[uint32]*stream // by Idx
	ready   streamHeap
	ahead   lookahead
	gaps    int64 // the AUX records with auxFlagPartial

	running     map[int32]int32 // the thread on each CPU
	hasContexts bool            // the trace names its threads itself, so switch records do not count

	// These belong to the current sample.
	core   spesource.Core
	record spe.Record
	raw    records.Sample
}

func newTrace(s *Session) *trace {
	return &trace{
		s:       s,
		conv:    records.TimeConv{TimeMult: 1},
		streams: map[uint32]*stream{},
		running: map[int32]int32{},
	}
}

// apply takes note of a record that the session has replayed.
func (t *trace) apply(rec *records.Record, body records.Body) {
	switch b := body.(type) {
	case *records.TimeConv:
		t.conv = *b
	case *records.AuxtraceInfo:
		if b.AuxtraceType != records.AuxtraceArmSPE {
			t.ofOtherKind = true
		} else if !t.active {
			t.start(rec, b)
		}
	case *records.Auxtrace:
		if t.active && t.file == nil {
			t.addPiece(rec.Pos, b)
		}
	case *records.Aux:
		if b.Flags&auxFlagPartial != 0 {
			t.gaps++
		}
	case *records.Switch:
		if t.active {
			t.setRunning(b.SampleID.CPU, b.SampleID.PID, b.SampleID.TID)
		}
	case *records.SwitchCPUWide:
		if t.active {
			t.applySwitch(b)
		}
	}
}

// applySwitch takes a switch that names two threads: one in its trailer, and the other one.
func (t *trace) applySwitch(b *records.SwitchCPUWide) {
	own := &b.SampleID
	if b.Misc&records.MiscSwitchOut != 0 {
		t.s.replay.Mention(own.PID, own.TID)
		t.setRunning(own.CPU, b.NextPrevPID, b.NextPrevTID)
	} else {
		t.s.replay.Mention(b.NextPrevPID, b.NextPrevTID)
		t.setRunning(own.CPU, own.PID, own.TID)
	}
}

// setRunning ties a thread to its process and, unless the trace names its threads itself, to a CPU.
func (t *trace) setRunning(cpu, pid, tid int32) {
	t.s.replay.Mention(pid, tid)
	if !t.hasContexts {
		t.running[cpu] = tid
	}
}

// start begins to decode, unless the info is damaged.
func (t *trace) start(rec *records.Record, body *records.AuxtraceInfo) {
	if err := t.useInfo(body); err != nil {
		t.infoErr = &header.FormatError{Pos: rec.Pos, Field: rec.Type().String(), Err: err}
		return
	}

	t.active = true
	t.s.replay.ExpectLateSamples() // a trace without times is decoded at the end
	if t.file != nil {
		t.ahead.open(t.file, &t.s.watch)
	}
}

func (t *trace) useInfo(body *records.AuxtraceInfo) error {
	if err := t.info.Decode(body); err != nil {
		return err
	}

	var cpuID features.CPUID
	if t.s.reader.Meta().Features.Get(&cpuID) == nil {
		t.cpuID = cpuID.CPUID
	}

	events := t.s.Events()
	t.event = slices.IndexFunc(events, func(e header.Event) bool {
		return e.Attr.Type == t.info.PMUType
	})
	if t.event < 0 {
		return fmt.Errorf("%w: no event has the SPE unit's type %d", header.ErrCorrupt, t.info.PMUType)
	}

	t.timed = slices.ContainsFunc(events, func(e header.Event) bool {
		return e.Attr.SampleType&header.SampleTime != 0
	})
	return nil
}

// nanoseconds converts a timestamp of the trace to the time of the other records, or to untimed.
func (t *trace) nanoseconds(ticks uint64) uint64 {
	if !t.timed || ticks == 0 || ticks == untimed {
		return untimed
	}
	return t.conv.Nanoseconds(ticks)
}

// addPiece hands a piece to its stream.
func (t *trace) addPiece(pos header.Position, piece *records.Auxtrace) {
	st := t.streams[piece.Idx]
	if st == nil {
		st = &stream{idx: piece.Idx, time: untimed}
		t.streams[piece.Idx] = st
	}
	st.cpu = piece.CPU
	st.tid = piece.TID
	st.pos = pos
	st.core = spesource.CoreOf(&t.info, t.cpuID, piece.CPU)
	st.decoder.add(piece.Data)

	if st.hasHead {
		return // it is in the heap already
	}
	t.loadHead(st)
	if st.hasHead {
		heap.Push(&t.ready, st)
	}
}

// loadHead decodes a stream's next record. One without a timestamp stays next to the one before it.
func (t *trace) loadHead(st *stream) {
	st.hasHead = st.decoder.next(&st.head)
	if st.hasHead && st.head.Timestamp != 0 {
		st.time = t.nanoseconds(st.head.Timestamp)
	}
}

// next makes the session's sample of the earliest SPE record, if that is no later than limit.
func (t *trace) next(limit uint64) bool {
	for t.advance(limit) {
		if !t.s.skipsSample() {
			t.s.countSample()
			return true
		}
	}
	return false
}

// advance is next without the selection.
func (t *trace) advance(limit uint64) bool {
	for t.needsPiece(limit) {
		piece, pos := t.ahead.next()
		if t.s.watch.Look() {
			return false // the piece may be missing, and no later sample may take the place of its own
		}
		if piece != nil {
			t.addPiece(pos, piece)
		}
	}
	if len(t.ready) == 0 || t.ready[0].time > limit {
		return false
	}

	st := t.ready[0]
	t.makeSample(st)

	t.loadHead(st)
	if st.hasHead {
		heap.Fix(&t.ready, 0)
	} else {
		heap.Pop(&t.ready)
	}
	return true
}

// needsPiece reports whether the next sample up to limit may be in a piece that has not been read.
func (t *trace) needsPiece(limit uint64) bool {
	if t.ahead.done() {
		return false
	}
	unread := t.nanoseconds(t.ahead.earliestTicks())
	if unread > limit {
		return false
	}
	if len(t.ready) == 0 {
		return true
	}

	// Pieces without times are read one by one, so that they are not all held at once.
	return unread != untimed && unread <= t.ready[0].time
}

// makeSample makes the session's sample of the head of a stream.
func (t *trace) makeSample(st *stream) {
	t.core = st.core
	t.record = st.head
	r := &t.record

	// The process is known only if another record has tied this thread to it.
	tid := t.threadOfHead(st)
	if st.time != untimed {
		t.s.replay.AdvanceJIT(replay.Unknown, tid, st.time)
	}
	thread := t.s.replay.Mention(replay.Unknown, tid)

	t.raw = records.Sample{
		Misc:     records.ModeUser,
		Event:    t.event,
		IP:       r.PC,
		PID:      thread.PID,
		TID:      tid,
		CPU:      st.cpu,
		Period:   1,
		Addr:     r.DataAddr,
		PhysAddr: r.PhysAddr,
		Weight:   records.Weight(r.TotalLatency),
		DataSrc:  st.core.DataSrc(r),
	}
	if r.DataAddr == 0 {
		t.raw.Addr = r.Target
	}
	if inUpperHalf := int64(r.PC) < 0; inUpperHalf {
		t.raw.Misc = records.ModeKernel
	}
	if st.time != untimed {
		t.raw.Time = st.time
	}

	t.s.sample = Sample{
		Event:  t.event,
		Period: 1,
		Time:   t.raw.Time,
		PID:    thread.PID,
		TID:    tid,
		CPU:    st.cpu,
		Comm:   thread.Comm,
		Maps:   Maps{replayed: thread.Maps},
		Leak:   t.s.Arch().Leaks(&t.s.Events()[t.event].Attr, &t.raw),
		Record: &t.raw,
		SPE:    r,
	}
}

// threadOfHead returns the thread that the head of a stream ran in. A context packet
// names it, and also holds for the records after it. Without times, perf ignores such packets.
func (t *trace) threadOfHead(st *stream) int32 {
	if st.head.HasContext && t.timed {
		t.hasContexts = true
		tid := int32(st.head.Context)
		if st.cpu == anyCPU {
			st.tid = tid
		} else {
			t.running[st.cpu] = tid
		}
		return tid
	}

	if tid, ok := t.running[st.cpu]; ok && st.cpu != anyCPU {
		return tid
	}
	return st.tid
}

// err reports trace that may have held a sample and did not decode, for the first stream that has any.
func (t *trace) err() error {
	allRead := t.s.ended && t.ahead.done()
	for _, idx := range slices.Sorted(maps.Keys(t.streams)) {
		st := t.streams[idx]
		if cause := st.decoder.damage(idx, allRead, t.gaps); cause != nil {
			return &header.FormatError{Pos: st.pos, Field: "AUXTRACE.data", Err: cause}
		}
	}
	return t.infoErr
}

func (t *trace) close() {
	t.active = false
	t.ahead.close()
}
