package export

import (
	"io"
	"strconv"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records/spe"
)

// A sampleFormat is a way to print samples one by one.
type sampleFormat struct {
	appendSample func(p *printer, b []byte, s *session.Sample) []byte
	// appendFrame is given the result of looking the frame up.
	appendFrame func(b []byte, f session.Frame, locations []symbolize.Location) []byte
}

// A printer prints the samples of a source. It appends to buffers that it reuses,
// and keeps the text of recent frames, so that a typical sample allocates nothing.
type printer struct {
	*source
	format     sampleFormat
	frameTexts frameCache[[]byte]

	stack   []session.Frame
	details []detail
	scratch []byte
}

// printSamples calls w.Write once for each sample.
func printSamples(w io.Writer, s *session.Session, opts *Options, format sampleFormat) error {
	src, err := newSource(s, opts)
	if err != nil {
		return err
	}

	p := &printer{source: src, format: format}
	var line []byte
	for p.next() {
		line = format.appendSample(p, line[:0], s.Sample())
		if err := p.watch.Err(); err != nil {
			return err
		}
		if _, err := w.Write(line); err != nil {
			return err
		}
	}
	return p.cancelled()
}

// appendFrame appends the text of a frame, which it makes only if it is not cached.
func (p *printer) appendFrame(b []byte, f session.Frame) []byte {
	text, cached := p.frameTexts.get(f)
	if !cached {
		p.makeFrameText(text, f)
	}
	return append(b, *text...)
}

// makeFrameText fills a place in frameTexts.
func (p *printer) makeFrameText(text *[]byte, f session.Frame) {
	*text = p.format.appendFrame((*text)[:0], f, p.lookup(f))
}

// A detailKind says how the value of a detail is printed.
type detailKind uint8

const (
	detailAddress detailKind = iota
	detailNumber
	detailWords
)

// A detail is a field that only some samples have.
type detail struct {
	name   string
	kind   detailKind
	number uint64 // of an address or a number
	words  string // plain ASCII
}

// detailsOf returns the details of a sample that are neither zero nor empty.
// The next call overwrites them.
func (p *printer) detailsOf(s *session.Sample) []detail {
	p.details = p.details[:0]
	p.addNumber("addr", detailAddress, s.Record.Addr)
	p.addNumber("phys_addr", detailAddress, s.Record.PhysAddr)

	weight := uint64(s.Record.Weight)
	if p.Events()[s.Record.Event].Attr.SampleType&header.SampleWeightStruct != 0 {
		// The upper half holds two other latencies.
		weight = uint64(uint32(weight))
	}
	p.addNumber("weight", detailNumber, weight)

	if s.Leak != 0 {
		p.addWords("kernel_leak", s.Leak.String())
	}
	if s.SPE != nil {
		p.addSPEDetails(s.SPE)
	}
	return p.details
}

func (p *printer) addSPEDetails(r *spe.Record) {
	p.addWords("op", r.Op.String())
	p.addWords("events", r.Events.String())
	p.addNumber("issue_latency", detailNumber, uint64(r.IssueLatency))
	p.addNumber("translation_latency", detailNumber, uint64(r.TranslationLatency))
	if r.HasSource {
		p.addWords("data_source", p.SPESource())
	}
}

func (p *printer) addNumber(name string, kind detailKind, number uint64) {
	if number != 0 {
		p.details = append(p.details, detail{name: name, kind: kind, number: number})
	}
}

func (p *printer) addWords(name, words string) {
	if words != "" {
		p.details = append(p.details, detail{name: name, kind: detailWords, words: words})
	}
}

// appendHex appends a number with the prefix 0x.
func appendHex(b []byte, v uint64) []byte {
	b = append(b, "0x"...)
	return strconv.AppendUint(b, v, 16)
}
