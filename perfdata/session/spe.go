package session

import (
	"container/heap"
	"fmt"
	"math"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/spe"
)

// untimed sorts a record without a timestamp after all others.
const untimed = math.MaxUint64

// A stream is the SPE trace of one CPU or thread.
type stream struct {
	decoder  spe.Decoder
	idx      uint32
	cpu, tid int32
	pos      header.Position
	head     spe.Record
	time     uint64 // of head
	queued   bool   // head is valid
}

// A trace turns SPE data into samples, in step with the other records.
//
// perf may write trace long after the records of the same time. So in a file a
// second reader runs ahead, as far as a first pass has shown to be needed.
type trace struct {
	s       *Session
	file    *perfdata.File
	active  bool
	event   int
	timed   bool
	conv    records.TimeConv
	streams map[uint32]*stream
	heads   heads

	ahead    *perfdata.Reader
	piece    records.Auxtrace
	earliest []uint64 // for each piece not yet read, the earliest timestamp in it and in all after it

	current    map[int32]int32 // the thread on each CPU
	useContext bool
	record     spe.Record
	raw        records.Sample // the Record of the current sample
	failure    error
}

func newTrace(s *Session) *trace {
	return &trace{s: s, conv: records.TimeConv{TimeMult: 1}, streams: map[uint32]*stream{}, current: map[int32]int32{}}
}

func (t *trace) apply(rec *records.Record, body records.Body) {
	switch b := body.(type) {
	case *records.TimeConv:
		t.conv = *b
	case *records.AuxtraceInfo:
		if b.AuxtraceType == records.AuxtraceArmSPE && !t.active {
			t.start(rec, b)
		}
	case *records.Auxtrace:
		if t.active && t.file == nil {
			t.feed(rec, b)
		}
	case *records.Switch:
		t.switchTo(&b.SampleID, b.SampleID.PID, b.SampleID.TID)
	case *records.SwitchCPUWide:
		if b.Misc&records.MiscSwitchOut != 0 {
			t.switchTo(&b.SampleID, b.NextPrevPID, b.NextPrevTID)
		} else if t.active {
			t.s.replay.Mention(b.NextPrevPID, b.NextPrevTID)
			t.switchTo(&b.SampleID, b.SampleID.PID, b.SampleID.TID)
		}
	}
}

// switchTo ties threads to their processes and, unless the trace names its threads itself, notes who runs.
func (t *trace) switchTo(at *records.SampleID, pid, tid int32) {
	if !t.active {
		return
	}
	t.s.replay.Mention(at.PID, at.TID)
	t.s.replay.Mention(pid, tid)
	if !t.useContext {
		t.current[at.CPU] = tid
	}
}

func (t *trace) start(rec *records.Record, body *records.AuxtraceInfo) {
	var info spe.Info
	err := info.Decode(body)
	t.event = slices.IndexFunc(t.s.Events(), func(e header.Event) bool { return e.Attr.Type == info.PMUType })
	if err == nil && t.event < 0 {
		err = fmt.Errorf("%w: no event has the SPE unit's type %d", header.ErrCorrupt, info.PMUType)
	}
	if err != nil {
		t.failure = &header.FormatError{Pos: rec.Pos, Field: rec.Type().String(), Err: err}
		return
	}
	t.active = true
	t.s.replay.ExpectLateSamples() // a trace without times is decoded at the end
	t.timed = slices.ContainsFunc(t.s.Events(), func(e header.Event) bool { return e.Attr.SampleType&header.SampleTime != 0 })
	if t.file != nil {
		t.survey()
	}
}

// nextPiece advances r to an AUXTRACE record. The session's own reader reports any damage.
func nextPiece(r *perfdata.Reader, piece *records.Auxtrace) bool {
	for r.Next() {
		if r.Record().Type() == records.TypeAuxtrace && piece.Decode(r.Record()) == nil {
			return true
		}
	}
	return false
}

func (t *trace) survey() {
	r := t.file.Records(perfdata.FileOrder)
	defer r.Close()
	decoders := map[uint32]*spe.Decoder{}
	for piece := new(records.Auxtrace); nextPiece(r, piece); {
		d := decoders[piece.Idx]
		if d == nil {
			d = new(spe.Decoder)
			decoders[piece.Idx] = d
		}
		first := uint64(untimed)
		for d.Feed(piece.Data); d.Next(&t.record); {
			if t.record.Timestamp != 0 {
				first = min(first, t.record.Timestamp)
			}
		}
		t.earliest = append(t.earliest, first)
	}
	for i := len(t.earliest) - 2; i >= 0; i-- {
		t.earliest[i] = min(t.earliest[i], t.earliest[i+1])
	}
	t.ahead = t.file.Records(perfdata.FileOrder)
}

