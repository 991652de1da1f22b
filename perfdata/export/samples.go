package export

import (
	"cmp"
	"slices"

	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/cancel"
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

// A source is a session with the options applied. Every format reads from one.
type source struct {
	*session.Session
	opts     Options
	selected *series      // nil if every event is wanted
	watch    cancel.Watch // of the session's context

	sawKernel bool // preloadKernel has been called

	// names holds the printed name of each of namedEvents, which is a list that the session has had.
	names       []string
	namedEvents []header.Event

	formats *tracefmt.Data   // parsed at the first tracepoint sample
	values  []tracefmt.Value // the buffer that tracepointFields returns
}

func newSource(s *session.Session, opts *Options) (*source, error) {
	src := &source{Session: s, watch: cancel.NewWatch(s.Context(), s.Name())}
	if opts != nil {
		src.opts = *opts
	}

	if src.opts.Event != "" {
		selected, err := selectSeries(s.Events(), src.opts.Event)
		if err != nil {
			return nil, err
		}
		src.selected = &selected
	}
	return src, nil
}

// next advances to the next sample of a wanted event.
func (s *source) next() bool {
	for s.Next() {
		if s.selected == nil || slices.Contains(s.selected.events, s.Sample().Event) {
			return true
		}
	}
	return false
}

// cancelled returns an error if the session's context is done, which leaves an export incomplete.
func (s *source) cancelled() error {
	s.watch.Look()
	return s.watch.Err()
}

// eventName returns the name under which an event is printed.
func (s *source) eventName(event int) string {
	// A stream can add or rename events, and the session then has a new list.
	events := s.Events()
	sameList := len(events) == len(s.namedEvents) && &events[0] == &s.namedEvents[0]
	if !sameList {
		s.names = eventNames(events)
		s.namedEvents = events
	}
	return s.names[event]
}

// preloadKernel has the kernel's symbols read while the samples are.
func (s *source) preloadKernel() {
	s.sawKernel = true
	if s.opts.Symbolizer != nil {
		s.opts.Symbolizer.PreloadKernel()
	}
}

// lookup returns the functions that a frame is in, innermost first. A symbolizer whose context
// is done may miss names, so the result does not count if the watch has an error afterwards.
func (s *source) lookup(f session.Frame) []symbolize.Location {
	if s.opts.Symbolizer == nil {
		return nil
	}
	if s.watch.Look() {
		return nil
	}

	locations := s.opts.Symbolizer.Lookup(f)
	s.watch.Look()
	return locations
}

// symbolName returns the function of the symbol table among the results of a
// lookup. That is the outermost one, into which the others were inlined.
func symbolName(locations []symbolize.Location) string {
	if len(locations) == 0 {
		return unknown
	}
	return locations[len(locations)-1].Function
}

// dsoName returns the name of the file that a frame is in.
func dsoName(f session.Frame) string {
	return cmp.Or(f.ObjectName(), unknown)
}

// tracepointFields returns the fields of a tracepoint's sample, as far as its raw
// data has them, without those that all tracepoints share. The next call overwrites them.
func (s *source) tracepointFields(sample *session.Sample) []tracefmt.Value {
	// The members of a group share one record, whose raw data is that of the event that overflowed.
	ownsRecord := sample.Event == sample.Record.Event
	attr := &s.Events()[sample.Record.Event].Attr
	if attr.Type != header.TypeTracepoint || !ownsRecord {
		return nil
	}

	if s.formats == nil {
		s.formats, _ = tracefmt.FromFeatures(s.Meta().Features) // the formats before any damage still serve
	}
	format := s.formats.Format(attr.Config)
	if format == nil {
		return nil
	}

	s.values = s.values[:0]
	for i := range format.Fields {
		value, err := format.Fields[i].Value(sample.Record.Raw)
		if err == nil && !value.Field.Common() {
			s.values = append(s.values, value)
		}
	}
	return s.values
}

const (
	frameCacheBits = 14
	// goldenRatio is 2^64 divided by the golden ratio. The top bits of a product
	// with it spread nearby addresses evenly.
	goldenRatio = 0x9e3779b97f4a7c15
)

// A frameCache remembers a value for the frames that were seen last. A frame can
// only be in the slot that its address hashes to, and replaces what was there.
type frameCache[T any] struct {
	slots [1 << frameCacheBits]struct {
		frame session.Frame
		used  bool
		value T
	}
}

// get returns the place of a frame's value. If that is not cached, the place
// holds another frame's value, and the caller must overwrite it.
func (c *frameCache[T]) get(f session.Frame) (value *T, cached bool) {
	slot := &c.slots[(f.Address*goldenRatio)>>(64-frameCacheBits)]
	if slot.used && slot.frame == f {
		return &slot.value, true
	}

	slot.frame = f
	slot.used = true
	return &slot.value, false
}
