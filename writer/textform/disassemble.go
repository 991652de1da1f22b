package textform

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// Disassemble writes a recording as text, and returns the number of records in it.
//
// For a whole, uncompressed file or pipe, [Assemble] gives back the same bytes.
// A compressed recording is written as its content, and a directory as one file.
// For a damaged one, the text has all that was readable, and the error says why there is no more.
func Disassemble(w io.Writer, f *perfdata.File) (n int64, err error) {
	layout, err := f.Layout()
	if err != nil {
		return 0, err
	}
	order := perfdata.Stored
	if layout.Dir != "" {
		order = perfdata.TimeOrder
	} else if compressed(f) {
		order = perfdata.FileOrder
	}
	meta, out := f.Meta(), bufio.NewWriter(w)
	line := appendHead(nil, meta, layout, layout.Pipe() || order == perfdata.Stored && layout.Parts != nil)
	r := f.Records(order)
	defer r.Close()
	for _, err = out.Write(line); err == nil && r.Next(); n++ {
		line = append(appendRecord(line[:0], r.Record(), meta.Features), '\n')
		_, err = out.Write(line)
	}
	return n, cmp.Or(err, out.Flush(), r.Err())
}

func compressed(f *perfdata.File) bool {
	r := f.Records(perfdata.Stored)
	defer r.Close()
	for r.Next() { // damage shows when the records are read again
		if t := r.Record().Type(); t == records.TypeCompressed || t == records.TypeCompressed2 {
			return true
		}
	}
	return false
}

// appendHead writes the lines before the records. If exact, what the records declare is not repeated.
func appendHead(b []byte, meta perfdata.Meta, layout *perfdata.Layout, exact bool) []byte {
	first := start{version: version, order: meta.ByteOrder}
	if layout.Pipe() {
		first.pipe = 1
	}
	b = appendLine(b, first.layout)
	// An ATTR record tells neither its event's group, which branch counters depend on, nor what bit 25 means.
	needed := slices.ContainsFunc(meta.Events, func(e header.Event) bool {
		return e.PointerAuth || e.Attr.BranchSampleType&header.BranchCounters != 0
	})
	for i := 0; i < len(meta.Events) && (!layout.Pipe() || needed); i++ {
		b = appendLine(b, func(c *wire.Codec) { eventLayout(c, &meta.Events[i]) })
	}
	for _, sec := range meta.Features.Sections() {
		if !exact || !layout.Inline.Has(uint8(sec.ID)) {
			b = append(meta.Features.AppendLossless(b, sec.ID), '\n')
		}
	}
	if exact {
		b = appendLine(b, func(c *wire.Codec) { arrangement(c, layout) })
	}
	return b
}

// appendRecord shows the payload of a FEATURE record by its fields, if nothing else in the record is odd.
func appendRecord(b []byte, rec *records.Record, set features.Set) []byte {
	var f records.Feature
	if rec.Type() != records.TypeFeature || f.Decode(rec) != nil || len(f.Data) == 0 || f.FeatID > 255 {
		return rec.AppendLossless(b)
	}
	if plain, err := rec.Schema.Append(nil, &f); err != nil || !bytes.Equal(plain, rec.Bytes) {
		return rec.AppendLossless(b)
	}
	set.PutSection(features.Section{ID: features.ID(f.FeatID), Data: f.Data, ByteOrder: rec.Schema.ByteOrder()})
	return append(set.AppendLossless(append(b, `{"type":"FEATURE","content":`...), features.ID(f.FeatID)), '}')
}
