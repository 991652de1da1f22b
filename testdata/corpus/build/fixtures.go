package main

import (
	"bytes"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

const (
	samplesPerFile = 3
	period         = 1000
	second         = 1e9 // in nanoseconds
)

// A fixture is a file with one event and a few samples.
type fixture struct {
	name      string
	exercises string
	order     header.ByteOrder
	opts      writer.Options
	attr      header.Attr    // what the event has beyond basicFields and basicFlags
	fill      filler         // may be nil
	last      []records.Body // they follow the samples
}

// A filler sets the fields of a sample that are not among basicFields. index counts the samples from 0.
type filler func(index uint64, s *records.Sample)

var withCallchain = header.Attr{SampleType: header.SampleCallchain}

var fixtures = []fixture{
	{
		name:      "big-endian",
		exercises: "a big-endian file with callchains",
		order:     header.BigEndian,
		attr:      withCallchain,
		fill:      fillCallchain(4),
	},
	{
		name:      "big-endian-pipe",
		exercises: "a big-endian pipe",
		order:     header.BigEndian,
		opts:      writer.Options{Pipe: true},
		attr:      withCallchain,
		fill:      fillCallchain(4),
	},
	{
		name:      "big-endian-zstd",
		exercises: "big-endian records under zstd",
		order:     header.BigEndian,
		opts:      writer.Options{Zstd: 1},
		attr:      withCallchain,
		fill:      fillCallchain(4),
	},
	{
		name:      "big-endian-branch",
		exercises: "big-endian bit fields in branch flags",
		order:     header.BigEndian,
		attr: header.Attr{
			SampleType:       header.SampleBranchStack,
			BranchSampleType: header.BranchAny | header.BranchTypeSave,
		},
		fill: fillBranches,
	},
	{
		name:      "branch-counters",
		exercises: "a branch stack with hw_idx and counters",
		attr: header.Attr{
			SampleType:       header.SampleBranchStack,
			BranchSampleType: header.BranchAny | header.BranchTypeSave | header.BranchHWIndex | header.BranchCounters,
		},
		fill: fillBranches,
	},
	{
		name:      "simd",
		exercises: "an attr of 176 bytes and SIMD registers, which no released perf reads",
		attr: header.Attr{
			SampleType:              header.SampleRegsUser,
			SampleRegsUser:          1<<7 | 1<<8, // sp and ip of x86
			SampleSIMDRegsEnabled:   1,
			SampleSIMDVecRegQwords:  4,
			SampleSIMDVecRegUser:    0b11,
			SampleSIMDPredRegQwords: 1,
			SampleSIMDPredRegUser:   0b1,
		},
		fill: fillSIMD,
	},
	{
		name:      "aux-sample",
		exercises: "AUX data in samples, empty in the first; stream ids; AUX_OUTPUT_HW_ID",
		attr:      header.Attr{SampleType: header.SampleAux | header.SampleStreamID, AuxSampleSize: 64},
		fill:      fillAux,
		last:      []records.Body{&records.AuxOutputHWID{HWID: 0x2a}},
	},
	{
		name:      "text-poke",
		exercises: "TEXT_POKE, THROTTLE and UNTHROTTLE",
		attr:      header.Attr{Flags: header.FlagTextPoke},
		last: []records.Body{
			&records.TextPoke{
				Misc: records.ModeKernel,
				Addr: 0xffffffff81001000,
				Old:  []byte{0x0f, 0x1f, 0x44, 0, 0}, // a nop
				New:  []byte{0xe9, 1, 2, 3, 4},       // a jump
			},
			&records.Throttle{Time: 5 * second, ID: 1, StreamID: 2},
			&records.Unthrottle{Time: 6 * second, ID: 1, StreamID: 2},
		},
	},
	{
		name:      "deep-callchain",
		exercises: "callchains of 8000 frames",
		attr:      withCallchain,
		fill:      fillCallchain(8000),
	},
}

func fillCallchain(depth uint64) filler {
	return func(_ uint64, s *records.Sample) {
		s.Callchain = records.Callchain{uint64(records.ContextUser)}
		for frame := range depth {
			s.Callchain = append(s.Callchain, s.IP+8*frame)
		}
	}
}

// fillBranches gives each sample one branch more than the last, and each branch other flags.
func fillBranches(index uint64, s *records.Sample) {
	s.HWIndex = int64(index) + 5
	for i := range index + 1 {
		from := textStart + 0x100*i
		s.BranchStack = append(s.BranchStack, records.Branch{
			From:         from,
			To:           from + 0x40,
			Counters:     i + 1,
			Cycles:       uint16(300 + i),
			Mispredicted: i == 0,
			Predicted:    i != 0,
			InTx:         i == 1,
			Abort:        i == 2,
			Type:         records.BranchType(i + 1),
			Spec:         uint8(i + 1),
		})
	}
}

func fillSIMD(index uint64, s *records.Sample) {
	stackPointer := 0x7ffc0000 + index
	s.RegsUser = records.Regs{
		ABI:    records.ABI64 | records.ABISIMD,
		Values: []uint64{stackPointer, s.IP},
		SIMD: records.SIMD{
			NumVectors:      2,
			VectorQwords:    4,
			Vectors:         []uint64{1, 2, 3, 4, 5, 6, 7, 8},
			NumPredicates:   1,
			PredicateQwords: 1,
			Predicates:      []uint64{0xff << index},
		},
	}
}

func fillAux(index uint64, s *records.Sample) {
	s.StreamID = 70 + index
	s.Aux = bytes.Repeat([]byte("auxdata."), int(index))
}

func (f fixture) marshal() ([]byte, error) {
	meta, err := f.meta()
	if err != nil {
		return nil, err
	}

	bodies := programStart()
	for i := range uint64(samplesPerFile) {
		s := &records.Sample{
			Misc:   records.ModeUser,
			IP:     instruction(i),
			PID:    pid,
			TID:    tid,
			Time:   (i + 1) * second,
			CPU:    int32(i % cpus),
			Period: period,
		}
		if f.fill != nil {
			f.fill(i, s)
		}
		bodies = append(bodies, s)
	}
	bodies = append(bodies, f.last...)
	return writer.Marshal(meta, &f.opts, bodies...)
}

func (f fixture) meta() (perfdata.Meta, error) {
	attr := f.attr
	attr.Type = header.TypeSoftware
	attr.SamplePeriod = period
	attr.SampleType |= basicFields
	attr.Flags |= basicFlags
	meta := perfdata.Meta{
		ByteOrder: f.order,
		Events:    []header.Event{{Attr: attr, IDs: []uint64{1}, Name: "cpu-clock"}},
	}

	arch := "x86_64"
	if f.order == header.BigEndian {
		arch = "s390x"
	}
	if err := describeMachine(&meta, arch); err != nil {
		return meta, err
	}
	if attr.BranchSampleType&header.BranchCounters == 0 {
		return meta, nil
	}

	// perf 6.12 and 7.3 crash on counters whose packing the file does not state.
	err := meta.Features.Put(&features.CPUPMUCaps{Caps: []features.Capability{
		{Name: "branch_counter_nr", Value: "4"},
		{Name: "branch_counter_width", Value: "2"},
	}})
	return meta, err
}
