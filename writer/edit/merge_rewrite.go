package edit

import (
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
