package edit

import (
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/bounds"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// wantsPipe reports whether the copy of an input is to be a pipe.
func (o Options) wantsPipe(input *perfdata.Layout) bool {
	if o.Mode == SameMode {
		return input.Pipe()
	}
	return o.Mode == PipeMode
}

// zstdLevel returns the compression level for the copy of an input, or 0 for none.
func (o Options) zstdLevel(meta perfdata.Meta, input *perfdata.Layout) int {
	if o.Zstd != 0 || o.Decompress {
		return o.Zstd
	}

	var compressed features.Compressed
	if err := meta.Features.Get(&compressed); err != nil {
		// A killed recording has the feature's bit but not its section.
		if input.Header.Features.Has(uint8(features.IDCompressed)) {
			return bounds.MinZstdLevel
		}
		return 0
	}
	if compressed.Type == 0 {
		return 0
	}
	return int(min(max(compressed.Level, bounds.MinZstdLevel), bounds.MaxZstdLevel))
}

// swap sets the byte order of the output, and reports whether it differs from the input's.
func (j *job) swap() bool {
	if j.opts.ByteOrder == nil || *j.opts.ByteOrder == j.meta.ByteOrder {
		return false
	}

	j.meta.ByteOrder = *j.opts.ByteOrder
	if j.pipe && j.meta.ByteOrder == header.BigEndian {
		j.note("on a little-endian machine, perf exchanges pid and tid in a big-endian pipe, " +
			"and stops at raw data; it reads a file correctly")
	}
	return true
}

// changeMode makes up for the features that a pipe cannot carry.
func (j *job) changeMode(from *perfdata.Layout) {
	switch {
	case j.pipe:
		j.dropOversizedFeatures()
	case from.Pipe():
		j.restoreEmptyFeatures()
	}
}

func (j *job) dropOversizedFeatures() {
	for _, section := range j.meta.Features.Sections() {
		switch section.ID {
		case features.IDTracingData, features.IDBuildID, features.IDEventDesc, features.IDSimpleperfFile2:
			continue // these have records of their own
		}
		if len(section.Data) > bounds.MaxPipeFeature {
			j.dropFeature(section.ID, "it is too large for a pipe")
		}
	}
}

// restoreEmptyFeatures adds the features that say something by being there. A pipe leaves them out.
func (j *job) restoreEmptyFeatures() {
	add := func(id features.ID) {
		j.meta.Features.PutSection(features.Section{ID: id, ByteOrder: j.meta.ByteOrder})
	}

	samplesBranches := func(e header.Event) bool { return e.Attr.BranchSampleType != 0 }
	if slices.ContainsFunc(j.meta.Events, samplesBranches) {
		add(features.IDBranchStack)
	}
	if hasStatRecords(j.file) {
		add(features.IDStat)
	}
}

// hasStatRecords reports whether perf stat made the recording, which says so before its first data.
func hasStatRecords(f *perfdata.File) bool {
	reader := f.Records(perfdata.Stored)
	defer reader.Close()
	for reader.Next() {
		t := reader.Record().Type()
		if t.Kernel() {
			return false
		}
		if t == records.TypeStatConfig {
			return true
		}
	}
	return false
}
