package ibs

import (
	"encoding/binary"
	"fmt"

	"github.com/goperfdata/go-perfdata/header"
)

// A CPU is the processor that took a sample, which decides what some bits mean.
// The zero CPU stands for one without errata.
type CPU struct {
	Family, Model uint32 // as in the CPUID feature
	// Zen4 says that the PMU has the capability zen4_ibs_extensions. A sample may say so itself.
	Zen4 bool
}

// The families that have rules of their own.
const (
	familyZen3 = 0x19 // and Zen 4
	familyZen5 = 0x1a // and later ones
)

// hasZen3Errata reports whether the errata 1238, 1293 and 1347 apply.
func (c CPU) hasZen3Errata() bool { return c.Family == familyZen3 && c.Model < 0x10 }

// isZen3 tells the models of Zen 3 from those of Zen 4, which is in the same family.
func (c CPU) isZen3() bool {
	isLaterModel := c.Family == familyZen3 && c.Model >= 0x20 && c.Model < 0x60
	return c.hasZen3Errata() || isLaterModel
}

// fetchNeedsPhysAddr reports whether the status of a fetch is valid only with its physical address.
func (c CPU) fetchNeedsPhysAddr() bool {
	if c.Family != familyZen5 {
		return c.Family > familyZen5
	}
	switch c.Model >> 4 {
	case 0x5, 0x8, 0x9, 0xa, 0xc:
		return true
	}
	return false
}

// Raw data is a word of capabilities (CPUID 0x8000001b) and then registers, all little-endian.
const (
	capsSize     = 4
	registerSize = 8

	capZen4     = 11
	capPageSize = 19

	// countShift is the number of low bits that a register leaves out of a count.
	countShift = 4
)

var (
	errShort    = fmt.Errorf("%w: too few IBS registers", header.ErrTruncated)
	errNotValid = fmt.Errorf("%w: the IBS registers are not marked as enabled and valid", header.ErrCorrupt)
)

// A register is the value of one MSR. Its bits are numbered as in AMD's Processor Programming Reference.
type register uint64

func (r register) bit(n int) bool { return r>>n&1 != 0 }

func (r register) bits(low, high int) uint32 { return uint32(r >> low & (1<<(high-low+1) - 1)) }

// readRegisters fills regs as far as raw goes, and returns the capabilities and the number of registers.
func readRegisters(regs []register, raw []byte) (caps register, n int) {
	if len(raw) < capsSize {
		return 0, 0
	}
	n = min(len(regs), (len(raw)-capsSize)/registerSize)
	for i := range n {
		regs[i] = register(binary.LittleEndian.Uint64(raw[capsSize+i*registerSize:]))
	}
	return register(binary.LittleEndian.Uint32(raw)), n
}

// A Field is one value of a sample, for printing. A flag is 0 or 1.
type Field struct {
	Name    string // that of perf report -D in lower case, such as "dc_miss_lat" for DcMissLat
	Value   uint64
	Address bool
}

type fieldList []Field

func (l *fieldList) number(name string, value uint32) {
	*l = append(*l, Field{Name: name, Value: uint64(value)})
}

func (l *fieldList) address(name string, value uint64) {
	*l = append(*l, Field{Name: name, Value: value, Address: true})
}

func (l *fieldList) flag(name string, set bool) {
	if set {
		l.number(name, 1)
	} else {
		l.number(name, 0)
	}
}
