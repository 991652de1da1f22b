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
	if a.callchainLeaks(s.Callchain) {
		leak |= LeakCallchain
	}
	if s.RegsIntr.ABI != 0 && a.registersLeak(&s.RegsIntr, attr.SampleRegsIntr) {
		leak |= LeakRegs
	}

	wantsKernelBranches := attr.BranchSampleType&header.BranchKernel != 0
	if !wantsKernelBranches && a.branchesLeak(s.BranchStack) {
		leak |= LeakBranch
	}
	return leak
}

// callchainLeaks goes by the marker of the innermost marked frame, because a broken
// user stack yields any value. For frames without a marker, the value must do.
func (a Arch) callchainLeaks(chain records.Callchain) bool {
	for context, pc := range chain.Frames() {
		if context != 0 {
			return context == records.ContextKernel
		}
		if a.IsKernel(pc) {
			return true
		}
	}
	return false
}

// registersLeak looks only at two registers. The others hold negative numbers as often as addresses.
func (a Arch) registersLeak(regs *records.Regs, mask uint64) bool {
	pc, _ := a.PC(regs, mask)
	sp, _ := a.SP(regs, mask)
	return a.IsKernel(pc) || a.IsKernel(sp)
}

func (a Arch) branchesLeak(branches []records.Branch) bool {
	for i := range branches {
		if a.IsKernel(branches[i].From) || a.IsKernel(branches[i].To) {
			return true
		}
	}
	return false
}
