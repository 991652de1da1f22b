package export

import (
	"io"
	"strconv"
	"unicode/utf8"

	"github.com/goperfdata/go-perfdata/internal/text"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// Text prints the samples much as perf script does, but with a tracepoint's
// fields as name=value and with control characters escaped. It calls Write once
// for each sample, so w should be buffered.
func Text(w io.Writer, s *session.Session, opts *Options) error {
	return printSamples(w, s, opts, (*printer).appendText)
}

func appendPadded(b, text []byte, width int, fill byte) []byte {
	for n := utf8.RuneCount(text); n < width; n++ {
		b = append(b, fill)
	}
	return append(b, text...)
}

func appendNumber(b []byte, v uint64, base, width int, fill byte) []byte {
	var digits [20]byte
	return appendPadded(b, strconv.AppendUint(digits[:0], v, base), width, fill)
}

func (p *printer) appendText(b []byte, s *session.Sample) []byte {
	events := p.Events()
	attr := &events[s.Record.Event].Attr
	stacked := attr.SampleType&header.SampleCallchain != 0 && s.SPE == nil
	if p.scratch = text.Escape(p.scratch[:0], s.Comm); stacked {
		b = append(b, p.scratch...)
	} else {
		b = appendPadded(b, p.scratch, 16, ' ')
	}
	b = appendPadded(append(b, ' '), strconv.AppendInt(p.scratch[:0], int64(s.TID), 10), 7, ' ')
	if s.CPU >= 0 {
		b = append(appendNumber(append(b, " ["...), uint64(s.CPU), 10, 3, '0'), ']')
	}
	if attr.SampleType&header.SampleTime != 0 {
		b = appendNumber(append(b, ' '), s.Time/1e9, 10, 5, ' ')
		b = append(appendNumber(append(b, '.'), s.Time%1e9/1e3, 10, 6, '0'), ':')
	}
	b = appendNumber(append(b, ' '), s.Period, 10, 10, ' ')
	b = append(text.Escape(append(b, ' '), events[s.Event].Name), ':')
	fields := p.fields(s)
	for _, v := range fields {
		p.scratch = v.AppendText(append(append(p.scratch[:0], v.Field.Name...), '='))
		b = text.Escape(append(b, ' '), string(p.scratch))
	}
	if !stacked && len(fields) == 0 {
		b = p.appendFrame(append(b, ' '), s.IP(), (*printer).formatText)
	}
	p.details(s, func(name string, value []byte, _ bool) {
		b = append(append(append(append(b, ' '), name...), '='), value...)
	})
	if b = append(b, '\n'); !stacked {
		return b
	}
	p.stack = s.AppendStack(p.stack[:0])
	for _, f := range p.stack {
		b = append(p.appendFrame(append(b, '\t'), f, (*printer).formatText), '\n')
	}
	return append(b, '\n')
}

func (p *printer) formatText(b []byte, f session.Frame) []byte {
	symbol, dso := p.names(f)
	b = text.Escape(append(appendNumber(b, f.Address, 16, 16, ' '), ' '), symbol)
	locations := p.lookup(f)
	if len(locations) > 0 {
		b = strconv.AppendUint(append(b, "+0x"...), locations[len(locations)-1].Offset, 16)
	}
	b = append(text.Escape(append(b, " ("...), dso), ')')
	for i, l := range locations {
		if l.File != "" {
			b = strconv.AppendInt(append(text.Escape(append(b, ' '), l.File), ':'), int64(l.Line), 10)
		}
		if i < len(locations)-1 {
			b = append(text.Escape(append(b, " ["...), l.Function), " inlined at]"...)
		}
	}
	return b
}
