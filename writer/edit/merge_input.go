package edit

import (
	"bytes"
	"fmt"

	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// A mergeInput is one recording of a merge. Its fields are filled in three steps: a survey
// reads the recording, uniting the metadata says how its events and ids are to change, and
// then its records are read again and rewritten.
type mergeInput struct {
	file *perfdata.File

	// From the survey:
	name                string
	meta                perfdata.Meta
	firstTime, lastTime uint64
	nameChanges         map[int32][]nameChange // of each process, in file order
	lastChange          map[int32]uint64       // for each pid and tid, when it last got a name or a map, or was forked
	machine             *replay.Machine        // tells the host's records from those of guests
	kernel              replay.KernelLayout
	kernelBuildID       []byte
	hasTrace, isStat    bool

	// From uniting the metadata:
	unitedEvents []int                 // for each of its events, the index in the output
	defaultIDs   map[int]uint64        // by united event, for its samples that have no id
	newIDs       map[uint64]uint64     // for those that are renumbered
	outputIDs    map[uint64]bool       // all that it has in the output
	ownBuildIDs  map[listedFile][]byte // of files that an earlier input has another build of

	// While the records are merged:
	reader *perfdata.Reader
	time   uint64 // of the reader's record
}

// newMergeInput reads a recording once, for what tells its machine and boot.
func newMergeInput(f *perfdata.File) (*mergeInput, error) {
	in := &mergeInput{
		file:        f,
		name:        "a recording",
		machine:     replay.NewMachine(f.Meta().Features),
		nameChanges: map[int32][]nameChange{},
		lastChange:  map[int32]uint64{},
		defaultIDs:  map[int]uint64{},
		newIDs:      map[uint64]uint64{},
		outputIDs:   map[uint64]bool{},
		ownBuildIDs: map[listedFile][]byte{},
	}

	reader := f.Records(perfdata.FileOrder)
	defer reader.Close()
	var decoder records.Decoder
	for reader.Next() {
		rec := reader.Record()
		if rec.Pos.File != "" {
			in.name = rec.Pos.File
		}
		in.surveyTime(rec)
		if rec.Type() != records.TypeSample {
			body, _ := decoder.Decode(rec) // it fails again when it is merged
			in.surveyBody(body)
		}
	}
	if err := reader.Err(); err != nil {
		return nil, err
	}

	in.meta = reader.Meta()
	if len(in.meta.Events) == 0 {
		return nil, fmt.Errorf("cannot merge %s: it has no events", in.name)
	}
	for _, entry := range in.meta.Features.BuildIDs() {
		in.surveyBuildID(entry.Misc, entry.Filename, entry.BuildID)
	}
	return in, nil
}

// timeOf returns the time of a record, and whether it has one.
func timeOf(rec *records.Record) (uint64, bool) {
	field, _ := rec.Time()
	when := replay.Time(field)
	return when, when != 0
}

func (in *mergeInput) surveyTime(rec *records.Record) {
	when, ok := timeOf(rec)
	if !ok {
		return
	}
	if in.firstTime == 0 || when < in.firstTime {
		in.firstTime = when
	}
	in.lastTime = max(in.lastTime, when)
}

func (in *mergeInput) surveyBody(body records.Body) {
	if m, ok := replay.AsMap(body); ok {
		in.surveyMap(&m)
		return
	}

	switch b := body.(type) {
	case *records.IDIndex:
		in.machine.Apply(b)
	case *records.Comm:
		if in.isHosts(b.Misc, &b.SampleID) {
			in.surveyName(b.PID, b.TID, nameChange{time: b.SampleID.Time, name: string(b.Comm)})
			in.surveyChange(b.TID, b.SampleID.Time)
		}
	case *records.Fork:
		if in.isHosts(b.Misc, &b.SampleID) {
			in.surveyName(b.PID, b.TID, nameChange{time: b.SampleID.Time})
			in.surveyChange(b.TID, b.SampleID.Time)
		}
	case *records.Exit:
		if in.isHosts(b.Misc, &b.SampleID) {
			in.surveyName(b.PID, b.TID, nameChange{time: b.SampleID.Time})
		}
	case *records.BuildID:
		in.surveyBuildID(b.Misc, string(b.Filename), b.BuildID)
	case *records.AuxtraceInfo:
		in.hasTrace = true
	case *records.StatConfig:
		in.isStat = true
	}
}

// isHosts reports whether a record is about the host, not a guest.
func (in *mergeInput) isHosts(misc records.Misc, trailer *records.SampleID) bool {
	return in.machine.SystemOf(misc, trailer.ID) == replay.Host
}

func (in *mergeInput) surveyMap(m *records.Mmap2) {
	if !in.isHosts(m.Misc, &m.SampleID) {
		return
	}
	in.surveyChange(m.PID, m.SampleID.Time)
	in.kernel.Add(m)
	if replay.KindOf(m) == replay.MapImage {
		in.surveyBuildID(m.Misc, replay.KernelName, m.BuildID)
	}
}

// surveyName notes a change of name, if the thread is the main one of its process.
func (in *mergeInput) surveyName(pid, tid int32, change nameChange) {
	if pid == tid && pid > 0 {
		in.nameChanges[pid] = append(in.nameChanges[pid], change)
	}
}

func (in *mergeInput) surveyChange(id int32, timeField uint64) {
	in.lastChange[id] = max(in.lastChange[id], replay.Time(timeField))
}

// changesAfter reports whether the recording forks, names or maps a pid or tid after a time.
func (in *mergeInput) changesAfter(id int32, when uint64) bool {
	last, ok := in.lastChange[id]
	return ok && max(last, in.startTime()) > when
}

// surveyBuildID notes a build id, if it is that of the host's kernel.
func (in *mergeInput) surveyBuildID(misc records.Misc, name string, id []byte) {
	isKernel := !replay.IsGuestMode(misc) && replay.BuildIDName(misc, name) == replay.KernelName
	if isKernel && replay.IsBuildID(id) {
		in.kernelBuildID = bytes.Clone(unpadBuildID(id))
	}
}

// startTime is the time of the records that perf synthesized: just before the first that has a time.
func (in *mergeInput) startTime() uint64 {
	if in.firstTime == 0 {
		return 0
	}
	return in.firstTime - 1
}

// open starts to read the records in time order. The caller closes the reader.
func (in *mergeInput) open() {
	in.reader = in.file.Records(perfdata.TimeOrder)
	in.time = in.startTime()
}

// advance moves to the next record. One without a time stays next to the one before it.
func (in *mergeInput) advance() bool {
	if !in.reader.Next() {
		return false
	}
	if when, ok := timeOf(in.reader.Record()); ok {
		in.time = when
	}
	return true
}
