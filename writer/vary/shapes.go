package vary

import (
	"fmt"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

// A container is one of the three forms of a recording.
type container uint8

const (
	inFile container = iota
	inPipe
	inDirectory
)

// A shape is one way to store a recording. The zero value is an uncompressed
// little-endian file with the input's sample layout and the smallest attrs that fit.
type shape struct {
	name        string
	description string

	container container
	bigEndian bool
	packing   packing
	attrSize  uint32

	layout layoutChange // nil keeps that of the input

	unknownRecord  records.Type // is put before the first sample and after the last, unless it is 0
	unknownFeature bool
}

// These numbers are far from any that the kernel, perf or simpleperf use.
const (
	unknownKernelType records.Type = 60
	unknownUserType   records.Type = 200
	unknownFeatureID               = 200
	futureAttrSize                 = 192
)

// shapes returns all shapes, in the order of the manifest.
func shapes() []shape {
	return slices.Concat(containerShapes(), compressedShapes(), attrShapes(), sampleShapes(), unknownShapes())
}

func containerShapes() []shape {
	return []shape{
		{name: "file.data", description: "little-endian file"},
		{name: "pipe.data", description: "little-endian pipe", container: inPipe},
		{name: "directory.data", description: "directory of three data files, the last empty", container: inDirectory},
		{name: "big-endian.data", description: "big-endian file", bigEndian: true},
		{
			name:        "big-endian-pipe.data",
			description: "big-endian pipe",
			container:   inPipe,
			bigEndian:   true,
			attrSize:    128, // with smaller attrs, perf 6.1 does not find the ids that ID_INDEX names
		},
	}
}

func compressedShapes() []shape {
	const old, padded = records.TypeCompressed, records.TypeCompressed2
	return []shape{
		{
			name:        "zstd81.data",
			description: "records 81 that hold whole records",
			packing:     packing{recordType: old},
		},
		{
			name:        "zstd83.data",
			description: "records 83 that hold whole records",
			packing:     packing{recordType: padded},
		},
		{
			name:        "zstd81-split.data",
			description: "records 81 that end inside headers and fields, with rounds inside records",
			packing:     packing{recordType: old, splitRecords: true},
		},
		{
			name:        "zstd83-split.data",
			description: "records 83 that end inside headers and fields, with rounds inside records",
			packing:     packing{recordType: padded, splitRecords: true},
		},
		{
			name:        "zstd81-blocks.data",
			description: "records 81 that end inside zstd blocks",
			packing:     packing{recordType: old, splitRecords: true, splitBlocks: true},
		},
		{
			name:        "zstd81-frames.data",
			description: "records 81 that are a zstd frame each, and end inside records",
			packing:     packing{recordType: old, splitRecords: true, endFrames: true},
		},
		{
			name:        "zstd83-pipe.data",
			description: "pipe of records 83 that end inside zstd blocks",
			container:   inPipe,
			packing:     packing{recordType: padded, splitRecords: true, splitBlocks: true},
		},
		{
			name:        "zstd81-directory.data",
			description: "directory in which each file is a zstd stream of its own",
			container:   inDirectory,
			packing:     packing{recordType: old, splitRecords: true},
		},
	}
}

func attrShapes() []shape {
	var list []shape
	for _, size := range []uint32{112, 128, 136, 144, futureAttrSize} {
		list = append(list, shape{
			name:        fmt.Sprintf("attr-%d.data", size),
			description: fmt.Sprintf("attrs of %d bytes", size),
			attrSize:    size,
		})
	}
	return list
}

func sampleShapes() []shape {
	const (
		both       = header.SampleIdentifier | header.SampleID
		neighbours = header.SampleAddr | header.SampleStreamID | header.SampleCPU
		times      = header.ReadTotalTimeEnabled | header.ReadTotalTimeRunning
	)
	return []shape{
		{name: "id-none.data", description: "no id in samples or trailers", layout: withID(0)},
		{name: "id-identifier.data", description: "the id in IDENTIFIER", layout: withID(header.SampleIdentifier)},
		{name: "id-field.data", description: "the id in ID", layout: withID(header.SampleID)},
		{
			name:        "id-moved.data",
			description: "the id in ID, after ADDR and before STREAM_ID and CPU",
			layout:      withID(header.SampleID | neighbours),
		},
		{name: "id-both.data", description: "the id in both IDENTIFIER and ID", layout: withID(both)},
		{name: "idle-event.data", description: "one more event, with another layout and no samples", layout: withIdleEvent},
		{name: "fields-fixed.data", description: "more sample fields of one word each", layout: withFields(fixedFields)},
		{
			name:        "fields-lists.data",
			description: "raw data, branches, registers and user stacks of varying length",
			layout:      withFields(listFields),
		},
		{
			name:        "fields-big-endian.data",
			description: "big-endian file with more sample fields of one word each",
			bigEndian:   true,
			layout:      withFields(fixedFields),
		},
		{name: "read-times.data", description: "read values with id and both times", layout: withRead(times)},
		{
			name:        "read-group.data",
			description: "read values as a group, with id and lost count",
			layout:      withRead(header.ReadGroup | header.ReadLost),
		},
	}
}

func unknownShapes() []shape {
	return []shape{
		{name: "unknown-user-record.data", description: "records of type 200", unknownRecord: unknownUserType},
		{name: "unknown-kernel-record.data", description: "records of type 60", unknownRecord: unknownKernelType},
		{name: "unknown-feature.data", description: "feature 200, of an odd size", unknownFeature: true},
		{
			name:           "unknown-feature-pipe.data",
			description:    "pipe with feature 200, of an odd size",
			container:      inPipe,
			unknownFeature: true,
		},
	}
}
