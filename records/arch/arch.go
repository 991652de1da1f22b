// Package arch gives meaning to the fields of a sample that depend on the
// recorded machine: register names, what a kernel address is, and arm64's
// pointer authentication.
//
// Get the [Arch] of a recording from its ARCH feature with [Parse], or from a
// session, which also learns the address split of a 32-bit kernel.
package arch

import (
	"strings"

	"github.com/goperfdata/go-perfdata/records"
)

// A Family is a processor architecture, in any word size.
type Family uint8

// The families.
const (
	Unknown Family = iota
	X86
	Arm
	Arm64
	RISCV
	PowerPC
	S390
	MIPS
	LoongArch
	CSKY
	PARISC
	SPARC
)

// An Arch describes a recorded machine. The zero Arch is unknown, and is taken to have 64 bits.
type Arch struct {
	Family Family
	Is32   bool // the kernel has 32 bits
	// KernelStart is the lowest kernel address of a 32-bit machine, which is
	// chosen when the kernel is built. 0 means that it is not known.
	KernelStart uint64
}

// Parse takes a machine name as uname prints it, such as "x86_64" or "armv7l".
func Parse(machine string) Arch {
	for _, m := range machineNames {
		if strings.HasPrefix(machine, m.prefix) {
			return Arch{Family: m.family, Is32: m.is32}
		}
	}
	return Arch{}
}

// machineNames is searched in order, so a prefix comes before any shorter one that it starts with.
var machineNames = []struct {
	prefix string
	family Family
	is32   bool
}{
	{prefix: "x86_64", family: X86},
	{prefix: "amd64", family: X86},
	{prefix: "x86", family: X86, is32: true},
	{prefix: "i386", family: X86, is32: true},
	{prefix: "i486", family: X86, is32: true},
	{prefix: "i586", family: X86, is32: true},
	{prefix: "i686", family: X86, is32: true},
	{prefix: "aarch64", family: Arm64},
	{prefix: "arm64", family: Arm64},
	{prefix: "armv8", family: Arm64}, // a 32-bit program on a 64-bit kernel
	{prefix: "arm", family: Arm, is32: true},
	{prefix: "riscv32", family: RISCV, is32: true},
	{prefix: "riscv", family: RISCV},
	{prefix: "ppc64", family: PowerPC},
	{prefix: "powerpc64", family: PowerPC},
	{prefix: "ppc", family: PowerPC, is32: true},
	{prefix: "powerpc", family: PowerPC, is32: true},
	{prefix: "s390", family: S390},
	{prefix: "mips64", family: MIPS},
	{prefix: "mips", family: MIPS, is32: true},
	{prefix: "loongarch", family: LoongArch},
	{prefix: "csky", family: CSKY, is32: true},
	{prefix: "parisc", family: PARISC},
	{prefix: "sparc", family: SPARC},
}

// FromELF takes the e_machine of the E_MACHINE feature. Where that does not give the word size, it is 64.
func FromELF(machine uint32) Arch { return Parse(elfMachines[machine]) }

// elfMachines has a machine name for each e_machine.
var elfMachines = map[uint32]string{
	3:   "i386",
	8:   "mips64",
	15:  "parisc",
	20:  "ppc",
	21:  "ppc64",
	22:  "s390",
	40:  "arm",
	43:  "sparc64",
	62:  "x86_64",
	183: "aarch64",
	243: "riscv64",
	252: "csky",
	258: "loongarch64",
}

const (
	// The top byte of an arm64 pointer may be a tag, so the bit below it says whether it is the kernel's.
	arm64TagMask   = 0xff << 56
	arm64KernelBit = 55

	// Other 64-bit kernels have the upper half of the addresses, except for x86's page of user code there.
	upperHalf    = 1 << 63
	vsyscallPage = 0xffffffffff600000
	pageMask     = 1<<12 - 1
)

// IsKernel reports whether an address is the kernel's, as far as its value
// tells. It never does on s390, sparc and parisc, whose kernels have an address space of their own.
func (a Arch) IsKernel(addr uint64) bool {
	// A marker of a callchain is no address.
	if records.Context(addr) >= records.ContextMax {
		return false
	}

	switch {
	case a.Family == S390, a.Family == SPARC, a.Family == PARISC:
		return false
	case a.Is32:
		return a.KernelStart != 0 && addr >= a.KernelStart
	case a.Family == Arm64:
		return addr&(1<<arm64KernelBit) != 0
	}
	return addr >= upperHalf && addr&^pageMask != vsyscallPage
}

// PointerAuthMask returns the bits that hold the signature of an arm64 pointer
// on a kernel with the given width of virtual addresses, such as 39 or 48.
func PointerAuthMask(addressBits int) uint64 {
	// The signature lies between the address and the kernel bit.
	const belowKernelBit = 1<<arm64KernelBit - 1
	addressMask := uint64(1)<<max(addressBits, 0) - 1
	return belowKernelBit &^ addressMask
}

// StripPointerAuth removes the signature in mask from an arm64 pointer.
func StripPointerAuth(addr, mask uint64) uint64 {
	if mask == 0 {
		return addr
	}

	// The upper bits of a plain pointer are all ones in the kernel, and all zeros outside it.
	if addr&(1<<arm64KernelBit) != 0 {
		return addr | mask | arm64TagMask
	}
	return addr &^ mask
}
