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
	for _, m := range []struct {
		prefix string
		arch   Arch
	}{
		{"x86_64", Arch{Family: X86}}, {"amd64", Arch{Family: X86}}, {"x86", Arch{Family: X86, Is32: true}},
		{"i386", Arch{Family: X86, Is32: true}}, {"i486", Arch{Family: X86, Is32: true}},
		{"i586", Arch{Family: X86, Is32: true}}, {"i686", Arch{Family: X86, Is32: true}},
		{"aarch64", Arch{Family: Arm64}}, {"arm64", Arch{Family: Arm64}},
		{"armv8", Arch{Family: Arm64}}, // a 32-bit program on a 64-bit kernel
		{"arm", Arch{Family: Arm, Is32: true}},
		{"riscv32", Arch{Family: RISCV, Is32: true}}, {"riscv", Arch{Family: RISCV}},
		{"ppc64", Arch{Family: PowerPC}}, {"powerpc64", Arch{Family: PowerPC}},
		{"ppc", Arch{Family: PowerPC, Is32: true}}, {"powerpc", Arch{Family: PowerPC, Is32: true}},
		{"s390", Arch{Family: S390}}, {"mips64", Arch{Family: MIPS}}, {"mips", Arch{Family: MIPS, Is32: true}},
		{"loongarch", Arch{Family: LoongArch}}, {"csky", Arch{Family: CSKY, Is32: true}},
		{"parisc", Arch{Family: PARISC}}, {"sparc", Arch{Family: SPARC}},
	} {
		if strings.HasPrefix(machine, m.prefix) {
			return m.arch
		}
	}
	return Arch{}
}

// FromELF takes the e_machine of the E_MACHINE feature. Where that does not give the word size, it is 64.
func FromELF(machine uint32) Arch {
	return Parse(map[uint32]string{
		3: "i386", 8: "mips64", 15: "parisc", 20: "ppc", 21: "ppc64", 22: "s390", 40: "arm", 43: "sparc64",
		62: "x86_64", 183: "aarch64", 243: "riscv64", 252: "csky", 258: "loongarch64",
	}[machine])
}

// IsKernel reports whether an address is the kernel's, as far as its value
// tells. It never does on s390, sparc and parisc, whose kernels have an address space of their own.
func (a Arch) IsKernel(addr uint64) bool {
	const vsyscallPage = 0xffffffffff600
	switch {
	case a.Family == S390 || a.Family == SPARC || a.Family == PARISC || records.Context(addr) >= records.ContextMax:
		return false
	case a.Is32:
		return a.KernelStart != 0 && addr >= a.KernelStart
	case a.Family == Arm64:
		return addr>>55&1 != 0 // the top byte may be a tag
	}
	return addr>>63 != 0 && addr>>12 != vsyscallPage
}

// PointerAuthMask returns the bits that hold the signature of an arm64 pointer
// on a kernel with the given width of virtual addresses, such as 39 or 48.
func PointerAuthMask(addressBits int) uint64 {
	return (1<<55 - 1) &^ (1<<min(max(addressBits, 0), 55) - 1)
}

// StripPointerAuth removes the signature in mask from an arm64 pointer.
func StripPointerAuth(addr, mask uint64) uint64 {
	switch {
	case mask == 0:
		return addr
	case addr>>55&1 != 0:
		return addr | mask | 0xff<<56
	}
	return addr &^ mask
}
