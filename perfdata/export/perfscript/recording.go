package perfscript

import (
	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/private"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata/internal/pipeline"
	line "github.com/goperfdata/go-perfdata/perfdata/internal/scriptline"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/arch"
)

// defaultMaxStack is perf's, and the default of kernel.perf_event_max_stack.
const defaultMaxStack = 127

// A recording has what a line depends on besides its own record.
type recording struct {
	session *session.Session
	opts    *Options
	request *fieldRequest
	pipe    bool

	// These change only when a stream adds or renames events.
	events    []header.Event
	layouts   []eventLayout // by event
	features  features.Set
	clock     features.ClockData
	formats   *tracefmt.Data // nil unless a tracepoint has the field trace
	arch      arch.Arch
	registers [maskBits]string

	pipeNames    pipeNames
	namesChanged bool // since the layouts were made

	// These follow the records and lines so far, so the fields that use them are printed in order.
	cgroups      map[uint64]string               // paths by id
	guests       map[uint64]records.IDIndexGuest // by sample id
	firstTime    uint64                          // for --reltime; 0 before a line has had a time
	dataSrcWidth int                             // that of the longest data source
	files        mappedFiles
}

// newRecording fails if the fields are not valid, or not in the events that the session has so far.
func newRecording(s *session.Session, opts *Options) (*recording, error) {
	request, err := parseFields(opts.Fields)
	if err != nil {
		return nil, err
	}

	r := &recording{
		session:   s,
		opts:      opts,
		request:   request,
		pipeNames: pipeNames{updated: map[uint64]bool{}},
		cgroups:   map[uint64]string{},
		guests:    map[uint64]records.IDIndexGuest{},
	}
	if layout, err := private.Of(s).Layout(); err == nil {
		r.pipe = layout.Pipe()
	}
	return r, r.refresh()
}

// outdated reports whether the events or their names are not those that the layouts are for.
func (r *recording) outdated() bool {
	events := r.session.Events()
	if r.namesChanged || len(events) != len(r.events) {
		return true
	}

	// The session makes a new list whenever it changes an event.
	return len(events) > 0 && &events[0] != &r.events[0]
}

// withPerfNames returns events under the names that perf prints for them.
func (r *recording) withPerfNames(events []header.Event) []header.Event {
	if !r.pipe {
		return events
	}
	return r.pipeNames.renamed(events)
}

// refresh makes the layouts for the session's present events.
func (r *recording) refresh() error {
	meta := r.session.Meta()
	events := r.session.Events()
	r.features = meta.Features
	r.arch = session.Arch(meta)
	r.registers = registerNames(r.arch)
	_ = r.features.Get(&r.clock) // the layouts demand it where it is needed

	l := layouter{
		opts:     r.opts,
		request:  *r.request,
		features: r.features,
		events:   events,
		named:    r.withPerfNames(events),
		pipe:     r.pipe,
	}
	layouts, err := l.layouts()
	if err != nil {
		return err
	}
	r.events = events
	r.layouts = layouts
	r.namesChanged = false

	if r.prints(func(l *eventLayout) bool { return l.Fields.Has(line.Trace) }) {
		r.formats, _ = tracefmt.FromFeatures(r.features) // the formats before any damage still serve
	}
	return nil
}

// prints reports whether some event has a layout that passes a test. Events that are yet to come may.
func (r *recording) prints(test func(*eventLayout) bool) bool {
	for i := range r.layouts {
		if test(&r.layouts[i]) {
			return true
		}
	}
	return len(r.layouts) == 0
}

// parts returns what the formatters read of a sample's record.
func (r *recording) parts() pipeline.Parts {
	parts := pipeline.Raw | pipeline.Branches
	for _, kind := range r.request.kinds {
		if kind.fields.Has(line.IRegs | line.URegs) {
			parts |= pipeline.Registers
		}
	}

	// The stored callchain and the registers tell which frames were unwound.
	if r.pipe || r.prints(func(l *eventLayout) bool { return l.attr.SampleType&header.SampleRegsUser != 0 }) {
		parts |= pipeline.StoredCallchain | pipeline.Registers
	}
	return parts
}

// dependsOnOrder reports whether the text of a sample uses what the records and lines before it have left in r.
func (r *recording) dependsOnOrder(s *session.Sample) bool {
	const stateful = line.Cgroup | line.MachinePID | line.VCPU | line.DataSrc | line.BrStackOff | line.SrcLine

	return r.opts.RelativeTime || r.layouts[s.Event].Fields.Has(stateful)
}

// note takes what samples refer to from a record that is none.
func (r *recording) note(body records.Body) {
	if r.pipe && r.pipeNames.note(body) {
		r.namesChanged = true
	}

	switch b := body.(type) {
	case *records.Cgroup:
		if _, known := r.cgroups[b.ID]; !known {
			r.cgroups[b.ID] = string(b.Path)
		}
	case *records.IDIndex:
		for i, guest := range b.Guests[:min(len(b.Guests), len(b.Entries))] {
			if guest.MachinePID > 0 {
				r.guests[b.Entries[i].ID] = guest
			}
		}
	}
}

// shows reports whether a sample has a line, unless it is of a hidden guest.
func (r *recording) shows(s *session.Sample) bool {
	if s.SPE != nil && r.opts.NoITrace {
		return false
	}
	return r.layouts[s.Event].Fields != 0
}

// hidesGuest reports whether a sample is left out for being a guest's. Without its flags
// for guests, perf shows those only in a recording of perf inject --guest-data.
func (r *recording) hidesGuest(s *session.Sample) bool {
	return replay.IsGuestMode(s.Record.Misc) && len(r.guests) == 0
}

// appendHeading appends the columns up to the time, which it makes relative if the options say so.
func (r *recording) appendHeading(b []byte, l *eventLayout, h *line.Heading) []byte {
	if l.Fields.Has(line.TOD) {
		h.TimeOfDay = r.clock.Wall(h.Time).Local()
	}
	if r.opts.RelativeTime && l.Fields.Has(line.Time) {
		if r.firstTime == 0 {
			r.firstTime = h.Time
		}
		h.Time -= r.firstTime
	}

	b = append(b, l.legend...)
	return l.AppendHeading(b, h)
}

func (r *recording) maxStack() int {
	if r.opts.MaxStack == 0 {
		return defaultMaxStack
	}
	return max(r.opts.MaxStack, 0)
}
