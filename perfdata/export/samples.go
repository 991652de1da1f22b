package export

import (
	"cmp"
	"slices"

	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/cancel"
	"github.com/goperfdata/go-perfdata/internal/private"
	"github.com/goperfdata/go-perfdata/perfdata/internal/timeline"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

// unknown stands for a missing name, as it does in perf.
const unknown = "[unknown]"

// Options say what to export. nil is the same as the zero value.
type Options struct {
	// Event keeps only the samples of the event with this name, which may be shortened as for [Select].
	// If it is empty, all are kept.
	Event string
	// Symbolizer finds the names of functions; make it of the same session with [symbolize.New].
	// Without one, frames have only addresses and files.
	Symbolizer *symbolize.Symbolizer
	// Threads keeps the samples of different threads apart in a [Profile], which otherwise
	// knows only the names of threads. In pprof they get the labels pid, tid and comm.
	Threads bool
}

// A source is a session with the options applied. Every format reads from one.
type source struct {
	*session.Session
	opts     Options
	selected *series      // nil if every event is wanted
	watch    cancel.Watch // of the session's context

	sawKernel    bool  // preloadKernel has been called
	namedBatches int   // how many batches of locations nameAll has made
	namingErr    error // what has stopped it

	formats *tracefmt.Data // parsed at the first tracepoint sample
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

// cancelled returns an error if the session's context is done or naming has failed.
// Either leaves an export incomplete.
func (s *source) cancelled() error {
	if s.watch.Look() {
		return s.watch.Err()
	}
	return s.namingErr
}

// eventLabels has the names under which the events of a session are printed.
type eventLabels struct {
	events []header.Event // a list that the session has had
	names  []string
}

// of returns the name of one of the session's present events.
func (l *eventLabels) of(events []header.Event, event int) string {
	// A stream can add or rename events, and the session then has a new list.
	sameList := len(events) == len(l.events) && &events[0] == &l.events[0]
	if !sameList {
		l.names = eventNames(events)
		l.events = events
	}
	return l.names[event]
}

// preloadKernel has the kernel's symbols read while the samples are.
func (s *source) preloadKernel() {
	s.sawKernel = true
	if s.opts.Symbolizer != nil {
		private.Of(s.opts.Symbolizer).PreloadKernel()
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

// hasTracepointData reports whether the raw data of a sample is that of a tracepoint, and its own.
// The members of a group share one record, whose raw data is that of the event that overflowed.
func hasTracepointData(events []header.Event, sample *session.Sample) bool {
	return sample.Event == sample.Record.Event && events[sample.Event].Attr.Type == header.TypeTracepoint
}

// lacksFormats reports whether a sample needs formats, and none have been read.
func (s *source) lacksFormats(sample *session.Sample) bool {
	return s.formats == nil && hasTracepointData(s.Events(), sample)
}

// readFormats parses the formats of tracepoints. It is for the goroutine that reads the session.
func (s *source) readFormats() {
	s.formats, _ = tracefmt.FromFeatures(s.Meta().Features) // the formats before any damage still serve
}

// tracepointFormat returns the format of a sample's raw data, or nil.
func (s *source) tracepointFormat(sample *session.Sample) *tracefmt.Format {
	events := s.Events()
	if !hasTracepointData(events, sample) {
		return nil
	}
	return s.formats.Format(events[sample.Event].Attr.Config)
}

// appendTracepointFields appends the fields of a tracepoint's sample, as [timeline.AppendFields] does.
func (s *source) appendTracepointFields(values []tracefmt.Value, sample *session.Sample) []tracefmt.Value {
	format := s.tracepointFormat(sample)
	if format == nil {
		return values
	}
	return timeline.AppendFields(values, format, sample.Record.Raw)
}
