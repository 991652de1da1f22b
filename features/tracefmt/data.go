package tracefmt

import (
	"errors"
	"fmt"
	"sync"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

const (
	magic = "\x17\x08\x44tracing"

	// versionWithoutCmdlines is the version that ends before SavedCmdlines.
	versionWithoutCmdlines = "0.5"

	// ftraceSystem is the system of the formats in Data.Ftrace.
	ftraceSystem = "ftrace"
)

// Data is the content of the TRACING_DATA feature: the formats of the recorded tracepoints,
// and a few other files of the kernel's tracefs. It is safe for concurrent reading.
type Data struct {
	Version string // "0.5" or "0.6"
	// ByteOrder is that of the blob and of the samples' Raw bytes. It may differ from the file's.
	ByteOrder header.ByteOrder
	// LongSize is the size of a C long in the perf that recorded. The kernel's may
	// be larger; HeaderPage has that one, and the fields of formats use it.
	LongSize uint8
	PageSize uint32 // of the recorded machine, in bytes

	// The texts of the files in tracefs that have these names.
	HeaderPage, HeaderEvent string
	Ftrace                  []string
	Systems                 []System
	Kallsyms                string
	PrintkFormats           string
	SavedCmdlines           string // from version 0.6

	// These are set by Parse.
	parsed        bool
	formats       map[uint64]*Format // by tracepoint id
	lacksCmdlines bool               // the data ended before SavedCmdlines, though its version has them
}

// A System is a group of tracepoints, such as sched.
type System struct {
	Name    string
	Formats []string // the text of each tracepoint's format file
}

// sizedText is text after its length, which has lengthSize bytes.
func sizedText(c *wire.Codec, name string, p *string, lengthSize int) {
	b := []byte(*p)
	length := c.Count(name, lengthSize, len(b))
	c.Bytes(name, &b, length)
	if c.Fills() {
		*p = string(b)
	}
}

// formatTexts is a list of format files after a 32-bit count.
func formatTexts(c *wire.Codec, name string, p *[]string) {
	const lengthSize = 8
	for i := range wire.Counted(c, name, p, 4, lengthSize) {
		sizedText(c, name, &(*p)[i], lengthSize)
	}
}

// tag is a constant text.
func tag(c *wire.Codec, want string) {
	got := []byte(want)
	c.Bytes("tag", &got, uint64(len(want)))
	if string(got) != want {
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

// layoutRest runs the fields after those of layoutStart, which are in the byte order that it names.
func (d *Data) layoutRest(c *wire.Codec) {
	c.U32("page_size", &d.PageSize)
	tag(c, "header_page\x00")
	sizedText(c, "header_page", &d.HeaderPage, 8)
	tag(c, "header_event\x00")
	sizedText(c, "header_event", &d.HeaderEvent, 8)

	formatTexts(c, "ftrace", &d.Ftrace)
	const minSystem = 1 + 4 // the NUL of its name, and its count
	for i := range wire.Counted(c, "systems", &d.Systems, 4, minSystem) {
		system := &d.Systems[i]
		wire.Terminated(c, "system", &system.Name)
		formatTexts(c, "formats", &system.Formats)
	}

	sizedText(c, "kallsyms", &d.Kallsyms, 4)
	sizedText(c, "printk", &d.PrintkFormats, 4)

	if d.Version == versionWithoutCmdlines {
		return
	}

	// simpleperf says 0.5 or 0.6 and stops here either way.
	hasCmdlines := d.SavedCmdlines != "" || !d.lacksCmdlines
	if c.Optional("saved_cmdlines", hasCmdlines, 8) {
		sizedText(c, "saved_cmdlines", &d.SavedCmdlines, 8)
	} else if c.Fills() {
		d.lacksCmdlines = true
	}
}

// Parse parses tracing data. The result is never nil: after an error it has the
// formats that were sound. The error wraps [header.ErrCorrupt] or [header.ErrTruncated].
func Parse(b []byte) (*Data, error) {
	d := &Data{parsed: true}
	decodeErr := d.decode(b)
	formatErr := d.parseFormats() // also those that came before any damage
	if decodeErr != nil {
		return d, decodeErr
	}
	return d, formatErr
}

// decode fills the exported fields, as far as b is sound.
func (d *Data) decode(b []byte) error {
	start := wire.Decoder(b, 0, false, nil)
	d.layoutStart(&start)
	if err := start.Err(); err != nil {
		return err
	}

	rest := wire.Decoder(b, start.Offset(), d.ByteOrder == header.BigEndian, nil)
	d.layoutRest(&rest)
	return rest.Err()
}

// parseFormats fills d.formats with every format that is sound, and returns the error of the first that is not.
func (d *Data) parseFormats() error {
	d.formats = map[uint64]*Format{}
	parser := formatParser{order: d.ByteOrder, longSize: d.kernelLongSize()}
	systems := append([]System{{Name: ftraceSystem, Formats: d.Ftrace}}, d.Systems...)

	printk := d.PrintkFormats
	kernel := &machine{
		order:     parser.order,
		longSize:  parser.longSize,
		constants: sync.OnceValue(func() map[uint64]string { return parseConstants(printk) }),
	}

	var firstErr error
	for _, system := range systems {
		for _, text := range system.Formats {
			format, err := parser.parse(system.Name, text)
			if err == nil {
				format.program = &program{machine: kernel}
				d.formats[format.ID] = format
			} else if firstErr == nil {
				firstErr = err
			}
		}
	}
	return firstErr
}

// FromFeatures parses the tracing data of a recording. Without any, the result
// is empty and there is no error. It is never nil, as for [Parse].
func FromFeatures(set features.Set) (*Data, error) {
	sec, ok := set.Section(features.IDTracingData)
	if !ok {
		return &Data{}, nil
	}

	d, err := Parse(sec.Data)
	if err == nil {
		return d, nil
	}

	located := &header.FormatError{Pos: sec.Pos, Field: sec.ID.String(), Err: err}
	if failure, ok := errors.AsType[*wire.Failure](err); ok {
		located.Field += "." + failure.Field
		located.Err = failure.Err
	}
	return d, located
}

// Format returns the format that [Parse] found for a tracepoint id, which is the Config of its attr,
// or nil. It is shared and must not be changed.
func (d *Data) Format(id uint64) *Format { return d.formats[id] }

// Append appends the encoded tracing data to dst. What [Parse] returned is written as it stands.
// In a Data that was built by hand, an empty Version, LongSize, PageSize or HeaderPage is written with
// the value of a 64-bit machine with pages of 4 KiB, because perf refuses the recording otherwise.
func (d *Data) Append(dst []byte) ([]byte, error) {
	if !d.parsed {
		d = d.withDefaults()
	}

	c := wire.Encoder(dst, d.ByteOrder == header.BigEndian, nil)
	d.layoutStart(&c)
	d.layoutRest(&c)
	return c.Output(), c.Err()
}
