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

// The info is a list of words. Version 1 has exactly two, and does not state its number:
//
//	PMU type, per-CPU mmaps
//
// Version 2 has a header and then an entry for each CPU. Both state their length, so that they can grow:
//
//	version, words in the header, PMU type, number of CPUs
//	magic, CPU, number of parameters, parameters...
const (
	version1Words  = 2
	headerWords    = 4
	cpuHeaderWords = 3
	cpuMagic       = 0x1010101010101010
)

// parameters returns the fields that are parameters of an entry, in their stored order.
func (c *CPU) parameters() []*uint64 {
	return []*uint64{&c.MIDR, &c.PMUType, &c.MinInterval, &c.EventFilter}
}

// Decode reads the info from its record.
func (info *Info) Decode(rec *records.AuxtraceInfo) error {
	*info = Info{Version: 2}
	if rec.AuxtraceType != records.AuxtraceArmSPE {
		return fmt.Errorf("%w: trace type %d is not SPE", errors.ErrUnsupported, rec.AuxtraceType)
	}

	words := rec.Priv
	if len(words) == version1Words {
		*info = Info{Version: 1, PMUType: header.EventType(words[0]), PerCPUMmaps: words[1] != 0}
		return nil
	}
	return info.decodeVersion2(words)
}

func (info *Info) decodeVersion2(words []uint64) error {
	hasHeader := len(words) >= headerWords && words[1] >= headerWords && words[1] <= uint64(len(words))
	if !hasHeader {
		return fmt.Errorf("%w: SPE info of %d words", header.ErrCorrupt, len(words))
	}
	if version := words[0]; version != 2 {
		return fmt.Errorf("%w: SPE info version %d", errors.ErrUnsupported, version)
	}
	headerSize := words[1]
	info.PMUType = header.EventType(words[2])
	cpuCount := words[3]

	entries := words[headerSize:]
	for i := range cpuCount {
		var cpu CPU
		size, ok := cpu.decode(entries)
		if !ok {
			return fmt.Errorf("%w: SPE info of CPU entry %d", header.ErrCorrupt, i)
		}
		info.CPUs = append(info.CPUs, cpu)
		entries = entries[size:]
	}
	return nil
}

// decode reads the entry at the start of words and returns its size.
// Parameters that it lacks stay zero, and unknown ones are skipped.
func (c *CPU) decode(words []uint64) (size int, ok bool) {
	if len(words) < cpuHeaderWords || words[0] != cpuMagic {
		return 0, false
	}
	c.CPU = words[1]
	count := words[2]
	values := words[cpuHeaderWords:]
	if count > uint64(len(values)) {
		return 0, false
	}

	for i, parameter := range c.parameters() {
		if uint64(i) < count {
			*parameter = values[i]
		}
	}
	return cpuHeaderWords + int(count), true
}

// Record returns the AUXTRACE_INFO record for the info. A Version of 0 is taken as 1.
func (info *Info) Record() *records.AuxtraceInfo {
	return &records.AuxtraceInfo{AuxtraceType: records.AuxtraceArmSPE, Priv: info.words()}
}

func (info *Info) words() []uint64 {
	if info.Version < 2 {
		var perCPU uint64
		if info.PerCPUMmaps {
			perCPU = 1
		}
		return []uint64{uint64(info.PMUType), perCPU}
	}

	words := []uint64{2, headerWords, uint64(info.PMUType), uint64(len(info.CPUs))}
	for _, cpu := range info.CPUs {
		parameters := cpu.parameters()
		words = append(words, cpuMagic, cpu.CPU, uint64(len(parameters)))
		for _, parameter := range parameters {
			words = append(words, *parameter)
		}
	}
	return words
}
