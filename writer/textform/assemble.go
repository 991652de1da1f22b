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

// atLine gives err a line number, unless it is nil or has one.
func atLine(number int, err error) error {
	if err == nil {
		return nil
	}
	if _, hasLine := errors.AsType[*SyntaxError](err); hasLine {
		return err
	}
	return &SyntaxError{Line: number, Err: err}
}

// A heldLine is a line that can be understood only with the help of later ones.
type heldLine struct {
	number int
	text   []byte
}

// An assembler reads the text in two phases. The first collects all that the writer needs to start:
// the lines before the first record and, without a layout line, the records of the preamble, which may
// hold features. In the second phase, each line is written as it comes.
type assembler struct {
	out edit.Output

	lineNumber int
	sawStart   bool
	meta       perfdata.Meta
	opts       writer.Options
	eventLines []heldLine // one for each of meta.Events, which have only a name in the first phase
	preamble   []heldLine

	w         *writer.Writer // nil in the first phase
	names     namespace
	rec       records.Record // the last record, kept for its memory
	recordsIn int64
	notes     []string
}

// hold keeps the current line for later.
func (a *assembler) hold(line []byte) heldLine {
	return heldLine{number: a.lineNumber, text: bytes.Clone(line)}
}

// Assemble writes the recording that text describes. It skips blank lines and
// those that start with #, and takes CRLF and a byte-order mark.
func Assemble(text io.Reader, out edit.Output) (*edit.Report, error) {
	a := &assembler{out: out, notes: []string{}}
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
		Notes:         a.notes,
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

	for lines.Scan() {
		a.lineNumber++
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 || line[0] == '#' {
			continue
		}
		if err := a.takeLine(line); err != nil {
			return atLine(a.lineNumber, err)
		}
	}
	if err := lines.Err(); err != nil {
		return err
	}

	if !a.sawStart {
		return atLine(max(a.lineNumber, 1), errors.New(`the text is empty; it must start with {"perfdata": 1}`))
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
	if a.w != nil || len(a.preamble) > 0 {
		return errors.New(`a record needs the key "type"; events, features and the layout must come before the first record`)
	}

	switch {
	case c.Has("feature"):
		return a.takeFeature(line)
	case c.Has("event"):
		return a.takeEvent(&c, line)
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
	line, err := resolveLeaders(line, a.meta.Events)
	if err != nil {
		return err
	}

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
	if err := a.foldPreamble(); err != nil {
		return err
	}
	if err := a.completeEvents(); err != nil {
		return err
	}

	var err error
	a.w, err = a.out.Create(a.meta, &a.opts)
	if err != nil {
		return err
	}
	a.names.meta = a.meta.Clone()

	for _, line := range a.preamble {
		c := wire.Parser(line.text, nil)
		if err := a.writeRecord(&c, line.text, recordType(&c)); err != nil {
			return atLine(line.number, err)
		}
	}
	a.preamble = nil
	return nil
}

// recordType returns the type on a record's line. Schema.Assemble reports an unknown one.
func recordType(c *wire.Codec) records.Type {
	var name string
	c.Label("type", &name)
	t, _ := records.ParseType(name)
	return t
}

func (a *assembler) takeRecord(c *wire.Codec, line []byte) error {
	t := recordType(c)
	if a.w == nil && a.opts.Like == nil && !endsPreamble(t) {
		a.preamble = append(a.preamble, a.hold(line))
		return nil
	}

	if err := a.startWriter(); err != nil {
		return err
	}
	return a.writeRecord(c, line, t)
}

func (a *assembler) writeRecord(c *wire.Codec, line []byte, t records.Type) error {
	a.recordsIn++
	a.rec.Schema = a.w.Schema() // an ATTR record changes it
	if err := a.encodeRecord(c, line, t); err != nil {
		return err
	}
	a.names.learn(&a.rec)
	return a.w.Copy(&a.rec)
}

// encodeRecord encodes the line of a record into a.rec.
func (a *assembler) encodeRecord(c *wire.Codec, line []byte, t records.Type) error {
	if t == records.TypeFeature && c.Has("content") {
		var err error
		a.rec.Bytes, err = a.featureRecord(c)
		return err
	}

	line, err := a.names.resolveRecord(c, line, t)
	if err != nil {
		return fmt.Errorf("%v.%w", t, err)
	}
	return a.assembleRecord(c, line)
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
	content, err := resolveLeaders(c.Raw("content"), a.names.meta.Events)
	if err != nil {
		return nil, err
	}

	var set features.Set
	id, contentErr := set.Assemble(content, a.meta.ByteOrder)
	if err := errors.Join(contentErr, endLine(c)); err != nil {
		return nil, err
	}
	sec, _ := set.Section(id)
	return a.rec.Schema.Append(nil, &records.Feature{FeatID: uint64(id), Data: sec.Data})
}
