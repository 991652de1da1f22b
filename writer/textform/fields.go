package textform

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/records"
)

// locatorOffsetBits is the size of the offset in a __data_loc or __rel_loc word. The length is above it.
const locatorOffsetBits = 16

// resolveFields replaces the fields of a sample by raw bytes. If the line
// of its event has a format, a sample with neither gets the default fields.
func (n *namespace) resolveFields(sample *object, event int) error {
	attr := &n.meta.Events[event].Attr
	selectsRaw := attr.SampleType&header.SampleRaw != 0
	given := sample.get("fields")
	sample.remove("fields")

	getsDefaults := n.hasFormat[event] && selectsRaw && !sample.has("raw")
	switch {
	case given == nil && !getsDefaults:
		return nil
	case given != nil && !isObject(given):
		return errors.New("fields: needs an object in { }")
	case sample.has("raw"):
		return errors.New(`fields: stands for "raw"; give only one of the two`)
	}

	format, err := n.formatOf(event)
	if err != nil {
		return fmt.Errorf("fields: %w", err)
	}
	if !selectsRaw {
		return errors.New("fields: needs RAW in the sample_type of the event")
	}

	fields := parseObject(given)
	addCommonFields(&fields, format, *sample)
	raw, err := encodeFields(fields, format, n.tracing.ByteOrder)
	if err != nil {
		return fmt.Errorf("fields.%w", err)
	}
	sample.set("raw", fmt.Appendf(nil, `"%x"`, raw))
	return nil
}

// formatOf returns the format of an event.
func (n *namespace) formatOf(event int) (*tracefmt.Format, error) {
	if n.tracing == nil {
		// Damaged tracing data still has the formats that are sound.
		n.tracing, _ = tracefmt.FromFeatures(n.meta.Features)
	}

	e := &n.meta.Events[event]
	format := n.tracing.Format(e.Attr.Config)
	if format == nil || e.Attr.Type != header.TypeTracepoint {
		return nil, fmt.Errorf(`event %d, %q, has no format; give "format" on its line, or another "event" here`,
			event, e.Name)
	}
	return format, nil
}

// addCommonFields fills in what the kernel would: the tracepoint's ID, and the thread that hit it.
func addCommonFields(fields *object, format *tracefmt.Format, sample object) {
	if format.Field("common_type") != nil && !fields.has("common_type") {
		fields.setNumber("common_type", format.ID)
	}

	if format.Field("common_pid") != nil && !fields.has("common_pid") {
		thread := "tid"
		if !sample.has(thread) {
			thread = "pid"
		}
		fields.set("common_pid", fmt.Appendf(nil, `"%#x"`, uint32(sample.number(thread))))
	}
}

// encodeFields returns the raw bytes of a tracepoint. The fields with a fixed place come first.
// The values of __data_loc and __rel_loc fields follow them, in the order of the format.
func encodeFields(fields object, format *tracefmt.Format, order header.ByteOrder) ([]byte, error) {
	big := order == header.BigEndian
	c := wire.Parser(fields.json(), nil)
	values := make([][]byte, len(format.Fields))
	fixedSize := 0
	for i := range format.Fields {
		f := &format.Fields[i]
		values[i] = encodeField(&c, f, big)
		fixedSize = max(fixedSize, f.Offset+f.Size)
		if f.Location == tracefmt.ToEnd {
			fixedSize = max(fixedSize, f.Offset+len(values[i]))
		}
	}
	if err := endLine(&c); err != nil {
		return nil, err
	}

	raw := make([]byte, fixedSize)
	for i, f := range format.Fields {
		if f.Location == tracefmt.Inline || f.Location == tracefmt.ToEnd {
			copy(raw[f.Offset:], values[i])
			continue
		}

		fieldEnd := f.Offset + f.Size
		start := len(raw)
		if f.Location == tracefmt.RelLoc {
			start -= fieldEnd
		}
		wire.Store(raw[f.Offset:fieldEnd], uint64(len(values[i]))<<locatorOffsetBits|uint64(start), big)
		raw = append(raw, values[i]...)
		if len(raw) > records.MaxSize {
			return nil, fmt.Errorf("%s: does not fit in a record, which has at most %d bytes", f.Name, records.MaxSize)
		}
	}
	return raw, nil
}

// encodeField returns the bytes of one field's value, which may be fewer than the field has room for.
func encodeField(c *wire.Codec, f *tracefmt.Field, big bool) []byte {
	if f.Kind == tracefmt.String {
		return encodeString(c, f)
	}

	value := c.Raw(f.Name)
	if value == nil {
		return nil
	}
	elements := []wire.Member{{Value: value}}
	if f.Kind == tracefmt.Array {
		if !isList(value) {
			c.Invalid(f.Name, fmt.Sprintf("needs a list in [ ] of integers of %d bits", 8*f.ElemSize))
			return nil
		}
		elements = wire.Members(value)
	}

	b := make([]byte, len(elements)*f.ElemSize)
	if f.Location == tracefmt.Inline && len(b) > f.Size {
		c.Invalid(f.Name, fmt.Sprintf("has %d elements, but %s holds %d", len(elements), f.Type, f.Size/f.ElemSize))
		return nil
	}
	for i, element := range elements {
		n, err := parseElement(element.Value, f)
		if err != nil {
			c.Fail(f.Name, err)
		}
		wire.Store(b[i*f.ElemSize:][:f.ElemSize], n, big)
	}
	return b
}

// encodeString returns the bytes of a string. A field of fixed size needs no NUL if the string fills it.
func encodeString(c *wire.Codec, f *tracefmt.Field) []byte {
	var text string
	c.Label(f.Name, &text)
	if f.Location != tracefmt.Inline {
		return []byte(text + "\x00")
	}

	if len(text) > f.Size {
		c.Invalid(f.Name, fmt.Sprintf("has %d bytes, but %s holds %d", len(text), f.Type, f.Size))
	}
	return []byte(text)
}

// parseElement reads one integer of a field. A decimal must be in the range of the type. Hex gives the bits.
func parseElement(value []byte, f *tracefmt.Field) (uint64, error) {
	width := 8 * f.ElemSize
	word := strings.ToLower(strings.Trim(string(value), `"`))
	hexDigits, isHex := strings.CutPrefix(word, "0x")

	var n uint64
	var err error
	switch {
	case word == "false":
	case word == "true":
		n = 1
	case isHex:
		n, err = strconv.ParseUint(hexDigits, 16, width)
	case f.Signed:
		var signed int64
		signed, err = strconv.ParseInt(word, 10, width)
		n = uint64(signed)
	default:
		n, err = strconv.ParseUint(word, 10, width)
	}
	if err == nil {
		return n, nil
	}

	var lowest int64
	highest := uint64(math.MaxUint64) >> (64 - width)
	if f.Signed {
		highest >>= 1
		lowest = -int64(highest) - 1
	}
	return 0, fmt.Errorf(`%.40s is not an integer from %d to %d, or "0x..." of %d bits`, value, lowest, highest, width)
}
