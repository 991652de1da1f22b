package arch_test

import (
	"fmt"

	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/arch"
)

func Example() {
	a := arch.Parse("aarch64")
	const mask = 1<<30 | 1<<31 | 1<<32 // the attr's SampleRegsUser
	regs := records.Regs{ABI: records.ABI64, Values: []uint64{0x0025aaaa00001234, 0xffffc000, 0xaaaa00002000}}

	pc, _ := a.PC(&regs, mask)
	fmt.Printf("pc %#x, kernel: %v\n", pc, a.IsKernel(pc))
	lr, _ := regs.Get(mask, 30)
	fmt.Printf("%s %#x\n", a.RegisterName(30, regs.ABI), arch.StripPointerAuth(lr, arch.PointerAuthMask(48)))
	// Output:
	// pc 0xaaaa00002000, kernel: false
	// lr 0xaaaa00001234
}
