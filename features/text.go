package features

import (
	"bytes"
	"fmt"

	"github.com/goperfdata/go-perfdata/internal/text"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

// AppendText appends the name and fields of f as one line of key=value text, for people to read.
func AppendText(dst []byte, f Feature) []byte {
	dst = append(append(dst, f.ID().String()...), ' ')
	return bytes.TrimSuffix(printFields(dst, f, wire.Plain, nil), []byte{' '})
}

// AppendJSON appends f as a JSON object with the key "feature" and its fields.
func AppendJSON(dst []byte, f Feature) []byte { return object(dst, f, wire.JSON, nil) }

// AppendLossless appends a feature as a JSON object that [Set.Assemble] turns
// back into the same bytes. A section that does not decode is given as hex, under "undecoded".
func (s Set) AppendLossless(dst []byte, id ID) []byte {
	var slack wire.Slack
	sec, _ := s.Section(id)
	f := newFeature(id)
	if _, err := s.decode(f, &slack); err == nil && s.encode(f, sec.ByteOrder, &slack, nil) == nil {
		if again, _ := s.Section(id); bytes.Equal(again.Data, sec.Data) {
			return object(dst, f, wire.Lossless, &slack)
		}
	}
	return fmt.Appendf(dst, `{"feature":"%v","undecoded":"%x"}`, id, sec.Data)
}

func object(dst []byte, f Feature, style wire.Style, slack *wire.Slack) []byte {
	dst = append(text.Quote(append(dst, `{"feature":`...), f.ID().String()), ',')
	return append(bytes.TrimSuffix(printFields(dst, f, style, slack), []byte{','}), '}')
}

func printFields(dst []byte, f Feature, style wire.Style, slack *wire.Slack) []byte {
	c := &codec{Codec: wire.Printer(dst, style, slack)}
	f.layout(c)
	c.Pad("trailing", 1)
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
		f.layout(c)
		c.Pad("trailing", 1)
	}
	c.EndObject()
	if err := c.Err(); err != nil {
		return id, fmt.Errorf("%v.%w", id, err)
	}
	return id, s.encode(f, order, &slack, nil)
}
