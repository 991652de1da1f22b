package edit

import (
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/records"
)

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
	trailer := replay.TrailerOf(body)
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

// withOwnBuildID returns the map of a file that an earlier input has another build of as an
// MMAP2 with the input's own build id, for which an MMAP has no room. Any other body stays as it is.
func (in *mergeInput) withOwnBuildID(body records.Body) records.Body {
	m, isMap := replay.AsMap(body)
	if !isMap || len(in.ownBuildIDs) == 0 || replay.IsBuildID(m.BuildID) {
		return body
	}

	file := listedFile{system: in.machine.SystemOf(m.Misc, m.SampleID.ID), name: string(m.Filename)}
	id, differs := in.ownBuildIDs[file]
	if !differs {
		return body
	}

	// The id takes the place of the device and the inode.
	return &records.Mmap2{
		Misc: m.Misc, PID: m.PID, TID: m.TID,
		Addr: m.Addr, Len: m.Len, Pgoff: m.Pgoff, Prot: m.Prot, Flags: m.Flags,
		BuildID: id, Filename: m.Filename, SampleID: m.SampleID,
	}
}
