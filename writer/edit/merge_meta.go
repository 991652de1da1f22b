package edit

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

// sideBand are the flags that change neither what an event measures nor how its samples look.
const sideBand = header.FlagDisabled | header.FlagMmap | header.FlagComm | header.FlagEnableOnExec | header.FlagTask | header.FlagWatermark |
	header.FlagMmapData | header.FlagSampleIDAll | header.FlagMmap2 | header.FlagCommExec | header.FlagContextSwitch | header.FlagWriteBackward |
	header.FlagNamespaces | header.FlagKsymbol | header.FlagBPFEvent | header.FlagCgroup | header.FlagTextPoke | header.FlagBuildID | header.FlagExcludeGuest

func sameEvent(a, b header.Event) bool {
	for _, attr := range []*header.Attr{&a.Attr, &b.Attr} {
		attr.Size, attr.WakeupEvents, attr.Flags = 0, 0, attr.Flags&^sideBand
		attr.SampleType &^= header.SampleID | header.SampleIdentifier
	}
	return a.Attr == b.Attr && a.Name == b.Name
}

// units splits events into groups and lone events, as ranges of indexes.
func units(events []header.Event) (ranges [][2]int) {
	for i, e := range events {
		if e.Group != 0 && i > 0 && events[i-1].Group == e.Group {
			ranges[len(ranges)-1][1]++
		} else {
			ranges = append(ranges, [2]int{i, i + 1})
		}
	}
	return ranges
}

func (j *job) uniteMeta(inputs []*input) error {
	j.meta.ByteOrder = inputs[0].meta.ByteOrder
	used, free := map[uint64]bool{0: true}, uint64(1)
	for _, in := range inputs {
		for _, e := range in.meta.Events {
			for _, id := range e.IDs {
				free = max(free, id%(1<<63)+1)
			}
		}
	}
	for _, in := range inputs {
		j.uniteEvents(in)
		in.ids, in.taken, in.firstID = map[uint64]uint64{}, map[uint64]bool{}, map[int]uint64{}
		for i, e := range in.meta.Events {
			if len(e.IDs) == 0 {
				e.IDs = []uint64{0}
			}
			for _, old := range e.IDs {
				id := old
				if used[id] {
					id, free = free, free+1
				}
				if id != old && old != 0 {
					in.ids[old] = id
					j.tally("ids that were renumbered")
				}
				used[id], in.taken[id], in.firstID[in.events[i]] = true, true, id
				j.meta.Events[in.events[i]].IDs = append(j.meta.Events[in.events[i]].IDs, id)
			}
		}
		for _, sec := range in.meta.Features.Sections() {
			if !j.meta.Features.Has(sec.ID) {
				j.meta.Features.PutSection(sec)
			}
		}
	}
	if j.widened = records.NewSchema(j.meta.ByteOrder, j.meta.Events).Ambiguous(); j.widened {
		for i := range j.meta.Events {
			j.meta.Events[i].Attr.SampleType |= header.SampleIdentifier
		}
	}
	return errors.Join(j.uniteBuildIDs(inputs), j.uniteFormats(inputs))
}

// uniteEvents matches each group or lone event of an input with an equal one from the inputs before, or adds it.
func (j *job) uniteEvents(in *input) {
	open := units(j.meta.Events)
	for _, u := range units(in.meta.Events) {
		own, at := in.meta.Events[u[0]:u[1]], len(j.meta.Events)
		if i := slices.IndexFunc(open, func(o [2]int) bool { return slices.EqualFunc(j.meta.Events[o[0]:o[1]], own, sameEvent) }); i >= 0 {
			at = open[i][0]
			open = slices.Delete(open, i, i+1)
		}
		for i, e := range own {
			if at+i == len(j.meta.Events) {
				if e.IDs, e.Attr.Size = nil, 0; e.Group != 0 {
					e.Group = at + 1
				}
				j.meta.Events = append(j.meta.Events, e)
			}
			united := &j.meta.Events[at+i].Attr
			united.Flags = (united.Flags | e.Attr.Flags | header.FlagSampleIDAll) &^ header.FlagWriteBackward
			united.SampleType |= e.Attr.SampleType
			in.events = append(in.events, at+i)
		}
	}
}

// uniteBuildIDs moves the id of a file that was rebuilt between the recordings into its maps, as the header has room for one only.
func (j *job) uniteBuildIDs(inputs []*input) error {
	var united features.BuildID
	known := map[string][]byte{}
	for _, in := range inputs {
		in.ownBuildIDs = map[string][]byte{}
		for _, e := range in.meta.Features.BuildIDs() {
			if id, ok := known[e.Filename]; !ok {
				known[e.Filename], united.Entries = e.BuildID, append(united.Entries, e)
			} else if !bytes.Equal(bytes.TrimRight(id, "\x00"), bytes.TrimRight(e.BuildID, "\x00")) {
				in.ownBuildIDs[e.Filename] = e.BuildID
				j.note(fmt.Sprintf("%s has another build of %s, whose id is now in its MMAP2 records", in.name, e.Filename))
			}
		}
	}
	if len(united.Entries) == 0 {
		return nil
	}
	return j.meta.Features.Put(&united)
}

func (j *job) uniteFormats(inputs []*input) error {
	var united *tracefmt.Data
	texts := map[uint64]string{}
	for _, in := range inputs {
		data, err := tracefmt.FromFeatures(in.meta.Features)
		if err != nil {
			return err
		}
		for _, e := range in.meta.Events {
			f := data.Format(e.Attr.Config)
			if e.Attr.Type != header.TypeTracepoint || f == nil || texts[f.ID] == f.Text {
				continue
			}
			if united == nil {
				united = new(*data)
				united.Systems, united.Ftrace = nil, nil
			}
			if texts[f.ID] != "" || data.ByteOrder != united.ByteOrder {
				return fmt.Errorf("cannot merge %s: it is from another boot, in which tracepoint %d (%s) has another format", in.name, f.ID, e.Name)
			}
			if texts[f.ID] = f.Text; f.System == "ftrace" {
				united.Ftrace = append(united.Ftrace, f.Text)
			} else {
				united.Systems = append(united.Systems, tracefmt.System{Name: f.System, Formats: []string{f.Text}})
			}
		}
	}
	if united == nil {
		return nil
	}
	blob, err := united.Append(nil)
	return errors.Join(err, j.meta.Features.Put(&features.TracingData{Data: blob}))
}
