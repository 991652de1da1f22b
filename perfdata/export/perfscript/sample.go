package perfscript

import (
	"math"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata/internal/pipeline"
	line "github.com/goperfdata/go-perfdata/perfdata/internal/scriptline"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
)

// A formatter makes the text of samples. It appends to the caller's buffer and keeps
// the text of recent frames, so that a typical sample allocates nothing.
type formatter struct {
	*recording
	lookup func(session.Frame) []symbolize.Location
	frames frameCache
	chain  records.Callchain // the buffer of stepIntoLeafCaller
	kernel kernelNames       // kept here so that passing it to a print format allocates nothing
}

// AppendSample implements [pipeline.Formatter].
func (f *formatter) AppendSample(b []byte, s *pipeline.Sample) []byte {
	return f.appendSample(b, &s.Sample)
}

// appendSample appends the lines of a sample.
func (f *formatter) appendSample(b []byte, s *session.Sample) []byte {
	l := &f.layouts[s.Event]
	stored := s.Record

	heading := line.Heading{
		Comm: s.Comm,
		PID:  s.PID,
		TID:  s.TID,
		CPU:  s.CPU,
		Type: records.TypeSample,
		Misc: stored.Misc,
		Time: f.timeOf(s),
	}
	if l.Fields.Has(line.MachinePID | line.VCPU) {
		guest := f.guests[stored.ID]
		heading.MachinePID = int32(guest.MachinePID)
		heading.VCPU = int32(guest.VCPU)
	}
	if l.Fields.Has(line.BrStackOff) {
		f.files.noteSampled(s.IP())
	}
	b = f.appendHeading(b, l, &heading)
	b = l.AppendEvent(b, s.Period, l.name)

	if l.flags {
		// Only the samples of a decoded trace have flags.
		const flagsWidth = 24
		b = line.AppendFill(b, flagsWidth, ' ')
	}
	if l.branchLine {
		return f.appendBranchLine(b, l, s)
	}

	if l.Fields.Has(line.Trace) {
		b = f.appendTrace(b, l, s)
	}
	b = f.appendAccess(b, l, s)
	if l.Fields.Has(line.IP) {
		b = f.appendLocation(b, l, s)
	}

	// The registers and the raw data are laid out by the event that overflowed, which in a group is the leader.
	attr := &f.layouts[stored.Event].attr
	if l.Fields.Has(line.IRegs) {
		b = f.appendRegisters(b, &stored.RegsIntr, attr.SampleRegsIntr)
	}
	if l.Fields.Has(line.URegs) {
		b = f.appendRegisters(b, &stored.RegsUser, attr.SampleRegsUser)
	}
	if l.Fields.Has(line.BrStack | line.BrStackSym | line.BrStackOff) {
		b = f.appendBranches(b, l, s)
	}
	if l.bpfOutput {
		b = appendBPFOutput(b, stored.Raw)
	}

	b = appendPages(b, l, stored)
	return append(b, '\n')
}

// timeOf returns the time that perf prints: the stored one even if it is a dummy, and -1 if there is none.
func (f *formatter) timeOf(s *session.Sample) uint64 {
	if s.SPE != nil {
		return s.Time
	}
	if f.layouts[s.Record.Event].attr.SampleType&header.SampleTime == 0 {
		return math.MaxUint64
	}
	return s.Record.Time
}

// appendBranchLine appends the rest of a sample that is one branch, from its ip to its data address.
func (f *formatter) appendBranchLine(b []byte, l *eventLayout, s *session.Sample) []byte {
	lineComesLast := l.Fields.Has(line.SrcLine) && !f.printsCallchain(s)
	if l.Fields.Has(line.IP) {
		from := *l
		if lineComesLast {
			from.Fields &^= line.SrcLine
		}
		b = f.appendLocation(b, &from, s)
	}

	if l.Fields.Has(line.Addr) {
		b = append(b, " => "...)
		b = f.appendDataAddress(b, l, s)
	}
	if lineComesLast {
		ip := frameAt(&s.Maps, s.Record.Misc.Mode(), s.Record.IP)
		b = f.appendSourceLine(b, ip, innermost(f.lookup(ip)))
	}
	return append(b, '\n')
}
