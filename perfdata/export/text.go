package export

import (
	"io"
	"strconv"
	"unicode/utf8"

	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/text"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

// The least widths of the columns.
const (
	commWidth         = 16
	tidWidth          = 7
	cpuWidth          = 3
	secondsWidth      = 5
	microsecondsWidth = 6
	periodWidth       = 10
	addressWidth      = 16
)

// Text prints the samples much as perf script does, but with a tracepoint's
// fields as name=value and with control characters escaped. It calls Write once
// for each sample, so w should be buffered.
func Text(w io.Writer, s *session.Session, opts *Options) error {
	return printSamples(w, s, opts, sampleFormat{
		appendSample: (*printer).appendTextSample,
		appendFrame:  appendTextFrame,
	})
}

// appendTextSample appends a sample in one of two layouts. With a callchain, it is a
// heading, a line for each frame and an empty line. Without, it is a single line.
func (p *printer) appendTextSample(b []byte, s *session.Sample) []byte {
	sampleType := p.Events()[s.Record.Event].Attr.SampleType
	hasStack := sampleType&header.SampleCallchain != 0 && s.SPE == nil

	if hasStack {
		b = text.Escape(b, s.Comm)
	} else {
		p.scratch = text.Escape(p.scratch[:0], s.Comm)
		b = appendPadded(b, p.scratch, commWidth, ' ')
	}
	b = p.appendTextColumns(b, s, sampleType)

	// As in perf, the fields of a tracepoint take the place of the ip.
	fields := p.tracepointFields(s)
	b = p.appendTextFields(b, fields)
	if !hasStack && len(fields) == 0 {
		b = append(b, ' ')
		b = p.appendFrame(b, s.IP())
	}
	b = appendTextDetails(b, p.detailsOf(s))
	b = append(b, '\n')

	if hasStack {
		b = p.appendTextStack(b, s)
	}
	return b
}

// appendTextColumns appends text such as "    4242 [003]    12.000345:     250000 cycles:".
func (p *printer) appendTextColumns(b []byte, s *session.Sample, sampleType header.SampleType) []byte {
	p.scratch = strconv.AppendInt(p.scratch[:0], int64(s.TID), 10)
	b = append(b, ' ')
	b = appendPadded(b, p.scratch, tidWidth, ' ')

	if s.CPU >= 0 {
		b = append(b, " ["...)
		b = appendNumber(b, uint64(s.CPU), 10, cpuWidth, '0')
		b = append(b, ']')
	}

	if sampleType&header.SampleTime != 0 {
		seconds := s.Time / 1e9
		microseconds := s.Time % 1e9 / 1e3
		b = append(b, ' ')
		b = appendNumber(b, seconds, 10, secondsWidth, ' ')
		b = append(b, '.')
		b = appendNumber(b, microseconds, 10, microsecondsWidth, '0')
		b = append(b, ':')
	}

	b = append(b, ' ')
	b = appendNumber(b, s.Period, 10, periodWidth, ' ')

	b = append(b, ' ')
	b = text.Escape(b, p.eventName(s.Event))
	return append(b, ':')
}

func (p *printer) appendTextFields(b []byte, fields []tracefmt.Value) []byte {
	for _, value := range fields {
		p.scratch = append(p.scratch[:0], value.Field.Name...)
		p.scratch = append(p.scratch, '=')
		p.scratch = value.AppendText(p.scratch)

		b = append(b, ' ')
		b = text.Escape(b, string(p.scratch))
	}
	return b
}

func appendTextDetails(b []byte, details []detail) []byte {
	for _, d := range details {
		b = append(b, ' ')
		b = append(b, d.name...)
		b = append(b, '=')

		switch d.kind {
		case detailAddress:
			b = appendHex(b, d.number)
		case detailNumber:
			b = strconv.AppendUint(b, d.number, 10)
		case detailWords:
			b = append(b, d.words...)
		}
	}
	return b
}

func (p *printer) appendTextStack(b []byte, s *session.Sample) []byte {
	p.stack = s.AppendStack(p.stack[:0])
	for _, f := range p.stack {
		// This is appendFrame spelled out, which saves a call in the hottest loop of the format.
		frameText, cached := p.frameTexts.get(f)
		if !cached {
			p.makeFrameText(frameText, f)
		}

		b = append(b, '\t')
		b = append(b, *frameText...)
		b = append(b, '\n')
	}
	return append(b, '\n')
}

// appendTextFrame appends text such as
// "401136 main+0x16 (/bin/app) step.c:7 [step inlined at] main.c:20".
func appendTextFrame(b []byte, f session.Frame, locations []symbolize.Location) []byte {
	outermost := len(locations) - 1

	b = appendNumber(b, f.Address, 16, addressWidth, ' ')
	b = append(b, ' ')
	b = text.Escape(b, symbolName(locations))
	if len(locations) > 0 {
		b = append(b, '+')
		b = appendHex(b, locations[outermost].Offset)
	}

	b = append(b, " ("...)
	b = text.Escape(b, dsoName(f))
	b = append(b, ')')

	for i, l := range locations {
		if l.File != "" {
			b = append(b, ' ')
			b = text.Escape(b, l.File)
			b = append(b, ':')
			b = strconv.AppendInt(b, int64(l.Line), 10)
		}
		if i != outermost {
			b = append(b, " ["...)
			b = text.Escape(b, l.Function)
			b = append(b, " inlined at]"...)
		}
	}
	return b
}

// appendPadded appends a value at the right of a column, and fills what is left of it.
func appendPadded(b, value []byte, width int, fill byte) []byte {
	for n := utf8.RuneCount(value); n < width; n++ {
		b = append(b, fill)
	}
	return append(b, value...)
}

// appendNumber is appendPadded for a number in base 10 or 16.
func appendNumber(b []byte, v uint64, base, width int, fill byte) []byte {
	const maxDigits = 20 // of a uint64 in base 10

	var buffer [maxDigits]byte
	digits := strconv.AppendUint(buffer[:0], v, base)
	return appendPadded(b, digits, width, fill)
}
