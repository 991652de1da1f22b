package writer

import (
	"errors"
	"math"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

// facts are what the writer learns from the records, for the features that depend on them.
type facts struct {
	timed      bool // the Meta has sample times, so they must be kept right
	times      features.SampleTime
	auxtrace   []features.AuxtraceEntry
	compressed bool            // compressed records were copied
	announced  bool            // the COMPRESSED feature has gone down the pipe
	buildIDs   map[string]bool // the file names and ids in the Meta, joined by a NUL
	edited     bool            // the records are known not to be those of Options.Like
}

func (f *facts) sample(rec *records.Record) {
	if !f.timed {
		return
	}
	if t, ok := rec.Time(); ok {
		f.times = features.SampleTime{First: min(f.times.First, t), Last: max(f.times.Last, t)}
	}
}

// prepareMeta completes the Meta and brings its features into the output's byte order.
func (w *Writer) prepareMeta() (err error) {
	m := &w.meta
	if w.opts.Zstd > 0 {
		if w.zstd, err = newCompressor(w.opts.Zstd); err != nil {
			return err
		}
	}
	var times features.SampleTime
	w.facts.timed = m.Features.Get(&times) == nil && times != features.SampleTime{}
	w.facts.times.First = math.MaxUint64
	if w.opts.Like == nil {
		if len(m.Events) > 1 && !slices.ContainsFunc(m.Events, func(e header.Event) bool { return len(e.IDs) > 0 }) {
			for i := range m.Events {
				m.Events[i].IDs = []uint64{uint64(i + 1)}
			}
		}
		w.facts.buildIDs = map[string]bool{}
		for _, e := range m.Features.BuildIDs() {
			w.facts.buildIDs[e.Filename+"\x00"+string(e.BuildID)] = true
		}
		m.Features.Delete(features.IDDirFormat)
		if err := w.describeEvents(); err != nil {
			return err
		}
	}
	// Readers tell the word size of a big-endian bitmap by this feature's bit.
	if m.ByteOrder == header.BigEndian && !w.opts.Pipe && !m.Features.Has(features.IDHostname) &&
		(w.opts.Like == nil || w.opts.Like.Header.ByteOrder != m.ByteOrder) {
		err = w.putFeature(&features.Hostname{})
	}
	for _, sec := range m.Features.Sections() {
		if sec.ByteOrder != m.ByteOrder {
			err = errors.Join(err, m.Features.Reencode(sec.ID, m.ByteOrder))
		}
	}
	w.schema = records.NewSchema(m.ByteOrder, m.Events)
	return err
}

func (w *Writer) putFeature(f features.Feature) error {
	w.meta.Features.PutSection(features.Section{ID: f.ID(), ByteOrder: w.meta.ByteOrder})
	return w.meta.Features.Put(f)
}

// describeEvents gives all attrs one size, as perf needs, and derives the features that describe them.
func (w *Writer) describeEvents() error {
	events := w.meta.Events
	size := attrSize(events)
	var desc features.EventDesc
	var groups features.GroupDesc
	for i := range events {
		e := &events[i]
		e.Attr.Size = size
		desc.Events = append(desc.Events, features.EventDescEntry{Attr: e.Attr, Name: e.Name, IDs: e.IDs})
		if e.Name == "" && e.Attr.Type != header.TypeTracepoint {
			desc.Events[i].Name = e.Attr.DefaultName()
		}
		switch {
		case e.Group == 0:
		case i > 0 && events[i-1].Group == e.Group:
			groups.Groups[len(groups.Groups)-1].Members++
		case e.GroupName == "":
			groups.Groups = append(groups.Groups, features.Group{Name: "{anon_group}", Leader: uint32(i), Members: 1})
		default:
			groups.Groups = append(groups.Groups, features.Group{Name: e.GroupName, Leader: uint32(i), Members: 1})
		}
	}
	w.meta.Features.Delete(features.IDEventDesc)
	w.meta.Features.Delete(features.IDGroupDesc)
	var err error
	if len(events) > 0 {
		err = w.putFeature(&desc)
	}
	if len(groups.Groups) > 0 {
		err = errors.Join(err, w.putFeature(&groups))
	}
	return err
}

// attrSize returns the size that holds every attr.
func attrSize(events []header.Event) uint32 {
	size := header.Attr{}.MinSize()
	for i := range events {
		if a := &events[i].Attr; a.Size != 0 {
			size = max(size, a.Size)
		} else {
			size = max(size, a.MinSize())
		}
	}
	return size
}

// deriveFeatures updates the features of a file that depend on its records.
func (w *Writer) deriveFeatures() error {
	set, f := &w.meta.Features, &w.facts
	var errs []error
	if c := w.compression(); c != nil {
		errs = append(errs, w.putFeature(c))
	} else {
		set.Delete(features.IDCompressed)
	}
	if len(f.auxtrace) > 0 || set.Has(features.IDAuxtrace) {
		errs = append(errs, w.putFeature(&features.Auxtrace{Entries: f.auxtrace}))
	}
	if f.timed && !f.compressed {
		errs = append(errs, w.putFeature(&features.SampleTime{First: min(f.times.First, f.times.Last), Last: f.times.Last}))
	}
	return errors.Join(errs...)
}
