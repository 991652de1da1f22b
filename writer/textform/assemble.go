package textform

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// maxLine holds the hex of the largest record that a reader takes.
const maxLine = 1<<31 - 1

// A SyntaxError reports a line that does not describe part of a recording.
type SyntaxError struct {
	Line int
	Err  error // starts with the key, where one is at fault
}

// Error returns text such as "line 3: COMM.com: unknown key; ...".
func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }

// Unwrap returns the cause.
func (e *SyntaxError) Unwrap() error { return e.Err }

type assembler struct {
	out     edit.Output
	started bool
	meta    perfdata.Meta
	opts    writer.Options
	bare    []int // events without an attr
	w       *writer.Writer
	rec     records.Record
	in      int64
}

// Assemble writes the recording that text describes. It skips blank lines and
// those that start with #, and takes CRLF and a byte-order mark.
func Assemble(text io.Reader, out edit.Output) (*edit.Report, error) {
	a := &assembler{out: out}
	defer func() {
		if a.w != nil {
			a.w.Abort()
		}
	}()
	lines := bufio.NewScanner(transform.NewReader(text, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLine)
	n := 0
	for lines.Scan() {
		n++
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 && line[0] != '#' {
			if err := a.line(line); err != nil {
				return nil, &SyntaxError{n, err}
			}
		}
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	if !a.started {
		return nil, &SyntaxError{max(n, 1), errors.New(`the text is empty; it must start with {"perfdata": 1}`)}
	}
	if err := a.open(); err != nil {
		return nil, err
	}
	written := a.w.Written()
	return &edit.Report{In: a.in, Out: written, Folded: a.in - written, DroppedByType: map[string]int64{}, Notes: []string{}}, a.w.Close()
}

func (a *assembler) line(line []byte) error {
	if !a.started && new(header.File).Decode(line) == nil {
		return errors.New("this is a recording, not its text form")
	}
	c := wire.Parser(line, nil)
	switch {
	case c.Err() != nil:
		return c.Err()
	case !a.started:
		if !c.Has("perfdata") {
			return errors.New(`the text must start with {"perfdata": 1}`)
		}
		var first start
		first.layout(&c)
		a.started, a.meta.ByteOrder, a.opts.Pipe = true, first.order, first.pipe != 0
	case c.Has("type"):
		return a.record(&c, line)
	case !c.Has("event") && !c.Has("feature") && !c.Has("layout"):
		var keys []string
		for _, m := range wire.Members(line) {
			keys = append(keys, fmt.Sprintf("%q", m.Key))
		}
		return fmt.Errorf(`a line needs one of the keys "type", "event", "feature" and "layout", but has %.200s`, strings.Join(append(keys, "no other"), ", "))
	case a.w != nil:
		return errors.New(`a record needs the key "type"; events, features and the layout must come before the first record`)
	case c.Has("feature"):
		before := a.meta.Features
		id, err := a.meta.Features.Assemble(line, a.meta.ByteOrder)
		if err == nil && before.Has(id) {
			return fmt.Errorf("feature: %v is given twice", id)
		}
		return err
	case c.Has("event"):
		if !c.Has("attr") {
			a.bare = append(a.bare, len(a.meta.Events))
		}
		var e header.Event
		if eventLayout(&c, &e); !c.Has("attr") && !commonAttr(&e) {
			c.Invalid("attr", fmt.Sprintf("is needed, since %q is not a generic hardware or software event", e.Name))
		}
		a.meta.Events = append(a.meta.Events, e)
	default:
		a.opts.Like = new(perfdata.Layout)
		if arrangement(&c, a.opts.Like); a.opts.Like.Pipe() != a.opts.Pipe {
			c.Invalid("layout", "is for the other mode; remove this line to change the mode")
		}
		a.opts.Like.Header.ByteOrder = a.meta.ByteOrder
	}
	c.EndObject()
	return c.Err()
}

// commonAttr gives an event that has only a name the attr that most fixtures want.
func commonAttr(e *header.Event) bool {
	for _, t := range []header.EventType{header.TypeHardware, header.TypeSoftware} {
		for config := range uint64(16) {
			if e.Attr = (header.Attr{Type: t, Config: config}); e.Attr.DefaultName() == e.Name {
				e.Attr.SamplePeriod, e.Attr.Flags = 1, header.FlagSampleIDAll
				e.Attr.SampleType = header.SampleIP | header.SampleTID | header.SampleTime | header.SamplePeriod
				return true
			}
		}
	}
	return false
}

// open starts the output, once the lines before the records are over.
func (a *assembler) open() (err error) {
	if a.w != nil {
		return nil
	}
	for i := 0; i < len(a.bare) && len(a.meta.Events) > 1; i++ {
		a.meta.Events[a.bare[i]].Attr.SampleType |= header.SampleIdentifier
	}
	a.w, err = a.out.Create(a.meta, &a.opts)
	return err
}

func (a *assembler) record(c *wire.Codec, line []byte) (err error) {
	if err := a.open(); err != nil {
		return err
	}
	a.in++
	a.rec.Schema = a.w.Schema()
	var name string
	c.Label("type", &name)
	if t, _ := records.ParseType(name); t == records.TypeFeature && c.Has("content") {
		a.rec.Bytes, err = a.featureRecord(c)
	} else {
		a.rec.Bytes, err = a.rec.Schema.Assemble(a.rec.Bytes[:0], line)
	}
	if err != nil {
		return err
	}
	if places := valuesWithoutID(c); len(places) > 0 {
		if err := fillReadIDs(&a.rec, a.meta.Events, places); err != nil {
			return err
		}
	}
	return a.w.Copy(&a.rec)
}

func (a *assembler) featureRecord(c *wire.Codec) ([]byte, error) {
	var set features.Set
	id, err := set.Assemble(c.Raw("content"), a.meta.ByteOrder)
	if c.EndObject(); err != nil || c.Err() != nil {
		return nil, errors.Join(err, c.Err())
	}
	sec, _ := set.Section(id)
	return a.rec.Schema.Append(nil, &records.Feature{FeatID: uint64(id), Data: sec.Data})
}
