package arch

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/goperfdata/go-perfdata/records"
)

type registerSet struct {
	names      []string
	pc, sp, fp string
}

// names expands a list in which "r0-3" stands for r0 to r3, and "-" for an unused bit.
func names(list string) []string {
	var all []string
	for _, word := range strings.Fields(list) {
		var first, last int
		digit := strings.IndexAny(word, "0123456789")
		if _, err := fmt.Sscanf(word[max(digit, 0):], "%d-%d", &first, &last); err != nil {
			all = append(all, strings.Trim(word, "-"))
			continue
		}
		for n := first; n <= last; n++ {
			all = append(all, fmt.Sprint(word[:digit], n))
		}
	}
	return all
}

const x86Names = "ax bx cx dx si di bp sp ip flags cs ss ds es fs gs r8-15"

func registers(f Family, abi records.ABI) registerSet {
	switch f {
	case X86:
		if abi&records.ABISIMD != 0 {
			return registerSet{names(x86Names + " r16-31 ssp"), "ip", "sp", "bp"}
		}
		all := names(x86Names + " - - - - - - - -")
		for _, xmm := range names("xmm0-15") {
			all = append(all, xmm+".lo", xmm+".hi")
		}
		return registerSet{all, "ip", "sp", "bp"}
	case Arm64:
		return registerSet{names("x0-29 lr sp pc - - - - - - - - - - - - - vg"), "pc", "sp", "x29"}
	case Arm:
		return registerSet{names("r0-10 fp ip sp lr pc"), "pc", "sp", "fp"}
	case RISCV:
		return registerSet{names("pc ra sp gp tp t0-2 s0-1 a0-7 s2-11 t3-6"), "pc", "sp", "s0"}
	case PowerPC:
		return registerSet{names("r0-31 nip msr orig_r3 ctr link xer ccr softe trap dar dsisr sier mmcra mmcr0-3 sier2-3 pmc1-6 sdar siar"), "nip", "r1", "r31"}
	case S390:
		return registerSet{names("r0-15 fp0-15 mask pc"), "pc", "r15", "r11"}
	case MIPS:
		return registerSet{names("pc r1-31"), "pc", "r29", "r30"}
	case LoongArch:
		return registerSet{names("pc r1-31"), "pc", "r3", "r22"}
	case CSKY:
		return registerSet{names("tls lr pc sr sp orig_a0 a0-3 regs0-9 exregs0-14 hi lo dcsr"), "pc", "sp", "regs4"}
	case PARISC:
		return registerSet{names("r0-31 sr0-7 iaoq0-1 iasq0-1 sar iir isr ior ipsw"), "iaoq0", "r30", "r3"}
	}
	return registerSet{}
}

// A table is a registerSet with its special registers as bit numbers.
type table struct {
	names      []string
	pc, sp, fp int
}

var tables [SPARC + 1][2]func() table

func init() {
	for f := range tables {
		for simd, abi := range []records.ABI{0, records.ABISIMD} {
			tables[f][simd] = sync.OnceValue(func() table {
				set := registers(Family(f), abi)
				return table{set.names, slices.Index(set.names, set.pc), slices.Index(set.names, set.sp), slices.Index(set.names, set.fp)}
			})
		}
	}
}

func (a Arch) table(abi records.ABI) table {
	if a.Family > SPARC {
		a.Family = Unknown
	}
	if abi&records.ABISIMD != 0 {
		return tables[a.Family][1]()
	}
	return tables[a.Family][0]()
}

// RegisterName returns the name of a bit of a register mask, or "reg" and the
// number. abi is that of the sampled registers: on x86 it changes the bits from 24 up.
func (a Arch) RegisterName(bit int, abi records.ABI) string {
	if all := a.table(abi).names; bit >= 0 && bit < len(all) && all[bit] != "" {
		return all[bit]
	}
	return fmt.Sprint("reg", bit)
}

// PC returns the program counter among regs. mask is the attr's mask for them.
func (a Arch) PC(regs *records.Regs, mask uint64) (uint64, bool) {
	return regs.Get(mask, a.table(regs.ABI).pc)
}

// SP returns the stack pointer, as [Arch.PC] does the program counter.
func (a Arch) SP(regs *records.Regs, mask uint64) (uint64, bool) {
	return regs.Get(mask, a.compat(regs, a.table(regs.ABI).sp, 13))
}

// FP returns the frame pointer, as [Arch.PC] does the program counter.
func (a Arch) FP(regs *records.Regs, mask uint64) (uint64, bool) {
	return regs.Get(mask, a.compat(regs, a.table(regs.ABI).fp, 11))
}

// compat picks the register of a 32-bit task on arm64, which keeps Arm's numbering.
func (a Arch) compat(regs *records.Regs, native, arm int) int {
	if a.Family == Arm64 && regs.ABI&records.ABI32 != 0 {
		return arm
	}
	return native
}
