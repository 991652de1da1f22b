package replay

import (
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

// With --call-graph lbr, the processor keeps a stack of the calls that have not returned, and a sample
// has that as its branch stack. The user part of the callchain then only says where the thread was:
// the rest of it comes from frame pointers, which the program need not have.

// HasCallStacks reports whether the branch stacks of an event are its user stacks.
func HasCallStacks(attr *header.Attr) bool {
	const fields = header.SampleCallchain | header.SampleBranchStack

	if attr.BranchSampleType&header.BranchCallStack == 0 {
		return false
	}
	onlyKernel := attr.BranchSampleType&(header.BranchUser|header.BranchKernel) == header.BranchKernel
	return attr.SampleType&fields == fields && !onlyKernel
}

// joinCallStack returns the current sample's callchain with its branch stack as the user part. An entry
// is the address of a call, so each gets a marker, which keeps it from being taken for a return address.
func (r *Replayer) joinCallStack(chain records.Callchain) records.Callchain {
	start := UserPart(r.raw.Misc, chain)
	if start == len(chain) {
		return chain // as for a kernel thread, whose branches are those of the task before it
	}

	r.calls = append(r.calls[:0], chain[:start]...)
	if leaf := userLeaf(&r.raw, chain[start:]); leaf != 0 {
		r.calls = append(r.calls, uint64(records.ContextUser), leaf)
	}
	for i := range r.raw.BranchStack {
		if call := r.raw.BranchStack[i].From; !r.arch.IsKernel(call) {
			r.calls = append(r.calls, uint64(records.ContextUser), call)
		}
	}
	return r.calls
}

// userLeaf returns an address in the innermost user function of a sample with a call stack, or 0.
func userLeaf(s *records.Sample, userChain records.Callchain) uint64 {
	if !IsKernelMode(s.Misc) && s.IP != 0 {
		return s.IP
	}
	for _, pc := range userChain.Frames() {
		return pc
	}
	if len(s.BranchStack) > 0 {
		return s.BranchStack[0].To
	}
	return 0
}

// InnermostCalls returns the part of a sample's call stack that is among its innermost frames.
func InnermostCalls(s *records.Sample, frames int) []records.Branch {
	calls := frames - 1 // the leaf is no call
	for range s.Callchain[:UserPart(s.Misc, s.Callchain)].Frames() {
		calls--
	}
	return s.BranchStack[:min(max(calls, 0), len(s.BranchStack))]
}
