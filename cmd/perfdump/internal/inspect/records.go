package inspect

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/goperfdata/go-perfdata/internal/text"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// A Listing prints records, a line each.
type Listing struct {
	Types []records.Type // or all
	JSON  bool
	Hex   bool

	directory bool
	features  features.Set
}

// Print lists the records of r. One that does not decode is listed with its error, and the first such error is returned.
func (l Listing) Print(w io.Writer, r *perfdata.Reader) error {
	layout, err := r.Layout()
	if err != nil {
		return err
	}
	l.directory, l.features = layout.Dir != "", r.Meta().Features
	var decoder records.Decoder
	var spoiled error
	var line []byte
	for rec := r.Record(); r.Next(); {
		if len(l.Types) > 0 && !slices.Contains(l.Types, rec.Type()) {
			continue
		}
		body, err := decoder.Decode(rec)
		if spoiled = cmp.Or(spoiled, err); body == nil {
			body = new(records.Unknown)
			_ = body.Decode(rec) // any record has a header and bytes
		}
		if l.JSON {
			line = l.appendJSON(line[:0], rec, body, err)
		} else {
			line = l.appendText(line[:0], rec, body, err)
		}
		if _, err := w.Write(line); err != nil {
			return err
		}
	}
	return errors.Join(spoiled, r.Err())
}

// content returns the decoded payload of a FEATURE record, or nil.
func (l *Listing) content(rec *records.Record, body records.Body) features.Feature {
	f, ok := body.(*records.Feature)
	if !ok || len(f.Data) == 0 || f.FeatID > 255 {
		return nil
	}
	set := l.features
	set.PutSection(features.Section{ID: features.ID(f.FeatID), Data: f.Data, ByteOrder: rec.Schema.ByteOrder()})
	feature, _ := set.Decode(features.ID(f.FeatID)) // the bytes are shown instead
	return feature
}

func (l *Listing) appendText(b []byte, rec *records.Record, body records.Body, err error) []byte {
	if l.directory {
		b = append(append(b, filepath.Base(rec.Pos.File)...), ':')
	}
	b = strconv.AppendInt(append(b, "0x"...), rec.Pos.Offset, 16)
	if rec.Pos.Compressed {
		b = strconv.AppendInt(append(b, "/0x"...), rec.Pos.StreamOffset, 16)
	}
	if f := l.content(rec, body); f != nil {
		b = features.AppendText(append(b, " FEATURE "...), f)
	} else {
		b = rec.Schema.AppendText(append(b, ' '), body)
	}
	if err != nil {
		b = text.Quote(append(b, " error="...), err.Error())
	}
	if b = append(b, '\n'); l.Hex {
		b = append(b, hex.Dump(rec.Bytes)...)
	}
	return b
}

func (l *Listing) appendJSON(b []byte, rec *records.Record, body records.Body, err error) []byte {
	b = strconv.AppendInt(append(b, `{"offset":`...), rec.Pos.Offset, 10)
	if rec.Pos.Compressed {
		b = strconv.AppendInt(append(b, `,"stream_offset":`...), rec.Pos.StreamOffset, 10)
	}
	if l.directory {
		b = text.Quote(append(b, `,"file":`...), filepath.Base(rec.Pos.File))
	}
	b = strconv.AppendInt(append(b, `,"size":`...), int64(len(rec.Bytes)), 10)
	// The record's own object continues this one.
	brace := len(b)
	b = rec.Schema.AppendJSON(b, body)
	b[brace], b = ',', b[:len(b)-1]
	if f := l.content(rec, body); f != nil {
		b = features.AppendJSON(append(b, `,"content":`...), f)
	}
	if err != nil {
		b = text.Quote(append(b, `,"error":`...), err.Error())
	}
	if l.Hex {
		b = fmt.Appendf(b, `,"hex":"%x"`, rec.Bytes)
	}
	return append(b, "}\n"...)
}
