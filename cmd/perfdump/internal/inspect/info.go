package inspect

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// Info is the summary of a recording.
type Info struct {
	File       string   `json:"file"`
	Mode       string   `json:"mode"`
	ByteOrder  string   `json:"byte_order"`
	Size       int64    `json:"size"`
	Compressed bool     `json:"compressed"`
	Hostname   string   `json:"hostname"`
	OSRelease  string   `json:"os_release"`
	Arch       string   `json:"arch"`
	Version    string   `json:"version"`
	Cmdline    []string `json:"cmdline"`
	// Duration is the time from the first sample to the last, or nil if only reading a large file would tell.
	Duration *uint64                    `json:"duration"`
	Events   []EventInfo                `json:"events"`
	Features map[string]json.RawMessage `json:"features"`

	set features.Set
}

// EventInfo is an event in an Info.
type EventInfo struct {
	Name      string      `json:"name"`
	Attr      header.Attr `json:"attr"`
	IDs       []uint64    `json:"ids"`
	Group     int         `json:"group,omitempty"`
	GroupName string      `json:"group_name,omitempty"`
}

// Summarize reads the header, events and features. The error is damage that the Info does without.
func Summarize(name string, f *perfdata.File, layout *perfdata.Layout) (*Info, error) {
	meta := f.Meta()
	set := meta.Features
	var version features.Version
	var compression features.Compressed
	_, _ = set.Get(&version), set.Get(&compression) // the loop below reports damage
	info := &Info{
		File: name, Mode: "file", ByteOrder: meta.ByteOrder.String(), Size: f.Size(),
		Compressed: compression.Type != 0 || layout.Header.Features.Has(uint8(features.IDCompressed)) && !set.Has(features.IDCompressed),
		Hostname:   set.Hostname(), OSRelease: set.OSRelease(), Arch: set.Arch(), Version: version.Version,
		Cmdline: append([]string{}, set.Cmdline()...), Events: []EventInfo{}, Features: map[string]json.RawMessage{}, set: set,
	}
	if layout.Pipe() {
		info.Mode = "pipe"
	} else if layout.Dir != "" {
		info.Mode = "directory"
	}
	for _, e := range meta.Events {
		info.Events = append(info.Events, EventInfo{e.Name, e.Attr, append([]uint64{}, e.IDs...), e.Group, e.GroupName})
	}
	errs := []error{info.findDuration(f)}
	for _, sec := range set.Sections() {
		feature, err := set.Decode(sec.ID)
		if errs = append(errs, err); err == nil {
			info.Features[sec.ID.String()] = features.AppendJSON(nil, feature)
		}
	}
	return info, errors.Join(errs...)
}

// findDuration reads the samples if the header lacks their times, but only in a
// small file, so that the summary takes no longer for a large one.
func (info *Info) findDuration(f *perfdata.File) error {
	const small = 4 << 20
	var t features.SampleTime
	err := errors.Join(f.Faults()...)
	if info.set.Get(&t) != nil || t.Last == 0 {
		if f.Size() > small {
			return err
		}
		t = features.SampleTime{First: math.MaxUint64}
		r := f.Records(perfdata.FileOrder)
		defer r.Close()
		for r.Next() {
			if ns, ok := r.Record().Time(); ok && r.Record().Type() == records.TypeSample {
				t = features.SampleTime{First: min(t.First, ns), Last: max(t.Last, ns)}
			}
		}
		err = r.Err()
	}
	info.Duration = new(t.Last - min(t.First, t.Last))
	return err
}

