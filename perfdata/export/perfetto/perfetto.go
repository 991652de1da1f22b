package perfetto

import (
	"fmt"
	"io"
	"slices"

	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/cancel"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/internal/pipeline"
	"github.com/goperfdata/go-perfdata/perfdata/internal/timeline"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

const (
	// writeSize is how many bytes of packets are gathered for one write.
	writeSize = 64 << 10

	// The samples of each event have a sequence of their own, after the one for all other packets.
	mainSequence       = 1
	firstEventSequence = 2
)

// Write reads a new session to its end, and writes its samples and what happened between them.
// It takes over [session.Session.SideBand]. opts may be nil, and its Threads has no effect.
//
// It is an error if the recording has no times, or if the session's context is done. A damaged
// recording gives the trace of what was readable, so check [session.Session.Err] too.
func Write(w io.Writer, s *session.Session, opts *export.Options) error {
	return write(w, s, opts, maxInternedBytes)
}

// A trace has the state of one call of Write.
type trace struct {
	encoder
	out   io.Writer
	watch cancel.Watch
	err   error // ends the output

	session *session.Session
	reader  *timeline.Reader
	latest  uint64 // the greatest time so far

	stacks    *stackTable
	sequences []*sequence // by event; nil until it has a sample
	threads   threadTable
	scheduler scheduler

	tracks      uint64 // how many were described; each has its number as its uuid
	lossTrack   uint64
	fieldValues []tracefmt.Value
}

func write(w io.Writer, s *session.Session, opts *export.Options, internLimit int) error {
	if opts == nil {
		opts = &export.Options{}
	}

	var selected []int
	if opts.Event != "" {
		var err error
		selected, err = export.Select(s.Events(), opts.Event)
		if err != nil {
			return err
		}
	}

	t := &trace{
		out:       w,
		watch:     cancel.NewWatch(s.Context(), s.Name()),
		session:   s,
		stacks:    newStackTable(pipeline.NewNames(s.Context(), opts.Symbolizer), internLimit),
		threads:   threadTable{byTID: map[int32]*thread{}},
		scheduler: scheduler{cpus: map[int32]*cpuState{}, unplaced: map[int32]timeline.Change{}},
	}
	t.reader = timeline.NewReader(s, t.change)
	defer s.SideBand(nil)

	t.begin()
	for t.err == nil && t.reader.Next() {
		sample := s.Sample()
		if selected == nil || slices.Contains(selected, sample.Event) {
			t.sample(sample)
		}
	}
	t.endRuns()
	t.flush()
	return t.err
}

// begin starts the main sequence. Perfetto needs the kernel's release to read the state in a switch.
func (t *trace) begin() {
	t.openPacket(mainSequence, 0)
	t.uint(packetSequenceFlags, stateCleared)
	if release := t.session.Meta().Features.OSRelease(); release != "" {
		t.open(packetSystemInfo)
		t.open(systemUtsname)
		t.string(utsnameSysname, "Linux")
		t.string(utsnameRelease, release)
		t.string(utsnameMachine, t.session.Meta().Features.Arch())
		t.close()
		t.close()
	}
	t.closePacket()
}

func (t *trace) closePacket() {
	t.close()
	if len(t.buf) >= writeSize {
		t.flush()
	}
}

// flush writes nothing if the context is done, since the packets may then lack names.
func (t *trace) flush() {
	if t.err == nil && t.watch.Look() {
		t.err = t.watch.Err()
	}
	if t.err == nil && len(t.buf) > 0 {
		_, t.err = t.out.Write(t.buf)
	}
	t.buf = t.buf[:0]
}

// place returns where something goes on the time axis. What has no time goes after all that came before it.
func (t *trace) place(time uint64) uint64 {
	if time == 0 {
		return t.latest
	}
	t.latest = max(t.latest, time)
	return time
}

func (t *trace) sample(s *session.Sample) {
	recordsTime := t.session.Events()[s.Event].Attr.SampleType&header.SampleTime != 0
	if s.Time == 0 && !recordsTime {
		t.err = fmt.Errorf("the samples of %s have no times, which a timeline needs; record with perf record -T",
			t.reader.EventName(s.Event))
		return
	}

	time := t.place(s.Time)
	thread := t.thread(s.PID, s.TID, s.Comm, time)
	t.perfSample(s, time)

	if len(s.Record.Read.Values) > 0 {
		t.count(thread, s, time)
	}
	if t.reader.Format(s) != nil {
		t.tracepoint(thread, s, time)
	}
}

func (t *trace) perfSample(s *session.Sample, time uint64) {
	if t.stacks.full() {
		t.startOver()
	}
	seq := t.sequence(s.Event, time)

	t.openPacket(seq.id, time)
	t.uint(packetSequenceFlags, stateNeeded)
	callstack := t.stacks.intern(&t.encoder, seq.interned, s)

	// Perfetto has no value for an unknown CPU.
	cpu := max(s.CPU, 0)
	total := seq.totals[cpu] + s.Period
	seq.totals[cpu] = total

	t.open(packetPerfSample)
	t.int(sampleCPU, cpu)
	t.uint(samplePID, uint64(uint32(s.PID)))
	t.uint(sampleTID, uint64(uint32(s.TID)))
	t.uint(sampleCallstack, callstack)
	if mode := s.Record.Misc.Mode(); mode <= records.ModeGuestUser {
		t.uint(sampleCPUMode, uint64(mode)) // Perfetto numbers the modes as the kernel does
	}
	t.uint(sampleCount, total)
	t.close()
	t.closePacket()
}

// A sequence is the packets with the samples of one event. Interned ids hold only within a sequence.
type sequence struct {
	id       uint64
	totals   map[int32]uint64 // the sum of the periods so far, by CPU
	interned *interned        // nil if the sequence has to start over
}

// sequence returns the sequence of an event, and starts it if need be.
func (t *trace) sequence(event int, time uint64) *sequence {
	for event >= len(t.sequences) {
		t.sequences = append(t.sequences, nil)
	}
	if t.sequences[event] == nil {
		t.sequences[event] = &sequence{id: firstEventSequence + uint64(event), totals: map[int32]uint64{}}
	}
	seq := t.sequences[event]
	if seq.interned != nil {
		return seq
	}

	seq.interned = newInterned()
	t.openPacket(seq.id, time)
	t.uint(packetSequenceFlags, stateCleared)
	t.open(packetDefaults)
	t.open(defaultsPerfSample)
	t.open(perfSampleTimebase)
	t.string(timebaseName, t.reader.EventName(event))
	t.close()
	t.close()
	t.close()
	t.closePacket()
	return seq
}

// startOver forgets all that was interned. Each sequence tells the reader so before its next sample.
func (t *trace) startOver() {
	t.stacks.reset()
	for _, seq := range t.sequences {
		if seq != nil {
			seq.interned = nil
		}
	}
}

// change writes what happened between samples. What is not selected does not extend the time axis.
func (t *trace) change(c *timeline.Change) {
	time := c.Time
	if c.Unselected {
		t.forgetRun(c)
	} else {
		time = t.place(time)
	}

	switch c.Kind {
	case timeline.Start:
		t.startThread(c, time)
	case timeline.Name:
		t.thread(c.PID, c.TID, c.Comm, time)
	case timeline.Exec:
		t.thread(c.PID, c.TID, c.Comm, time)
		t.enter(c)
	case timeline.Exit:
		t.threads.exit(c.TID)
		delete(t.scheduler.unplaced, c.TID)
	case timeline.SwitchIn:
		t.enter(c)
	case timeline.SwitchOut:
		t.leave(c)
	case timeline.LostRecords:
		t.loss("lost records", c, time)
		t.forgetRuns(c.CPU)
	case timeline.LostSamples:
		t.loss("lost samples", c, time)
	}
}
