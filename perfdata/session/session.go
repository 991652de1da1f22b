package session

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/cancel"
	"github.com/goperfdata/go-perfdata/internal/private"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/internal/selection"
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
	// It runs inside [Session.Next], and the record is valid until it returns. It may close the session.
	// An export stays in step with it, and so prints on one core.
	Record func(*records.Record)
	// OffCPU gives blocked time in the place of the recorded samples. Each sample is then a wait of a
	// thread, of the event [OffCPUEvent], which is the last of [Session.Events]. Its Period is the
	// nanoseconds off the CPU, its Time the end of the wait, and its stack and CPU those of the start.
	// Its Record is made up. [Session.Warnings] says what could not be timed. If the recording cannot
	// tell at all, [Session.Err] says what to record: at once if its events show that, else at the end.
	OffCPU bool
	// Selection, if not nil, says which samples the session delivers.
	Selection *Selection
}

// A Session goes through the samples of a recording once. It is not safe for concurrent use.
type Session struct {
	privatePart

	// Records go from the reader to the replayer, which makes samples of them.
	// The samples of a hardware trace are merged in by time.
	reader *perfdata.Reader
	replay *replay.Replayer
	trace  *trace
	opts   Options

	ignoresTrace bool // the user has asked for no samples of a hardware trace

	sample  Sample
	pending bool // the reader's record has not been replayed yet
	ended   bool // no more records are read
	closed  bool
	watch   cancel.Watch // of the recording's context

	offCPU     *offCPU         // nil without Options.OffCPU
	selection  *selection.Rule // nil if all samples are wanted
	unselected int64

	unwinding unwinding

	settle            func() // see privateSide.ReadAhead; may be nil
	recordMayRunAhead bool   // opts.Record need not stay in step with an export

	kallsyms string
	losses   Losses
	totals   []ReadTotal
	counts   []int64 // of the samples delivered, by event; it ends at the last event that has any

	simpleperfChains int // CALLCHAIN records, which are part of no sample

	firstErr error // of the first record that could not be replayed
	errCount int

	ibs ibsDecoder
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
	s := &Session{reader: r}
	s.privatePart = private.NewPart(privateSide{s: s})
	s.watch = cancel.NewWatch(s.Context(), s.Name())
	if opts != nil {
		s.opts = *opts
	}
	s.selection = s.opts.Selection.rule()

	events := func() []header.Event { return r.Meta().Events }
	s.replay = replay.New(r.Meta().Features, events, replay.Options{Scale: s.opts.Scale, PointerAuthMask: s.opts.PointerAuthMask})
	s.trace = newTrace(s)
	if s.opts.OffCPU {
		s.startOffCPU()
	}

	if r.Order() != perfdata.TimeOrder {
		s.ended = true
		s.noteError(errors.New("a session needs a reader in time order"))
	}
	return s
}

// Arch returns the architecture that a recording states, in either of the two features for it.
func Arch(meta perfdata.Meta) arch.Arch { return replay.Arch(meta.Features) }

// Arch returns the architecture, with the KernelStart that the maps so far show.
func (s *Session) Arch() arch.Arch { return s.replay.Arch() }

// Meta returns the metadata, as [perfdata.Reader.Meta] does. With [Options.OffCPU], its Events are the session's.
func (s *Session) Meta() perfdata.Meta {
	meta := s.reader.Meta()
	if s.offCPU != nil {
		meta.Events = s.offCPUEvents()
	}
	return meta
}

// Context returns the [perfdata.Options.Context] of the recording, which is never nil.
func (s *Session) Context() context.Context { return s.reader.Options().Context }

// Name returns what stands for the recording in errors, which may be "".
func (s *Session) Name() string { return s.reader.Options().Name }

// Kernel returns the image of the host's kernel, or nil if no record so far has mapped it.
func (s *Session) Kernel() *Object { return publicObject(s.replay.Kernel()) }

// Kallsyms returns the copy of /proc/kallsyms that simpleperf puts ahead of its samples, or "".
func (s *Session) Kallsyms() string { return s.kallsyms }

