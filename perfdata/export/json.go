package export

import (
	"io"
	"math/bits"
	"strconv"

	"github.com/goperfdata/go-perfdata/internal/text"

	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

// JSON prints an object for each sample, a line each. Its keys are event, comm,
// pid, tid, cpu, time, period, ip, stack and, with a tracepoint's, fields. It
// calls Write once for each sample, so w should be buffered.
func JSON(w io.Writer, s *session.Session, opts *Options) error {
	return printSamples(w, s, opts, (*printer).appendJSON)
}

func appendAddress(b []byte, v uint64) []byte {
	return append(strconv.AppendUint(append(b, `"0x`...), v, 16), '"')
}

// comma separates an element from the one before, if there is one.
func comma(b []byte) []byte {
	if last := b[len(b)-1]; last == '{' || last == '[' {
		return b
	}
	return append(b, ',')
}

func (p *printer) appendJSON(b []byte, s *session.Sample) []byte {
	b = text.Quote(append(b, `{"event":`...), p.Events()[s.Event].Name)
	b = text.Quote(append(b, `,"comm":`...), s.Comm)
	b = strconv.AppendInt(append(b, `,"pid":`...), int64(s.PID), 10)
	b = strconv.AppendInt(append(b, `,"tid":`...), int64(s.TID), 10)
	b = strconv.AppendInt(append(b, `,"cpu":`...), int64(s.CPU), 10)
	b = strconv.AppendUint(append(b, `,"time":`...), s.Time, 10)
	b = strconv.AppendUint(append(b, `,"period":`...), s.Period, 10)
	b = append(appendAddress(append(b, `,"ip":`...), s.Record.IP), `,"stack":[`...)
	p.stack = s.AppendStack(p.stack[:0])
	for _, f := range p.stack {
		b = p.appendFrame(comma(b), f, (*printer).formatJSON)
	}
	b = append(b, `],"fields":{`...)
	for _, v := range p.fields(s) {
		b = v.AppendJSON(append(text.Quote(comma(b), v.Field.Name), ':'))
	}
	b = append(b, '}')
	p.details(s, func(name string, value []byte, number bool) {
		if b = append(text.Quote(append(b, ','), name), ':'); number {
			b = append(b, value...)
		} else {
			b = text.Quote(b, value)
		}
	})
	attr := &p.Events()[s.Record.Event].Attr
	b = p.appendRegs(b, `,"regs_user":{`, &s.Record.RegsUser, attr.SampleRegsUser)
	b = p.appendRegs(b, `,"regs_intr":{`, &s.Record.RegsIntr, attr.SampleRegsIntr)
	return append(b, "}\n"...)
}

func (p *printer) appendRegs(b []byte, start string, regs *records.Regs, mask uint64) []byte {
	if len(regs.Values) == 0 {
		return b
	}
	b = append(b, start...)
	for _, v := range regs.Values {
		b = appendAddress(append(text.Quote(comma(b), p.Arch().RegisterName(bits.TrailingZeros64(mask), regs.ABI)), ':'), v)
		mask &= mask - 1
	}
	return append(b, '}')
}

func (p *printer) formatJSON(b []byte, f session.Frame) []byte {
	symbol, dso := p.names(f)
	b = appendAddress(append(b, `{"address":`...), f.Address)
	b = text.Quote(append(b, `,"symbol":`...), symbol)
	b = text.Quote(append(b, `,"dso":`...), dso)
	if locations := p.lookup(f); len(locations) > 0 && locations[0].File != "" {
		b = append(b, `,"lines":[`...)
		for _, l := range locations {
			b = text.Quote(append(comma(b), `{"function":`...), l.Function)
			b = text.Quote(append(b, `,"file":`...), l.File)
			b = append(strconv.AppendInt(append(b, `,"line":`...), int64(l.Line), 10), '}')
		}
		b = append(b, ']')
	}
	return append(b, '}')
}
