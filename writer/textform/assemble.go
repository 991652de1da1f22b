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

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/ordered"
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
// hold features. In the second phase, lines are written in batches; see batches.go.
type assembler struct {
	out edit.Output

	lineNumber int // of the line that is being taken
	sawStart   bool
	meta       perfdata.Meta
	opts       writer.Options
	eventLines []heldLine // one for each of meta.Events, which have only a name in the first phase
	preamble   []heldLine

	recordEncoder
	snapshot *recordEncoder // a copy for the batches; nil if it is out of date
	work     *ordered.Pipeline[lineBatch]

	w         *writer.Writer // nil in the first phase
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
	a.work = ordered.New(newBatchConverter, a.deliver)
	defer a.work.Close()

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
	buffered := bufio.NewReaderSize(&flushingReader{text: text, flush: a.flush}, batchSize)
	decoded := transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
	lines := bufio.NewScanner(decoded)
	lines.Buffer(nil, maxLine)

	number := 0
	for lines.Scan() {
		number++
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 || line[0] == '#' {
			continue
		}
		if err := a.addLine(number, line); err != nil {
			return err
		}
	}

	// A bad line comes before a failure to read on.
	if err := a.flush(); err != nil {
		return err
	}
	if err := lines.Err(); err != nil {
		return err
	}

	if !a.sawStart {
		return atLine(max(number, 1), errors.New(`the text is empty; it must start with {"perfdata": 1}`))
	}
	return nil
}

// takeLine takes the line with a number, after all lines before it.
func (a *assembler) takeLine(number int, line []byte) error {
	a.lineNumber = number
	return atLine(number, a.takeByKind(line))
}

// takeByKind tells the kind of a line by its keys.
func (a *assembler) takeByKind(line []byte) error {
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
	a.isDisassembly = true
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
	a.events = a.meta.Events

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

	declares := a.names.learn(&a.rec)
	err := a.w.Copy(&a.rec)
	if declares || a.w.Schema() != a.rec.Schema {
		a.snapshot = nil
	}
	return err
}

// copyRecord writes a kernel record that was encoded ahead.
func (a *assembler) copyRecord(encoded []byte) error {
	a.recordsIn++
	a.rec.Schema = a.w.Schema()
	a.rec.Bytes = append(a.rec.Bytes[:0], encoded...)
	return a.w.Copy(&a.rec)
}
