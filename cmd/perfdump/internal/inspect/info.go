package inspect

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/internal/text"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// maxScannedSize is the size of the largest file whose records are read for its
// duration, so that the summary of a large one takes no longer.
const maxScannedSize = 4 << 20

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
	_ = set.Get(&version) // it may be missing, and decodeFeatures reports damage

	// No list or map is nil, so that JSON has none that is null.
	info := &Info{
		File:       name,
		Mode:       modeName(layout),
		ByteOrder:  meta.ByteOrder.String(),
		Size:       f.Size(),
		Compressed: isCompressed(set, layout),
		Hostname:   set.Hostname(),
		OSRelease:  set.OSRelease(),
		Arch:       set.Arch(),
		Version:    version.Version,
		Cmdline:    append([]string{}, set.Cmdline()...),
		Events:     describeEvents(meta.Events),
		Features:   map[string]json.RawMessage{},
		set:        set,
	}

	recordsErr := info.findDuration(f)
	featuresErr := info.decodeFeatures()
	return info, errors.Join(recordsErr, featuresErr)
}

func modeName(layout *perfdata.Layout) string {
	switch {
	case layout.Pipe():
		return "pipe"
	case layout.Dir != "":
		return "directory"
	default:
		return "file"
	}
}

func isCompressed(set features.Set, layout *perfdata.Layout) bool {
	if !set.Has(features.IDCompressed) {
		// A perf that was killed has set the feature's bit, but never wrote the feature.
		return layout.Header.Features.Has(uint8(features.IDCompressed))
	}

	// perf stat record writes the feature with no type, and compresses nothing.
	var compression features.Compressed
	_ = set.Get(&compression) // decodeFeatures reports damage
	return compression.Type != 0
}

// eventNames returns the names under which events are printed, which are those that --event takes.
func eventNames(events []header.Event) []string {
	names := make([]string, len(events))
	for i := range events {
		names[i] = events[i].Name
	}
	return text.UniqueNames(names)
}

func describeEvents(events []header.Event) []EventInfo {
	names := eventNames(events)
	infos := make([]EventInfo, len(events))
	for i, e := range events {
		infos[i] = EventInfo{
			Name:      names[i],
			Attr:      e.Attr,
			IDs:       append([]uint64{}, e.IDs...),
			Group:     e.Group,
			GroupName: e.GroupName,
		}
	}
	return infos
}

// decodeFeatures adds each sound feature, and returns the damage of the others.
func (info *Info) decodeFeatures() error {
	var damage []error
	for _, sec := range info.set.Sections() {
		feature, err := info.set.Decode(sec.ID)
		if err != nil {
			damage = append(damage, err)
			continue
		}
		info.Features[sec.ID.String()] = features.AppendJSON(nil, feature)
	}
	return errors.Join(damage...)
}

// findDuration takes the times of the samples from the header, or else from the
// records of a small file. It returns the damage of the file that it came across.
func (info *Info) findDuration(f *perfdata.File) error {
	// With --off-cpu, the last time in the header is a dummy one.
	var times features.SampleTime
	inHeader := info.set.Get(&times) == nil && replay.Time(times.Last) != 0
	if inHeader {
		info.setDuration(times)
	}
	if inHeader || f.Size() > maxScannedSize {
		return errors.Join(f.Faults()...)
	}

	times, err := scanSampleTimes(f)
	info.setDuration(times)
	return err
}

func (info *Info) setDuration(times features.SampleTime) {
	info.Duration = new(uint64)
	if times.Last > times.First {
		*info.Duration = times.Last - times.First
	}
}

// scanSampleTimes returns the least and the greatest time of any sample.
// If none has a time, First is above Last.
func scanSampleTimes(f *perfdata.File) (features.SampleTime, error) {
	r := f.Records(perfdata.FileOrder)
	defer r.Close()

	times := features.SampleTime{First: math.MaxUint64}
	for r.Next() {
		rec := r.Record()
		if rec.Type() != records.TypeSample {
			continue
		}

		field, _ := rec.Time() // it is 0 if the sample has none
		if time := replay.Time(field); time != 0 {
			times.First = min(times.First, time)
			times.Last = max(times.Last, time)
		}
	}
	return times, r.Err()
}

// UnknownBits describes the sample_type bits that samples are decoded without, or returns "".
func UnknownBits(events []header.Event) string {
	for i := range events {
		e := &events[i]
		known := header.SampleArch1 - 1 // every bit below it
		if e.PointerAuth {
			known |= header.SampleArch1
		}
		unknown := e.Attr.SampleType &^ known
		if unknown == 0 {
			continue
		}

		message := fmt.Sprintf(`event %s has unknown sample_type bits %#x; their bytes are kept as "extra"`,
			eventNames(events)[i], uint64(unknown))
		if unknown&header.SampleArch1 != 0 {
			message += "; if bit 25 is arm64 pointer authentication, use --pointer-auth"
		}
		return message
	}
	return ""
}
