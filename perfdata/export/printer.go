package export

import (
	"io"
	"strconv"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records/spe"
)

// A printer formats samples by appending, with the text of each frame made once.
type printer struct {
	*source
	cache   frameCache[[]byte]
	stack   []session.Frame
	scratch []byte
}

func printSamples(w io.Writer, s *session.Session, opts *Options, appendSample func(*printer, []byte, *session.Sample) []byte) error {
	src, err := newSource(s, opts)
	p := &printer{source: src}
	for line := []byte(nil); err == nil && p.next(); _, err = w.Write(line) {
		line = appendSample(p, line[:0], s.Sample())
	}
	return err
}

func (p *printer) appendFrame(b []byte, f session.Frame, format func(*printer, []byte, session.Frame) []byte) []byte {
	text, ok := p.cache.get(f)
	if !ok {
		*text = format(p, (*text)[:0], f)
	}
	return append(b, *text...)
}

// details passes the fields that only some samples have to add. A value that is not a number is plain ASCII.
func (p *printer) details(s *session.Sample, add func(name string, value []byte, number bool)) {
	address := func(name string, v uint64) {
		if v != 0 {
			p.scratch = strconv.AppendUint(append(p.scratch[:0], "0x"...), v, 16)
			add(name, p.scratch, false)
		}
	}
	number := func(name string, v uint64) {
		if v != 0 {
			p.scratch = strconv.AppendUint(p.scratch[:0], v, 10)
			add(name, p.scratch, true)
		}
	}
	text := func(name, v string) {
		if v != "" {
			add(name, append(p.scratch[:0], v...), false)
		}
	}
	address("addr", s.Record.Addr)
	address("phys_addr", s.Record.PhysAddr)
	attr, weight := &p.Events()[s.Record.Event].Attr, uint64(s.Record.Weight)
	if attr.SampleType&header.SampleWeightStruct != 0 {
		weight = uint64(uint32(weight))
	}
	number("weight", weight)
	if s.Leak != 0 {
		text("kernel_leak", s.Leak.String())
	}
	if r := s.SPE; r != nil {
		text("op", r.Op.String())
		text("events", r.Events.String())
		number("issue_latency", uint64(r.IssueLatency))
		number("translation_latency", uint64(r.TranslationLatency))
		if r.HasSource {
			text("data_source", spe.SourceName(r.Source))
		}
	}
}
