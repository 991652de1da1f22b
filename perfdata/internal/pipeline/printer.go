package pipeline

import (
	"bufio"
	"io"
	"os"

	"github.com/goperfdata/go-perfdata/internal/cancel"
	"github.com/goperfdata/go-perfdata/internal/ordered"
	"github.com/goperfdata/go-perfdata/internal/private"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

// A Formatter makes the text of samples. Each core has its own, so it may keep buffers and caches,
// but the text must not depend on which samples it has seen.
//
// It runs while the session reads on. Of the session, it may call Events, which stays as it was for
// its sample, and nothing else. [Sample.Events] is the same list, and faster: the session's memory
// is in the cache of the core that reads. What else a Formatter reads may change only after [Printer.Flush].
type Formatter interface {
	AppendSample(b []byte, s *Sample) []byte
}

// A Format describes a way to print samples.
type Format struct {
	Parts   Parts
	Symbols *symbolize.Symbolizer // may be nil
	// NewFormatter is called on the goroutine that reads the session.
	NewFormatter func(*Names) Formatter
}

// maxInserted is how many bytes of text between samples fill a batch.
const maxInserted = 64 << 10

// A Printer prints the samples of a session in order, and formats them on all cores. Its methods and
// its writes run on the goroutine that reads the session, and each Write has the text of one sample.
// There are two exceptions. A [bufio.Writer] gets many samples at once, which saves it a copy.
// So does an [os.File], and from another goroutine, which is safe for that type.
//
// If the session may not be read ahead, as for a live stream, each sample is written at once.
type Printer struct {
	session *session.Session
	out     io.Writer
	format  Format
	watch   cancel.Watch

	work    *ordered.Pipeline[textBatch] // nil if samples are written at once
	batch   *textBatch                   // the one being filled
	batches int                          // how many were submitted

	background *backgroundWriter // nil unless batches go to an os.File

	// For samples that are written at once.
	formatter Formatter
	sample    Sample
	line      []byte

	err error
}

// A textBatch is some samples and the text between them, and then all of that as text.
type textBatch struct {
	number   int
	samples  Samples
	inserted []byte
	inserts  []insert

	text []byte
	ends []int // of each sample and each insert in text

	_ [128]byte // keeps the cores that fill and convert neighbours out of each other's cache lines
}

// An insert is text that comes before a sample of its batch, or after the last.
type insert struct {
	before int // the index of that sample
	end    int // in the batch's inserted
}

// Print calls read, which goes through s and hands what it wants printed to the Printer. Print returns the
// first error of w or of the session's context, when all is written and every goroutine has ended.
// If read panics, as for SIGBUS in the recording, what it has handed over is still written.
func Print(w io.Writer, s *session.Session, format Format, read func(*Printer)) (err error) {
	p := &Printer{session: s, out: w, format: format, watch: cancel.NewWatch(s.Context(), s.Name())}

	if private.Of(s).ReadAhead(p.Flush) {
		p.work = ordered.New(p.newConverter, p.write)
		p.batch = p.work.Batch()
		defer p.work.Close()

		if file, ok := w.(*os.File); ok {
			p.background = newBackgroundWriter(file)
			defer func() {
				writeErr := p.background.close()
				if err == nil {
					err = writeErr
				}
			}()
		}
	} else {
		p.formatter = format.NewFormatter(NewNames(s.Context(), format.Symbols))
	}
	defer private.Of(s).ReadAhead(nil)

	defer func() {
		p.Flush()
		if p.err == nil && p.watch.Look() {
			p.err = p.watch.Err()
		}
		err = p.err
	}()
	read(p)
	return nil
}

// Err returns the error that has ended the output, if one has. There is then no use in reading on.
func (p *Printer) Err() error { return p.err }

// Sample prints the session's current sample, or a changed copy of it.
func (p *Printer) Sample(s *session.Sample) {
	if p.err != nil {
		return
	}

	if p.work == nil {
		p.sample.set(p.session, s)
		p.line = p.formatter.AppendSample(p.line[:0], &p.sample)
		p.err = p.writeOnce(p.line)
		return
	}

	p.batch.samples.Add(p.session, s, p.format.Parts)
	if p.batch.samples.Full() {
		p.submit()
	}
}

// Text prints a copy of text after all that was handed over so far.
func (p *Printer) Text(text []byte) {
	if p.err != nil || len(text) == 0 {
		return
	}
	if p.work == nil {
		p.err = p.writeOnce(text)
		return
	}

	b := p.batch
	b.inserted = append(b.inserted, text...)
	b.inserts = append(b.inserts, insert{before: b.samples.Len(), end: len(b.inserted)})
	if len(b.inserted) >= maxInserted {
		p.submit()
	}
}

// Flush writes all that was handed over, or queues it for a file. No formatter runs from then until the next sample is.
func (p *Printer) Flush() {
	if p.work == nil || p.err != nil {
		return
	}

	if p.batch.samples.Len() > 0 || len(p.batch.inserts) > 0 {
		p.submit()
	}
	p.work.Flush()
	p.err = p.work.Err()
}

func (p *Printer) submit() {
	p.batch.number = p.batches
	p.batches++
	p.work.Submit()

	p.err = p.work.Err()
	p.batch = p.work.Batch()
}

func (p *Printer) newConverter() func(*textBatch) {
	names := NewNames(p.session.Context(), p.format.Symbols)
	formatter := p.format.NewFormatter(names)

	return func(b *textBatch) {
		names.StartBatch(b.number)
		b.convert(formatter)
	}
}

func (b *textBatch) convert(formatter Formatter) {
	b.text = b.text[:0]
	b.ends = b.ends[:0]

	nextSample := 0
	insertStart := 0
	for _, in := range b.inserts {
		b.appendSamples(formatter, nextSample, in.before)
		nextSample = in.before

		b.text = append(b.text, b.inserted[insertStart:in.end]...)
		b.ends = append(b.ends, len(b.text))
		insertStart = in.end
	}
	b.appendSamples(formatter, nextSample, b.samples.Len())
}

func (b *textBatch) appendSamples(formatter Formatter, from, to int) {
	for i := from; i < to; i++ {
		b.text = formatter.AppendSample(b.text, b.samples.At(i))
		b.ends = append(b.ends, len(b.text))
	}
}

// write delivers a batch, and empties it for the next use.
func (p *Printer) write(b *textBatch) error {
	b.samples.Reset()
	b.inserted = b.inserted[:0]
	b.inserts = b.inserts[:0]

	if p.background != nil {
		return p.writeInBackground(b)
	}
	if buffered, ok := p.out.(*bufio.Writer); ok {
		// Only an empty buffer hands a long text on without a copy.
		if len(b.text) > buffered.Size() {
			_ = buffered.Flush() // the write reports it
		}
		return p.writeOnce(b.text)
	}

	start := 0
	for _, end := range b.ends {
		if err := p.writeOnce(b.text[start:end]); err != nil {
			return err
		}
		start = end
	}
	return nil
}

// writeInBackground gives the text of a batch away, unless the context is done.
func (p *Printer) writeInBackground(b *textBatch) error {
	if p.watch.Look() {
		return p.watch.Err()
	}

	buffer, err := p.background.exchange(b.text)
	b.text = buffer
	return err
}

// writeOnce writes nothing if the context is done, since the text may then lack names.
func (p *Printer) writeOnce(text []byte) error {
	if p.watch.Look() || len(text) == 0 {
		return p.watch.Err()
	}
	_, err := p.out.Write(text)
	return err
}
