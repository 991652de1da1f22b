package perfscript

import (
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/replay"
	line "github.com/goperfdata/go-perfdata/perfdata/internal/scriptline"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/arch"
)

func (f *formatter) printsCallchain(s *session.Sample) bool {
	return f.layouts[s.Record.Event].callchain && s.SPE == nil
}

// appendLocation appends the callchain of a sample, a line for each frame, or else its ip on the same line.
func (f *formatter) appendLocation(b []byte, l *eventLayout, s *session.Sample) []byte {
	if !f.printsCallchain(s) {
		ip := frameAt(&s.Maps, s.Record.Misc.Mode(), s.Record.IP)
		return append(b, f.frameText(l, ip, false)...)
	}

	b = append(b, '\n')
	chain := s.Callchain
	limit := f.maxStack()

	// With --call-graph lbr, the branch stack replaces the user part, if perf gets that far.
	if l.attr.BranchSampleType&header.BranchCallStack != 0 {
		reached := chain[:min(limit, len(chain))]
		if user := slices.Index(reached, uint64(records.ContextUser)); user >= 0 {
			b = f.appendChain(b, l, s, chain[:user], limit)
			return f.appendCallStack(b, l, s)
		}
	}

	// The frames that the kernel stored come before those that were unwound, and each part has its own limit.
	stored := len(chain)
	if l.attr.SampleType&header.SampleStackUser != 0 && !replay.HasUserFrames(s.Record.Misc, s.Record.Callchain) {
		stored = replay.UserPart(s.Record.Misc, chain)
	}
	b = f.appendChain(b, l, s, f.stepIntoLeafCaller(s, chain[:stored]), limit)
	if s.StackCut == session.CutArch {
		// Where nothing can be unwound, the registers still give the first frame.
		if pc, ok := f.arch.PC(&s.Record.RegsUser, l.attr.SampleRegsUser); ok && stored == len(chain) {
			return f.appendUserFrame(b, l, s, pc)
		}
	}
	return f.appendUnwound(b, l, s, chain[stored:], limit)
}

// stepIntoLeafCaller treats the frame that the unwinder added from arm64's link register
// like any unwound one. The next call may overwrite the result.
func (f *formatter) stepIntoLeafCaller(s *session.Sample, chain records.Callchain) records.Callchain {
	if f.arch.Family != arch.Arm64 || len(s.Record.RegsUser.Values) == 0 {
		return chain
	}

	const afterMarkerAndLeaf = 2
	caller := replay.UserPart(s.Record.Misc, chain) + afterMarkerAndLeaf
	_, deferred := s.Record.Callchain.Cookie()
	if deferred || len(chain) != len(s.Record.Callchain)+1 || caller >= len(chain) {
		return chain
	}

	f.chain = append(f.chain[:0], chain...)
	f.chain[caller]--
	return f.chain
}

// appendChain appends the frames that the kernel stored. A return address is looked up as it is,
// and frames before any marker are the user's. A marker that perf does not know discards them all.
func (f *formatter) appendChain(b []byte, l *eventLayout, s *session.Sample, chain records.Callchain, limit int) []byte {
	start := len(b)
	cookie, unanswered := chain.Cookie()

	frame := session.Frame{Mode: records.ModeUser}
	for _, pc := range chain {
		if limit == 0 {
			break
		}
		if marker := records.Context(pc); marker >= records.ContextMax {
			mode := marker.Mode()
			if mode == 0 || replay.IsGuestMode(mode) {
				return b[:start]
			}
			frame = session.Frame{Mode: replay.FrameMode(s.Record.Misc, marker)}
			continue
		}
		limit--

		if unanswered && pc == cookie {
			b = appendCookie(b, l, cookie)
			continue
		}

		// Most frames are in the map of the one before.
		if m := frame.Map; m != nil && pc >= m.Start && pc < m.End {
			frame.Address = pc
		} else {
			frame = frameAt(&s.Maps, frame.Mode, pc)
		}
		b = append(b, f.frameText(l, frame, true)...)
	}
	return b
}

// appendCookie appends the frame that stands for a deferred callchain that never came.
func appendCookie(b []byte, l *eventLayout, cookie uint64) []byte {
	b = append(b, '\t')
	b = line.AppendAddress(b, cookie)
	if l.Fields.Has(line.Sym) {
		b = append(b, " (cookie)"...)
	}
	if l.Fields.Has(line.DSO) {
		b = l.AppendDSO(b, "")
	}
	return append(b, '\n')
}

// appendUnwound appends the frames of the unwinder. perf prints the byte before each return address.
func (f *formatter) appendUnwound(b []byte, l *eventLayout, s *session.Sample, chain records.Callchain, limit int) []byte {
	isReturn := false
	for _, pc := range chain {
		if records.Context(pc) >= records.ContextMax {
			isReturn = false
			continue
		}
		if limit == 0 {
			break
		}
		limit--

		if isReturn {
			pc--
		}
		b = f.appendUserFrame(b, l, s, pc)
		isReturn = true
	}
	return b
}

// appendCallStack appends the user frames of --call-graph lbr: the sample's ip, even if it is
// the kernel's, and then each call. --max-stack does not limit them.
func (f *formatter) appendCallStack(b []byte, l *eventLayout, s *session.Sample) []byte {
	calls := s.Record.BranchStack

	leaf := s.Record.IP
	if leaf == 0 && len(calls) > 0 {
		leaf = calls[0].To
	}
	b = f.appendUserFrame(b, l, s, leaf)

	for i := range calls {
		b = f.appendUserFrame(b, l, s, calls[i].From)
	}
	return b
}

func (f *formatter) appendUserFrame(b []byte, l *eventLayout, s *session.Sample, pc uint64) []byte {
	return append(b, f.frameText(l, frameAt(&s.Maps, records.ModeUser, pc), true)...)
}
