package textform

import (
	"errors"
	"fmt"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/records"
)

// A recordEncoder encodes the lines of records, by what the text has declared so far.
type recordEncoder struct {
	names         namespace
	events        []header.Event // those that the writer started with
	isDisassembly bool           // the text has a layout line
	rec           records.Record // the last record; its Schema is set before a line is encoded
}

// encodeRecord encodes the line of a record into e.rec.
func (e *recordEncoder) encodeRecord(c *wire.Codec, line []byte, t records.Type) error {
	if t == records.TypeFeature && c.Has("content") {
		var err error
		e.rec.Bytes, err = e.featureRecord(c)
		return err
	}

	line, err := e.names.resolveRecord(c, line, t)
	if err != nil {
		return fmt.Errorf("%v.%w", t, err)
	}
	return e.assembleRecord(c, line)
}

// assembleRecord encodes a line into e.rec, with the defaults that depend on the event lines.
func (e *recordEncoder) assembleRecord(c *wire.Codec, line []byte) error {
	var err error
	e.rec.Bytes, err = e.rec.Schema.Assemble(e.rec.Bytes[:0], line)
	if err != nil {
		return err
	}
	if places := valuesWithoutID(c); len(places) > 0 {
		return fillReadIDs(&e.rec, e.events, places)
	}
	if e.isDisassembly {
		return restoreRelease1Padding(&e.rec, c, line)
	}
	return nil
}

// featureRecord encodes a FEATURE record whose payload is given as a feature line under "content".
func (e *recordEncoder) featureRecord(c *wire.Codec) ([]byte, error) {
	content, err := resolveLeaders(c.Raw("content"), e.names.meta.Events)
	if err != nil {
		return nil, err
	}

	var set features.Set
	id, contentErr := set.Assemble(content, e.rec.Schema.ByteOrder())
	if err := errors.Join(contentErr, endLine(c)); err != nil {
		return nil, err
	}
	sec, _ := set.Section(id)
	return e.rec.Schema.Append(nil, &records.Feature{FeatID: uint64(id), Data: sec.Data})
}
