// Build writes the built-*.data files, which hold what needs hardware or a
// kernel that record.sh cannot count on. It prints what each one exercises.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

const (
	pid, tid = 100, 101
	text     = 0x400000
	basic    = header.SampleIP | header.SampleTID | header.SampleTime | header.SampleCPU | header.SamplePeriod
)

type fixture struct {
	name, exercises string
	order           header.ByteOrder
	opts            writer.Options
	attr            header.Attr
	fill            func(i uint64, s *records.Sample)
	last            []records.Body
}

func callchain(depth uint64) func(uint64, *records.Sample) {
	return func(_ uint64, s *records.Sample) {
		s.Callchain = records.Callchain{uint64(records.ContextUser)}
		for frame := range depth {
			s.Callchain = append(s.Callchain, s.IP+8*frame)
		}
	}
}

func branches(i uint64, s *records.Sample) {
	s.HWIndex = int64(i) + 5
	for j := range i + 1 {
		s.BranchStack = append(s.BranchStack, records.Branch{
			From: text + 0x100*j, To: text + 0x100*j + 0x40, Counters: j + 1, Cycles: uint16(300 + j),
			Mispredicted: j == 0, Predicted: j != 0, InTx: j == 1, Abort: j == 2, Type: records.BranchType(1 + j), Spec: uint8(j + 1),
		})
	}
}

func simd(i uint64, s *records.Sample) {
	s.RegsUser = records.Regs{ABI: records.ABI64 | records.ABISIMD, Values: []uint64{0x7ffc0000 + i, s.IP}, SIMD: records.SIMD{
		NumVectors: 2, VectorQwords: 4, NumPredicates: 1, PredicateQwords: 1,
		Vectors: []uint64{1, 2, 3, 4, 5, 6, 7, 8}, Predicates: []uint64{0xff << i},
	}}
}

var (
	stacks   = header.Attr{SampleType: header.SampleCallchain}
	fixtures = []fixture{
		{name: "big-endian", exercises: "a big-endian file with callchains", order: header.BigEndian, attr: stacks, fill: callchain(4)},
		{name: "big-endian-pipe", exercises: "a big-endian pipe", order: header.BigEndian, opts: writer.Options{Pipe: true}, attr: stacks, fill: callchain(4)},
		{name: "big-endian-zstd", exercises: "big-endian records under zstd", order: header.BigEndian, opts: writer.Options{Zstd: 1}, attr: stacks, fill: callchain(4)},
		{
			name: "big-endian-branch", exercises: "big-endian bit fields in branch flags", order: header.BigEndian, fill: branches,
			attr: header.Attr{SampleType: header.SampleBranchStack, BranchSampleType: header.BranchAny | header.BranchTypeSave},
		},
		{
			name: "branch-counters", exercises: "a branch stack with hw_idx and counters", fill: branches,
			attr: header.Attr{SampleType: header.SampleBranchStack, BranchSampleType: header.BranchAny | header.BranchTypeSave | header.BranchHWIndex | header.BranchCounters},
		},
		{
			name: "simd", exercises: "an attr of 176 bytes and SIMD registers, which no released perf reads", fill: simd,
			attr: header.Attr{
				SampleType: header.SampleRegsUser, SampleRegsUser: 1<<7 | 1<<8, SampleSIMDRegsEnabled: 1,
				SampleSIMDVecRegQwords: 4, SampleSIMDVecRegUser: 3, SampleSIMDPredRegQwords: 1, SampleSIMDPredRegUser: 1,
			},
		},
		{
			name: "aux-sample", exercises: "AUX data in samples, empty in the first; stream ids; AUX_OUTPUT_HW_ID",
			attr: header.Attr{SampleType: header.SampleAux | header.SampleStreamID, AuxSampleSize: 64},
			fill: func(i uint64, s *records.Sample) {
				s.StreamID, s.Aux = 70+i, bytes.Repeat([]byte("auxdata."), int(i))
			},
			last: []records.Body{&records.AuxOutputHWID{HWID: 0x2a}},
		},
		{
			name: "text-poke", exercises: "TEXT_POKE, THROTTLE and UNTHROTTLE", attr: header.Attr{Flags: header.FlagTextPoke}, fill: func(uint64, *records.Sample) {},
			last: []records.Body{
				&records.TextPoke{Misc: records.ModeKernel, Addr: 0xffffffff81001000, Old: []byte{0x0f, 0x1f, 0x44, 0, 0}, New: []byte{0xe9, 1, 2, 3, 4}},
				&records.Throttle{Time: 5e9, ID: 1, StreamID: 2}, &records.Unthrottle{Time: 6e9, ID: 1, StreamID: 2},
			},
		},
		{name: "deep-callchain", exercises: "callchains of 8000 frames", attr: stacks, fill: callchain(8000)},
	}
)

func (f fixture) write(path string) error {
	attr := f.attr
	attr.Type, attr.SamplePeriod = header.TypeSoftware, 1000
	attr.SampleType |= basic
	attr.Flags |= header.FlagSampleIDAll | header.FlagMmap | header.FlagComm
	meta := perfdata.Meta{ByteOrder: f.order, Events: []header.Event{{Attr: attr, IDs: []uint64{1}, Name: "cpu-clock"}}}
	arch := map[header.ByteOrder]string{header.LittleEndian: "x86_64", header.BigEndian: "s390x"}[f.order]
	err := errors.Join(meta.Features.Put(&features.Hostname{Name: "built"}), meta.Features.Put(&features.Arch{Name: arch}),
		meta.Features.Put(&features.NrCPUs{Available: 2, Online: 2}))
	if attr.BranchSampleType&header.BranchCounters != 0 {
		// perf 6.12 and 7.3 crash on counters whose packing the file does not state.
		caps := []features.Capability{{Name: "branch_counter_nr", Value: "4"}, {Name: "branch_counter_width", Value: "2"}}
		err = errors.Join(err, meta.Features.Put(&features.CPUPMUCaps{Caps: caps}))
	}
	if err != nil {
		return err
	}
	bodies := []records.Body{
		&records.Comm{PID: pid, TID: tid, Comm: []byte("built")},
		&records.Mmap{Misc: records.ModeUser, PID: pid, TID: tid, Addr: text, Len: 1 << 20, Filename: []byte("/usr/bin/built")},
	}
	for i := range uint64(3) {
		s := &records.Sample{Misc: records.ModeUser, IP: text + 0x1000 + 16*i, PID: pid, TID: tid, Time: (i + 1) * 1e9, CPU: int32(i % 2), Period: 1000}
		f.fill(i, s)
		bodies = append(bodies, s)
	}
	b, err := writer.Marshal(meta, &f.opts, append(bodies, f.last...)...)
	if err != nil {
		return err
	}
	return os.WriteFile(path, b, 0o644)
}

func main() {
	for _, f := range fixtures {
		name := "built-" + f.name + ".data"
		if err := f.write(name); err != nil {
			log.Fatalf("%s: %v", name, err)
		}
		fmt.Printf("%s\t%s\n", name, f.exercises)
	}
	if err := writeSPE("built-spe.data"); err != nil {
		log.Fatal(err)
	}
	fmt.Println("built-spe.data\tArm SPE trace of two CPUs: 6 operations, one thread without a known process, no SAMPLE record")
}
