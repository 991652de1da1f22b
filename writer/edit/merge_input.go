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
	processNames        map[int32]string // the last name of each process
	machine             *replay.Machine  // tells the host's records from those of guests
	kernel              replay.KernelLayout
	kernelBuildID       []byte
	hasTrace, isStat    bool

	// From uniting the metadata:
	unitedEvents []int             // for each of its events, the index in the output
	defaultIDs   map[int]uint64    // by united event, for its samples that have no id
	newIDs       map[uint64]uint64 // for those that are renumbered
	outputIDs    map[uint64]bool   // all that it has in the output
	ownBuildIDs  map[string][]byte // of files that an earlier input has another build of

	// While the records are merged:
	reader *perfdata.Reader
	time   uint64 // of the reader's record
}

// newMergeInput reads a recording once, for what tells its machine and boot.
func newMergeInput(f *perfdata.File) (*mergeInput, error) {
	in := &mergeInput{
		file:         f,
		name:         "a recording",
		machine:      replay.NewMachine(f.Meta().Features),
		processNames: map[int32]string{},
		defaultIDs:   map[int]uint64{},
		newIDs:       map[uint64]uint64{},
		outputIDs:    map[uint64]bool{},
		ownBuildIDs:  map[string][]byte{},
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
		if in.isHosts(b.Misc, &b.SampleID) && b.PID == b.TID && b.PID > 0 {
			in.processNames[b.PID] = string(b.Comm)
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
	in.kernel.Add(m)
	if replay.KindOf(m) == replay.MapImage {
		in.surveyBuildID(m.Misc, replay.KernelName, m.BuildID)
	}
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

// outputID returns what one of the input's ids is in the output.
func (in *mergeInput) outputID(id uint64) uint64 {
	if renumbered, ok := in.newIDs[id]; ok {
		return renumbered
	}
	return id
}

func (in *mergeInput) rewriteSample(sample *records.Sample) {
	sample.Event = in.unitedEvents[sample.Event]
	sample.ID = in.outputID(sample.ID)
	if sample.ID == 0 {
		sample.ID = in.defaultIDs[sample.Event]
	}
	sample.StreamID = in.outputID(sample.StreamID)
	in.rewriteCounts(&sample.Read)
}

func (in *mergeInput) rewriteCounts(counts *records.Counts) {
	for i := range counts.Values {
		counts.Values[i].ID = in.outputID(counts.Values[i].ID)
	}
}

// rewriteTrailer rewrites the sample id that ends a kernel record.
func (in *mergeInput) rewriteTrailer(body records.Body) {
	trailer := fieldOf[records.SampleID](body, "SampleID")
	if trailer == nil {
		return
	}

	trailer.Event = in.unitedEvents[trailer.Event]
	trailer.StreamID = in.outputID(trailer.StreamID)
	trailer.ID = in.outputID(trailer.ID)
	if !in.outputIDs[trailer.ID] {
		trailer.ID = 0 // the encoder picks one of the event's
	}

	// What perf synthesized describes the start of this recording, not of the merged one.
	if trailer.Time == 0 {
		trailer.Time = in.time
	}
}

// rewriteBody rewrites the ids in any record but a sample.
func (in *mergeInput) rewriteBody(body records.Body) {
	switch b := body.(type) {
	case *records.Mmap2:
		if id, ok := in.ownBuildIDs[string(b.Filename)]; ok && len(b.BuildID) == 0 {
			b.BuildID = id
		}
	case *records.Read:
		in.rewriteCounts(&b.Counts)
	case *records.Lost:
		b.ID = in.outputID(b.ID)
	case *records.Throttle:
		b.ID = in.outputID(b.ID)
		b.StreamID = in.outputID(b.StreamID)
	case *records.Unthrottle:
		b.ID = in.outputID(b.ID)
		b.StreamID = in.outputID(b.StreamID)
	case *records.EventUpdate:
		b.ID = in.outputID(b.ID)
	case *records.IDIndex:
		for i := range b.Entries {
			b.Entries[i].ID = in.outputID(b.Entries[i].ID)
		}
	}
}
