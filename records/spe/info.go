package spe

import (
	"errors"
	"fmt"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

// Info is the content of the AUXTRACE_INFO record of an SPE recording.
type Info struct {
	Version int // 1 or 2; perf 6.12 and earlier know only 1
	// PMUType is the attr type of the SPE event.
	PMUType     header.EventType
	PerCPUMmaps bool  // version 1
	CPUs        []CPU // version 2
}

// A CPU describes the SPE unit of one CPU.
type CPU struct {
	CPU, MIDR                uint64
	PMUType                  uint64 // all ones if the CPU has no SPE
	MinInterval, EventFilter uint64
}

const (
	cpuMagic    = 0x1010101010101010
	headerWords = 4
)

func (c *CPU) parameters() []*uint64 {
	return []*uint64{&c.MIDR, &c.PMUType, &c.MinInterval, &c.EventFilter}
}

// Decode reads the info from its record.
func (info *Info) Decode(rec *records.AuxtraceInfo) error {
	*info = Info{Version: 2}
	w := rec.Priv
	switch {
	case rec.AuxtraceType != records.AuxtraceArmSPE:
		return fmt.Errorf("%w: trace type %d is not SPE", errors.ErrUnsupported, rec.AuxtraceType)
	case len(w) == 2:
		*info = Info{Version: 1, PMUType: header.EventType(w[0]), PerCPUMmaps: w[1] != 0}
		return nil
	case len(w) < headerWords || w[1] < headerWords || w[1] > uint64(len(w)):
		return fmt.Errorf("%w: SPE info of %d words", header.ErrCorrupt, len(w))
	case w[0] != 2:
		return fmt.Errorf("%w: SPE info version %d", errors.ErrUnsupported, w[0])
	}
	info.PMUType = header.EventType(w[2])
	for n, rest := w[3], w[w[1]:]; n > 0; n-- {
		if len(rest) < 3 || rest[0] != cpuMagic || rest[2] > uint64(len(rest)-3) {
			return fmt.Errorf("%w: SPE info of CPU entry %d", header.ErrCorrupt, len(info.CPUs))
		}
		cpu, values := CPU{CPU: rest[1]}, rest[3:3+rest[2]]
		for i, p := range cpu.parameters() {
			if i < len(values) {
				*p = values[i]
			}
		}
		info.CPUs, rest = append(info.CPUs, cpu), rest[3+len(values):]
	}
	return nil
}

// Record returns the AUXTRACE_INFO record for the info. A Version of 0 is taken as 1.
func (info *Info) Record() *records.AuxtraceInfo {
	rec := &records.AuxtraceInfo{AuxtraceType: records.AuxtraceArmSPE, Priv: []uint64{uint64(info.PMUType), 0}}
	if info.PerCPUMmaps {
		rec.Priv[1] = 1
	}
	if info.Version < 2 {
		return rec
	}
	rec.Priv = []uint64{2, headerWords, uint64(info.PMUType), uint64(len(info.CPUs))}
	for _, cpu := range info.CPUs {
		parameters := cpu.parameters()
		rec.Priv = append(rec.Priv, cpuMagic, cpu.CPU, uint64(len(parameters)))
		for _, p := range parameters {
			rec.Priv = append(rec.Priv, *p)
		}
	}
	return rec
}
