package records

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/goperfdata/go-perfdata/internal/text"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

// AppendText appends the type and fields of b as one line of key=value text,
// for people to read. Strings are quoted and long blobs are cut.
func (s *Schema) AppendText(dst []byte, b Body) []byte {
	dst = append(dst, b.Type().String()...)
	return s.appendFields(dst, ' ', b, wire.Plain, nil)
}

// AppendJSON appends b as a JSON object with the key "type" and the kernel's
// field names. Addresses are "0x..." strings and blobs are hex.
func (s *Schema) AppendJSON(dst []byte, b Body) []byte {
	return s.appendObject(dst, b, wire.JSON, nil)
}

// AppendLossless appends r as a JSON object that [Schema.Assemble] turns back
// into the same bytes. It has the slack, and no derived values. A record that
// does not decode gets its body as hex, under "undecoded".
func (r *Record) AppendLossless(dst []byte) []byte {
	w := getWorkspace()
	defer w.release()

	b, err := w.decode(r)
	if err != nil {
		return r.appendUndecoded(dst)
	}

	// Rare bytes, such as a NUL-less string that is too long, decode but do not encode.
	// The trial uses the spare capacity of dst, which the text then overwrites.
	trial, err := r.Schema.encode(dst, b, &w.slack)
	if err != nil || !bytes.Equal(trial[len(dst):], r.Bytes) {
		return r.appendUndecoded(dst)
	}
	return r.Schema.appendObject(dst, b, wire.Lossless, &w.slack)
}

// appendUndecoded appends r as its type and the hex of all that follows.
func (r *Record) appendUndecoded(dst []byte) []byte {
	afterType := r.Bytes[min(miscOffset, len(r.Bytes)):]
	return fmt.Appendf(dst, `{"type":"%v","undecoded":"%x"}`, r.Type(), afterType)
}

func (s *Schema) appendObject(dst []byte, b Body, style wire.Style, slack *wire.Slack) []byte {
	dst = append(dst, `{"type":`...)
	dst = text.Quote(dst, b.Type().String())
	dst = s.appendFields(dst, ',', b, style, slack)
	return append(dst, '}')
}

// appendFields appends a separator and the fields of b, or nothing if it has none.
func (s *Schema) appendFields(dst []byte, separator byte, b Body, style wire.Style, slack *wire.Slack) []byte {
	w := getWorkspace()
	defer w.release()

	dst = append(dst, separator)

	// A literal would be built on the stack and copied, which shows in the profile.
	w.codec = codec{}
	w.codec.schema = s
	w.codec.recordType = b.Type()
	w.codec.dataSrcTexts = &w.dataSrcTexts
	w.codec.ResetPrinter(dst, style, slack)
	w.codec.Remember(&w.recent)
	b.layout(&w.codec)
	w.codec.unusedMisc(nil)

	out := w.codec.Output()
	if len(out) == len(dst) {
		return out[:len(out)-1]
	}
	return out
}

// Assemble appends the record that a JSON object describes, in the form that
// [Record.AppendLossless] writes. Missing keys are zero; an unknown key is an error.
func (s *Schema) Assemble(dst, object []byte) ([]byte, error) {
	w := getWorkspace()
	defer w.release()
	w.slack.Reset()
	c := &w.parser
	*c = codec{Codec: c.Codec, schema: s}
	c.ResetParser(object, &w.slack)

	var name string
	c.Label("type", &name)
	t, ok := ParseType(name)
	if !ok {
		c.Fail("type", fmt.Errorf("%q is not a record type", name))
		return dst, c.Err()
	}
	c.recordType = t

	if c.Has("undecoded") {
		return c.assembleUndecoded(dst)
	}

	// Parse the text into a struct and its slack, and encode those.
	b := w.emptyBody(t)
	b.layout(c)
	c.unusedMisc(nil)
	c.EndObject()
	if err := c.Err(); err != nil {
		return dst, fmt.Errorf("%v.%w", t, err)
	}
	return s.encode(dst, b, &w.slack)
}

// assembleUndecoded is the inverse of Record.appendUndecoded.
func (c *codec) assembleUndecoded(dst []byte) ([]byte, error) {
	var afterType []byte
	c.Rest("undecoded", &afterType)
	if len(afterType) < HeaderSize-miscOffset {
		c.Fail("undecoded", errors.New("needs at least the misc and size of the header"))
	}
	c.EndObject()

	var typeField [miscOffset]byte
	wire.Store(typeField[:], uint64(c.recordType), c.schema.bigEndian())
	dst = append(dst, typeField[:]...)
	return append(dst, afterType...), c.Err()
}
