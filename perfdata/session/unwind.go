package session

import (
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/arch"
)

// An Unwinder finds the user frames of samples. Package unwind has one.
type Unwinder interface {
	// Unwind appends all user frames of s to dst, innermost first. dst ends in a [records.ContextUser]
	// marker, and another must precede each later frame that is no return address.
	//
	// s has user registers, and either a copy of the stack and no user frames or, on arm64, the link
	// register and user frames that may lack the leaf's caller. The appended frames replace those.
	// If none are appended, the callchain stays as it is.
	Unwind(dst records.Callchain, s *Sample) (records.Callchain, StackCut)
}

// UnwindWith has u complete the [Sample.Callchain] of each later sample. nil turns that off.
// The samples of a counter group share a record, which is unwound once.
func (s *Session) UnwindWith(u Unwinder) {
	s.unwinding = unwinding{unwinder: u, record: -1, stepsBack: replay.StepsBackItself(s.Meta().Features)}
}

// unwinding has the stack of the record that was unwound last.
type unwinding struct {
	unwinder  Unwinder
	stepsBack bool  // the recording's own callchains have addresses in calls, and so must these
	record    int64 // the replay.Origin.Index of that record

	chain records.Callchain // empty if the unwinder gave no frames
	cut   StackCut
}

// unwind completes the callchain of the current sample.
func (s *Session) unwind() {
	u := &s.unwinding
	sample := &s.sample

	if record := s.replay.Origin().Index; record != u.record {
		event := &s.Events()[sample.Record.Event]
		if !s.lacksUserFrames(event) {
			return
		}
		u.record = record
		u.run(sample, &event.Attr)
	}

	sample.StackCut = u.cut
	if len(u.chain) > 0 {
		sample.Callchain = u.chain
	}
}

// run joins the frames of the unwinder to those of the kernel.
func (u *unwinding) run(s *Sample, attr *header.Attr) {
	chain := replay.AppendKernelFrames(u.chain[:0], attr, s.Record, s.Callchain)
	chain = append(chain, uint64(records.ContextUser))

	u.chain, u.cut = u.unwinder.Unwind(chain, s)
	if len(u.chain) == len(chain) {
		u.chain = u.chain[:0]
	} else if u.stepsBack {
		stepIntoCalls(u.chain[len(chain):])
	}
}

// stepIntoCalls moves each return address among some frames into the call before it.
func stepIntoCalls(frames records.Callchain) {
	isReturn := false
	for i, entry := range frames {
		isFrame := records.Context(entry) < records.ContextMax
		if isFrame && isReturn {
			frames[i]--
		}
		isReturn = isFrame
	}
}

// arm64LinkRegister is the number that perf gives x30.
const arm64LinkRegister = 30

// lacksUserFrames reports whether an unwinder may add to the callchain of the current sample.
func (s *Session) lacksUserFrames(event *header.Event) bool {
	stored := s.sample.Record

	// The registers are the host's in a guest's sample, and those of a later moment in an off-CPU one.
	if replay.IsGuestMode(stored.Misc.Mode()) || replay.IsOffCPU(event) {
		return false
	}

	// simpleperf sets up its events for stack copies, but has usually put the frames in their place.
	if !replay.HasUserFrames(stored.Misc, s.sample.Callchain) {
		return stored.StackUser.Size > 0
	}

	_, hasLinkRegister := stored.RegsUser.Get(event.Attr.SampleRegsUser, arm64LinkRegister)
	followsFramePointers := event.Attr.SampleType&header.SampleStackUser == 0 && !replay.HasCallStacks(&event.Attr)
	return hasLinkRegister && followsFramePointers && s.Arch().Family == arch.Arm64
}
