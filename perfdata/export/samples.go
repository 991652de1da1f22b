package export

import (
	"cmp"
	"slices"

	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

// unknown stands for a missing name, as it does in perf.
const unknown = "[unknown]"

// Options say what to export. nil is the same as the zero value.
type Options struct {
	// Event keeps only the samples of one event; see [Select].
	Event string
	// Symbolizer names the frames. Without one, they have only addresses and files.
	Symbolizer *symbolize.Symbolizer
	// Threads keeps the samples of different threads apart in a [Profile].
	// In pprof they get the labels pid, tid and comm.
	Threads bool
}

// A source is a session with the options applied.
type source struct {
	*session.Session
	opts    Options
	only    *series
	formats *tracefmt.Data
	values  []tracefmt.Value
}

func newSource(s *session.Session, opts *Options) (*source, error) {
	src := &source{Session: s, opts: *cmp.Or(opts, &Options{})}
	if src.opts.Event == "" {
		return src, nil
	}
	only, err := selectSeries(s.Events(), src.opts.Event)
	src.only = &only
	return src, err
}

func (s *source) next() bool {
	for s.Next() {
		if s.only == nil || slices.Contains(s.only.events, s.Sample().Event) {
			return true
		}
	}
	return false
}

func (s *source) lookup(f session.Frame) []symbolize.Location {
	if s.opts.Symbolizer == nil {
		return nil
	}
	return s.opts.Symbolizer.Lookup(f)
}

// names returns the function and the file that a frame is in.
func (s *source) names(f session.Frame) (symbol, dso string) {
	symbol, dso = unknown, cmp.Or(f.ObjectName(), unknown)
	if l := s.lookup(f); len(l) > 0 {
		symbol = l[len(l)-1].Function
	}
	return symbol, dso
}

// fields returns a tracepoint sample's own fields, as far as its raw data has them. The next call overwrites them.
func (s *source) fields(sample *session.Sample) []tracefmt.Value {
	attr := &s.Events()[sample.Record.Event].Attr
	if attr.Type != header.TypeTracepoint || sample.Event != sample.Record.Event {
		return nil
	}
	if s.formats == nil {
		s.formats, _ = tracefmt.FromFeatures(s.Meta().Features) // the formats before any damage still serve
	}
	s.values = s.values[:0]
	if format := s.formats.Format(attr.Config); format != nil {
		for i := range format.Fields {
			if v, err := format.Fields[i].Value(sample.Record.Raw); err == nil && !v.Field.Common() {
				s.values = append(s.values, v)
			}
		}
	}
	return s.values
}

// A frameCache remembers something for the frames seen last. A frame has one slot, so it needs no eviction.
type frameCache[T any] struct {
	slots [1 << 14]struct {
		frame session.Frame
		used  bool
		value T
	}
}

// get returns the frame's slot. Unless ok, the caller must fill it.
func (c *frameCache[T]) get(f session.Frame) (value *T, ok bool) {
	slot := &c.slots[f.Address*0x9e3779b97f4a7c15>>50]
	if slot.used && slot.frame == f {
		return &slot.value, true
	}
	slot.frame, slot.used = f, true
	return &slot.value, false
}
