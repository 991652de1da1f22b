package arch

import (
	"slices"
	"sync"

	"github.com/goperfdata/go-perfdata/records"
)

// Each list names perf's registers in the order of their DWARF numbers, as the
// processor's ABI assigns them. "-" is a number that perf has no register for.
var (
	dwarfAMD64 = dwarfNames("ax dx cx bx si di bp sp r8-15 ip")
	dwarfI386  = dwarfNames("ax cx dx bx sp bp si di ip")
	dwarfArm64 = dwarfNames("x0-29 lr sp pc - - - - - - - - - - - - - vg")
	dwarfRISCV = dwarfNames("- ra sp gp tp t0-2 s0-1 a0-7 s2-11 t3-6")

	// perf samples none of PowerPC's floating-point registers, f0 to f31.
	dwarfPowerPC = dwarfNames("r0-31 f0-31 - link ctr")

	// Nor does it sample s390's control and access registers.
	dwarfS390 = dwarfNames("r0-15 fp0 fp2 fp4 fp6 fp1 fp3 fp5 fp7 fp8 fp10 fp12 fp14 fp9 fp11 fp13 fp15 " +
		"cr0-15 a0-15 mask pc")
)

func dwarfNames(list string) func() []string {
	return sync.OnceValue(func() []string { return expandNames(list) })
}

// DWARFRegister returns the number by which call frame information knows a bit of a register mask.
// abi is that of the sampled registers: a 32-bit task on x86-64 has the numbers of i386.
//
// It knows the general registers of x86, arm64, RISC-V, PowerPC and s390. It returns false for
// any other, and for one without a number, such as the program counter of RISC-V and PowerPC.
func (a Arch) DWARFRegister(bit int, abi records.ABI) (int, bool) {
	names := a.registers(abi).names
	if bit < 0 || bit >= len(names) || names[bit] == "" {
		return 0, false
	}

	number := slices.Index(a.dwarfOrder(abi), names[bit])
	if number < 0 {
		return 0, false
	}
	return number, true
}

// dwarfOrder returns the names of the registers by DWARF number, or nil if they are not known.
func (a Arch) dwarfOrder(abi records.ABI) []string {
	is32 := a.Is32 || abi&records.ABI32 != 0
	switch {
	case a.Family == X86 && is32:
		return dwarfI386()
	case a.Family == X86:
		return dwarfAMD64()
	case a.Family == Arm64 && !is32:
		return dwarfArm64()
	case a.Family == RISCV:
		return dwarfRISCV()
	case a.Family == PowerPC:
		return dwarfPowerPC()
	case a.Family == S390:
		return dwarfS390()
	}
	return nil
}
