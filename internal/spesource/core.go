// Package spesource says where the memory access of an Arm SPE record was served.
//
// The architecture leaves the meaning of a data source packet to each core, so the
// answer depends on the core's model. The models and their meanings are those that perf 7.3 knows.
package spesource

import (
	"strconv"
	"strings"

	"github.com/goperfdata/go-perfdata/records/spe"
)

// A Core is what a recording says about the CPU that wrote a trace. The zero Core is one that it does not name.
type Core struct {
	midr        uint64
	eventFilter spe.Events // the events that the core can report
}

// CoreOf returns the core of a CPU, which is -1 in the trace of a thread.
// cpuID is the text of the recording's CPUID feature.
func CoreOf(info *spe.Info, cpuID string, cpu int32) Core {
	// The first version lists no CPUs, and all are taken to be like the one in the header.
	if info.Version < 2 {
		midr, err := strconv.ParseUint(strings.TrimPrefix(cpuID, "0x"), 16, 64)
		if err != nil {
			return Core{}
		}
		return Core{midr: midr}
	}

	if len(info.CPUs) == 0 {
		return Core{}
	}
	if cpu < 0 && allAlike(info.CPUs) {
		return coreOfEntry(info.CPUs[0])
	}
	for _, entry := range info.CPUs {
		if entry.CPU == uint64(cpu) {
			return coreOfEntry(entry)
		}
	}
	return Core{midr: uncertainMIDR}
}

// uncertainMIDR stands for a core that may be any of those in the recording. No model has it.
const uncertainMIDR = 1<<64 - 1

func coreOfEntry(entry spe.CPU) Core {
	return Core{midr: entry.MIDR, eventFilter: spe.Events(entry.EventFilter)}
}

func allAlike(cpus []spe.CPU) bool {
	for _, cpu := range cpus {
		if cpu.MIDR != cpus[0].MIDR {
			return false
		}
	}
	return true
}

// SourceName names the payload of a data source packet, or gives its number if the meaning is not known.
func (c Core) SourceName(payload uint64) string {
	// perf always names the core. A file that does not was built by hand, after [spe.SourceName].
	if c.midr == 0 {
		return spe.SourceName(payload)
	}
	if s, ok := c.encoding().lookup(payload); ok {
		return s.name
	}
	return strconv.FormatUint(payload, 10)
}

// encoding returns the meanings that the core gives to data sources, or nil.
func (c Core) encoding() *encoding {
	const modelMask = 0xff0ffff0 // implementer, architecture and part; not variant and revision

	switch c.midr & modelMask {
	case
		0x410fd0c0, // Neoverse N1
		0x410fd490, // Neoverse N2
		0x410fd400, // Neoverse V1
		0x410fd4f0, // Neoverse V2
		0x410fd840, // Neoverse V3
		0x410fd4b0, // Cortex-A78C
		0x410fd4d0, // Cortex-A715
		0x410fd810, // Cortex-A720
		0x410fd890, // Cortex-A720AE
		0x410fd870, // Cortex-A725
		0x410fd440, // Cortex-X1
		0x410fd4c0, // Cortex-X1C
		0x410fd4e0, // Cortex-X3
		0x410fd820, // Cortex-X4
		0x410fd850, // Cortex-X925
		0x4e0f0100: // NVIDIA Olympus
		return &armEncoding
	case 0xc00fac40: // AmpereOne (AC04)
		return &ampereEncoding
	case 0x480fd060: // HiSilicon HIP12
		return &hiSiliconEncoding
	}
	return nil
}
