package edit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/internal/text"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// A Difference is one value that two recordings disagree on.
type Difference struct {
	// Where is an event, a feature or a record, such as "event 0" or "SAMPLE at 0x1a28 and 0x1a30".
	Where string `json:"where"`
	// Field is the path of the value in it, such as "attr.sample_period" or "callchain[2]".
	Field string `json:"field"`
	// A and B are the values as JSON, cut if they are long, or "" where there is none.
	A string `json:"a"`
	B string `json:"b"`
}

// Diff compares what two recordings mean, and returns up to limit differences, or all if limit is 0.
//
// It ignores the container: file, pipe or directory, compression, byte order,
// attr size, slack, round markers, and the features that the writer derives.
// Records are compared in time order, up to the first pair of different types.
func Diff(a, b *perfdata.File, limit int) ([]Difference, error) {
	d := &differ{limit: limit, found: []Difference{}}
	outA, errA := outline(a)
	outB, errB := outline(b)
	for _, where := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Keys(outA)), slices.Collect(maps.Keys(outB)))))) {
		d.values(where, "", outA[where], outB[where])
	}
	sameLayouts := a.Meta().ByteOrder == b.Meta().ByteOrder && len(d.found) == 0
	// Where a record without a time comes among the others depends on the rounds, so the two kinds are compared apart.
	for _, timed := range []bool{false, true} {
		d.records(&cursor{Reader: a.Records(perfdata.TimeOrder), timed: timed}, &cursor{Reader: b.Records(perfdata.TimeOrder), timed: timed}, sameLayouts)
	}
	return d.found, errors.Join(errA, errB)
}

// container reports whether records of a type describe how a recording is stored, or are compared as part of its outline.
func container(t records.Type) bool {
	return slices.Contains([]records.Type{
		records.TypeAttr, records.TypeFeature, records.TypeTracingData, records.TypeSimpleperfTracingData,
		records.TypeEventType, records.TypeBuildID, records.TypeFinishedRound,
	}, t)
}

// outline returns the events, features, build ids and record counts of a recording, as JSON by their names.
func outline(f *perfdata.File) (map[string][]byte, error) {
	r := f.Records(perfdata.FileOrder)
	defer r.Close()
	counts, ids := map[records.Type]int{}, map[string][]string{}
	addID := func(misc records.Misc, name string, id []byte) {
		if kernelMode(misc) {
			name += " in the kernel"
		}
		ids[name] = append(ids[name], fmt.Sprintf("%x", bytes.TrimRight(id, "\x00")))
	}
	var id records.BuildID
	for r.Next() {
		if counts[r.Record().Type()]++; r.Record().Type() == records.TypeBuildID && id.Decode(r.Record()) == nil {
			addID(id.Misc, string(id.Filename), id.BuildID)
		}
	}
	meta, out := r.Meta(), map[string][]byte{}
	for t, n := range counts {
		if !container(t) {
			out[fmt.Sprintf("number of %v records", t)] = fmt.Append(nil, n)
		}
	}
	for _, e := range meta.Features.BuildIDs() {
		addID(e.Misc, e.Filename, e.BuildID)
	}
	for name, list := range ids {
		out["build id of "+name] = fmt.Appendf(nil, "%q", slices.Compact(slices.Sorted(slices.Values(list))))
	}
	for i, e := range meta.Events {
		e.Attr.Size = 0
		attr, _ := e.Attr.MarshalJSON() // printing cannot fail
		ids, _ := json.Marshal(append([]uint64{}, e.IDs...))
		out[fmt.Sprint("event ", i)] = fmt.Appendf(nil, `{"name":%s,"attr":%s,"ids":%s,"group":%d,"group_name":%s}`,
			text.Quote(nil, e.Name), attr, ids, e.Group, text.Quote(nil, e.GroupName))
	}
	for _, sec := range meta.Features.Sections() {
		if text := featureContent(meta.Features, sec); text != nil {
			out["feature "+sec.ID.String()] = text
		}
	}
	return out, r.Err()
}

