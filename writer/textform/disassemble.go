package textform

import (
	"bufio"
	"bytes"
	"io"
	"math"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/listing"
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
	meta := f.Meta()
	order := readingOrder(f, layout)
	// A file has the same bytes again only with its records as stored and a known place for each section.
	exact := layout.Pipe() || (order == perfdata.Stored && layout.Parts != nil)

	out := bufio.NewWriter(w)
	if _, err := out.Write(appendHead(nil, meta, layout, exact)); err != nil {
		return 0, err
	}

	r := f.Records(order)
	defer r.Close()
	formatter := func(b []byte, rec *records.Record) ([]byte, error) {
		b = appendRecord(b, rec, meta.Features)
		return append(b, '\n'), nil
	}
	result, err := listing.Print(out, r, listing.Format{NewFormatter: func() listing.Formatter { return formatter }})
	if err != nil {
		return result.Records, err
	}
	if err := out.Flush(); err != nil {
		return result.Records, err
	}
	return result.Records, r.Err()
}

// readingOrder returns the order that shows the records of f as those of one uncompressed file.
func readingOrder(f *perfdata.File, layout *perfdata.Layout) perfdata.Order {
	switch {
	case layout.Dir != "":
		return perfdata.TimeOrder
	case hasCompressedRecords(f):
		return perfdata.FileOrder
	}
	return perfdata.Stored
}

func hasCompressedRecords(f *perfdata.File) bool {
	r := f.Records(perfdata.Stored)
	defer r.Close()
	for r.Next() { // damage shows when the records are read again
		t := r.Record().Type()
		if t == records.TypeCompressed || t == records.TypeCompressed2 {
			return true
		}
	}
	return false
}

// appendHead writes the lines before the records. If exact, what the records declare is not repeated.
func appendHead(b []byte, meta perfdata.Meta, layout *perfdata.Layout, exact bool) []byte {
	start := startLine{version: version, order: meta.ByteOrder, mode: fileMode}
	if layout.Pipe() {
		start.mode = pipeMode
	}
	b = appendLine(b, start.layout)

	if !layout.Pipe() || slices.ContainsFunc(meta.Events, needsEventLine) {
		for i := range meta.Events {
			b = appendLine(b, func(c *wire.Codec) { eventLine(c, &meta.Events[i]) })
		}
	}

	for _, sec := range meta.Features.Sections() {
		if exact && layout.Inline.Has(uint8(sec.ID)) {
			continue
		}
		b = meta.Features.AppendLossless(b, sec.ID)
		b = append(b, '\n')
	}

	if exact {
		b = appendLine(b, func(c *wire.Codec) { layoutLine(c, layout) })
	}
	return b
}

// needsEventLine reports whether an ATTR record says too little about an event. It tells
// neither the event's group, which branch counters depend on, nor what bit 25 of sample_type means.
func needsEventLine(e header.Event) bool {
	return e.PointerAuth || e.Attr.BranchSampleType&header.BranchCounters != 0
}

// appendRecord shows the payload of a FEATURE record by its fields, where that loses nothing.
// The feature is put into set, a copy, because its layout may depend on other features.
func appendRecord(b []byte, rec *records.Record, set features.Set) []byte {
	sec, ok := plainFeature(rec)
	if !ok {
		return rec.AppendLossless(b)
	}
	set.PutSection(sec)
	b = append(b, `{"type":"FEATURE","content":`...)
	b = set.AppendLossless(b, sec.ID)
	return append(b, '}')
}

// plainFeature returns the payload of a FEATURE record, if the record can be made again from that alone.
func plainFeature(rec *records.Record) (features.Section, bool) {
	if rec.Type() != records.TypeFeature {
		return features.Section{}, false
	}
	var body records.Feature
	if body.Decode(rec) != nil || len(body.Data) == 0 || body.FeatID > math.MaxUint8 {
		return features.Section{}, false
	}
	again, err := rec.Schema.Append(nil, &body)
	if err != nil || !bytes.Equal(again, rec.Bytes) {
		return features.Section{}, false
	}
	return features.Section{ID: features.ID(body.FeatID), Data: body.Data, ByteOrder: rec.Schema.ByteOrder()}, true
}
