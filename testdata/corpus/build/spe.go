package main

import (
	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/spe"
	"github.com/goperfdata/go-perfdata/writer"
)

const speExercises = "Arm SPE trace of two CPUs: 6 operations, one thread without a known process, no SAMPLE record"

// marshalSPE uses version 1 of the info, which every perf reads.
func marshalSPE() ([]byte, error) {
	const (
		pmuType    = 8
		neoverseN1 = "0x00000000410fd0c0"
	)
	attr := header.Attr{
		Type:         pmuType,
		SamplePeriod: 1,
		SampleType:   basicFields | header.SampleIdentifier,
		Flags:        basicFlags,
	}
	meta := perfdata.Meta{Events: []header.Event{{Attr: attr, IDs: []uint64{1, 2}, Name: "arm_spe_0//"}}}
	if err := describeMachine(&meta, "aarch64"); err != nil {
		return nil, err
	}
	if err := meta.Features.Put(&features.CPUID{CPUID: neoverseN1}); err != nil {
		return nil, err
	}

	info := spe.Info{Version: 1, PMUType: pmuType, PerCPUMmaps: true}
	bodies := []records.Body{
		&records.TimeConv{TimeMult: 40, TimeZero: second, CapUserTimeZero: 1},
		info.Record(),
	}
	bodies = append(bodies, programStart()...)
	for cpu := range uint64(cpus) {
		bodies = append(bodies, &records.Auxtrace{Idx: uint32(cpu), CPU: int32(cpu), TID: -1, Data: speTrace(cpu)})
	}
	return writer.Marshal(meta, nil, bodies...)
}

// speTrace returns a load, a store, and a load that misses every cache.
// The times of the two CPUs interleave, and the second runs a thread that no record names.
func speTrace(cpu uint64) []byte {
	const (
		operations = 3
		sourceDRAM = 14 // on Neoverse
		alignment  = 8  // of a record's payload
	)
	var trace []byte
	for i := range uint64(operations) {
		r := spe.Record{
			Timestamp:    1000*(i+1) + 500*cpu,
			PC:           instruction(i),
			DataAddr:     0xffff00000000 + 64*i,
			Context:      uint32(tid + cpu),
			HasContext:   true,
			Op:           spe.Op{Class: spe.ClassLoadStore, Subclass: uint8(i % 2)},
			Events:       spe.Retired | spe.L1DAccess,
			TotalLatency: uint16(10 + i),
			IssueLatency: 2,
		}
		if i == operations-1 {
			r.Events |= spe.L1DRefill | spe.LLCAccess | spe.LLCMiss
			r.TotalLatency = 300
			r.Source = sourceDRAM
			r.HasSource = true
		}
		trace = r.Append(trace)
	}

	for len(trace)%alignment != 0 {
		trace = append(trace, 0) // a padding packet
	}
	return trace
}
