package export

import (
	"compress/gzip"
	"context"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/pprof/profile"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/cancel"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

// valuesPerSeries is the number of values that a pprof sample has for each
// series: a count of samples, and then their period.
const valuesPerSeries = 2

// WritePprof writes [Profile.Pprof] as the gzipped protocol buffer that pprof reads.
// After an error the gzip stream has no end, so pprof refuses it.
func (p *Profile) WritePprof(w io.Writer) error {
	watch := p.newWatch()
	converted := p.toPprof(watch)
	if watch.Look() {
		return watch.Err()
	}

	z, err := gzip.NewWriterLevel(w, gzip.BestSpeed)
	if err != nil {
		return err
	}
	if err := converted.WriteUncompressed(watch.Writer(z)); err != nil {
		return err
	}
	return z.Close()
}

// Pprof returns the profile as pprof's own type. It has the names in it, so pprof needs no binaries to read it.
//
// Each event has two values: a number of samples and, under the event's name,
// the sum of their periods. The first is "samples" for the first event, which
// is what go build -pgo reads, and the name with "_samples" for the others.
func (p *Profile) Pprof() *profile.Profile {
	// Without an error to return, it must not stop early.
	never := cancel.NewWatch(context.Background(), "")
	return p.toPprof(&never)
}

// toPprof is Pprof, but returns nil if the watch stops it.
func (p *Profile) toPprof(watch *cancel.Watch) *profile.Profile {
	out := &profile.Profile{TimeNanos: p.start, DurationNanos: p.duration}
	if args := p.meta.Features.Cmdline(); len(args) > 0 {
		out.Comments = []string{utf8Only(strings.Join(args, " "))}
	}

	b := pprofBuilder{
		out:       out,
		mappings:  map[session.Map]*profile.Mapping{},
		functions: map[functionKey]*profile.Function{},
	}
	for _, s := range p.series {
		b.addSampleTypes(utf8Only(s.name), s.unit, p.attr(s))
	}
	for i := range p.locations {
		if watch.Step() {
			return nil
		}
		b.addLocation(&p.locations[i])
	}
	b.numberMappings()
	for _, e := range p.entries {
		if watch.Step() {
			return nil
		}
		b.addSample(e, p.threads)
	}
	return out
}

// A pprofBuilder fills a pprof profile. Series and locations are added in the
// order of the Profile, so that the indexes in its entries hold here too.
// Mappings and functions are added when a location first needs them.
type pprofBuilder struct {
	out       *profile.Profile
	mappings  map[session.Map]*profile.Mapping
	functions map[functionKey]*profile.Function
	program   *profile.Mapping // the first mapping of a program, or nil
}

// A functionKey is what pprof knows of a function.
type functionKey struct {
	name, linkage, file string
	startLine           int
}

// addSampleTypes adds the values of the next series. The first is pprof's default.
func (b *pprofBuilder) addSampleTypes(name, unit string, attr *header.Attr) {
	count := &profile.ValueType{Type: name + "_samples", Unit: unitCount}
	period := &profile.ValueType{Type: name, Unit: unit}

	if len(b.out.SampleType) == 0 {
		count.Type = "samples"
		b.out.DefaultSampleType = name
		b.out.PeriodType = &profile.ValueType{Type: name, Unit: unit}
		b.out.Period = nominalPeriod(attr, unit)
	}
	b.out.SampleType = append(b.out.SampleType, count, period)
}

// nominalPeriod returns the period that an event was set to, or 0 if it has none.
// A frequency implies a period only for a clock.
func nominalPeriod(attr *header.Attr, unit string) int64 {
	if attr.Flags&header.FlagFreq == 0 {
		return int64(attr.SamplePeriod)
	}

	hertz := attr.SamplePeriod
	if unit == unitNanoseconds && hertz != 0 {
		return int64(uint64(time.Second) / hertz)
	}
	return 0
}

func (b *pprofBuilder) addLocation(l *location) {
	loc := &profile.Location{ID: uint64(len(b.out.Location) + 1), Address: l.Address}
	b.out.Location = append(b.out.Location, loc)
	for _, line := range l.lines {
		loc.Line = append(loc.Line, profile.Line{Function: b.function(line), Line: int64(line.Line)})
	}
	if l.Map == nil {
		return
	}

	if l.Return && l.Address > l.Map.Start {
		loc.Address-- // pprof wants an address in the call
	}

	mapping := b.mapping(l.Map)
	loc.Mapping = mapping
	for _, line := range l.lines {
		// These tell pprof what it need not look for in the binary.
		mapping.HasFunctions = true
		if line.File != "" {
			mapping.HasFilenames = true
			mapping.HasLineNumbers = true
			mapping.HasInlineFrames = true
		}
	}
}

func (b *pprofBuilder) mapping(m *session.Map) *profile.Mapping {
	if known := b.mappings[*m]; known != nil {
		return known
	}

	mapping := &profile.Mapping{
		Start:   m.Start,
		Limit:   m.End,
		Offset:  m.Offset,
		File:    utf8Only(m.Object.Name + m.Object.RefSymbol),
		BuildID: m.Object.BuildID,
	}
	if m.Object.RefSymbol != "" {
		// pprof relocates a kernel by the symbol that ends its name, and by that symbol's address.
		mapping.Offset = m.Object.RefAddress
	}

	if b.program == nil && isProgram(m.Object) {
		b.program = mapping
	}
	b.mappings[*m] = mapping
	b.out.Mapping = append(b.out.Mapping, mapping)
	return mapping
}

func (b *pprofBuilder) function(l symbolize.Location) *profile.Function {
	key := functionKey{name: l.Function, linkage: l.Linkage, file: l.File, startLine: l.StartLine}
	if known := b.functions[key]; known != nil {
		return known
	}

	f := &profile.Function{
		ID:         uint64(len(b.out.Function) + 1),
		Name:       utf8Only(l.Function),
		SystemName: utf8Only(l.Linkage),
		Filename:   utf8Only(l.File),
		StartLine:  int64(l.StartLine),
	}
	b.functions[key] = f
	b.out.Function = append(b.out.Function, f)
	return f
}

// numberMappings gives the mappings their ids. It puts a program first, because
// pprof takes the first mapping for the main binary.
func (b *pprofBuilder) numberMappings() {
	all := b.out.Mapping
	if i := slices.Index(all, b.program); i > 0 {
		all[0], all[i] = all[i], all[0]
	}

	for i, m := range all {
		m.ID = uint64(i + 1)
	}
}

// libraryName matches libc.so, libc.so.6 and "libc.so (deleted)".
var libraryName = regexp.MustCompile(`\.so\b`)

// isProgram reports whether an object is a binary that is no library. Generated code and modules have paths too.
func isProgram(obj *session.Object) bool {
	isBinary := obj.Kind == session.ObjectFile && strings.HasPrefix(obj.Name, "/")
	return isBinary && !libraryName.MatchString(path.Base(obj.Name))
}

func (b *pprofBuilder) addSample(e *entry, withLabels bool) {
	s := &profile.Sample{
		Value:    make([]int64, len(b.out.SampleType)),
		Location: make([]*profile.Location, len(e.stack)),
	}

	values := s.Value[valuesPerSeries*e.series:]
	values[0] = int64(e.samples)
	values[1] = int64(e.period)

	for i, id := range e.stack {
		s.Location[i] = b.out.Location[id]
	}
	if withLabels {
		labelThread(s, e.owner)
	}

	if s.Label == nil && len(e.labels) > 0 {
		s.Label = map[string][]string{}
	}
	for name, value := range e.labels {
		s.Label[utf8Only(name)] = []string{utf8Only(value)}
	}
	b.out.Sample = append(b.out.Sample, s)
}

func labelThread(s *profile.Sample, thread owner) {
	s.Label = map[string][]string{"comm": {utf8Only(thread.comm)}}
	s.NumLabel = map[string][]int64{
		"pid": {int64(thread.pid)},
		"tid": {int64(thread.tid)},
	}

	if thread.pid == 0 || thread.tid == 0 {
		// The encoding loses a zero that has no unit. These are the units that pprof infers for the others.
		s.NumUnit = map[string][]string{"pid": {"pid"}, "tid": {"tid"}}
	}
}
