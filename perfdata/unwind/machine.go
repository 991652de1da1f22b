package unwind

import (
	"debug/elf"
	"math"

	"github.com/goperfdata/go-perfdata/perfdata/unwind/internal/cfi"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/arch"
)

// A column is the number that DWARF gives a register.
type column uint8

// The columns that are no registers of a machine.
const (
	cfaColumn   column = cfi.Columns + iota // the canonical frame address, which most rules start from
	spareColumn                             // takes the registers that have no number
	noColumn                                // never has a value
	columnCount
)

// A machine is what unwinding needs to know of an architecture and its calling convention.
type machine struct {
	elf         elf.Machine
	wordSize    int64
	addressMask uint64
	pcBit       int // in perf's mask of registers

	sp, fp column
	link   column // where a call puts the return address, or noColumn if it pushes that
	pc     column // by which an expression asks for the program counter, or noColumn

	cfaBias     int64 // how far the CFA is above the caller's stack pointer
	goCallFrame int64 // what Go's signal handler adds to the stack when it fakes a call on a machine with a link
	trampolines []trampoline
}

// The columns are the DWARF register numbers of each machine's ABI, and pcBit is from the kernel's perf_regs.h.
var (
	amd64 = machine{
		elf: elf.EM_X86_64, wordSize: 8, addressMask: math.MaxUint64, pcBit: 8,
		sp: 7, fp: 6, link: noColumn, pc: 16,
		trampolines: amd64Trampolines,
	}
	i386 = machine{
		elf: elf.EM_386, wordSize: 4, addressMask: math.MaxUint32, pcBit: 8,
		sp: 4, fp: 5, link: noColumn, pc: 8,
		trampolines: i386Trampolines,
	}
	arm64 = machine{
		elf: elf.EM_AARCH64, wordSize: 8, addressMask: math.MaxUint64, pcBit: 32,
		sp: 31, fp: 29, link: 30, pc: 32,
		goCallFrame: 16, trampolines: arm64Trampolines,
	}
	riscv64 = machine{
		elf: elf.EM_RISCV, wordSize: 8, addressMask: math.MaxUint64, pcBit: 0,
		sp: 2, fp: 8, link: 1, pc: noColumn,
		goCallFrame: 8, trampolines: riscv64Trampolines,
	}
	s390x = machine{
		elf: elf.EM_S390, wordSize: 8, addressMask: math.MaxUint64, pcBit: 33,
		sp: 15, fp: 11, link: 14, pc: 65,
		cfaBias: 160, goCallFrame: 8, trampolines: s390xTrampolines,
	}
	ppc64 = machine{
		elf: elf.EM_PPC64, wordSize: 8, addressMask: math.MaxUint64, pcBit: 32,
		sp: 1, fp: 31, link: 65, pc: noColumn,
		goCallFrame: 32,
	}
)

// machineOf returns the machine of a task, or nil if it is not known.
// The ABI of the task's registers says whether it has 32 bits, which its kernel need not have.
func machineOf(a arch.Arch, abi records.ABI) *machine {
	if a.Is32 || abi&records.ABI32 != 0 {
		if a.Family == arch.X86 {
			return &i386
		}
		return nil
	}

	switch a.Family {
	case arch.X86:
		return &amd64
	case arch.Arm64:
		return &arm64
	case arch.RISCV:
		return &riscv64
	case arch.S390:
		return &s390x
	case arch.PowerPC:
		return &ppc64
	}
	return nil
}

// isX86 reports whether it is x86-64 or i386, which are the only ones without a link register.
func (m *machine) isX86() bool { return m.link == noColumn }
