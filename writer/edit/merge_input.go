package edit

import (
	"bytes"
	"cmp"
	"fmt"
	"unique"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/internal/private"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// A mergeInput is one recording of a merge. Its fields are filled in three steps: a survey
// reads the recording, uniting the metadata says how its events and ids are to change, and
// then its records are read again and rewritten.
type mergeInput struct {
	file *perfdata.File
	name string

	// From the survey:
	meta                perfdata.Meta
	provenance          provenance
	firstTime, lastTime uint64
	machine             *replay.Machine // only tells the host's records from those of guests
	compressed          bool
	recordBytes         int64 // unpacked

	// From uniting the metadata:
	unitedEvents []int                 // for each of its events, the index in the output
	defaultIDs   map[int]uint64        // by united event, for its samples that have no id
	newIDs       map[uint64]uint64     // for those that are renumbered
	outputIDs    map[uint64]bool       // all that it has in the output
	ownBuildIDs  map[listedFile][]byte // of files that an earlier input has another build of

	// While the records are merged:
	started  bool
	reader   *perfdata.Reader // nil before the start, and after its last record
	time     uint64           // of the reader's record
	resident int              // the bytes that were read since its pages were last dropped
	batch    recordBatch      // the next records for the output
	spilled  []spillExtent    // the batches after that, if they are in the temporary file
}

func newMergeInput(f *perfdata.File) *mergeInput {
	return &mergeInput{
		file:        f,
		name:        cmp.Or(f.Options().Name, "a recording"),
		machine:     replay.NewMachine(features.Set{}),
		defaultIDs:  map[int]uint64{},
		newIDs:      map[uint64]uint64{},
		outputIDs:   map[uint64]bool{},
		ownBuildIDs: map[listedFile][]byte{},
	}
}

// startTime is the time of the records that perf synthesized: just before the first that has a time.
func (in *mergeInput) startTime() uint64 {
	if in.firstTime == 0 {
		return 0
	}
	return in.firstTime - 1
}

// timeOf returns the time of a record, and whether it has one.
func timeOf(rec *records.Record) (uint64, bool) {
	field, _ := rec.Time()
	when := replay.Time(field)
	return when, when != 0
}

// An inputSurvey reads an input once, for what tells its machine and boot.
// Its own fields are what is not kept for each input.
type inputSurvey struct {
	*mergeInput
	nameChanges   map[int32][]nameChange // of each process, in file order
	lastChange    map[int32]uint64       // for each pid and tid, when it last got a name or a map, or was forked
	kernel        replay.KernelLayout
	kernelBuildID []byte
}

func surveyInput(f *perfdata.File) (*inputSurvey, error) {
	s := &inputSurvey{
		mergeInput:  newMergeInput(f),
		nameChanges: map[int32][]nameChange{},
		lastChange:  map[int32]uint64{},
	}

	reader := f.Records(perfdata.FileOrder)
	defer private.Of(f).DropPages()
	defer reader.Close()
	var decoder records.Decoder
	for reader.Next() {
		rec := reader.Record()
		s.noteRecord(rec)
		if rec.Type() != records.TypeSample {
			body, _ := decoder.Decode(rec) // it fails again when it is merged
			s.noteBody(body)
		}
	}
	if err := reader.Err(); err != nil {
		return nil, err
	}

	s.meta = reader.Meta()
	if len(s.meta.Events) == 0 {
		return nil, fmt.Errorf("cannot merge %s: it has no events", s.name)
	}
	for _, entry := range s.meta.Features.BuildIDs() {
		s.noteBuildID(entry.Misc, entry.Filename, entry.BuildID)
	}
	s.provenance.kernelImage = s.kernel.Image
	s.provenance.addFeatures(s.meta.Features, s.kernelBuildID)
	return s, nil
}

func (s *inputSurvey) noteRecord(rec *records.Record) {
	s.recordBytes += int64(len(rec.Bytes))
	if rec.Pos.Compressed {
		s.compressed = true
	}

	when, ok := timeOf(rec)
	if !ok {
		return
	}
	if s.firstTime == 0 || when < s.firstTime {
		s.firstTime = when
	}
	s.lastTime = max(s.lastTime, when)
}

func (s *inputSurvey) noteBody(body records.Body) {
	if m, ok := replay.AsMap(body); ok {
		s.noteMap(&m)
		return
	}

	switch b := body.(type) {
	case *records.IDIndex:
		s.machine.Apply(b)
	case *records.Comm:
		if s.isHosts(b.Misc, &b.SampleID) {
			s.noteName(b.PID, b.TID, b.SampleID.Time, b.Comm)
			s.noteChange(b.TID, b.SampleID.Time)
		}
	case *records.Fork:
		if s.isHosts(b.Misc, &b.SampleID) {
			s.noteName(b.PID, b.TID, b.SampleID.Time, nil)
			s.noteChange(b.TID, b.SampleID.Time)
		}
	case *records.Exit:
		if s.isHosts(b.Misc, &b.SampleID) {
			s.noteName(b.PID, b.TID, b.SampleID.Time, nil)
		}
	case *records.BuildID:
		s.noteBuildID(b.Misc, string(b.Filename), b.BuildID)
	case *records.AuxtraceInfo:
		s.provenance.hasTrace = true
	case *records.StatConfig:
		s.provenance.isStat = true
	}
}

// isHosts reports whether a record is about the host, not a guest.
func (s *inputSurvey) isHosts(misc records.Misc, trailer *records.SampleID) bool {
	return s.machine.SystemOf(misc, trailer.ID) == replay.Host
}

func (s *inputSurvey) noteMap(m *records.Mmap2) {
	if !s.isHosts(m.Misc, &m.SampleID) {
		return
	}
	s.noteChange(m.PID, m.SampleID.Time)
	s.kernel.Add(m)
	if replay.KindOf(m) == replay.MapImage {
		s.noteBuildID(m.Misc, replay.KernelName, m.BuildID)
	}
}

// noteName notes a new name, or the end of one, if the thread is the main one of its process.
func (s *inputSurvey) noteName(pid, tid int32, time uint64, name []byte) {
	if pid != tid || pid <= 0 {
		return
	}
	change := nameChange{time: time}
	if len(name) > 0 {
		change.name = unique.Make(string(name))
	}
	s.nameChanges[pid] = append(s.nameChanges[pid], change)
}

func (s *inputSurvey) noteChange(id int32, timeField uint64) {
	s.lastChange[id] = max(s.lastChange[id], replay.Time(timeField))
}

// noteBuildID notes a build id, if it is that of the host's kernel.
func (s *inputSurvey) noteBuildID(misc records.Misc, name string, id []byte) {
	isKernel := !replay.IsGuestMode(misc) && replay.BuildIDName(misc, name) == replay.KernelName
	if isKernel && replay.IsBuildID(id) {
		s.kernelBuildID = bytes.Clone(unpadBuildID(id))
	}
}
