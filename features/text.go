package features

import (
	"bytes"
	"fmt"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/text"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

// AppendText appends the name and fields of f as one line of key=value text, for people to read.
func AppendText(dst []byte, f Feature) []byte {
	dst = append(dst, f.ID().String()...)
	dst = append(dst, ' ')
	dst = appendFields(dst, f, wire.Plain, nil)
	return bytes.TrimSuffix(dst, []byte{' '}) // left over if f has no fields
}

// AppendJSON appends f as a JSON object with the key "feature" and its fields.
func AppendJSON(dst []byte, f Feature) []byte { return appendObject(dst, f, wire.JSON, nil) }

// AppendLossless appends a feature as a JSON object that [Set.Assemble] turns
// back into the same bytes. A section that does not decode is given as hex, under "undecoded".
func (s Set) AppendLossless(dst []byte, id ID) []byte {
	sec, _ := s.Section(id)
	f := newFeature(id)
	var slack wire.Slack
	if s.decodesLosslessly(sec, f, &slack) {
		return appendObject(dst, f, wire.Lossless, &slack)
	}
	return fmt.Appendf(dst, `{"feature":"%v","undecoded":"%x"}`, id, sec.Data)
}

// decodesLosslessly decodes a section of s into f and slack, and reports whether they give its bytes back.
func (s Set) decodesLosslessly(sec Section, f Feature, slack *wire.Slack) bool {
	if _, err := s.decode(f, slack); err != nil {
		return false
	}

	var scratch Set
	if err := scratch.encode(f, sec.ByteOrder, slack, nil); err != nil {
		return false
	}
	encoded, _ := scratch.Section(sec.ID)
	return bytes.Equal(encoded.Data, sec.Data)
}

// appendObject appends f as a JSON object.
func appendObject(dst []byte, f Feature, style wire.Style, slack *wire.Slack) []byte {
	dst = append(dst, `{"feature":`...)
	dst = text.Quote(dst, f.ID().String())
	dst = append(dst, ',')
	dst = appendFields(dst, f, style, slack)
	dst = bytes.TrimSuffix(dst, []byte{','}) // left over if f has no fields
	return append(dst, '}')
}

// appendFields appends the fields of f, with nothing around them.
func appendFields(dst []byte, f Feature, style wire.Style, slack *wire.Slack) []byte {
	c := &codec{Codec: wire.Printer(dst, style, slack)}
	c.section(f)
	return c.Output()
}

// Assemble adds the feature that a JSON object describes, in the form that
// [Set.AppendLossless] writes. Missing keys are zero; an unknown key is an error.
func (s *Set) Assemble(object []byte, order header.ByteOrder) (ID, error) {
	var slack wire.Slack
	c := &codec{Codec: wire.Parser(object, &slack)}

	var name string
	c.Label("feature", &name)
	id, ok := ParseID(name)
	if !ok {
		c.Fail("feature", fmt.Errorf("%q is not a feature", name))
		return 0, c.Err()
	}

	f := newFeature(id)
	if c.Has("undecoded") {
		raw := &Unknown{FeatureID: id}
		c.Rest("undecoded", &raw.Data)
		f = raw
	} else {
		c.section(f)
	}
	c.EndObject()
	if err := c.Err(); err != nil {
		return id, fmt.Errorf("%v.%w", id, err)
	}

	return id, s.encode(f, order, &slack, nil)
}
