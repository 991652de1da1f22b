package export

import (
	"bytes"
	"io"
	"strconv"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/text"
	"github.com/goperfdata/go-perfdata/perfdata/internal/pipeline"
	"github.com/goperfdata/go-perfdata/perfdata/internal/scriptline"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
)

// textFields are the fields of perf script that Text prints for every sample.
const textFields = scriptline.Comm | scriptline.TID | scriptline.Period | scriptline.Event | scriptline.SymOff

// Text prints the samples much as perf script does, but with a period on every line and with
// control characters escaped. In a callchain, an inlined call is a frame that ends in "(inlined)", and a
// frame's source line follows it as a comment, which starts with "#".
//
// The samples are formatted on all cores, and written in order. Text calls Write once for each sample, on the
// caller's goroutine, so w should be buffered. Two types may get many whole samples at once: a [bufio.Writer],
// and an [os.File], which is then written on another goroutine until Text returns.
func Text(w io.Writer, s *session.Session, opts *Options) error {
	return printSamples(w, s, opts, pipeline.Raw, func(p *printer) pipeline.Formatter {
		formatter := &textPrinter{printer: p, layout: scriptline.Layout{Fields: textFields, Escape: true}}
		p.stacks = pipeline.NewStackText(formatter.appendFrameLines)
		return formatter
	})
}

// A textPrinter is the preset of perf script's layout that Text uses.
type textPrinter struct {
	*printer
	layout  scriptline.Layout
	ipTexts *pipeline.FrameCache[[]byte] // for samples without a callchain; made at the first
	maps    session.Maps                 // of the tracepoint sample that is being printed
	scratch []byte

	// The period and the event of the last sample, which the next often has too.
	lastEvent struct {
		period uint64
		name   string
		text   []byte
	}
}

// AppendSample appends a sample in one of two layouts. With a callchain, it is a
// heading, the lines of each frame and an empty line. Without, it is a single line.
func (p *textPrinter) AppendSample(b []byte, s *pipeline.Sample) []byte {
	sampleType := p.recordAttr(s).SampleType
	p.layout.Stacked = sampleType&header.SampleCallchain != 0 && s.SPE == nil

	b = p.appendThread(b, s)
	if sampleType&header.SampleTime != 0 {
		timeAlone := scriptline.Layout{Fields: scriptline.Time}
		b = timeAlone.AppendHeading(b, &scriptline.Heading{Time: s.Time})
	}
	b = p.appendEvent(b, s)

	// As in perf, the fields of a tracepoint take the place of the ip.
	if printed := p.printedTracepoint(s); len(printed) > 0 {
		b = append(b, ' ')
		b = text.Escape(b, string(printed))
	} else if !p.layout.Stacked {
		b = p.appendIP(b, s.IP())
	}
	b = appendTextDetails(b, p.detailsOf(s))
	if s.IBSOp != nil || s.IBSFetch != nil {
		b = appendTextDetails(b, p.ibsDetailsOf(s, false))
	}
	b = append(b, '\n')

	if p.layout.Stacked {
		b = p.stacks.Append(b, &s.Sample)
		b = append(b, '\n')
	}
	return b
}

// appendThread appends the heading up to the time, such as "sleep    4242 [003] ".
func (p *textPrinter) appendThread(b []byte, s *pipeline.Sample) []byte {
	start := sampleStart{comm: s.Comm, tid: s.TID, cpu: s.CPU, stacked: p.layout.Stacked}
	startText := p.starts.get(&start, s.Event)
	if len(*startText) == 0 {
		layout := p.layout
		if s.CPU >= 0 {
			layout.Fields |= scriptline.CPU
		}
		*startText = layout.AppendHeading(*startText, &scriptline.Heading{Comm: s.Comm, TID: s.TID, CPU: s.CPU})
	}
	return append(b, *startText...)
}

// appendEvent appends the rest of the heading, such as "    250000 cycles:".
func (p *textPrinter) appendEvent(b []byte, s *pipeline.Sample) []byte {
	last := &p.lastEvent
	name := p.eventName(s)
	if last.text == nil || last.period != s.Period || last.name != name {
		last.period = s.Period
		last.name = name
		last.text = p.layout.AppendEvent(last.text[:0], s.Period, name)
	}

	// perf's heading ends in a space, and here all that follows starts with one.
	return append(b, last.text[:len(last.text)-1]...)
}