func featureContent(set features.Set, sec features.Section) []byte {
	switch sec.ID {
	case features.IDEventDesc, features.IDGroupDesc, features.IDBuildID, features.IDCompressed, features.IDAuxtrace, features.IDDirFormat, features.IDSampleTime:
		return nil
	case features.IDTracingData: // a pipe pads it
		sec.Data = bytes.TrimRight(sec.Data, "\x00")
		set.PutSection(sec)
	}
	// A pipe cannot carry an empty feature, and a big-endian file needs a host name, if only an empty one.
	if len(sec.Data) == 0 || (sec.ID == features.IDHostname || sec.ID == features.IDCPUDesc) && len(sec.Data) > 4 && sec.Data[4] == 0 {
		return nil
	}
	_ = set.Reencode(sec.ID, sec.ByteOrder) // one that does not decode is compared as bytes
	return set.AppendLossless(nil, sec.ID)
}

// A cursor goes through the records that have a time, or through the others.
type cursor struct {
	*perfdata.Reader
	timed   bool
	decoder records.Decoder
}

func (c *cursor) next() bool {
	for c.Next() {
		if t, _ := c.Record().Time(); (t != 0) == c.timed && (c.timed || !container(c.Record().Type())) {
			return true
		}
	}
	return false
}

// text returns the current record without its slack.
func (c *cursor) text() []byte {
	rec := *c.Record()
	if body, err := c.decoder.Decode(&rec); err == nil {
		if b, err := rec.Schema.Append(nil, body); err == nil {
			rec.Bytes = b
		}
	}
	return rec.AppendLossless(nil)
}

type differ struct {
	limit int
	found []Difference
}

func (d *differ) full() bool { return d.limit > 0 && len(d.found) >= d.limit }

func (d *differ) records(a, b *cursor, sameLayouts bool) {
	defer a.Close()
	defer b.Close()
	for !d.full() {
		moreA, moreB := a.next(), b.next()
		if moreA != moreB {
			d.add("records", "", map[bool]string{true: "more", false: "end"}[moreA], map[bool]string{true: "more", false: "end"}[moreB])
		}
		if !moreA || !moreB {
			return
		}
		x, y := a.Record(), b.Record()
		if sameLayouts && bytes.Equal(x.Bytes, y.Bytes) {
			continue
		}
		where := fmt.Sprintf("%v at %s and %s", x.Type(), place(x.Pos), place(y.Pos))
		if x.Type() != y.Type() {
			d.add(where, "type", x.Type().String(), y.Type().String())
			return
		}
		d.values(where, "", a.text(), b.text())
	}
}

func place(p header.Position) string {
	if p.Compressed {
		return fmt.Sprintf("%#x/%#x", p.Offset, p.StreamOffset)
	}
	return fmt.Sprintf("%#x", p.Offset)
}

func (d *differ) add(where, field, a, b string) {
	const longest = 80
	// Show long values from just before they part.
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	cut := func(s string) string {
		if same > longest/2 && max(len(a), len(b)) > longest {
			s = "..." + s[same-longest/4:]
		}
		if len(s) > longest {
			s = s[:longest] + "..."
		}
		return s
	}
	if !d.full() {
		d.found = append(d.found, Difference{where, field, cut(a), cut(b)})
	}
}

// values compares two JSON values, down to their leaves.
func (d *differ) values(where, path string, a, b []byte) {
	if bytes.Equal(a, b) {
		return
	}
	before := len(d.found)
	if len(a) > 0 && len(b) > 0 && a[0] == b[0] && (a[0] == '{' || a[0] == '[') && json.Valid(a) && json.Valid(b) {
		pairs := map[string]*[2][]byte{}
		var order []string
		for side, v := range [][]byte{a, b} {
			for i, m := range wire.Members(v) {
				key := fmt.Sprintf("%s[%d]", path, i)
				if v[0] == '{' {
					key = strings.TrimPrefix(path+"."+m.Key, ".")
				}
				if pairs[key] == nil {
					pairs[key], order = new([2][]byte), append(order, key)
				}
				pairs[key][side] = m.Value
			}
		}
		for _, key := range order {
			d.values(where, key, pairs[key][0], pairs[key][1])
		}
	}
	if len(d.found) == before {
		d.add(where, path, string(a), string(b))
	}
}
