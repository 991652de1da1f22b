// Package tracefmt decodes the fields of tracepoint samples.
//
// Get the formats of a recording with [FromFeatures], find that of an event
// with [Data.Format] and the attr's Config, and read each of its Fields from a
// sample's Raw bytes with [Field.Value].
package tracefmt

import (
	"errors"
	"fmt"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

const magic = "\x17\x08\x44tracing"

// Data is the content of the TRACING_DATA feature. It is safe for concurrent reading.
type Data struct {
	Version string // "0.5" or "0.6"
	// ByteOrder is that of the blob and of the samples' Raw bytes. It may differ from the file's.
	ByteOrder header.ByteOrder
	LongSize  uint8
	PageSize  uint32

	// The texts of the files in tracefs that have these names.
	HeaderPage, HeaderEvent string
	Ftrace                  []string
	Systems                 []System
	Kallsyms                string
	PrintkFormats           string
	SavedCmdlines           string // from version 0.6

	formats map[uint64]*Format
}

// A System is a group of tracepoints, such as sched.
type System struct {
	Name    string
	Formats []string // the text of each tracepoint's format file
}

func blob(c *wire.Codec, name string, p *string, sizeBytes int) {
	b := []byte(*p)
	c.Bytes(name, &b, c.Count(name, sizeBytes, len(b)))
	if c.Fills() {
		*p = string(b)
	}
}

func blobs(c *wire.Codec, name string, p *[]string) {
	for i := range wire.Counted(c, name, p, 4, 8) {
		blob(c, name, &(*p)[i], 8)
	}
}

func tag(c *wire.Codec, want string) {
	got := []byte(want)
	if c.Bytes("tag", &got, uint64(len(want))); string(got) != want {
		c.Invalid("tag", fmt.Sprintf("%q is not %q", got, want))
	}
}

// layoutStart runs the fields that come before the byte order is known.
func (d *Data) layoutStart(c *wire.Codec) {
	tag(c, magic)
	wire.Terminated(c, "version", &d.Version)
	c.U8("big_endian", (*uint8)(&d.ByteOrder))
	c.U8("long_size", &d.LongSize)
	if d.ByteOrder > header.BigEndian {
		c.Invalid("big_endian", "is neither 0 nor 1")
	}
}

func (d *Data) layout(c *wire.Codec) {
	c.U32("page_size", &d.PageSize)
	tag(c, "header_page\x00")
	blob(c, "header_page", &d.HeaderPage, 8)
	tag(c, "header_event\x00")
	blob(c, "header_event", &d.HeaderEvent, 8)
	blobs(c, "ftrace", &d.Ftrace)
	for i := range wire.Counted(c, "systems", &d.Systems, 4, 5) {
		wire.Terminated(c, "system", &d.Systems[i].Name)
		blobs(c, "formats", &d.Systems[i].Formats)
	}
	blob(c, "kallsyms", &d.Kallsyms, 4)
	blob(c, "printk", &d.PrintkFormats, 4)
	// simpleperf says 0.5 or 0.6 and stops here either way.
	if d.Version != "0.5" && c.Optional("saved_cmdlines", true, 8) {
		blob(c, "saved_cmdlines", &d.SavedCmdlines, 8)
	}
}

// Parse parses tracing data. The result is never nil: after an error it has the
// formats that were sound. The error wraps [header.ErrCorrupt] or [header.ErrTruncated].
func Parse(b []byte) (*Data, error) {
	d := &Data{formats: map[uint64]*Format{}}
	c := wire.Decoder(b, 0, false, nil)
	if d.layoutStart(&c); c.Err() == nil {
		c = wire.Decoder(b, c.Offset(), d.ByteOrder == header.BigEndian, nil)
		d.layout(&c)
	}
	err := c.Err()
	for _, system := range slices.Concat([]System{{"ftrace", d.Ftrace}}, d.Systems) {
		for _, text := range system.Formats {
			f, formatErr := d.parseFormat(system.Name, text)
			if formatErr == nil {
				d.formats[f.ID] = f
			} else if err == nil {
				err = formatErr
			}
		}
	}
	return d, err
}

// FromFeatures parses the tracing data of a recording. Without any, the result
// is empty and there is no error. It is never nil, as for [Parse].
func FromFeatures(set features.Set) (*Data, error) {
	sec, ok := set.Section(features.IDTracingData)
	if !ok {
		return &Data{}, nil
	}
	d, err := Parse(sec.Data)
	if err != nil {
		field := sec.ID.String()
		if f, ok := errors.AsType[*wire.Failure](err); ok {
			field, err = field+"."+f.Field, f.Err
		}
		return d, &header.FormatError{Pos: sec.Pos, Field: field, Err: err}
	}
	return d, nil
}

// Format returns the format that [Parse] found for a tracepoint id, which is the Config of its attr,
// or nil. It is shared and must not be changed.
func (d *Data) Format(id uint64) *Format { return d.formats[id] }

// Append appends the encoded tracing data to dst.
func (d *Data) Append(dst []byte) ([]byte, error) {
	c := wire.Encoder(dst, d.ByteOrder == header.BigEndian, nil)
	d.layoutStart(&c)
	d.layout(&c)
	return c.Output(), c.Err()
}
