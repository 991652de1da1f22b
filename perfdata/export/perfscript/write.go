package perfscript

import (
	"fmt"
	"io"

	"github.com/goperfdata/go-perfdata/internal/private"
	"github.com/goperfdata/go-perfdata/perfdata/internal/pipeline"
	"github.com/goperfdata/go-perfdata/perfdata/internal/scriptline"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
)

// Write reads s to its end, and prints its samples to w as perf script does. s must not have
// been read from, and w should be buffered. An [os.File] is written on another goroutine, until Write returns.
//
// The error is about the options or w. If the recording is damaged, what is readable is
// printed and the error is in [session.Session.Err], so check that too.
func Write(w io.Writer, s *session.Session, opts *Options) error {
	p := &printer{session: s}
	if opts != nil {
		p.opts = *opts
	}

	var err error
	p.recording, err = newRecording(s, &p.opts)
	if err != nil {
		return err
	}

	closeFiles := p.openSymbols()
	defer closeFiles()
	private.Of(s).FollowPerf(p.record)
	if p.opts.NoITrace {
		private.Of(s).IgnoreTrace()
	}

	format := pipeline.Format{
		Parts:        p.recording.parts(),
		Symbols:      p.symbols,
		NewFormatter: func(names *pipeline.Names) pipeline.Formatter { return p.newFormatter(names) },
	}
	if err := pipeline.Print(w, s, format, p.read); err != nil {
		return err
	}
	if p.err == nil && p.opts.Warn != nil {
		p.warn()
	}
	return p.err
}

// warn says what the text lacks.
func (p *printer) warn() {
	if p.hiddenGuests > 0 {
		p.opts.Warn(fmt.Sprintf("samples of guests are left out, as in perf: %d; plain perfdump script prints them", p.hiddenGuests))
	}
	for _, summary := range []string{p.symbols.CutSummary(), p.symbols.Summary()} {
		if summary != "" {
			p.opts.Warn(summary)
		}
	}
}

// A printer has the state of one call of Write. All of it belongs to the goroutine that reads the session.
type printer struct {
	opts      Options
	session   *session.Session
	symbols   *symbolize.Symbolizer
	recording *recording
	selection selection

	hiddenGuests int // how many samples were left out for being a guest's

	out *pipeline.Printer
	err error // the first failure other than of out, which ends the output

	// For the samples whose text depends on those before them.
	ordered *formatter // made at the first
	line    []byte
}

// openSymbols makes a symbolizer that does no more work than the fields need.
func (p *printer) openSymbols() (closeFiles func()) {
	printsStacks := p.recording.prints(func(l *eventLayout) bool { return l.callchain && l.Fields.Has(scriptline.IP) })
	printsLines := p.recording.prints(func(l *eventLayout) bool { return l.Fields.Has(scriptline.SrcLine) })

	opts := p.opts.Symbols
	opts.Unwind = printsStacks
	opts.Lines = printsLines || (printsStacks && !p.opts.NoInline)
	if opts.Files == nil {
		opts.Files = objfile.NewCache(opts.Source(), nil)
	}
	p.symbols = symbolize.New(p.session, &opts)
	p.recording.files = newMappedFiles(p.session, opts.Files)

	// The files were only read, so no error matters.
	return func() {
		_ = p.symbols.Close()
		_ = p.recording.files.finder.Close()
		if p.opts.Symbols.Files == nil {
			_ = opts.Files.Close()
		}
	}
}

func (p *printer) newFormatter(names *pipeline.Names) *formatter {
	return &formatter{recording: p.recording, lookup: names.Lookup}
}

// read goes through the session, and hands what is to be printed to out.
func (p *printer) read(out *pipeline.Printer) {
	p.out = out
	p.err = p.begin()

	for p.err == nil && out.Err() == nil && p.session.Next() {
		sample := p.session.Sample()
		if p.updateLayouts() && p.selection.has(sample) && p.recording.shows(sample) {
			p.printSample(sample)
		}
	}
}

// begin does what precedes the first record: it prints the header, and sets up the selection.
func (p *printer) begin() (err error) {
	if err := p.showHeader(); err != nil {
		return err
	}
	p.selection, err = newSelection(&p.opts, p.session.Meta())
	return err
}

// printSample leaves a sample to the pipeline's formatters, unless its text depends on the samples before it.
func (p *printer) printSample(s *session.Sample) {
	if p.recording.hidesGuest(s) {
		p.hiddenGuests++
		return
	}
	if !p.recording.dependsOnOrder(s) {
		p.out.Sample(s)
		return
	}

	if p.ordered == nil {
		p.ordered = p.newFormatter(pipeline.NewNames(p.session.Context(), p.symbols))
	}
	p.line = p.ordered.appendSample(p.line[:0], s)
	p.print(p.line)
}

// updateLayouts follows the events that a stream adds or renames. It reports whether the output can go on.
func (p *printer) updateLayouts() bool {
	if p.err == nil && p.recording.outdated() {
		p.out.Flush()
		p.err = p.recording.refresh()
	}
	return p.err == nil
}

// print puts text after all that has been printed so far.
func (p *printer) print(text []byte) {
	if p.err == nil {
		p.out.Text(text)
	}
}

// record is called for each record that is no sample, once the threads and maps show its effect.
func (p *printer) record(rec *records.Record, body records.Body) {
	p.recording.note(body)
	p.showSideBand(rec, body)
}

// appendHeading appends the columns that start a line about an event, up to the time. It fills in h.TimeOfDay,
// and makes h.Time relative if the options say so.
func (p *printer) appendHeading(b []byte, event int, h scriptline.Heading) []byte {
	if !p.updateLayouts() {
		return b
	}
	return p.recording.appendHeading(b, &p.recording.layouts[event], &h)
}