// Text returns the summary for a terminal. With all it has every event and feature in full; otherwise it fits a screen.
func (info *Info) Text(all bool) string {
	var p page
	set := info.set
	var (
		cpus  features.NrCPUs
		model features.CPUDesc
		mem   features.TotalMem
	)
	_, _, _ = set.Get(&cpus), set.Get(&model), set.Get(&mem) // each may be missing
	p.row("file", info.File)
	p.row("format", list(info.Mode+" mode", info.ByteOrder+"-endian", when(info.Compressed, "zstd"), byteSize(uint64(info.Size))))
	p.row("recorded by", list(when(info.Version != "", "perf "+info.Version),
		when(set.Has(features.IDSimpleperfMetaInfo), strings.TrimSpace("simpleperf "+set.MetaInfo("simpleperf_version")))))
	p.row("machine", list(info.Hostname, set.MetaInfo("product_props"), info.Arch, when(info.OSRelease != "", "Linux "+info.OSRelease)))
	p.row("hardware", list(model.Desc, when(cpus.Available > 0, fmt.Sprintf("%d of %d CPUs online", cpus.Online, cpus.Available)), when(mem.KiB > 0, byteSize(mem.KiB<<10))))
	command := strings.Join(info.Cmdline, " ")
	if !all && len(command) > 250 {
		command = strings.ToValidUTF8(command[:250], "") + "..."
	}
	p.row("command", command)
	if info.Duration == nil {
		p.row("duration", "not in the header; perfdump stats measures it")
	} else if *info.Duration > 0 {
		p.row("duration", time.Duration(*info.Duration).Round(time.Microsecond).String())
	}
	info.eventsText(&p, all)

	var names []string
	for _, sec := range set.Sections() {
		names = append(names, strings.ToLower(sec.ID.String()))
	}
	p.line("")
	if !all {
		p.row("features", strings.Join(names, " "))
		return p.String()
	}
	for _, sec := range set.Sections() {
		if f, err := set.Decode(sec.ID); err == nil {
			p.line(string(features.AppendText(nil, f)))
		}
	}
	return p.String()
}

func (info *Info) eventsText(p *page, all bool) {
	const detailed, named = 4, 24
	words := func(s fmt.Stringer) string { return strings.ReplaceAll(s.String(), "|", " ") }
	p.line("")
	for i, e := range info.Events {
		if i == detailed && !all {
			var rest []string
			for _, e := range info.Events[i:min(len(info.Events), named)] {
				rest = append(rest, e.Name)
			}
			p.row(fmt.Sprint(len(info.Events)-i, " more"), list(rest...)+when(len(info.Events) > named, ", ...")+" (--all shows them)")
			break
		}
		a := &e.Attr
		rate := fmt.Sprint("every ", a.SamplePeriod)
		if a.Flags&header.FlagFreq != 0 {
			rate = fmt.Sprint(a.SamplePeriod, " Hz")
		}
		leads := i == 0 || info.Events[i-1].Group != e.Group
		p.row(fmt.Sprint("event ", i), list(e.Name, fmt.Sprintf("type %v", a.Type), fmt.Sprintf("config %#x", a.Config), when(a.SamplePeriod != 0, rate),
			when(e.Group != 0, strings.TrimSpace(fmt.Sprintf("%s group %d %s", when(leads, "leads")+when(!leads, "in"), e.Group, e.GroupName)))))
		if all {
			p.row("  attr", a.String())
			p.row("  ids", strings.Trim(fmt.Sprint(e.IDs), "[]"))
			continue
		}
		if i == 0 || a.SampleType != info.Events[i-1].Attr.SampleType || a.ReadFormat != info.Events[i-1].Attr.ReadFormat {
			p.row("  samples", words(a.SampleType)+when(a.SampleType&header.SampleRead != 0, " (read: "+words(a.ReadFormat)+")"))
		}
		p.row("  branches", words(a.BranchSampleType))
		p.row("  flags", strings.TrimSpace(words(a.Flags)+when(a.PreciseIP != 0, fmt.Sprint(" precise_ip=", a.PreciseIP))))
	}
}

// UnknownBits describes the sample_type bits that samples are decoded without, or returns "".
func UnknownBits(events []header.Event) string {
	for i := range events {
		unknown := events[i].Attr.SampleType &^ (header.SampleArch1 - 1)
		if events[i].PointerAuth {
			unknown &^= header.SampleArch1
		}
		if unknown != 0 {
			return fmt.Sprintf("event %s has unknown sample_type bits %#x; their bytes are kept as \"extra\"", events[i].Name, uint64(unknown)) +
				when(unknown&header.SampleArch1 != 0, "; if bit 25 is arm64 pointer authentication, use --pointer-auth")
		}
	}
	return ""
}
