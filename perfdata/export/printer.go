package export

import (
	"io"

	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata/internal/pipeline"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records/ibs"
	"github.com/goperfdata/go-perfdata/records/spe"
)

// A printer is what the formatters of text and JSON have in common. Each core has its own. It appends to
// buffers that it reuses, and keeps the text of recent frames, so that a typical sample allocates nothing.
type printer struct {
	source *source // shared, and only read
	names  *pipeline.Names
	labels eventLabels

	starts startTexts
	stacks *pipeline.StackText

	values    []tracefmt.Value
	details   []detail
	ibsFields []ibs.Field
}

// printSamples prints the wanted samples of a session. parts are those that the formatters read.
func printSamples(
	w io.Writer, s *session.Session, opts *Options, parts pipeline.Parts, newFormatter func(*printer) pipeline.Formatter,
) error {
	src, err := newSource(s, opts)
	if err != nil {
		return err
	}

	format := pipeline.Format{
		Parts:   parts,
		Symbols: src.opts.Symbolizer,
		NewFormatter: func(names *pipeline.Names) pipeline.Formatter {
			return newFormatter(&printer{source: src, names: names})
		},
	}
	return pipeline.Print(w, s, format, func(out *pipeline.Printer) {
		for out.Err() == nil && src.next() {
			if src.lacksFormats(s.Sample()) {
				out.Flush()
				src.readFormats()
			}
			out.Sample(s.Sample())
		}
	})
}

func (p *printer) eventName(s *pipeline.Sample) string {
	return p.labels.of(s.Events, s.Event)
}

// A sampleStart is what the text of a sample starts with. Few samples differ in it from all that came before.
type sampleStart struct {
	event, comm   string
	pid, tid, cpu int32
	stacked       bool // as in scriptline.Layout
}

// startTexts remembers the texts of recent starts. A start can only be in one slot, and replaces what was there.
type startTexts [256]struct {
	start sampleStart
	text  []byte
}

// get returns the place of the text of a sample's start. If that is empty, the caller must append the text to it.
func (t *startTexts) get(start *sampleStart, event int) *[]byte {
	const spread = 17 // keeps neighbouring threads, CPUs and events apart

	hash := (uint(start.tid)*spread+uint(start.cpu))*spread + uint(event)
	slot := &t[hash%uint(len(t))]
	if slot.start != *start {
		slot.start = *start
		slot.text = slot.text[:0]
	}
	return &slot.text
}

// recordAttr returns the attr that says which fields the record of a sample has.
func (p *printer) recordAttr(s *pipeline.Sample) *header.Attr {
	return &s.Events[s.Record.Event].Attr
}

// tracepointFields returns the fields of a tracepoint's sample. The next call overwrites them.
func (p *printer) tracepointFields(s *pipeline.Sample) []tracefmt.Value {
	if !hasTracepointData(s.Events, &s.Sample) {
		return nil
	}
	p.values = p.source.appendTracepointFields(p.values[:0], &s.Sample)
	return p.values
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
func (p *printer) detailsOf(s *pipeline.Sample) []detail {
	p.details = p.details[:0]
	access := s.Access()
	p.addNumber("addr", detailAddress, access.Addr)
	p.addNumber("phys_addr", detailAddress, access.PhysAddr)

	weight := uint64(access.Weight)
	if p.recordAttr(s).SampleType&header.SampleWeightStruct != 0 {
		// The upper half holds two other latencies.
		weight = uint64(uint32(weight))
	}
	p.addNumber("weight", detailNumber, weight)

	if s.Leak != 0 {
		p.addWords("kernel_leak", s.Leak.String())
	}
	if s.SPE != nil {
		p.addSPEDetails(s.SPE, s.SPESource)
	}
	return p.details
}

// ibsDetailsOf returns the values of an IBS sample, with or without those that are zero.
// It overwrites the result of detailsOf, and the other way round.
func (p *printer) ibsDetailsOf(s *pipeline.Sample, withZeros bool) []detail {
	switch {
	case s.IBSOp != nil:
		p.ibsFields = s.IBSOp.AppendFields(p.ibsFields[:0])
	case s.IBSFetch != nil:
		p.ibsFields = s.IBSFetch.AppendFields(p.ibsFields[:0])
	default:
		return nil
	}

	p.details = p.details[:0]
	for _, field := range p.ibsFields {
		kind := detailNumber
		if field.Address {
			kind = detailAddress
		}
		if withZeros || field.Value != 0 {
			p.details = append(p.details, detail{name: field.Name, kind: kind, number: field.Value})
		}
	}
	return p.details
}

func (p *printer) addSPEDetails(r *spe.Record, source string) {
	p.addWords("op", r.Op.String())
	p.addWords("events", r.Events.String())
	p.addNumber("issue_latency", detailNumber, uint64(r.IssueLatency))
	p.addNumber("translation_latency", detailNumber, uint64(r.TranslationLatency))
	p.addWords("data_source", source)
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
