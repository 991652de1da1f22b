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
	toSkip    int   // how many more that meet them are dropped before one is kept

	// Of the last sample that keepRealProcess looked into.
	lastPID  int32
	lastMaps replay.Maps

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
		needs:     newNeeds(newSampleChoice(f, j.file)),
		chains:    chainIndex{},
		lastMatch: beforeAll,
	}

	rec := reader.Record()
	var index int64
	for reader.Next() {
		if err := s.record(rec, index); err != nil {
			return nil, err
		}
		index++
	}
	if err := j.damage(reader.Err()); err != nil {
		return nil, err
	}
	s.replayer.End()
	s.takeSamples(index)

	if s.lastMatch == beforeAll && !j.pruning {
		const format = "no sample matches; those of the recording have times from %d to %d ns"
		j.note(fmt.Sprintf(format, s.firstTime, s.lastTime))
		for _, fact := range s.needs.selection.Found() {
			j.note(fact)
		}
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

	if _, isSample := body.(*records.Sample); !isSample {
		s.otherRecord(rec, body, index)
	}
	s.takeSamples(index)
	return nil
}

// takeSamples decides on the samples that the records up to index now have completed.
func (s *surveyor) takeSamples(now int64) {
	sample := s.replayer.Sample()
	for s.replayer.Next() {
		if s.firstTime == 0 {
			s.firstTime = sample.Time
		}
		s.lastTime = max(s.lastTime, sample.Time)

		origin := s.replayer.Origin()
		chain := int64(beforeAll)
		if cookie, isDeferred := sample.Record.Callchain.Cookie(); isDeferred {
			chain = s.chains.find(sample.TID, cookie, origin.Index)
		}
		if !s.choose(sample, origin.Index) {
			continue
		}

		// A sample that waits for its callchain has the name and maps of that moment.
		resolvedAt := max(origin.Index, chain)
		if chain != beforeAll {
			s.needs.chosen.add(chain)
		}
		s.keepSample(sample, origin, resolvedAt)
		if origin.System == replay.Host && resolvedAt == now {
			s.keepRealProcess(sample, now)
		}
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

	s.lastMatch = index
	if s.toSkip > 0 {
		s.toSkip--
		return false
	}
	s.toSkip = s.filter.Every - 1
	return true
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

// keepRealProcess sees to a sample whose thread is known as part of another process than the sample
// says, because records were lost or are out of order. It has that process's maps.
func (s *surveyor) keepRealProcess(sample *replay.Sample, index int64) {
	// This is a hot path. Most samples have the maps of the one before, which are taken care of.
	if sample.Maps == s.lastMaps && sample.PID == s.lastPID {
		return
	}
	s.lastMaps = sample.Maps
	s.lastPID = sample.PID

	thread := s.replayer.Mention(sample.PID, sample.TID)
	s.needs.tasks.needMaps(thread.PID, index)
}

// otherRecord takes note of a record that is no sample.
func (s *surveyor) otherRecord(rec *records.Record, body records.Body, index int64) {
	n := s.needs
	if s.replayer.Effect().System != replay.Host {
		n.ofGuests.add(index)
		return
	}

	switch body := body.(type) {
	case *records.Mmap:
		s.mapRecord(body.Misc, task{pid: body.PID, tid: body.TID}, index)
	case *records.Mmap2:
		s.mapRecord(body.Misc, task{pid: body.PID, tid: body.TID}, index)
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

// mapRecord takes note of a map record of the host.
func (s *surveyor) mapRecord(misc records.Misc, mapper task, index int64) {
	if replay.IsKernelMode(misc) {
		return
	}
	added := s.replayer.Effect().Map
	s.needs.noteMap(mapper, added.Object, index)

	if s.needs.touched.all { // no address is looked up any more
		s.replayer.KeepOnlyMap(mapper.pid, mapper.tid, added)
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
	if !selection.HasCPU(cpu) || !selection.HasTime(replay.Time(time)) {
		return
	}

	pid, tid, hasThread := rec.Task()
	if !hasThread {
		s.needs.chosen.add(index)
		return
	}
	system := s.replayer.SystemOf(rec.Misc(), trailer.ID)
	if !selection.HasThread(pid, tid, s.replayer.Comm(system, pid, tid)) {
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

// find returns the index of the chain that completed the sample at index, or that ended its wait.
// That is the thread's last before the sample if it has the cookie, and else its next.
// It returns beforeAll if there is none.
func (c chainIndex) find(tid int32, cookie uint64, index int64) int64 {
	// Later samples need no chain before the last that precedes this one.
	chains := c[tid]
	for len(chains) > 1 && chains[1].index < index {
		chains = chains[1:]
	}
	c[tid] = chains

	for _, candidate := range chains {
		if candidate.cookie == cookie || candidate.index > index {
			return candidate.index
		}
	}
	return beforeAll
}