func (t *trace) nanoseconds(ticks uint64) uint64 {
	if !t.timed || ticks == 0 || ticks == untimed {
		return untimed
	}
	return t.conv.Nanoseconds(ticks)
}

func (t *trace) feed(rec *records.Record, piece *records.Auxtrace) {
	st := t.streams[piece.Idx]
	if st == nil {
		st = &stream{idx: piece.Idx, time: untimed}
		t.streams[piece.Idx] = st
	}
	st.cpu, st.tid, st.pos = piece.CPU, piece.TID, rec.Pos
	if st.decoder.Feed(piece.Data); !st.queued && t.advance(st) {
		heap.Push(&t.heads, st)
	}
}

// advance loads a stream's next record. One without a timestamp stays next to the one before it.
func (t *trace) advance(st *stream) bool {
	if st.queued = st.decoder.Next(&st.head); st.queued && st.head.Timestamp != 0 {
		st.time = t.nanoseconds(st.head.Timestamp)
	}
	return st.queued
}

// next makes the session's sample of the earliest SPE record, if that is no later than limit.
func (t *trace) next(limit uint64) bool {
	for piece := &t.piece; len(t.earliest) > 0; t.earliest = t.earliest[1:] {
		first := t.nanoseconds(t.earliest[0])
		if first > limit || len(t.heads) > 0 && (first > t.heads[0].time || first == untimed) {
			break
		}
		if nextPiece(t.ahead, piece) {
			t.feed(t.ahead.Record(), piece)
		}
	}
	if len(t.heads) == 0 || t.heads[0].time > limit {
		return false
	}
	st := t.heads[0]
	t.record = st.head
	t.makeSample(st)
	if t.advance(st) {
		heap.Fix(&t.heads, 0)
	} else {
		heap.Pop(&t.heads)
	}
	return true
}

func (t *trace) makeSample(st *stream) {
	s, r := t.s, &t.record
	if r.HasContext && t.timed {
		if t.useContext = true; st.cpu == -1 {
			st.tid = int32(r.Context)
		} else {
			t.current[st.cpu] = int32(r.Context)
		}
	}
	tid, running := t.current[st.cpu]
	if !running || st.cpu == -1 {
		tid = st.tid
	}
	// The process is known only if another record has tied this thread to it.
	th := s.replay.Mention(replay.Unknown, tid)
	t.raw = records.Sample{
		Misc: records.ModeUser, Event: t.event, IP: r.PC, PID: th.PID, TID: tid, CPU: st.cpu, Period: 1,
		Addr: r.DataAddr, PhysAddr: r.PhysAddr, Weight: records.Weight(r.TotalLatency),
	}
	if r.DataAddr == 0 {
		t.raw.Addr = r.Target
	}
	if int64(r.PC) < 0 {
		t.raw.Misc = records.ModeKernel
	}
	if st.time != untimed {
		t.raw.Time = st.time
	}
	*s.sample = Sample{
		Event: t.event, Period: 1, Time: t.raw.Time, PID: th.PID, TID: tid, CPU: st.cpu,
		Comm: th.Comm, Maps: th.Maps, Record: &t.raw, SPE: r,
	}
	s.sample.Leak = s.Arch().Leaks(&s.Events()[t.event].Attr, &t.raw)
}

// err reports trace that may have held a sample and did not decode.
func (t *trace) err() error {
	var worst *stream
	for _, st := range t.streams {
		if (st.decoder.Skipped() > 0 || !st.queued && len(t.earliest) == 0 && t.s.ended && st.decoder.Unfinished()) && (worst == nil || st.idx < worst.idx) {
			worst = st
		}
	}
	if worst == nil {
		return t.failure
	}
	cause := fmt.Errorf("%w: SPE stream %d stops inside a record", header.ErrTruncated, worst.idx)
	if n := worst.decoder.Skipped(); n > 0 {
		cause = fmt.Errorf("%w: SPE stream %d has %d bytes that are no packet", header.ErrCorrupt, worst.idx, n)
	}
	return &header.FormatError{Pos: worst.pos, Field: "AUXTRACE.data", Err: cause}
}

func (t *trace) close() {
	if t.active = false; t.ahead != nil {
		_ = t.ahead.Close() // a reader of a File has nothing to fail at
	}
}

// heads is a heap of the streams that have a record ready.
type heads []*stream

func (h heads) Len() int      { return len(h) }
func (h heads) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h heads) Less(i, j int) bool {
	return h[i].time < h[j].time || h[i].time == h[j].time && h[i].idx < h[j].idx
}
func (h *heads) Push(x any) { *h = append(*h, x.(*stream)) }
func (h *heads) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