// Events returns the events that samples refer to. The list can grow during the session; do not change it.
func (s *Session) Events() []header.Event {
	if s.offCPU != nil {
		return s.offCPUEvents()
	}
	return s.replay.Events()
}

// Sample returns the current sample, which is valid until the next call of Next or Close.
func (s *Session) Sample() *Sample { return &s.sample }

// Next advances to the next sample. When it returns false, check [Session.Err].
func (s *Session) Next() bool {
	if s.offCPU != nil {
		return s.nextWait()
	}

	for !s.closed && !s.watch.Step() {
		if s.replay.Next() {
			s.sample.set(s.replay.Sample())
			if s.skipsSample() {
				continue
			}
			if len(s.sample.Record.Raw) > 0 {
				s.decodeIBS()
			}
			if s.unwinding.unwinder != nil && len(s.sample.Record.RegsUser.Values) > 0 {
				s.unwind()
			}
			s.countSample()
			return true
		}
		if s.ended {
			return s.trace.active && s.trace.next(math.MaxUint64)
		}

		if !s.pending && !s.reader.Next() {
			s.end()
			continue
		}
		rec := s.reader.Record()

		// Trace samples that are older than the record come before it.
		s.pending = s.trace.active && s.nextTraceSampleBefore(rec)
		if s.pending {
			return true
		}
		s.push(rec)
	}
	return false
}

// countSample counts the current sample. It is small enough to be inlined.
func (s *Session) countSample() {
	event := s.sample.Event
	for event >= len(s.counts) {
		s.counts = append(s.counts, 0)
	}
	s.counts[event]++
}

func (s *Session) nextTraceSampleBefore(rec *records.Record) bool {
	field, _ := rec.Time()
	time := replay.Time(field)
	return time != 0 && s.trace.next(time-1)
}

// end stops reading. The samples that were held back still come.
func (s *Session) end() {
	s.ended = true
	s.replay.End()
	s.watch.Look() // unless it was the context that stopped the reader
}

// push replays a record, and takes from it what is no sample.
func (s *Session) push(rec *records.Record) {
	if s.settle != nil && s.replay.Unsettles(rec) {
		s.settle()
	}

	if s.opts.Record != nil {
		s.replay.UseSchema(rec.Schema) // so that the callback sees the record's events
		s.opts.Record(rec)
		if s.closed {
			return
		}
	}

	body, err := s.replay.Push(rec)
	if err != nil {
		s.noteError(err)
		if errors.Is(err, replay.ErrTooManyCounters) {
			s.end()
		}
		return
	}

	switch b := body.(type) {
	case *records.Sample:
	case *records.SimpleperfKernelSymbol:
		s.kallsyms = string(b.Kallsyms)
	case *records.SimpleperfCallchain:
		s.simpleperfChains++
	case *records.Read:
		s.addRead(b)
	default:
		s.losses.Add(body)
		if s.offCPU != nil {
			s.queueChange(body)
		} else {
			s.trace.apply(rec, body)
		}
	}
}

func (s *Session) noteError(err error) {
	if s.firstErr == nil {
		s.firstErr = err
	}
	s.errCount++
}

// Err returns nil if every record was read and understood. A record that does
// not decode is skipped, and reported here with the reader's own error.
// If [Session.Context] stopped the session, the error says only that.
func (s *Session) Err() error {
	if err := s.watch.Err(); err != nil {
		return err
	}

	skipped := s.firstErr
	if s.errCount > 1 {
		skipped = fmt.Errorf("%w (and %d more records that do not decode)", skipped, s.errCount-1)
	}
	if s.offCPU != nil {
		skipped = errors.Join(s.offCPU.err, skipped)
	}
	return errors.Join(skipped, s.trace.err(), s.reader.Err())
}

// Close ends the session and closes its reader, but not a file given to [New].
func (s *Session) Close() error {
	s.closed = true
	s.trace.close()
	return s.reader.Close()
}
