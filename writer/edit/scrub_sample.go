package edit

import (
	"math"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/records"
)

// paddedFields are the fields of a sample that have room for stale bytes.
const paddedFields = header.SampleCPU | header.SampleStackUser | header.SampleIdentifier | header.SampleRaw

// sampleRecord scrubs a sample and passes it on. Most of a recording is
// samples, so one that has nothing to lose is not encoded anew.
func (s *scrubber) sampleRecord(rec *records.Record, sample *records.Sample, next emit) error {
	removalsBefore := s.removals
	s.scrubAddresses(sample)
	s.scrubPayloads(sample)
	if len(sample.Raw) > 0 && !wire.Zero(sample.Raw) { // the length spares most samples a call
		s.scrubRaw(rec, sample)
	}
	if s.crash.ranges != nil {
		s.crash.seeSample(sample)
	}

	changed := s.removals != removalsBefore
	hasPadding := s.meta.Events[sample.Event].Attr.SampleType&paddedFields != 0
	if !changed && !hasPadding {
		return next(rec)
	}
	return s.out.emit(rec, sample, next)
}

// scrubAddresses scrubs the addresses of code and data in a sample.
func (s *scrubber) scrubAddresses(sample *records.Sample) {
	// This runs for every sample, so the usual cases are decided here, without a call.
	kernel := s.kernels.host
	if s.kernels.guestsHaveIDs || replay.IsGuestMode(sample.Misc) {
		kernel = s.kernels.ofRecord(sample.Misc, sample.ID, sample.PID)
	}
	inKernelMode := replay.IsKernelMode(sample.Misc)
	if inKernelMode || kernel.arch.IsKernel(sample.IP) {
		sample.IP = s.codeAddress(kernel, sample.IP, inKernelMode)
	}
	if len(sample.Callchain) > 0 {
		s.scrubChain(kernel, sample.Callchain)
	}

	for i := range sample.BranchStack {
		branch := &sample.BranchStack[i]
		branch.From = s.codeAddress(kernel, branch.From, false)
		branch.To = s.codeAddress(kernel, branch.To, false)
	}

	// Data lies in regions that the kernel places apart from its code, so it cannot move with that.
	if kernel.arch.IsKernel(sample.Addr) && s.take(ClassKernelAddress) {
		sample.Addr = 0
	}
	if sample.PhysAddr != 0 && s.take(ClassPhysical) {
		sample.PhysAddr = 0
	}
}

// scrubPayloads scrubs the parts of a sample that are copies of memory or registers.
func (s *scrubber) scrubPayloads(sample *records.Sample) {
	if len(sample.StackUser.Data) > 0 && s.take(ClassStacks) {
		if needsUnwinding(sample) {
			s.lostStacks++
		}
		sample.StackUser = records.Stack{}
	}

	if sample.RegsUser.ABI != 0 {
		s.scrubRegisters(&sample.RegsUser)
	}
	if sample.RegsIntr.ABI != 0 {
		s.scrubRegisters(&sample.RegsIntr)
	}

	hasOpaqueBytes := len(sample.Aux) > 0 || len(sample.Extra) > 0
	if hasOpaqueBytes && s.take(ClassOpaque) {
		sample.Aux = nil
		sample.Extra = nil
	}
}

func (s *scrubber) scrubRegisters(regs *records.Regs) {
	hasValues := anySet(regs.Values) || anySet(regs.SIMD.Vectors) || anySet(regs.SIMD.Predicates)
	if hasValues && s.take(ClassRegisters) {
		clear(regs.Values)
		clear(regs.SIMD.Vectors)
		clear(regs.SIMD.Predicates)
	}
}

func anySet(values []uint64) bool {
	return slices.ContainsFunc(values, func(v uint64) bool { return v != 0 })
}

// scrubChain shifts the kernel's frames, and clears the user frames that are no
// addresses but stack content, which a broken frame pointer led the unwinder to.
func (s *scrubber) scrubChain(kernel *kernelShift, chain records.Callchain) {
	if _, deferred := chain.Cookie(); deferred {
		chain = chain[:len(chain)-1] // the cookie is no address
	}
	if !kernel.arch.Is32 && isLowUserChain(chain) {
		return
	}

	inKernel := false
	for i, entry := range chain {
		switch {
		case isMarker(entry):
			inKernel = replay.IsKernelMode(records.Context(entry).Mode())
		case !inKernel && s.isStackContent(entry) && s.take(ClassStacks):
			chain[i] = 0
		default:
			chain[i] = s.codeAddress(kernel, entry, inKernel)
		}
	}
}

// isLowUserChain reports whether a chain is of user frames below 4 GiB only. None of those is
// the address of a 64-bit kernel or counts as stack content, and this is a quick way to know it.
func isLowUserChain(chain records.Callchain) bool {
	if len(chain) == 0 || records.Context(chain[0]) != records.ContextUser {
		return false
	}
	var allBits uint64
	for _, entry := range chain[1:] {
		allBits |= entry
	}
	return allBits <= math.MaxUint32
}

const (
	userAddressBits = 48   // bits 48 to 55 of a user address are zero, or its signature
	topByteShift    = 56   // gives the top byte, which is zero in a user address
	kernelTopByte   = 0xff // of an address in a 64-bit kernel
)

// isStackContent reports whether an entry of a user callchain cannot be an address.
func (s *scrubber) isStackContent(entry uint64) bool {
	if topByte := entry >> topByteShift; topByte != 0 {
		return topByte != kernelTopByte
	}
	if s.mapped.contains(entry) {
		return false
	}
	const fewestCharacters = 5 // four could be any address below 4 GiB
	return entry>>userAddressBits != 0 || looksLikeText(entry, fewestCharacters)
}

// looksLikeText reports whether a value has at least so many printable characters, and otherwise zeros.
func looksLikeText(value uint64, fewest int) bool {
	characters := 0
	for ; value != 0; value >>= 8 {
		c := byte(value)
		printable := (c >= ' ' && c <= '~') || c == '\n' || c == '\t'
		if printable {
			characters++
		} else if c != 0 {
			return false
		}
	}
	return characters >= fewest
}

// regionBits makes a region 4 GiB large.
const regionBits = 32

// mappedRegions says for each region of user space whether any process maps something in it.
// That is coarse, but takes one load for each frame. It ignores the bits of a signature.
type mappedRegions [1 << (userAddressBits - regionBits)]bool

func (m *mappedRegions) add(addr, length uint64) {
	const mostRegions = 256 // bounds what a map of absurd length costs
	first := addr >> regionBits
	offset := addr % (1 << regionBits)
	count := min((offset+length)>>regionBits+1, mostRegions)
	for i := range count {
		m[uint16(first+i)] = true
	}
}

func (m *mappedRegions) contains(addr uint64) bool { return m[uint16(addr>>regionBits)] }
