package perfscript

import (
	"io"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata/internal/scriptline"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
)

// Write prints the samples of s, which must be new, as perf script does. It switches s to
// perf's rules. w should be buffered. The caller checks [session.Session.Err] afterwards.
func Write(w io.Writer, s *session.Session, opts *Options) error {
	p := &printer{out: w, session: s}
	if opts != nil {
		p.opts = *opts
	}

	p.symbols = symbolize.New(s, &p.opts.Symbols)
	defer func() { _ = p.symbols.Close() }() // its files were only read
	s.FollowPerf(p.record)

	// HOOK header and setup of the selection: here, with p.print.

	var line []byte
	for p.err == nil && s.Next() {
		// HOOK selection: here.
		line = p.appendSample(line[:0], s.Sample())
		p.print(line)
	}
	return p.err
}

// A printer has the state of one call of Write. All of it belongs to the goroutine that reads the session.
type printer struct {
	opts    Options
	session *session.Session
	symbols *symbolize.Symbolizer

	out io.Writer
	err error // the first failure, which ends the output
}

// print puts text after all that has been printed so far.
func (p *printer) print(text []byte) {
	if p.err == nil {
		_, p.err = p.out.Write(text)
	}
}

// record is called for each record that is no sample; see [session.Session.FollowPerf].
func (p *printer) record(rec *records.Record, body records.Body) {
	// HOOK side-band records: here, with p.appendHeading and p.print.
}

// appendHeading appends the columns that start a line about an event, up to the time. It fills in h.TimeOfDay,
// and makes h.Time relative if the options say so.
func (p *printer) appendHeading(b []byte, event int, h scriptline.Heading) []byte {
	return p.layout(event).AppendHeading(b, &h)
}

func (p *printer) layout(event int) *scriptline.Layout {
	sampleType := p.session.Events()[event].Attr.SampleType
	l := &scriptline.Layout{Stacked: sampleType&header.SampleCallchain != 0}
	l.Fields = scriptline.Comm | scriptline.TID | scriptline.Time | scriptline.Period | scriptline.Event | scriptline.SymOff
	if sampleType&header.SampleCPU != 0 {
		l.Fields |= scriptline.CPU
	}
	return l
}

func (p *printer) appendSample(b []byte, s *session.Sample) []byte {
	l := p.layout(s.Event)
	b = p.appendHeading(b, s.Event, scriptline.Heading{Comm: s.Comm, PID: s.PID, TID: s.TID, CPU: s.CPU, Time: s.Time})
	b = l.AppendEvent(b, s.Period, p.session.Events()[s.Event].Name)
	if !l.Stacked {
		return p.appendFrame(append(b, ' '), l, s.IP())
	}

	b = append(b, '\n')
	for _, f := range s.AppendStack(nil) {
		b = p.appendFrame(append(b, '\t'), l, f)
	}
	return append(b, '\n')
}

func (p *printer) appendFrame(b []byte, l *scriptline.Layout, f session.Frame) []byte {
	var function symbolize.Location
	if found := p.symbols.Lookup(f); len(found) > 0 {
		function = found[len(found)-1]
	}
	b = scriptline.AppendAddress(b, f.Address)
	b = l.AppendSymbol(append(b, ' '), function.Function, function.Offset)
	b = l.AppendDSO(b, f.ObjectName())
	return append(b, '\n')
}
