package arch

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/goperfdata/go-perfdata/records"
)

// A registerSpec describes the registers of a family.
type registerSpec struct {
	list       string // the bits of a register mask, lowest first, as expandNames reads them
	pc, sp, fp string // the names of the program counter, the stack pointer and the frame pointer
}

// expandNames expands a list of words. "r0-3" stands for r0 to r3, and "-" for an unused bit, whose name is
// empty. A word that ends in "/2" stands for registers that take two bits each, such as xmm0.lo and xmm0.hi.
func expandNames(list string) []string {
	var names []string
	for _, word := range strings.Fields(list) {
		word, hasHalves := strings.CutSuffix(word, "/2")
		for _, name := range expandRange(word) {
			if hasHalves {
				names = append(names, name+".lo", name+".hi")
			} else {
				names = append(names, name)
			}
		}
	}
	return names
}

// expandRange returns the names that one word stands for.
func expandRange(word string) []string {
	if word == "-" {
		return []string{""}
	}

	prefix := strings.TrimRight(word, "0123456789-")
	var first, last int
	if _, err := fmt.Sscanf(word[len(prefix):], "%d-%d", &first, &last); err != nil {
		return []string{word}
	}

	var names []string
	for n := first; n <= last; n++ {
		names = append(names, fmt.Sprint(prefix, n))
	}
	return names
}

const x86Names = "ax bx cx dx si di bp sp ip flags cs ss ds es fs gs r8-15"

// A 32-bit task on arm64 keeps Arm's numbering.
const (
	armFP = 11
	armSP = 13
)

// registerSpecs has the registers of each family. Those of Unknown and SPARC have no names.
var registerSpecs = [SPARC + 1]registerSpec{
	X86:   {list: x86Names + " - - - - - - - - xmm0-15/2", pc: "ip", sp: "sp", fp: "bp"},
	Arm:   {list: "r0-10 fp ip sp lr pc", pc: "pc", sp: "sp", fp: "fp"},
	Arm64: {list: "x0-29 lr sp pc - - - - - - - - - - - - - vg", pc: "pc", sp: "sp", fp: "x29"},
	RISCV: {list: "pc ra sp gp tp t0-2 s0-1 a0-7 s2-11 t3-6", pc: "pc", sp: "sp", fp: "s0"},
	PowerPC: {
		list: "r0-31 nip msr orig_r3 ctr link xer ccr softe trap dar dsisr sier mmcra " +
			"mmcr0-3 sier2-3 pmc1-6 sdar siar",
		pc: "nip", sp: "r1", fp: "r31",
	},
	S390:      {list: "r0-15 fp0-15 mask pc", pc: "pc", sp: "r15", fp: "r11"},
	MIPS:      {list: "pc r1-31", pc: "pc", sp: "r29", fp: "r30"},
	LoongArch: {list: "pc r1-31", pc: "pc", sp: "r3", fp: "r22"},
	CSKY:      {list: "tls lr pc sr sp orig_a0 a0-3 regs0-9 exregs0-14 hi lo dcsr", pc: "pc", sp: "sp", fp: "regs4"},
	PARISC:    {list: "r0-31 sr0-7 iaoq0-1 iasq0-1 sar iir isr ior ipsw", pc: "iaoq0", sp: "r30", fp: "r3"},
}

// x86SIMDSpec applies with [records.ABISIMD], which moves the vector registers out of the mask.
var x86SIMDSpec = registerSpec{list: x86Names + " r16-31 ssp", pc: "ip", sp: "sp", fp: "bp"}

// A registerTable is a registerSpec made ready for lookups.
type registerTable struct {
	names      []string // by bit number
	pc, sp, fp int      // bit numbers, or -1
}

func (spec registerSpec) compile() *registerTable {
	names := expandNames(spec.list)
	return &registerTable{
		names: names,
		pc:    slices.Index(names, spec.pc),
		sp:    slices.Index(names, spec.sp),
		fp:    slices.Index(names, spec.fp),
	}
}

// Each table is compiled on first use, since a program needs few of them.
var (
	registerTables [len(registerSpecs)]func() *registerTable
	x86SIMDTable   = sync.OnceValue(x86SIMDSpec.compile)
)

func init() {
	for family, spec := range registerSpecs {
		registerTables[family] = sync.OnceValue(spec.compile)
	}
}

// registers returns the table for registers that were sampled with the given ABI.
func (a Arch) registers(abi records.ABI) *registerTable {
	switch {
	case a.Family == X86 && abi&records.ABISIMD != 0:
		return x86SIMDTable()
	case int(a.Family) < len(registerTables):
		return registerTables[a.Family]()
	}
	return registerTables[Unknown]()
}

// RegisterName returns the name of a bit of a register mask, or "reg" and the
// number. abi is that of the sampled registers: on x86 it changes the bits from 24 up.
func (a Arch) RegisterName(bit int, abi records.ABI) string {
	names := a.registers(abi).names
	if bit >= 0 && bit < len(names) && names[bit] != "" {
		return names[bit]
	}
	return fmt.Sprint("reg", bit)
}

// PC returns the program counter among regs. mask is the attr's mask for them.
func (a Arch) PC(regs *records.Regs, mask uint64) (uint64, bool) {
	return regs.Get(mask, a.registers(regs.ABI).pc)
}

// SP returns the stack pointer, as [Arch.PC] does the program counter.
func (a Arch) SP(regs *records.Regs, mask uint64) (uint64, bool) {
	if a.isArm32Task(regs) {
		return regs.Get(mask, armSP)
	}
	return regs.Get(mask, a.registers(regs.ABI).sp)
}

// FP returns the frame pointer, as [Arch.PC] does the program counter.
func (a Arch) FP(regs *records.Regs, mask uint64) (uint64, bool) {
	if a.isArm32Task(regs) {
		return regs.Get(mask, armFP)
	}
	return regs.Get(mask, a.registers(regs.ABI).fp)
}

// isArm32Task reports whether regs are those of a 32-bit task on arm64.
func (a Arch) isArm32Task(regs *records.Regs) bool {
	return a.Family == Arm64 && regs.ABI&records.ABI32 != 0
}
