package session

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/counters"
	"github.com/goperfdata/go-perfdata/internal/deferred"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/arch"
)

// Options control a session. nil is the same as the zero value.
type Options struct {
	// Scale multiplies counter differences by time enabled over time running,
	// to make up for multiplexing. perf does not.
	Scale bool
	// PointerAuthMask has the signature bits to remove from arm64 callchains; see
	// [arch.PointerAuthMask]. If it is 0, a mask in the sample or in simpleperf's metadata is used.
	PointerAuthMask uint64
	// Record, if not nil, is called with every record as it is read, before any sample that comes of it.
	// It runs inside [Session.Next], and the record is valid until it returns.
	Record func(*records.Record)
}

// A Session goes through the samples of a recording once. It is not safe for concurrent use.
type Session struct {
	reader  *perfdata.Reader
	opts    Options
	schema  *records.Schema
	events  []header.Event
	arch    arch.Arch
	machine *machine
	trace   *trace

	decoder records.Decoder
	raw     records.Sample
	chain   records.Callchain
	sample  Sample
	tracker counters.Tracker
	deltas  []counters.Delta // the members of the current sample that are still to come
	queue   deferred.Queue[*held]
	resumed *held // the current sample borrows from it
	spare   []*held

	pending, ended bool // the reader's record has not been handled; the reader has no more
	kallsyms       string
	losses         Losses
	totals         []ReadTotal
	spoiled        error
	spoiledCount   int
}

// A held sample waits for a deferred callchain, its own or an earlier sample's.
type held struct {
	rec    records.Record
	sample Sample
	deltas []counters.Delta
}

// New returns a session on a file. f must stay open while the session is in use. Several sessions may
// run on one file at once.
func New(f *perfdata.File, opts *Options) *Session {
	s := FromReader(f.Records(perfdata.TimeOrder), opts)
	s.trace.file = f
	return s
}

// FromReader returns a session on a stream. r must be new and in [perfdata.TimeOrder],
// and the session takes it over. A stream cannot be read ahead, so SPE samples are late if their trace is.
func FromReader(r *perfdata.Reader, opts *Options) *Session {
	meta := r.Meta()
	s := &Session{reader: r, opts: *cmp.Or(opts, &Options{}), events: meta.Events, arch: Arch(meta), machine: newMachine()}
	s.trace = newTrace(s)
	if r.Order() != perfdata.TimeOrder {
		s.ended, s.spoiled = true, errors.New("a session needs a reader in time order")
	}
	for _, e := range meta.Features.BuildIDs() {
		s.machine.objects.setBuildID(e.Misc, e.Filename, e.BuildID)
	}
	if mask, err := strconv.ParseUint(meta.Features.MetaInfo("arm64_pac_mask"), 0, 64); err == nil {
		s.opts.PointerAuthMask = cmp.Or(s.opts.PointerAuthMask, mask)
	}
	return s
}

// Arch returns the architecture that a recording states, in either of the two features for it.
func Arch(meta perfdata.Meta) arch.Arch {
	a := arch.Parse(meta.Features.Arch())
	var machine features.EMachine
	if a.Family == arch.Unknown && meta.Features.Get(&machine) == nil {
		return arch.FromELF(machine.Machine)
	}
	return a
}

// Arch returns the architecture, with the KernelStart that the maps so far show.
func (s *Session) Arch() arch.Arch { return s.arch }

// Meta returns the metadata, as [perfdata.Reader.Meta] does.
func (s *Session) Meta() perfdata.Meta { return s.reader.Meta() }

// Kernel returns the image of the host's kernel, or nil if no record so far has mapped it.
func (s *Session) Kernel() *Object { return s.machine.objects.kernel }

// Kallsyms returns the copy of /proc/kallsyms that simpleperf puts ahead of its samples, or "".
func (s *Session) Kallsyms() string { return s.kallsyms }

// Events returns the events that samples refer to. The list can grow during the session; do not change it.
func (s *Session) Events() []header.Event { return s.events }

// Sample returns the current sample, which is valid until the next call of Next or Close.
func (s *Session) Sample() *Sample { return &s.sample }

// Next advances to the next sample. When it returns false, check [Session.Err].
func (s *Session) Next() bool {
	for {
		if len(s.deltas) > 0 && s.nextMember() {
			return true
		}
		if !s.queue.Empty() {
			if item := s.queue.Pop(); item != nil {
				if s.resume(item) {
					return true
				}
				continue
			}
		}
		if !s.pending && !s.ended {
			if s.pending = s.reader.Next(); !s.pending {
				s.ended = true
				s.queue.Drain()
				continue
			}
		}
		if s.ended {
			return s.trace.active && s.trace.next(math.MaxUint64)
		}
		rec := s.reader.Record()
		if s.trace.active {
			if t, _ := rec.Time(); t != 0 && t != math.MaxUint64 && s.trace.next(t-1) {
				return true
			}
		}
		if s.pending = false; s.handle(rec) {
			return true
		}
	}
}

// handle applies a record, and reports whether s.sample is ready.
func (s *Session) handle(rec *records.Record) bool {
	if rec.Schema != s.schema {
		s.schema, s.events = rec.Schema, s.reader.Meta().Events
	}
	if s.opts.Record != nil {
		s.opts.Record(rec)
	}
	if rec.Type() == records.TypeSample {
		return s.begin(rec)
	}
	body, err := s.decoder.Decode(rec)
	switch b := body.(type) {
	case nil:
		s.spoil(err)
	case *records.Exit:
		s.queue.Exit(b.TID)
		if !s.trace.active { // a trace without times is decoded at the end
			s.machine.remove(b.TID)
		}
	case *records.CallchainDeferred:
		// The user part is unwound on the way out of the kernel. After an exec, it is the new program's.
		for h := range s.queue.Waiting(b.SampleID.TID, b.Cookie) {
			out := &(*h).sample
			t := s.machine.thread(out.PID, out.TID)
			out.Comm, out.Maps.user = t.comm, t.process.maps
		}
		s.queue.Resolve(b.SampleID.TID, b.Cookie, b.IPs)
	case *records.SimpleperfKernelSymbol:
		s.kallsyms = string(b.Kallsyms)
	case *records.Read:
		s.addRead(b)
	default:
		s.losses.Add(body)
		s.machine.apply(body)
		s.trace.apply(rec, body)
		s.arch.KernelStart = s.machine.lowestKernel
	}
	return false
}

