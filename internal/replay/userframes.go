package replay

import (
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

// UserPart returns the index at which the user part of a callchain starts, or its length if it has none.
// Frames before any marker have the mode of the sample.
func UserPart(sample records.Misc, chain records.Callchain) int {
	startsUnmarked := len(chain) > 0 && records.Context(chain[0]) < records.ContextMax
	if startsUnmarked && !IsKernelMode(sample) {
		return 0
	}

	for i, entry := range chain {
		if records.Context(entry).Mode() == records.ModeUser {
			return i
		}
	}
	return len(chain)
}

// HasUserFrames reports whether the callchain of a sample has an address in user space.
func HasUserFrames(sample records.Misc, chain records.Callchain) bool {
	for range chain[UserPart(sample, chain):].Frames() {
		return true
	}
	return false
}

// AppendKernelFrames appends what comes before the user part of a sample's callchain.
// If the event has no callchains, that is the ip of a sample in the kernel.
func AppendKernelFrames(dst records.Callchain, attr *header.Attr, s *records.Sample, chain records.Callchain) records.Callchain {
	if attr.SampleType&header.SampleCallchain == 0 && s.Misc.Mode() == records.ModeKernel {
		return append(dst, uint64(records.ContextKernel), s.IP)
	}
	return append(dst, chain[:UserPart(s.Misc, chain)]...)
}
