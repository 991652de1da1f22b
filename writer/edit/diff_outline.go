package edit

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/internal/text"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// An outline has the events, features, build ids and record counts of a
// recording, each as JSON under the name that a [Difference] gives it.
type outline map[string][]byte

// readOutline reads a recording once. After an error, the outline is of what was readable.
func readOutline(f *perfdata.File) (outline, error) {
	reader := f.Records(perfdata.FileOrder)
	defer reader.Close()

	counts := map[records.Type]int{}
	ids := buildIDsByFile{}
	var id records.BuildID
	for reader.Next() {
		rec := reader.Record()
		counts[rec.Type()]++
		if rec.Type() == records.TypeBuildID && id.Decode(rec) == nil {
			ids.add(id.Misc, string(id.Filename), id.BuildID)
		}
	}

	// A file has in its header the build ids that a pipe has in records.
	meta := reader.Meta()
	for _, entry := range meta.Features.BuildIDs() {
		ids.add(entry.Misc, entry.Filename, entry.BuildID)
	}

	o := outline{}
	o.addCounts(counts)
	o.addBuildIDs(ids)
	o.addEvents(meta.Events)
	o.addFeatures(meta.Features)
	return o, reader.Err()
}

// buildIDsByFile holds ids in hex. A file that was replaced during the recording has several.
type buildIDsByFile map[string][]string

func (b buildIDsByFile) add(misc records.Misc, name string, id []byte) {
	if replay.IsKernelMode(misc) {
		name += " in the kernel"
	}
	b[name] = append(b[name], hex.EncodeToString(unpadBuildID(id)))
}

func (o outline) addCounts(counts map[records.Type]int) {
	for t, count := range counts {
		if !describesContainer(t) {
			o[fmt.Sprintf("number of %v records", t)] = fmt.Append(nil, count)
		}
	}
}

func (o outline) addBuildIDs(byFile buildIDsByFile) {
	for name, ids := range byFile {
		slices.Sort(ids)
		o["build id of "+name] = fmt.Appendf(nil, "%q", slices.Compact(ids))
	}
}

func (o outline) addEvents(events []header.Event) {
	const layout = `{"name":%s,"attr":%s,"ids":%s,"group":%d,"group_name":%s}`

	for i, event := range events {
		event.Attr.Size = 0
		if event.IDs == nil {
			event.IDs = []uint64{} // a list in JSON, not null
		}

		name := text.Quote(nil, event.Name)
		groupName := text.Quote(nil, event.GroupName)
		attr, _ := event.Attr.MarshalJSON() // printing cannot fail
		ids, _ := json.Marshal(event.IDs)
		o[fmt.Sprint("event ", i)] = fmt.Appendf(nil, layout, name, attr, ids, event.Group, groupName)
	}
}

func (o outline) addFeatures(set features.Set) {
	for _, section := range set.Sections() {
		if section.ID == features.IDTracingData {
			section.Data = bytes.TrimRight(section.Data, "\x00") // a pipe pads it
			set.PutSection(section)
		}
		if isDerivedFeature(section.ID) || isEmptyFeature(section) {
			continue
		}
		_ = set.Reencode(section.ID, section.ByteOrder) // one that does not decode is compared as bytes
		o["feature "+section.ID.String()] = set.AppendLossless(nil, section.ID)
	}
}

// isDerivedFeature reports whether the writer makes a feature from the events, the records or the container.
func isDerivedFeature(id features.ID) bool {
	switch id {
	case features.IDEventDesc, features.IDGroupDesc, features.IDBuildID, features.IDSampleTime,
		features.IDCompressed, features.IDAuxtrace, features.IDDirFormat:
		return true
	}
	return false
}

// isEmptyFeature reports whether a feature is as good as absent. A pipe cannot carry
// one without bytes, and a big-endian file needs a host name, if only an empty one.
func isEmptyFeature(section features.Section) bool {
	if len(section.Data) == 0 {
		return true
	}
	if section.ID != features.IDHostname && section.ID != features.IDCPUDesc {
		return false
	}
	const lengthSize = 4 // the string follows its length
	return len(section.Data) > lengthSize && section.Data[lengthSize] == 0
}
