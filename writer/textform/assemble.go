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

// An assembler reads the text in two phases. The lines before the first record
// fill meta and opts. The first record, or the end of the text, starts the
// writer, and from then on each line is written as it comes.
type assembler struct {
	out edit.Output

	sawStart   bool
	meta       perfdata.Meta
	opts       writer.Options
	bareEvents []int // those whose line has no attr

	w         *writer.Writer // nil in the first phase
	rec       records.Record // the last record, kept for its memory
	recordsIn int64
}

// Assemble writes the recording that text describes. It skips blank lines and
// those that start with #, and takes CRLF and a byte-order mark.
func Assemble(text io.Reader, out edit.Output) (*edit.Report, error) {
	a := &assembler{out: out}
	defer a.abort()
	if err := a.readLines(text); err != nil {
		return nil, err
	}
	if err := a.startWriter(); err != nil {
		return nil, err
	}

	written := a.w.Written()
	report := &edit.Report{
		In:            a.recordsIn,
		Out:           written,
		Folded:        a.recordsIn - written, // the writer takes a record, folds it, or fails
		DroppedByType: map[string]int64{},
		Notes:         []string{},
	}
	return report, a.w.Close()
}

func (a *assembler) abort() {
	if a.w != nil {
		a.w.Abort()
	}
}

// readLines takes every line of the text.
func (a *assembler) readLines(text io.Reader) error {
	decoded := transform.NewReader(text, unicode.BOMOverride(transform.Nop))
	lines := bufio.NewScanner(decoded)
	lines.Buffer(nil, maxLine)

	number := 0
	for lines.Scan() {
		number++
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 || line[0] == '#' {
			continue
		}
		if err := a.takeLine(line); err != nil {
			return &SyntaxError{Line: number, Err: err}
		}
	}
	if err := lines.Err(); err != nil {
		return err
	}

	if !a.sawStart {
		return &SyntaxError{Line: max(number, 1), Err: errors.New(`the text is empty; it must start with {"perfdata": 1}`)}
	}
	return nil
}

// takeLine tells the kind of a line by its keys.
func (a *assembler) takeLine(line []byte) error {
	if !a.sawStart {
		return a.takeStart(line)
	}
	c := wire.Parser(line, nil)
	if err := c.Err(); err != nil {
		return err
	}

	if c.Has("type") {
		return a.takeRecord(&c, line)
	}
	if !c.Has("event") && !c.Has("feature") && !c.Has("layout") {
		return unknownLineError(line)
	}
	if a.w != nil {
		return errors.New(`a record needs the key "type"; events, features and the layout must come before the first record`)
	}

	switch {
	case c.Has("feature"):
		return a.takeFeature(line)
	case c.Has("event"):
		return a.takeEvent(&c)
	}
	return a.takeLayout(&c)
}

// unknownLineError lists the keys of a line that is of no kind.
func unknownLineError(line []byte) error {
	var keys []string
	for _, member := range wire.Members(line) {
		keys = append(keys, fmt.Sprintf("%q", member.Key))
	}
	keys = append(keys, "no other")
	return fmt.Errorf(`a line needs one of the keys "type", "event", "feature" and "layout", but has %.200s`,
		strings.Join(keys, ", "))
}

// endLine checks that no key is left over, and returns the first failure of the line.
func endLine(c *wire.Codec) error {
	c.EndObject()
	return c.Err()
}

func (a *assembler) takeStart(line []byte) error {
	if new(header.File).Decode(line) == nil {
		return errors.New("this is a recording, not its text form")
	}
	c := wire.Parser(line, nil)
	if err := c.Err(); err != nil {
		return err
	}
	if !c.Has("perfdata") {
		return errors.New(`the text must start with {"perfdata": 1}`)
	}

	var start startLine
	start.layout(&c)
	a.sawStart = true
	a.meta.ByteOrder = start.order
	a.opts.Pipe = start.mode == pipeMode
	return endLine(&c)
}

