package export

import (
	"compress/gzip"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

// WritePprof writes [Profile.Pprof] as the gzipped protocol buffer that pprof reads.
func (p *Profile) WritePprof(w io.Writer) error {
	z, err := gzip.NewWriterLevel(w, gzip.BestSpeed)
	if err != nil {
		return err
	}
	return errors.Join(p.Pprof().WriteUncompressed(z), z.Close())
}

// Pprof converts the profile. The result needs no binaries to be read.
//
// Each event has two values: a number of samples and, under the event's name,
// the sum of their periods. The first is "samples" for the first event, which
// is what go build -pgo reads, and the name with "_samples" for the others.
func (p *Profile) Pprof() *profile.Profile {
	out := &profile.Profile{DurationNanos: int64(p.last - p.first)}
	if c := clock(p.meta); c != nil && p.first != 0 {
		out.TimeNanos = c.Wall(p.first).UnixNano()
	}
	if args := p.meta.Features.Cmdline(); len(args) > 0 {
		out.Comments = []string{utf8Only(strings.Join(args, " "))}
	}
	p.addSampleTypes(out)
	b := pprofBuilder{out, map[session.Map]*profile.Mapping{}, map[symbolize.Location]*profile.Function{}}
	for i := range p.locations {
		b.addLocation(&p.locations[i])
	}
	b.sortMappings()
	for _, e := range p.entries {
		s := &profile.Sample{Value: make([]int64, len(out.SampleType)), Location: make([]*profile.Location, len(e.stack))}
		s.Value[2*e.series], s.Value[2*e.series+1] = int64(e.samples), int64(e.period)
		for i, id := range e.stack {
			s.Location[i] = out.Location[id]
		}
		if p.threads {
			s.Label = map[string][]string{"comm": {utf8Only(e.comm)}}
			s.NumLabel = map[string][]int64{"pid": {int64(e.pid)}, "tid": {int64(e.tid)}}
			if e.pid == 0 || e.tid == 0 {
				// The encoding loses a zero that has no unit. These are the units that pprof infers for the others.
				s.NumUnit = map[string][]string{"pid": {"pid"}, "tid": {"tid"}}
			}
		}
		out.Sample = append(out.Sample, s)
	}
	return out
}

func (p *Profile) addSampleTypes(out *profile.Profile) {
	for i, s := range p.series {
		name, attr := utf8Only(s.name), p.attr(s)
		count, period := &profile.ValueType{Type: name + "_samples", Unit: "count"}, &profile.ValueType{Type: name, Unit: unit(attr)}
		if out.SampleType = append(out.SampleType, count, period); i > 0 {
			continue
		}
		count.Type, out.DefaultSampleType, out.PeriodType = "samples", name, &profile.ValueType{Type: name, Unit: period.Unit}
		if attr.Flags&header.FlagFreq == 0 {
			out.Period = int64(attr.SamplePeriod)
		} else if period.Unit == "nanoseconds" && attr.SamplePeriod != 0 {
			out.Period = int64(1e9 / attr.SamplePeriod)
		}
	}
}

type pprofBuilder struct {
	out       *profile.Profile
	mappings  map[session.Map]*profile.Mapping
	functions map[symbolize.Location]*profile.Function
}

func (b *pprofBuilder) addLocation(l *location) {
	loc := &profile.Location{ID: uint64(len(b.out.Location) + 1), Address: l.Address}
	b.out.Location = append(b.out.Location, loc)
	if l.Map == nil {
		return
	}
	if l.Return && l.Address > l.Map.Start {
		loc.Address-- // pprof wants an address in the call
	}
	m := b.mappings[*l.Map]
	if obj := l.Map.Object; m == nil {
		m = &profile.Mapping{Start: l.Map.Start, Limit: l.Map.End, Offset: l.Map.Offset, File: utf8Only(obj.Name + obj.RefSymbol), BuildID: obj.BuildID}
		if obj.RefSymbol != "" {
			m.Offset = obj.RefAddress
		}
		b.mappings[*l.Map], b.out.Mapping = m, append(b.out.Mapping, m)
	}
	loc.Mapping = m
	for _, line := range l.lines {
		m.HasFunctions = true
		if line.File != "" {
			m.HasFilenames, m.HasLineNumbers, m.HasInlineFrames = true, true, true
		}
		loc.Line = append(loc.Line, profile.Line{Function: b.function(line), Line: int64(line.Line)})
	}
}

func (b *pprofBuilder) function(l symbolize.Location) *profile.Function {
	l.Line, l.Offset = 0, 0
	f := b.functions[l]
	if f == nil {
		f = &profile.Function{
			ID: uint64(len(b.out.Function) + 1), StartLine: int64(l.StartLine),
			Name: utf8Only(l.Function), SystemName: utf8Only(l.Linkage), Filename: utf8Only(l.File),
		}
		b.functions[l], b.out.Function = f, append(b.out.Function, f)
	}
	return f
}

// sortMappings puts a program first, which pprof takes for the main binary.
func (b *pprofBuilder) sortMappings() {
	all := b.out.Mapping
	if i := slices.IndexFunc(all, func(m *profile.Mapping) bool {
		return strings.HasPrefix(m.File, "/") && !strings.Contains(m.File, ".so") && !strings.Contains(m.File, ".ko")
	}); i > 0 {
		all[0], all[i] = all[i], all[0]
	}
	for i, m := range all {
		m.ID = uint64(i + 1)
	}
}
