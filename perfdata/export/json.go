package export

import (
	"io"
	"math/bits"
	"strconv"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/text"
	"github.com/goperfdata/go-perfdata/perfdata/internal/pipeline"
	"github.com/goperfdata/go-perfdata/perfdata/internal/scriptline"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/arch"
)

// JSON prints an object for each sample, a line each. Its keys are event, comm, pid, tid, cpu, time,
// period, ip, stack and fields, and others such as branch_stack and data_src where a sample has them.
// It uses the cores and w as [Text] does: it calls Write once for each sample, so w should be buffered.
func JSON(w io.Writer, s *session.Session, opts *Options) error {
	const parts = pipeline.Raw | pipeline.Registers | pipeline.Branches
	return printSamples(w, s, opts, parts, func(p *printer) pipeline.Formatter {
		p.stacks = pipeline.NewStackText(func(b []byte, f session.Frame) []byte {
			b = appendJSONFrame(b, f, p.names.Lookup(f))
			return append(b, ',')
		})
		return &jsonPrinter{printer: p}
	})
}

// A jsonPrinter makes the objects of JSON.
type jsonPrinter struct {
	*printer
	branchEnds   *pipeline.FrameCache[branchEnd] // made at the first branch
	dataSrcTexts map[records.DataSrc][]byte
}

// AppendSample writes the object by hand, because package json would allocate for each sample.
func (p *jsonPrinter) AppendSample(b []byte, s *pipeline.Sample) []byte {
	start := sampleStart{event: p.eventName(s), comm: s.Comm, pid: s.PID, tid: s.TID, cpu: s.CPU}
	startText := p.starts.get(&start, s.Event)
	if len(*startText) == 0 {
		*startText = appendJSONStart(*startText, &start)
	}

	b = append(b, *startText...)
	b = append(b, `,"time":`...)
	b = strconv.AppendUint(b, s.Time, 10)
	b = append(b, `,"period":`...)
	b = strconv.AppendUint(b, s.Period, 10)
	b = append(b, `,"ip":`...)
	b = appendQuotedHex(b, s.Record.IP)

	b = p.appendJSONStack(b, s)
	if s.StackCut != 0 {
		b = append(b, `,"stack_cut":`...)
		b = text.Quote(b, s.StackCut.String())
	}
	b = p.appendJSONFields(b, s)
	b = appendJSONDetails(b, p.detailsOf(s))

	attr := p.recordAttr(s)
	if source := s.Access().DataSrc; source != 0 || attr.SampleType&header.SampleDataSrc != 0 {
		b = p.appendDataSrc(b, source)
	}
	if attr.SampleType&header.SampleBranchStack != 0 {
		b = p.appendBranches(b, s)
	}
	b = appendJSONRegs(b, s.Arch, "regs_user", &s.Record.RegsUser, attr.SampleRegsUser)
	b = appendJSONRegs(b, s.Arch, "regs_intr", &s.Record.RegsIntr, attr.SampleRegsIntr)
	return append(b, "}\n"...)
}

func appendJSONStart(b []byte, start *sampleStart) []byte {
	b = append(b, `{"event":`...)
	b = text.Quote(b, start.event)
	b = append(b, `,"comm":`...)
	b = text.Quote(b, start.comm)
	b = append(b, `,"pid":`...)
	b = strconv.AppendInt(b, int64(start.pid), 10)
	b = append(b, `,"tid":`...)
	b = strconv.AppendInt(b, int64(start.tid), 10)
	b = append(b, `,"cpu":`...)
	return strconv.AppendInt(b, int64(start.cpu), 10)
}

func (p *jsonPrinter) appendJSONStack(b []byte, s *pipeline.Sample) []byte {
	b = append(b, `,"stack":[`...)
	b = p.stacks.Append(b, &s.Sample)

	// A stack has at least one frame, and the last needs no comma.
	b[len(b)-1] = ']'
	return b
}

func (p *jsonPrinter) appendJSONFields(b []byte, s *pipeline.Sample) []byte {
	b = append(b, `,"fields":{`...)
	for _, value := range p.tracepointFields(s) {
		b = appendKey(b, value.Field.Name)
		b = value.AppendJSON(b)
	}
	b = appendJSONDetails(b, p.ibsDetailsOf(s, true))
	return append(b, '}')
}

func appendJSONDetails(b []byte, details []detail) []byte {
	for _, d := range details {
		b = appendKey(b, d.name)

		switch d.kind {
		case detailAddress:
			b = appendQuotedHex(b, d.number)
		case detailNumber:
			b = strconv.AppendUint(b, d.number, 10)
		case detailWords:
			b = text.Quote(b, d.words)
		}
	}
	return b
}

// appendJSONRegs appends registers by name, if there are any. They have a value
// for each bit of mask, from the lowest up.
func appendJSONRegs(b []byte, machine arch.Arch, key string, regs *records.Regs, mask uint64) []byte {
	if len(regs.Values) == 0 {
		return b
	}

	b = appendKey(b, key)
	b = append(b, '{')
	for _, value := range regs.Values {
		register := bits.TrailingZeros64(mask)
		mask &^= 1 << register

		b = appendKey(b, machine.RegisterName(register, regs.ABI))
		b = appendQuotedHex(b, value)
	}
	return append(b, '}')
}

func appendJSONFrame(b []byte, f session.Frame, locations []symbolize.Location) []byte {
	b = append(b, `{"address":`...)
	b = appendQuotedHex(b, f.Address)
	b = append(b, `,"symbol":`...)
	b = text.Quote(b, symbolName(locations))
	b = append(b, `,"dso":`...)
	b = text.Quote(b, dsoName(f))

	hasLines := len(locations) > 0 && locations[0].File != ""
	if hasLines {
		b = appendJSONLines(b, locations)
	}
	return append(b, '}')
}

func appendJSONLines(b []byte, locations []symbolize.Location) []byte {
	b = append(b, `,"lines":[`...)
	for _, l := range locations {
		b = appendSeparator(b)
		b = append(b, `{"function":`...)
		b = text.Quote(b, l.Function)
		b = append(b, `,"file":`...)
		b = text.Quote(b, l.File)
		b = append(b, `,"line":`...)
		b = strconv.AppendInt(b, int64(l.Line), 10)
		b = append(b, '}')
	}
	return append(b, ']')
}

// appendSeparator appends a comma, unless an object or array has just begun.
func appendSeparator(b []byte) []byte {
	if last := b[len(b)-1]; last == '{' || last == '[' {
		return b
	}
	return append(b, ',')
}

// appendKey starts the next member of an object.
func appendKey(b []byte, key string) []byte {
	b = appendSeparator(b)
	b = text.Quote(b, key)
	return append(b, ':')
}

// appendQuotedHex appends an address as a string, since many readers of JSON round large numbers.
func appendQuotedHex(b []byte, v uint64) []byte {
	b = append(b, '"')
	b = scriptline.AppendHex(b, v)
	return append(b, '"')
}
