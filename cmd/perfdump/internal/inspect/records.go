package inspect

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/internal/listing"
	"github.com/goperfdata/go-perfdata/internal/text"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// A Listing prints records, a line each.
type Listing struct {
	Types []records.Type // or all
	JSON  bool
	Hex   bool

	// Print sets these from its reader.
	directory bool // a position needs the name of its file
	features  features.Set
}

// Print lists the records of r. One that does not decode is listed with its
// error, and the first such error is returned.
func (l Listing) Print(w io.Writer, r *perfdata.Reader) error {
	layout, err := r.Layout()
	if err != nil {
		return err
	}
	l.directory = layout.Dir != ""
	l.features = r.Meta().Features

	format := listing.Format{NewFormatter: l.newFormatter}
	if len(l.Types) > 0 {
		format.Selects = func(rec *records.Record) bool { return slices.Contains(l.Types, rec.Type()) }
	}
	result, err := listing.Print(w, r, format)
	if err != nil {
		return err
	}
	return errors.Join(result.FirstDamage, r.Err())
}

func (l *Listing) newFormatter() listing.Formatter {
	var decoder records.Decoder

	return func(b []byte, rec *records.Record) ([]byte, error) {
		body, decodeErr := decoder.Decode(rec)
		if body == nil {
			body = new(records.Unknown)
			_ = body.Decode(rec) // any record has a header and bytes
		}

		if l.JSON {
			return l.appendJSON(b, rec, body, decodeErr), decodeErr
		}
		return l.appendText(b, rec, body, decodeErr), decodeErr
	}
}

// featureOf returns the decoded payload of a FEATURE record, or nil.
func (l *Listing) featureOf(rec *records.Record, body records.Body) features.Feature {
	record, ok := body.(*records.Feature)
	if !ok || len(record.Data) == 0 || record.FeatID > math.MaxUint8 {
		return nil
	}
	id := features.ID(record.FeatID)

	// It is decoded in a copy of the whole set, because the layout of some features depends on others.
	set := l.features
	set.PutSection(features.Section{ID: id, Data: record.Data, ByteOrder: rec.Schema.ByteOrder()})
	feature, _ := set.Decode(id) // the bytes are shown instead
	return feature
}

func (l *Listing) appendText(b []byte, rec *records.Record, body records.Body, decodeErr error) []byte {
	if l.directory {
		b = append(b, filepath.Base(rec.Pos.File)...)
		b = append(b, ':')
	}
	b = wire.AppendHex(b, uint64(rec.Pos.Offset))
	if rec.Pos.Compressed {
		b = append(b, '/')
		b = wire.AppendHex(b, uint64(rec.Pos.StreamOffset))
	}

	if feature := l.featureOf(rec, body); feature != nil {
		b = append(b, " FEATURE "...)
		b = features.AppendText(b, feature)
	} else {
		b = append(b, ' ')
		b = rec.Schema.AppendText(b, body)
	}
	if decodeErr != nil {
		b = append(b, " error="...)
		b = text.Quote(b, decodeErr.Error())
	}
	b = append(b, '\n')

	if l.Hex {
		b = append(b, hex.Dump(rec.Bytes)...)
	}
	return b
}

func (l *Listing) appendJSON(b []byte, rec *records.Record, body records.Body, decodeErr error) []byte {
	b = append(b, `{"offset":`...)
	b = strconv.AppendInt(b, rec.Pos.Offset, 10)
	if rec.Pos.Compressed {
		b = append(b, `,"stream_offset":`...)
		b = strconv.AppendInt(b, rec.Pos.StreamOffset, 10)
	}
	if l.directory {
		b = append(b, `,"file":`...)
		b = text.Quote(b, filepath.Base(rec.Pos.File))
	}
	b = append(b, `,"size":`...)
	b = strconv.AppendInt(b, int64(len(rec.Bytes)), 10)

	// The record's own object continues this one: its opening brace becomes a comma, and its closing one goes.
	opening := len(b)
	b = rec.Schema.AppendJSON(b, body)
	b[opening] = ','
	b = b[:len(b)-1]

	if feature := l.featureOf(rec, body); feature != nil {
		b = append(b, `,"content":`...)
		b = features.AppendJSON(b, feature)
	}
	if decodeErr != nil {
		b = append(b, `,"error":`...)
		b = text.Quote(b, decodeErr.Error())
	}
	if l.Hex {
		b = fmt.Appendf(b, `,"hex":"%x"`, rec.Bytes)
	}
	return append(b, "}\n"...)
}
