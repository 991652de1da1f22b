package writer

import (
	"errors"
	"math"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

// recordFacts are what the writer learns from the records, for the features that depend on them.
type recordFacts struct {
	trackTimes       bool                // the Meta has sample times, so they must be kept right
	times            features.SampleTime // First is above Last until a sample has a time
	auxtrace         []features.AuxtraceEntry
	copiedCompressed bool // compressed records were passed on, so their samples were not seen
	edited           bool // the records are known not to be those of Options.Like
}

func (f *recordFacts) noteSample(rec *records.Record) {
	if !f.trackTimes {
		return
	}
	if t, ok := rec.Time(); ok {
		f.times.First = min(f.times.First, t)
		f.times.Last = max(f.times.Last, t)
	}
}

// sampleTimes returns the times of the first and last sample, which are 0 if there was none.
func (f *recordFacts) sampleTimes() *features.SampleTime {
	if f.times.First > f.times.Last {
		return &features.SampleTime{}
	}
	return &f.times
}

// prepareMeta completes the Meta and brings its features into the output's byte order.
func (w *Writer) prepareMeta() error {
	meta := &w.meta
	var times features.SampleTime
	w.facts.trackTimes = meta.Features.Get(&times) == nil && times != features.SampleTime{}
	w.facts.times.First = math.MaxUint64

	if err := w.arrangement.completeMeta(); err != nil {
		return err
	}

	// Readers tell the word size of a big-endian bitmap by the bit of HOSTNAME.
	newBigBitmap := meta.ByteOrder == header.BigEndian && !w.opts.Pipe && !w.arrangement.keepsBitmap()
	if newBigBitmap && !meta.Features.Has(features.IDHostname) {
		if err := w.putFeature(&features.Hostname{}); err != nil {
			return err
		}
	}

	var errs []error
	for _, sec := range meta.Features.Sections() {
		if sec.ByteOrder != meta.ByteOrder {
			errs = append(errs, meta.Features.Reencode(sec.ID, meta.ByteOrder))
		}
	}
	w.compileSchema()
	return errors.Join(errs...)
}

// compileSchema must follow each change of the events or their ids.
func (w *Writer) compileSchema() { w.schema = records.NewSchema(w.meta.ByteOrder, w.meta.Events) }

// putFeature stores f in the Meta. The empty section makes Put use the output's byte order.
func (w *Writer) putFeature(f features.Feature) error {
	w.meta.Features.PutSection(features.Section{ID: f.ID(), ByteOrder: w.meta.ByteOrder})
	return w.meta.Features.Put(f)
}

// describeEvents gives all attrs one size, as perf needs, and derives the features that describe them.
func (w *Writer) describeEvents() error {
	events := w.meta.Events
	size := attrSize(events)
	for i := range events {
		events[i].Attr.Size = size
	}

	w.meta.Features.Delete(features.IDEventDesc)
	w.meta.Features.Delete(features.IDGroupDesc)
	if len(events) == 0 {
		return nil
	}
	if err := w.putFeature(eventDesc(events)); err != nil {
		return err
	}
	if groups := groupsOf(events); len(groups) > 0 {
		return w.putFeature(&features.GroupDesc{Groups: groups})
	}
	return nil
}

// eventDesc lists the events. A tracepoint without a name gets none, as readers find it in the tracing data.
func eventDesc(events []header.Event) *features.EventDesc {
	var desc features.EventDesc
	for i := range events {
		e := &events[i]
		name := e.Name
		if name == "" && e.Attr.Type != header.TypeTracepoint {
			name = e.Attr.DefaultName()
		}
		desc.Events = append(desc.Events, features.EventDescEntry{Attr: e.Attr, Name: name, IDs: e.IDs})
	}
	return &desc
}

// anonymousGroup is what perf calls a group without a name.
const anonymousGroup = "{anon_group}"

// groupsOf returns a group for each run of neighbouring events with the same Group.
func groupsOf(events []header.Event) []features.Group {
	var groups []features.Group
	for i := range events {
		e := &events[i]
		if e.Group == 0 {
			continue
		}
		if i > 0 && events[i-1].Group == e.Group {
			groups[len(groups)-1].Members++
			continue
		}

		name := e.GroupName
		if name == "" {
			name = anonymousGroup
		}
		groups = append(groups, features.Group{Name: name, Leader: uint32(i), Members: 1})
	}
	return groups
}

// attrSize returns the size that holds every attr.
func attrSize(events []header.Event) uint32 {
	size := header.Attr{}.MinSize()
	for i := range events {
		attr := &events[i].Attr
		needed := attr.Size
		if needed == 0 {
			needed = attr.MinSize()
		}
		size = max(size, needed)
	}
	return size
}

// deriveFeatures updates the features of a file that depend on its records.
func (w *Writer) deriveFeatures() error {
	var derived []features.Feature
	if compression := w.compressionFeature(); compression != nil {
		derived = append(derived, compression)
	} else {
		w.meta.Features.Delete(features.IDCompressed)
	}
	if len(w.facts.auxtrace) > 0 || w.meta.Features.Has(features.IDAuxtrace) {
		derived = append(derived, &features.Auxtrace{Entries: w.facts.auxtrace})
	}
	if w.facts.trackTimes && !w.facts.copiedCompressed {
		derived = append(derived, w.facts.sampleTimes())
	}

	for _, f := range derived {
		if err := w.putFeature(f); err != nil {
			return err
		}
	}
	return nil
}
