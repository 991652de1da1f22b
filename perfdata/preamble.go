package perfdata

import (
	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/perfdata/internal/frame"
	"github.com/goperfdata/go-perfdata/records"
)

// The preamble is the records before the first that is sure to be data. A pipe has
// its metadata there, so it is read on opening. Nothing marks its end in an old
// recording, and so there are limits.
const (
	maxPreambleBytes = 256 << 20
	// The last metadata follows the kernel's maps, which take a few kilobytes.
	maxPreambleKernelBytes = 1 << 20
)

// endsPreamble reports whether a record of a type is sure to be data, or to come after the metadata.
func endsPreamble(t records.Type) bool {
	switch t {
	case records.TypeSample, records.TypeStat, records.TypeAuxtrace:
		return true
	case records.TypeFinishedInit, records.TypeFinishedRound:
		return true
	}
	return frame.IsCompressed(t)
}

// readPreamble absorbs the preamble of a main file, compiles the result, and
// returns the offset that it got to. Damage is left for a reader to find.
func (m *metaState) readPreamble(region frame.Region) int64 {
	m.schema = records.NewSchema(m.ByteOrder, m.Events)

	m.inPreamble = true
	end := m.walkPreamble(region)
	m.inPreamble = false

	m.makeBuildIDFeature()
	m.compile()
	return end
}

// walkPreamble goes through the preamble a record at a time. The walker does the absorbing.
func (m *metaState) walkPreamble(region frame.Region) (end int64) {
	walker := frame.NewWalker(frame.Config{Region: region, Pipe: m.pipe, Metadata: m})

	end = region.Start
	kernelBytes := 0
	var d frame.Delivery
	for kernelBytes < maxPreambleKernelBytes && end-region.Start < maxPreambleBytes {
		afterFirst := len(d.Data) - d.FirstSize
		if walker.Next(&d, afterFirst) != nil {
			break
		}
		end = walker.Offset()

		t := frame.TypeOf(d.Data, m.ByteOrder)
		if endsPreamble(t) {
			break
		}
		if t.Kernel() {
			kernelBytes += d.FirstSize
		}
	}
	return end
}

// makeBuildIDFeature turns the build ids of the preamble into a feature, unless there is one.
func (m *metaState) makeBuildIDFeature() {
	entries := m.buildIDs
	m.buildIDs = nil
	if len(entries) == 0 || m.Features.Has(features.IDBuildID) {
		return
	}

	if m.Features.Put(&features.BuildID{Entries: entries}) != nil {
		return // the records are still delivered
	}
	_ = m.Features.Reencode(features.IDBuildID, m.ByteOrder) // what was just encoded decodes
}
