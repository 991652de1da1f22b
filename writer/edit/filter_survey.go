package edit

import (
	"errors"
	"fmt"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// A surveyor replays a recording once, chooses the samples that a Filter keeps, and notes what they need.
//
// Records go by their index in time order, which is the same when the filter's stage reads them.
type surveyor struct {
	*job
	filter   *Filter
	replayer *replay.Replayer
	needs    *needs

	chains    chainIndex
	lastMatch int64 // the index of the last SAMPLE record that met the conditions
	matches   int64 // how many did

	firstTime, lastTime uint64 // of all samples
}

// newReplayer returns a Replayer for the records of a new reader.
func newReplayer(reader *perfdata.Reader) *replay.Replayer {
	events := func() []header.Event { return reader.Meta().Events }
	return replay.New(reader.Meta().Features, events, replay.Options{})
}

// survey reads the job's file, and returns what a filter must keep of it.
func survey(j *job, f *Filter) (*needs, error) {
	reader := j.file.Records(perfdata.TimeOrder)
	defer reader.Close()
	s := &surveyor{
		job:       j,
		filter:    f,
		replayer:  newReplayer(reader),
		needs:     newNeeds(newSelection(f, j.file)),
		chains:    chainIndex{},
		lastMatch: -1,
	}

	rec := reader.Record()
	for index := int64(0); reader.Next(); index++ {
		if err := s.record(rec, index); err != nil {
			return nil, err
		}
	}
	if err := j.damage(reader.Err()); err != nil {
		return nil, err
	}
	s.replayer.End()
	s.takeSamples()

	if s.matches == 0 {
		j.note(fmt.Sprintf("no sample matches; those of the recording have times from %d to %d ns", s.firstTime, s.lastTime))
	}
	s.needs.complete(s.replayer.Events())
	return s.needs, nil
}

func (s *surveyor) record(rec *records.Record, index int64) error {
	body, err := s.replayer.Push(rec)
	if err != nil {
		if s.damageOK && !errors.Is(err, replay.ErrTooManyCounters) {
			s.tally("records that do not decode")
			return nil
		}
		return err
	}

	if sample, isSample := body.(*records.Sample); isSample {
		s.noteStray(sample, index)
	} else {
		s.otherRecord(rec, body, index)
	}
	s.takeSamples()
	return nil
}

// noteStray sees to a sample whose thread is known as part of another process, because records
// were lost or are out of order. It has that process's maps, which are kept in case it is chosen.
func (s *surveyor) noteStray(sample *records.Sample, index int64) {
	if s.replayer.SystemOf(sample.Misc, sample.ID) != replay.Host {
		return
	}
	if pid := s.replayer.Mention(sample.PID, sample.TID).PID; pid != sample.PID {
		s.needs.tasks.needMaps(pid, index)
	}
}

// takeSamples decides on the samples that the records so far have completed.
func (s *surveyor) takeSamples() {
	sample := s.replayer.Sample()
	for s.replayer.Next() {
		if s.firstTime == 0 {
			s.firstTime = sample.Time
		}
		s.lastTime = max(s.lastTime, sample.Time)

		origin := s.replayer.Origin()
		chain, hasChain := s.chains.find(sample, origin.Index)
		if !s.choose(sample, origin.Index) {
			continue
		}

		// A sample that waits for its callchain has the name and maps of that moment.
		resolvedAt := origin.Index
		if hasChain {
			s.needs.chosen.add(chain)
			resolvedAt = max(resolvedAt, chain)
		}
		s.keepSample(sample, origin, resolvedAt)
	}
}

// choose reports whether to keep the record of a sample. The samples
// of a counter group share a record, which is judged by the first that matches.
func (s *surveyor) choose(sample *replay.Sample, index int64) bool {
	if index == s.lastMatch || !s.needs.selection.matches(sample) {
		return false
	}
	if sample.Leak != 0 && s.filter.KernelLeaks == DropLeaks {
		return false
	}

	earlierMatches := s.matches
	s.matches++
	s.lastMatch = index
	return s.filter.Every <= 1 || earlierMatches%int64(s.filter.Every) == 0
}

func (s *surveyor) keepSample(sample *replay.Sample, origin replay.Origin, resolvedAt int64) {
	n := s.needs
	n.chosen.add(origin.Index)

	if origin.System == replay.Host {
		n.tasks.needName(sample.TID, resolvedAt)
		n.tasks.needMaps(sample.PID, resolvedAt)
	}
	if origin.System != replay.Host || replay.IsGuestMode(sample.Record.Misc) {
		n.guests = true
	}

	// On a 32-bit machine, any module may be what shows that an address is the kernel's.
	if sample.Leak != 0 && s.replayer.Arch().Is32 {
		n.touched.assumeAll()
	}
	n.touched.add(sample)
}

// otherRecord takes note of a record that is no sample.
func (s *surveyor) otherRecord(rec *records.Record, body records.Body, index int64) {
	n := s.needs
	effect := s.replayer.Effect()
	if effect.System != replay.Host {
		n.ofGuests.add(index)
		return
	}

	switch body := body.(type) {
	case *records.Mmap:
		n.noteMap(body.Misc, body.PID, body.TID, effect.Map)
	case *records.Mmap2:
		n.noteMap(body.Misc, body.PID, body.TID, effect.Map)
	case *records.Comm:
		n.noteComm(body, index)
	case *records.Fork:
		n.tasks.noteFork(body, index)
	case *records.CallchainDeferred:
		s.chains.add(body, index)

	case *records.Switch:
		s.chooseActivity(rec, &body.SampleID, index)
	case *records.SwitchCPUWide:
		s.chooseActivity(rec, &body.SampleID, index)
	case *records.Throttle:
		s.chooseActivity(rec, &body.SampleID, index)
	case *records.Unthrottle:
		s.chooseActivity(rec, &body.SampleID, index)
	case *records.Read:
		s.chooseActivity(rec, &body.SampleID, index)

	case *records.SimpleperfCallchain:
		n.touched.assumeAll()
	case *records.AuxtraceInfo:
		n.everything = true
		n.touched.assumeAll()
		s.note("hardware trace is kept whole, and with it the names and maps of every process")
	}
}

// chooseActivity decides on a record that tells what a thread did, such as a context switch.
// As in perf, it is judged like a sample, whether or not its thread has any.
func (s *surveyor) chooseActivity(rec *records.Record, trailer *records.SampleID, index int64) {
	selection := s.needs.selection

	cpu, hasCPU := rec.CPU()
	if !hasCPU {
		cpu = replay.Unknown
	}
	time, _ := rec.Time()
	if !selection.hasCPU(cpu) || !selection.hasTime(replay.Time(time)) {
		return
	}

	pid, tid, hasThread := rec.Task()
	if !hasThread {
		s.needs.chosen.add(index)
		return
	}
	system := s.replayer.SystemOf(rec.Misc(), trailer.ID)
	if !selection.hasThread(pid, tid, s.replayer.Comm(system, pid, tid)) {
		return
	}

	s.needs.chosen.add(index)
	if system == replay.Host {
		s.needs.tasks.needName(tid, index)
	} else {
		s.needs.guests = true
	}
}

// A chainIndex finds the record that holds the deferred callchain of a sample.
// For each thread it lists, oldest first, the chains that samples may still refer to.
type chainIndex map[int32][]chainRecord

type chainRecord struct {
	index  int64
	cookie uint64
}

func (c chainIndex) add(chain *records.CallchainDeferred, index int64) {
	tid := chain.SampleID.TID
	c[tid] = append(c[tid], chainRecord{index: index, cookie: chain.Cookie})
}

// find returns the index of the chain that completed the sample, or that ended its wait.
// That is the thread's last before the sample if it has the cookie, and else its next.
func (c chainIndex) find(sample *replay.Sample, index int64) (chain int64, ok bool) {
	cookie, isDeferred := sample.Record.Callchain.Cookie()
	if !isDeferred {
		return 0, false
	}

	// Later samples need no chain before the last that precedes this one.
	chains := c[sample.TID]
	for len(chains) > 1 && chains[1].index < index {
		chains = chains[1:]
	}
	c[sample.TID] = chains

	for _, candidate := range chains {
		if candidate.cookie == cookie || candidate.index > index {
			return candidate.index, true
		}
	}
	return 0, false
}
