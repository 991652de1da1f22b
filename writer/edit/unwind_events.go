package edit

import (
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/arch"
)

// copiesStacks reports whether the samples of an event have what unwinding needs.
func copiesStacks(attr *header.Attr) bool {
	const needed = header.SampleRegsUser | header.SampleStackUser
	return attr.SampleType&needed == needed
}

// convertEventsToCallchains gives each event that unwinding adds to the attr of one whose
// callchains are whole. It returns which those are, and whether any defers its callchains.
func (j *job) convertEventsToCallchains() (converted []bool, defers bool) {
	isArm64 := replay.Arch(j.meta.Features).Family == arch.Arm64
	keepsRegisters := askedForUserRegisters(j.meta.Features)

	converted = make([]bool, len(j.meta.Events))
	for i := range j.meta.Events {
		attr := &j.meta.Events[i].Attr

		// On arm64, a chain of frame pointers gains the leaf's caller and loses its signatures.
		const chainAndRegisters = header.SampleCallchain | header.SampleRegsUser
		hasLinkRegister := isArm64 && attr.SampleType&chainAndRegisters == chainAndRegisters
		if !copiesStacks(attr) && !hasLinkRegister {
			continue
		}
		converted[i] = true
		defers = defers || attr.Flags&header.FlagDeferCallchain != 0

		attr.SampleType |= header.SampleCallchain
		attr.SampleType &^= header.SampleStackUser
		attr.SampleStackUser = 0
		attr.Flags &^= header.FlagExcludeCallchainUser
		if !keepsRegisters {
			attr.SampleType &^= header.SampleRegsUser
			attr.SampleRegsUser = 0
		}
	}
	return converted, defers
}

// askedForUserRegisters reports whether perf record was given --user-regs, which may be abbreviated.
// The attr does not tell those registers from the ones that perf adds for unwinding.
func askedForUserRegisters(set features.Set) bool {
	var cmdline features.Cmdline
	if set.Get(&cmdline) != nil {
		return false
	}
	return slices.ContainsFunc(cmdline.Args, func(arg string) bool { return strings.HasPrefix(arg, "--user-r") })
}

// needsUnwinding reports whether a sample's user frames are only in its copy of the stack.
func needsUnwinding(s *records.Sample) bool {
	hasCopy := len(s.StackUser.Data) > 0 && s.RegsUser.ABI != 0
	return hasCopy && !replay.HasUserFrames(s.Misc, s.Callchain)
}
