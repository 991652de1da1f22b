package session

import (
	"cmp"

	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/arch"
	"github.com/goperfdata/go-perfdata/records/ibs"
	"github.com/goperfdata/go-perfdata/records/spe"
)

// A Sample is one sample of one event. It is borrowed from its [Session], with
// all that it points to, until the next call of Next or Close. Comm and Maps may
// be kept, and so may a [Frame].
type Sample struct {
	Event int // an index into [Session.Events]
	// Period is how much of the event the sample stands for: the difference of its counter if the
	// record has read values, else the PERIOD field, else the sample_period of the event.
	Period uint64
	Time   uint64 // in nanoseconds; 0 if it was not recorded, or is the dummy time of an off-CPU sample
	// PID, TID and CPU are -1 if they are not known.
	PID, TID, CPU int32
	// Comm is the name of the thread, or a colon and the TID if no record gave one.
	Comm string

	// Callchain is that of Record with the deferred part joined and pointer signatures removed. Its user
	// frames are those of the LBR call stack if the event has one, or of the [Unwinder] if it gave any.
	Callchain records.Callchain
	StackCut  StackCut
	Maps      Maps
	// Leak says where the sample holds kernel state that its event excludes.
	Leak arch.Leak

	// Record has all fields of the sample as it is stored. For SPE it is made up: the weight is the total
	// latency, and the address that of the data or else the branch target. The samples of a counter group
	// share one Record, whose Event is the one that overflowed and whose read values are running totals.
	Record *records.Sample
	SPE    *spe.Record // nil unless the sample comes from an SPE trace

	// These are the raw data of a sample of AMD's IBS, and nil for others. See also [Sample.Access].
	IBSOp    *ibs.Op
	IBSFetch *ibs.Fetch
}

// A Frame is an address with the map that it was in.
type Frame struct {
	Address uint64
	Map     *Map         // nil if no record covers the address, or if Mode is 0
	Mode    records.Misc // the CPU mode; 0 if it is not known
	// Return says that Address is that of the instruction after a call.
	Return bool
}

// Instruction returns an address within the instruction that the frame is at. For a return address that
// is the call before it: after a call that does not return comes another line, or another function.
func (f Frame) Instruction() uint64 {
	atStartOfMap := f.Map != nil && f.Address == f.Map.Start // no call precedes it, so it is a trampoline
	if f.Return && !atStartOfMap {
		return f.Address - 1
	}
	return f.Address
}

// Kernel reports whether the frame is in a kernel or hypervisor.
func (f Frame) Kernel() bool {
	return f.Mode == records.ModeKernel || f.Mode == records.ModeGuestKernel || f.Mode == records.ModeHypervisor
}

// ObjectName returns the name of the file or kernel that the frame is in, or "" if it has no map.
func (f Frame) ObjectName() string {
	if f.Map == nil {
		return ""
	}
	return f.Map.Object.Name
}

// IP returns the frame of the sampled instruction.
func (s *Sample) IP() Frame {
	f := Frame{Address: s.Record.IP, Mode: s.Record.Misc.Mode()}
	f.find(&s.Maps)
	return f
}

// find leaves an address of unknown mode without a map, as perf does: it may be of any address space.
func (f *Frame) find(maps *Maps) {
	if f.Mode == 0 {
		return
	}
	f.Map = maps.Find(f.Mode, f.Address)

	// A call may be the last instruction of its map.
	if f.Return && (f.Map == nil || f.Map.Start == f.Address) {
		if caller := maps.Find(f.Mode, f.Address-1); caller != nil {
			f.Map = caller
		}
	}
}

// AppendStack appends the frames of the sample to dst, innermost first.
// Without a callchain, that is the frame of [Sample.IP] alone.
func (s *Sample) AppendStack(dst []Frame) []Frame {
	start := len(dst)
	sampleMode := s.Record.Misc.Mode()

	// A callchain without markers has the mode of the sample.
	f := Frame{Mode: cmp.Or(sampleMode, records.ModeUser)}
	for _, pc := range s.Callchain {
		if marker := records.Context(pc); marker >= records.ContextMax {
			f = Frame{Mode: replay.FrameMode(sampleMode, marker)}
			continue
		}

		f.Address = pc
		inPreviousMap := f.Map != nil && pc > f.Map.Start && pc < f.Map.End
		if !inPreviousMap {
			f.find(&s.Maps)
		}
		dst = append(dst, f)

		// Only the first address after a marker is that of an interrupted instruction.
		f.Return = true
	}

	if len(dst) == start {
		return append(dst, s.IP())
	}
	return dst
}
