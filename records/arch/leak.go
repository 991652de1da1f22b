package arch

import (
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/records"
)

// A Leak says which fields of a sample hold kernel state although its event
// excludes the kernel. That happens when a counter overflows in user mode and
// the interrupt arrives after the CPU has entered the kernel.
type Leak uint8

// The fields that can leak.
const (
	LeakIP Leak = 1 << iota
	LeakMode
	LeakCallchain
	LeakRegs
	LeakBranch
)

// String returns the fields joined by "|", such as "ip|cpumode".
func (l Leak) String() string {
	return wire.FlagNames(uint64(l), []string{"ip", "cpumode", "callchain", "regs_intr", "branch_stack"})
}

// Leaks examines a sample of the event with the given attr. It returns 0 if the event may sample the kernel.
func (a Arch) Leaks(attr *header.Attr, s *records.Sample) (leak Leak) {
	if attr.Flags&header.FlagExcludeKernel == 0 {
		return 0
	}
	if a.IsKernel(s.IP) {
		leak |= LeakIP
	}
	if s.Misc.Mode() == records.ModeKernel {
		leak |= LeakMode
	}
	// Only a marker counts: a broken user stack yields any value. Without markers, the value must do.
	for context, pc := range s.Callchain.Frames() {
		if context == records.ContextKernel || context == 0 && a.IsKernel(pc) {
			leak |= LeakCallchain
		}
		if context != 0 {
			break
		}
	}
	// Other registers hold negative numbers as often as addresses.
	if s.RegsIntr.ABI != 0 {
		pc, _ := a.PC(&s.RegsIntr, attr.SampleRegsIntr)
		sp, _ := a.SP(&s.RegsIntr, attr.SampleRegsIntr)
		if a.IsKernel(pc) || a.IsKernel(sp) {
			leak |= LeakRegs
		}
	}
	for i := 0; i < len(s.BranchStack) && attr.BranchSampleType&header.BranchKernel == 0; i++ {
		if b := &s.BranchStack[i]; a.IsKernel(b.From) || a.IsKernel(b.To) {
			return leak | LeakBranch
		}
	}
	return leak
}
