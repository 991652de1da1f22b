package records

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/goperfdata/go-perfdata/internal/text"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

// AppendText appends the type and fields of b as one line of key=value text,
// for people to read. Strings are quoted and long blobs are cut.
func (s *Schema) AppendText(dst []byte, b Body) []byte {
	dst = append(append(dst, b.Type().String()...), ' ')
	return bytes.TrimSuffix(s.print(dst, b, wire.Plain, nil), []byte{' '})
}

// AppendJSON appends b as a JSON object with the key "type" and the kernel's
// field names. Addresses are "0x..." strings and blobs are hex.
func (s *Schema) AppendJSON(dst []byte, b Body) []byte { return s.object(dst, b, wire.JSON, nil) }

// AppendLossless appends r as a JSON object that [Schema.Assemble] turns back
// into the same bytes. It has the slack, and no derived values. A record that
// does not decode gets its body as hex, under "undecoded".
func (r *Record) AppendLossless(dst []byte) []byte {
	w := getWorkspace()
	defer w.release()
	if b, err := w.decode(r); err == nil {
		// Rare bytes, such as a NUL-less string that is too long, decode but do not encode.
		if again, err := r.Schema.encode(dst, b, &w.slack); err == nil && bytes.Equal(again[len(dst):], r.Bytes) {
			return r.Schema.object(dst, b, wire.Lossless, &w.slack)
		}
	}
	return fmt.Appendf(dst, `{"type":"%v","undecoded":"%x"}`, r.Type(), r.Bytes[min(4, len(r.Bytes)):])
}

func (s *Schema) object(dst []byte, b Body, style wire.Style, slack *wire.Slack) []byte {
	dst = append(text.Quote(append(dst, `{"type":`...), b.Type().String()), ',')
	return append(bytes.TrimSuffix(s.print(dst, b, style, slack), []byte{','}), '}')
}

func (s *Schema) print(dst []byte, b Body, style wire.Style, slack *wire.Slack) []byte {
	w := getWorkspace()
	defer w.release()
	w.codec = codec{Codec: wire.Printer(dst, style, slack), schema: s, recordType: b.Type()}
	b.layout(&w.codec)
	w.codec.unusedMisc(nil)
	return w.codec.Output()
}

// Assemble appends the record that a JSON object describes, in the form that
// [Record.AppendLossless] writes. Missing keys are zero; an unknown key is an error.
func (s *Schema) Assemble(dst, object []byte) ([]byte, error) {
	var slack wire.Slack
	c := &codec{Codec: wire.Parser(object, &slack), schema: s}
	var name string
	c.Label("type", &name)
	t, ok := ParseType(name)
	if !ok {
		c.Fail("type", fmt.Errorf("%q is not a record type", name))
		return dst, c.Err()
	}
	if c.Has("undecoded") {
		var rest []byte
		c.Rest("undecoded", &rest)
		if len(rest) < 4 {
			c.Fail("undecoded", errors.New("needs at least the misc and size of the header"))
		}
		c.EndObject()
		var head [4]byte
		wire.Store(head[:], uint64(t), s.order == header.BigEndian)
		return append(append(dst, head[:]...), rest...), c.Err()
	}
	b := newBody(t)
	c.recordType = t
	b.layout(c)
	c.unusedMisc(nil)
	c.EndObject()
	if err := c.Err(); err != nil {
		return dst, fmt.Errorf("%v.%w", t, err)
	}
	return s.encode(dst, b, &slack)
}