func (a *assembler) takeFeature(line []byte) error {
	before := a.meta.Features
	id, err := a.meta.Features.Assemble(line, a.meta.ByteOrder)
	if err != nil {
		return err
	}
	if before.Has(id) {
		return fmt.Errorf("feature: %v is given twice", id)
	}
	return nil
}

func (a *assembler) takeEvent(c *wire.Codec) error {
	var event header.Event
	eventLine(c, &event)

	if !c.Has("attr") {
		attr, ok := genericAttr(event.Name)
		if !ok {
			c.Invalid("attr", fmt.Sprintf("is needed, since %q is not a generic hardware or software event", event.Name))
		}
		event.Attr = attr
		a.bareEvents = append(a.bareEvents, len(a.meta.Events))
	}
	a.meta.Events = append(a.meta.Events, event)
	return endLine(c)
}

// genericAttr returns the attr that most fixtures want for an event such as cycles or page-faults.
func genericAttr(name string) (header.Attr, bool) {
	const genericConfigs = 16 // more than either type has
	for _, eventType := range []header.EventType{header.TypeHardware, header.TypeSoftware} {
		for config := range uint64(genericConfigs) {
			attr := header.Attr{Type: eventType, Config: config}
			if attr.DefaultName() != name {
				continue
			}
			attr.SamplePeriod = 1
			attr.SampleType = header.SampleIP | header.SampleTID | header.SampleTime | header.SamplePeriod
			attr.Flags = header.FlagSampleIDAll
			return attr, true
		}
	}
	return header.Attr{}, false
}

func (a *assembler) takeLayout(c *wire.Codec) error {
	layout := new(perfdata.Layout)
	layoutLine(c, layout)
	if layout.Pipe() != a.opts.Pipe {
		c.Invalid("layout", "is for the other mode; remove this line to change the mode")
	}

	layout.Header.ByteOrder = a.meta.ByteOrder
	a.opts.Like = layout
	return endLine(c)
}

// startWriter ends the first phase, unless it is over already.
func (a *assembler) startWriter() error {
	if a.w != nil {
		return nil
	}
	// The records of several events must say which of them they belong to.
	if len(a.meta.Events) > 1 {
		for _, i := range a.bareEvents {
			a.meta.Events[i].Attr.SampleType |= header.SampleIdentifier
		}
	}

	var err error
	a.w, err = a.out.Create(a.meta, &a.opts)
	return err
}

func (a *assembler) takeRecord(c *wire.Codec, line []byte) error {
	if err := a.startWriter(); err != nil {
		return err
	}
	a.recordsIn++
	a.rec.Schema = a.w.Schema() // an ATTR record changes it

	var typeName string
	c.Label("type", &typeName)
	recordType, _ := records.ParseType(typeName) // Schema.Assemble reports an unknown one

	var err error
	if recordType == records.TypeFeature && c.Has("content") {
		a.rec.Bytes, err = a.featureRecord(c)
	} else {
		err = a.assembleRecord(c, line)
	}
	if err != nil {
		return err
	}
	return a.w.Copy(&a.rec)
}

// assembleRecord encodes a line into a.rec, with the defaults that depend on the event lines.
func (a *assembler) assembleRecord(c *wire.Codec, line []byte) error {
	var err error
	a.rec.Bytes, err = a.rec.Schema.Assemble(a.rec.Bytes[:0], line)
	if err != nil {
		return err
	}
	if places := valuesWithoutID(c); len(places) > 0 {
		return fillReadIDs(&a.rec, a.meta.Events, places)
	}
	if isDisassembly := a.opts.Like != nil; isDisassembly {
		return restoreRelease1Padding(&a.rec, c, line)
	}
	return nil
}

// featureRecord encodes a FEATURE record whose payload is given as a feature line under "content".
func (a *assembler) featureRecord(c *wire.Codec) ([]byte, error) {
	var set features.Set
	id, contentErr := set.Assemble(c.Raw("content"), a.meta.ByteOrder)
	if err := errors.Join(contentErr, endLine(c)); err != nil {
		return nil, err
	}
	sec, _ := set.Section(id)
	return a.rec.Schema.Append(nil, &records.Feature{FeatID: uint64(id), Data: sec.Data})
}
