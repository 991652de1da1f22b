package perfscript

import (
	"fmt"
	"strconv"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata/internal/scriptline"
	"github.com/goperfdata/go-perfdata/records"
)

// The bits of mmap(2) that the line of an MMAP2 record shows.
const (
	protRead  = 1
	protWrite = 2
	protExec  = 4
	mapShared = 1
)

// unknownID is perf's value of a pid, tid or CPU that a record lacks.
const unknownID = -1

// A sideBandLine is what the line of a record that is no sample is made of.
type sideBandLine struct {
	trailer *records.SampleID
	// pid and tid are of the thread that the record is about, which gives the line its comm.
	pid, tid int32
	time     uint64 // of the body, if that has one
	detail   string // follows the type of the record
}

// showSideBand prints a record that is no sample, if the options ask for its kind.
// Of the flags that select samples, perf applies only --cpu to it.
func (p *printer) showSideBand(rec *records.Record, body records.Body) {
	if feature, ok := body.(*records.Feature); ok {
		p.showPipedFeature(rec, feature)
		return
	}
	if !p.opts.shows(rec.Type()) {
		return
	}

	line := describeSideBand(body)
	events := p.session.Events()
	event := line.trailer.Event
	if event >= len(events) {
		return // a pipe that has declared no event gives the line no layout
	}

	heading := p.sideBandHeading(rec, &line, &events[event].Attr)
	if !p.selection.hasCPU(heading.CPU) {
		return
	}
	text := p.appendHeading(nil, event, heading)
	p.print(fmt.Appendf(text, "PERF_RECORD_%s%s\n", rec.Type(), line.detail))
}

// shows reports whether records of a type get a line.
func (o *Options) shows(t records.Type) bool {
	switch t {
	case records.TypeMmap, records.TypeMmap2:
		return o.MmapEvents
	case records.TypeComm, records.TypeFork, records.TypeExit:
		return o.TaskEvents
	case records.TypeSwitch, records.TypeSwitchCPUWide:
		return o.SwitchEvents
	case records.TypeLost:
		return o.LostEvents
	}
	return false
}

// sideBandHeading takes the first columns from the trailer of a record, or from its body if the event has no trailers.
func (p *printer) sideBandHeading(rec *records.Record, line *sideBandLine, attr *header.Attr) scriptline.Heading {
	h := scriptline.Heading{Type: rec.Type(), Misc: rec.Misc(), PID: line.pid, TID: line.tid, Time: line.time}

	h.Comm = ":" + strconv.Itoa(int(line.tid))
	if thread, ok := p.session.Thread(line.tid); ok && line.tid != unknownID {
		h.Comm = thread.Comm
	}
	if attr.Flags&header.FlagSampleIDAll == 0 {
		return h
	}

	h.PID = line.trailer.PID
	h.TID = line.trailer.TID
	h.Time = line.trailer.Time
	h.CPU = line.trailer.CPU
	if attr.SampleType&header.SampleCPU == 0 {
		h.CPU = unknownID
	}
	return h
}

// describeSideBand takes a body of a type that [Options.shows] knows.
func describeSideBand(body records.Body) sideBandLine {
	switch b := body.(type) {
	case *records.Mmap:
		return sideBandLine{trailer: &b.SampleID, pid: b.PID, tid: b.TID, detail: describeMmap(b)}
	case *records.Mmap2:
		return sideBandLine{trailer: &b.SampleID, pid: b.PID, tid: b.TID, detail: describeMmap2(b)}
	case *records.Comm:
		return sideBandLine{trailer: &b.SampleID, pid: b.PID, tid: b.TID, detail: describeComm(b)}
	case *records.Fork:
		return taskLine(b)
	case *records.Exit:
		return taskLine((*records.Fork)(b))
	case *records.Switch:
		return trailerLine(&b.SampleID, " "+switchDirection(b.Misc))
	case *records.SwitchCPUWide:
		return trailerLine(&b.SampleID, describeCPUSwitch(b))
	case *records.Lost:
		return trailerLine(&b.SampleID, fmt.Sprintf(" lost %d", b.Lost))
	}
	return trailerLine(new(records.SampleID), "")
}

func taskLine(task *records.Fork) sideBandLine {
	detail := fmt.Sprintf("(%d:%d):(%d:%d)", task.PID, task.TID, task.PPID, task.PTID)
	return sideBandLine{trailer: &task.SampleID, pid: task.PID, tid: task.TID, time: task.Time, detail: detail}
}

// trailerLine is for a record whose body names no thread.
func trailerLine(trailer *records.SampleID, detail string) sideBandLine {
	return sideBandLine{trailer: trailer, pid: trailer.PID, tid: trailer.TID, detail: detail}
}

func describeComm(c *records.Comm) string {
	cause := ""
	if c.Misc&records.MiscCommExec != 0 {
		cause = " exec"
	}
	return fmt.Sprintf("%s: %s:%d/%d", cause, c.Comm, c.PID, c.TID)
}

func describeMmap(m *records.Mmap) string {
	access := 'x'
	if m.Misc&records.MiscMmapData != 0 {
		access = 'r'
	}
	return fmt.Sprintf(" %d/%d: [%s]: %c %s", m.PID, m.TID, describeRange(m.Addr, m.Len, m.Pgoff), access, m.Filename)
}

func describeMmap2(m *records.Mmap2) string {
	identity := fmt.Sprintf("%02x:%02x %d %d", m.Maj, m.Min, m.Ino, m.InoGeneration)
	if m.Misc&records.MiscMmapBuildID != 0 {
		identity = fmt.Sprintf("<%x>", m.BuildID)
	}

	access := []byte("---p")
	for i, bit := range []uint32{protRead, protWrite, protExec} {
		if m.Prot&bit != 0 {
			access[i] = "rwx"[i]
		}
	}
	if m.Flags&mapShared != 0 {
		access[len(access)-1] = 's'
	}

	place := describeRange(m.Addr, m.Len, m.Pgoff)
	return fmt.Sprintf(" %d/%d: [%s %s]: %s %s", m.PID, m.TID, place, identity, access, m.Filename)
}

func describeRange(start, length, offset uint64) string {
	return fmt.Sprintf("%s(%s) @ %s", prefixedHex(start), prefixedHex(length), prefixedHex(offset))
}

// prefixedHex is C's %#x, which gives zero no prefix.
func prefixedHex(n uint64) string {
	if n == 0 {
		return "0"
	}
	return fmt.Sprintf("%#x", n)
}

func switchDirection(misc records.Misc) string {
	switch {
	case misc&records.MiscSwitchOut == 0:
		return "IN         "
	case misc&records.MiscSwitchPreempt == 0:
		return "OUT        "
	}
	return "OUT preempt"
}

func describeCPUSwitch(s *records.SwitchCPUWide) string {
	other := "prev"
	if s.Misc&records.MiscSwitchOut != 0 {
		other = "next"
	}
	return fmt.Sprintf(" %s  %s pid/tid: %5d/%-5d", switchDirection(s.Misc), other, s.NextPrevPID, s.NextPrevTID)
}
