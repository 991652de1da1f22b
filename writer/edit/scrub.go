package edit

import (
	"bytes"
	"fmt"

	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// Scrub is a step that removes what identifies a machine or may hold its
// secrets. It keeps every SAMPLE record and the shape of its stack, and
// files and threads with different names still have different names. User frames that
// are only in a copy of the stack go with it, unless [Options.Unwind] is set.
//
// What remains: the names of events, threads and files, build ids, process
// ids, times, user addresses, numbers in tracepoints, and the hardware's description.
type Scrub struct {
	// Keep lists classes to leave alone.
	Keep []Class
	// Names and BuildIDs also replace those classes by numbered stand-ins.
	Names, BuildIDs bool
	// KeepLibraryDirs leaves the system's library directories, such as /usr/lib, in paths.
	KeepLibraryDirs bool
}

// An Exposure is one class of information that a recording holds.
type Exposure struct {
	Class Class `json:"class"`
	// Count is the number of places that hold it.
	Count    int64    `json:"count"`
	Examples []string `json:"examples"`
}

// Exposures lists what a [Scrub] would find in a recording. After an error, the list is of what was readable.
func Exposures(f *perfdata.File) ([]Exposure, error) {
	j := newJob(nil)
	j.file = f
	j.meta = f.Meta()
	s, err := newScrubber(j, Scrub{Names: true, BuildIDs: true})
	if err != nil {
		return nil, err
	}

	discard := func(*records.Record) error { return nil }
	err = j.run([]stage{s.paddingCounter(), s}, discard)
	return s.exposures(), err
}

func (o Scrub) plan(j *job) ([]stage, error) {
	s, err := newScrubber(j, o)
	if err != nil {
		return nil, err
	}
	return []stage{s}, nil
}

// A scrubber is the stage of a [Scrub].
//
// It reads the recording twice. The survey learns where the kernels lie, what is mapped and which
// names are in use, and then the metadata is scrubbed. The second pass decodes each record,
// changes its fields, and encodes it anew, which also leaves its stale padding behind.
type scrubber struct {
	*job
	scrubLedger

	// From the survey:
	kernels *kernelShifts
	mapped  mappedRegions
	files   *fileRenamer
	inodes  inodeStandIns
	threads *threadRenamer
	formats *tracefmt.Data

	standIns   standIns // of cgroups, symbols and build ids
	crash      crashWatch
	lostStacks int64 // samples whose user frames went with the copy of their stack

	decoder records.Decoder
	offCPU  replay.OffCPU
	raw     []byte // the scrubbed raw data of the current sample
	rawRoom int    // by how many bytes that may grow
	out     encoder
}

// newScrubber surveys the job's recording and scrubs its metadata.
func newScrubber(j *job, o Scrub) (*scrubber, error) {
	s := &scrubber{
		job:         j,
		scrubLedger: newScrubLedger(o),
		kernels:     newKernelShifts(j.meta.Features),
		files:       newFileRenamer(),
		inodes:      newInodeStandIns(),
		threads:     newThreadRenamer(),
		standIns:    standIns{},
	}

	j.lateMeta(s.surveyRecord)
	for _, entry := range j.meta.Features.BuildIDs() {
		s.files.surveyBuildID(entry.Misc, entry.Filename, entry.BuildID)
	}

	s.kernels.endSurvey(j.meta.Features)
	s.files.endSurvey(fileRenaming{
		dirs:        s.removes[ClassPaths],
		libraryDirs: !o.KeepLibraryDirs,
		bases:       s.removes[ClassNames],
	})
	if !s.removes[ClassBuildIDs] {
		s.crash = newCrashWatch(s.files.files)
	}
	return s, s.scrubMeta()
}

// surveyRecord notes what the scrubber must know before it changes the first record.
func (s *scrubber) surveyRecord(rec *records.Record) {
	if rec.Type() == records.TypeSample {
		return
	}
	body, _ := s.decoder.Decode(rec) // damage shows when the records are read again
	if m, ok := replay.AsMap(body); ok {
		s.surveyMap(&m)
		return
	}

	switch b := body.(type) {
	case *records.BuildID:
		s.files.surveyBuildID(b.Misc, string(b.Filename), b.BuildID)
	case *records.Comm:
		s.threads.survey(b.Comm)
	case *records.IDIndex:
		s.kernels.surveyIndex(b)
	}
}

func (s *scrubber) surveyMap(m *records.Mmap2) {
	s.mapped.add(m.Addr, m.Len)
	s.files.surveyMap(m)
	s.inodes.survey(m)
	if replay.IsKernelMode(m.Misc) {
		s.kernels.surveyMap(*m)
	}
}

// paddingCounter returns a stage that counts the records with stale padding. A scrub
// removes that without looking, so only the list of exposures needs it.
func (s *scrubber) paddingCounter() stage {
	var decoder records.Decoder
	var clean []byte
	return stageFunc(func(rec *records.Record, next emit) error {
		body, err := decoder.Decode(rec)
		if err != nil {
			return next(rec) // the scrubber reports it
		}
		clean, err = rec.Schema.Append(clean[:0], body)
		if err != nil {
			return next(rec)
		}

		end := min(len(clean), len(rec.Bytes))
		if !bytes.Equal(clean[records.HeaderSize:end], rec.Bytes[records.HeaderSize:end]) {
			s.take(ClassPadding)
		}
		return next(rec)
	})
}

func (s *scrubber) finish(emit) error {
	s.note("removed " + s.summary())
	if s.lostStacks > 0 {
		s.note(fmt.Sprintf("%d samples lost their user frames with the copy of their stack; "+
			"--unwind turns the copies into callchains first", s.lostStacks))
	}
	if s.crash.applies {
		s.note(crashNote)
	}
	return nil
}