// printedTracepoint returns the text of a tracepoint's sample, or nothing. The next call overwrites it.
func (p *textPrinter) printedTracepoint(s *pipeline.Sample) []byte {
	if !hasTracepointData(s.Events, &s.Sample) {
		return nil
	}
	format := p.source.tracepointFormat(&s.Sample)
	if format == nil {
		return nil
	}

	p.maps = s.Maps
	p.scratch = format.AppendPrinted(p.scratch[:0], s.Record.Raw, p)
	return bytes.TrimSuffix(p.scratch, []byte("\n"))
}

// KernelSymbol implements tracefmt.Names.
func (p *textPrinter) KernelSymbol(addr uint64) (name string, offset uint64) {
	frame := session.Frame{Address: addr, Mode: records.ModeKernel, Map: p.maps.Find(records.ModeKernel, addr)}
	_, function := splitInlined(p.names.Lookup(frame))
	return function.Function, function.Offset
}

func appendTextDetails(b []byte, details []detail) []byte {
	for _, d := range details {
		b = append(b, ' ')
		b = append(b, d.name...)
		b = append(b, '=')

		switch d.kind {
		case detailAddress:
			b = scriptline.AppendHex(b, d.number)
		case detailNumber:
			b = strconv.AppendUint(b, d.number, 10)
		case detailWords:
			b = append(b, d.words...)
		}
	}
	return b
}

// sourceComment starts the source line of a frame. Readers of this text skip comments. Any other line
// of its own stops gprof2dot, and within the frame's line it would become part of the function's name.
const sourceComment = "\n#\t"

// appendFrameLines appends a frame of a callchain, such as
//
//	        401136 step+0x16 (inlined)
//	#   step.c:7
//	        401136 main+0x16 (/bin/app)
//	#   main.c:20
func (p *textPrinter) appendFrameLines(b []byte, f session.Frame) []byte {
	locations := p.names.Lookup(f)
	inlined, function := splitInlined(locations)

	for _, l := range inlined {
		b = append(b, '\t')
		b = p.appendFrame(b, f.Address, l.Function, function.Offset, "inlined")
		b = appendSourceLine(b, sourceComment, &l)
		b = append(b, '\n')
	}

	b = append(b, '\t')
	b = p.appendFrame(b, f.Address, function.Function, function.Offset, f.ObjectName())
	b = appendSourceLine(b, sourceComment, &function)
	return append(b, '\n')
}

func (p *textPrinter) appendIP(b []byte, f session.Frame) []byte {
	if p.ipTexts == nil {
		p.ipTexts = new(pipeline.FrameCache[[]byte])
	}
	ipText, cached := p.ipTexts.Get(f)
	if !cached {
		*ipText = p.appendFrameWords((*ipText)[:0], f)
	}
	return append(b, *ipText...)
}

// appendFrameWords appends the frame of a sample that is a single line, such as
// " 401136 main+0x16 (/bin/app) step.c:7 [step inlined at] main.c:20".
func (p *textPrinter) appendFrameWords(b []byte, f session.Frame) []byte {
	inlined, function := splitInlined(p.names.Lookup(f))

	b = append(b, ' ')
	b = p.appendFrame(b, f.Address, function.Function, function.Offset, f.ObjectName())
	for _, l := range inlined {
		b = appendSourceLine(b, " ", &l)
		b = append(b, " ["...)
		b = text.Escape(b, l.Function)
		b = append(b, " inlined at]"...)
	}
	return appendSourceLine(b, " ", &function)
}

// appendFrame appends text such as "401136 main+0x16 (/bin/app)".
func (p *textPrinter) appendFrame(b []byte, address uint64, function string, offset uint64, dso string) []byte {
	b = scriptline.AppendAddress(b, address)
	b = append(b, ' ')
	b = p.layout.AppendSymbol(b, function, offset)
	return p.layout.AppendDSO(b, dso)
}

// splitInlined parts the result of a lookup into the inlined calls and the function around them, which may be zero.
func splitInlined(locations []symbolize.Location) (inlined []symbolize.Location, function symbolize.Location) {
	if len(locations) == 0 {
		return nil, symbolize.Location{}
	}
	outermost := len(locations) - 1
	return locations[:outermost], locations[outermost]
}

// appendSourceLine appends a prefix and text such as "main.c:20", if the location has a file.
func appendSourceLine(b []byte, prefix string, l *symbolize.Location) []byte {
	if l.File == "" {
		return b
	}
	b = append(b, prefix...)
	b = text.Escape(b, l.File)
	b = append(b, ':')
	return strconv.AppendInt(b, int64(l.Line), 10)
}
