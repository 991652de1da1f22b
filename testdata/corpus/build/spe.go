package main

import (
	"errors"
	"os"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/spe"
	"github.com/goperfdata/go-perfdata/writer"
)

// writeSPE uses version 1 of the info, which every perf reads.
func writeSPE(path string) error {
	const pmu = 8
	attr := header.Attr{Type: pmu, SamplePeriod: 1, SampleType: basic | header.SampleIdentifier, Flags: header.FlagSampleIDAll | header.FlagMmap | header.FlagComm}
	meta := perfdata.Meta{Events: []header.Event{{Attr: attr, IDs: []uint64{1, 2}, Name: "arm_spe_0//"}}}
	err := errors.Join(meta.Features.Put(&features.Hostname{Name: "built"}), meta.Features.Put(&features.Arch{Name: "aarch64"}),
		meta.Features.Put(&features.NrCPUs{Available: 2, Online: 2}), meta.Features.Put(&features.CPUID{CPUID: "0x00000000410fd0c0"}))
	if err != nil {
		return err
	}
	bodies := []records.Body{
		&records.TimeConv{TimeMult: 40, TimeZero: 1e9, CapUserTimeZero: 1},
		(&spe.Info{Version: 1, PMUType: pmu, PerCPUMmaps: true}).Record(),
		&records.Comm{PID: pid, TID: tid, Comm: []byte("built")},
		&records.Mmap{Misc: records.ModeUser, PID: pid, TID: tid, Addr: text, Len: 1 << 20, Filename: []byte("/usr/bin/built")},
	}
	for cpu := range uint64(2) {
		var trace []byte
		for i := range uint64(3) {
			r := spe.Record{
				Timestamp: 1000*(i+1) + 500*cpu, PC: text + 0x1000 + 16*i, DataAddr: 0xffff00000000 + 64*i, Context: uint32(tid + cpu), HasContext: true,
				Op: spe.Op{Class: spe.ClassLoadStore, Subclass: uint8(i % 2)}, Events: spe.Retired | spe.L1DAccess, TotalLatency: uint16(10 + i), IssueLatency: 2,
			}
			if i == 2 {
				r.Events, r.TotalLatency, r.Source, r.HasSource = r.Events|spe.L1DRefill|spe.LLCAccess|spe.LLCMiss, 300, 14, true
			}
			trace = r.Append(trace)
		}
		bodies = append(bodies, &records.Auxtrace{Idx: uint32(cpu), CPU: int32(cpu), TID: -1, Data: append(trace, make([]byte, -len(trace)&7)...)})
	}
	b, err := writer.Marshal(meta, nil, bodies...)
	if err != nil {
		return err
	}
	return os.WriteFile(path, b, 0o644)
}