func (s *Session) spoil(err error) {
	s.spoiled = cmp.Or(s.spoiled, err)
	s.spoiledCount++
}

// decode fills s.raw, and returns the attr of its event, or nil.
func (s *Session) decode(rec *records.Record) *header.Attr {
	if err := s.raw.Decode(rec); err != nil {
		s.spoil(err)
		return nil
	}
	e := &s.events[s.raw.Event]
	if e.Attr.Type == header.TypeSoftware && e.Attr.Config == bpfOutput && e.Name == "offcpu-time" {
		offCPU(&s.raw, rec.Schema.ByteOrder())
	}
	return &e.Attr
}

func (s *Session) begin(rec *records.Record) bool {
	attr, raw, out := s.decode(rec), &s.raw, &s.sample
	if attr == nil {
		return false
	}
	out.Event, out.Time, out.Period, out.PID, out.TID, out.CPU = raw.Event, raw.Time, raw.Period, raw.PID, raw.TID, raw.CPU
	if attr.SampleType&header.SampleTID == 0 {
		out.PID, out.TID = -1, -1
	}
	if attr.SampleType&header.SampleCPU == 0 {
		out.CPU = -1
	}
	if attr.SampleType&header.SamplePeriod == 0 && raw.Period == 0 {
		out.Period = attr.SamplePeriod
	}
	t := s.machine.thread(out.PID, out.TID)
	out.Comm, out.Maps, out.Leak = t.comm, s.machine.maps(t), s.arch.Leaks(attr, raw)
	if len(raw.Read.Values) > 0 {
		if s.tracker.Len() > counters.MaxKeys {
			s.spoil(&header.FormatError{Pos: rec.Pos, Field: "SAMPLE.read", Err: fmt.Errorf("%w: more than %d counters of threads", header.ErrLimit, counters.MaxKeys)})
			s.ended = true
			s.queue.Drain()
			return false
		}
		s.deltas = s.tracker.Deltas(s.schema, s.events, raw)
	}
	if _, waits := raw.Callchain.Cookie(); waits || !s.queue.Empty() {
		s.queue.Push(s.hold(rec), len(rec.Bytes), raw.TID, raw.Callchain)
		s.deltas = nil
		return false
	}
	s.complete(raw.Callchain)
	return len(s.deltas) == 0
}

// hold copies the current sample and its record.
func (s *Session) hold(rec *records.Record) *held {
	if len(s.spare) == 0 {
		s.spare = append(s.spare, new(held))
	}
	h := s.spare[len(s.spare)-1]
	s.spare = s.spare[:len(s.spare)-1]
	bytes := append(h.rec.Bytes[:0], rec.Bytes...)
	h.rec, h.sample, h.deltas = *rec, s.sample, append(h.deltas[:0], s.deltas...)
	h.rec.Bytes = bytes
	return h
}

func (s *Session) resume(item *deferred.Item[*held]) bool {
	const maxSpare = 256 // each may grow to the size of the largest record
	if s.resumed != nil && len(s.spare) < maxSpare {
		s.spare = append(s.spare, s.resumed)
	}
	s.resumed = item.Value
	s.decode(&item.Value.rec) // it decoded before
	s.sample, s.deltas = item.Value.sample, item.Value.deltas
	s.chain = deferred.Join(append(s.chain[:0], s.raw.Callchain...), item.User)
	s.queue.Recycle(item)
	s.complete(s.chain)
	return len(s.deltas) == 0
}

func (s *Session) complete(chain records.Callchain) {
	if mask := cmp.Or(s.opts.PointerAuthMask, s.raw.PointerAuth.InsnMask); mask != 0 {
		s.chain = append(s.chain[:0], chain...)
		chain = s.chain
		for i, pc := range chain {
			if records.Context(pc) < records.ContextMax {
				chain[i] = arch.StripPointerAuth(pc, mask)
			}
		}
	}
	s.sample.Callchain, s.sample.Record, s.sample.SPE = chain, &s.raw, nil
}

// nextMember moves on to the next counter of the current sample that has moved.
func (s *Session) nextMember() bool {
	for len(s.deltas) > 0 {
		d := &s.deltas[0]
		if s.deltas = s.deltas[1:]; d.Event >= 0 && d.Value != 0 {
			s.sample.Event, s.sample.Period = d.Event, s.value(d.Reading)
			return true
		}
	}
	return false
}

// Err returns nil if every record was read and understood. A record that does
// not decode is skipped, and reported here with the reader's own error.
func (s *Session) Err() error {
	spoiled := s.spoiled
	if s.spoiledCount > 1 {
		spoiled = fmt.Errorf("%w (and %d more records that do not decode)", spoiled, s.spoiledCount-1)
	}
	return errors.Join(spoiled, s.trace.err(), s.reader.Err())
}

// Close ends the session and closes its reader, but not a file given to [New].
func (s *Session) Close() error {
	s.ended, s.pending, s.deltas, s.queue = true, false, nil, deferred.Queue[*held]{}
	s.trace.close()
	return s.reader.Close()
}
