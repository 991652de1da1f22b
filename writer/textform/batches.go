package textform

import (
	"io"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/records"
)

// Once the writer has started, lines are encoded ahead, in batches and on all cores. A batch is encoded with a
// snapshot of what the text has declared. That is a guess, since an earlier line may yet declare more.
//
// The delivery of a batch uses a record that was encoded ahead only while the snapshot is still current. Any
// other line goes through assembler.takeLine then: one that is no kernel record, one that failed, and all those
// behind a declaration. So the result and the first error are those of taking one line after another.

const (
	// batchSize is how many bytes of text fill a batch.
	batchSize = 64 << 10
	// maxBatchedLine has room for the hex of a record without a payload. A longer line is not copied to a batch.
	maxBatchedLine = 4 * records.MaxSize
	// maxEncodedAhead bounds the records of a batch, since a short line can describe a large one.
	maxEncodedAhead = 512 << 10
)

// A lineBatch is copies of some lines, and then the records of those that could be encoded ahead.
type lineBatch struct {
	snapshot *recordEncoder // which nobody changes
	lines    []batchedLine
	text     []byte
	records  []byte
}

// A batchedLine has slices of its batch.
type batchedLine struct {
	number int
	text   []byte
	record []byte // nil unless the line was encoded ahead
}

// addLine takes a line, or puts it in a batch that will be delivered later.
func (a *assembler) addLine(number int, line []byte) error {
	if a.w == nil || len(line) > maxBatchedLine {
		if err := a.flush(); err != nil {
			return err
		}
		return a.takeLine(number, line)
	}

	b := a.work.Batch()
	start := len(b.text)
	b.text = append(b.text, line...)
	b.lines = append(b.lines, batchedLine{number: number, text: b.text[start:]})
	if len(b.text) >= batchSize {
		a.submit()
	}
	return a.work.Err()
}

func (a *assembler) submit() {
	if a.snapshot == nil {
		a.snapshot = &recordEncoder{
			names:         a.names.clone(),
			events:        a.events,
			isDisassembly: a.isDisassembly,
			rec:           records.Record{Schema: a.w.Schema()},
		}
	}
	a.work.Batch().snapshot = a.snapshot
	a.work.Submit()
}

// flush delivers all lines that were added.
func (a *assembler) flush() error {
	if len(a.work.Batch().lines) > 0 {
		a.submit()
	}
	a.work.Flush()
	return a.work.Err()
}

// deliver writes the records of a batch, and empties it for the next use.
func (a *assembler) deliver(b *lineBatch) error {
	for _, line := range b.lines {
		var err error
		if line.record != nil && b.snapshot == a.snapshot {
			err = atLine(line.number, a.copyRecord(line.record))
		} else {
			err = a.takeLine(line.number, line.text)
		}
		if err != nil {
			return err
		}
	}

	b.lines = b.lines[:0]
	b.text = b.text[:0]
	return nil
}

// An aheadEncoder encodes the batches of one core.
type aheadEncoder struct {
	snapshot      *recordEncoder
	recordEncoder      // a copy of the snapshot
	needsDefaults bool // a sample may lack raw bytes or ids that the event lines give it
}

func newBatchConverter() func(*lineBatch) { return new(aheadEncoder).encodeBatch }

func (e *aheadEncoder) encodeBatch(b *lineBatch) {
	if e.snapshot != b.snapshot {
		e.snapshot = b.snapshot
		e.recordEncoder = *b.snapshot
		e.needsDefaults = len(e.names.hasFormat) > 0 || slices.ContainsFunc(e.events, samplesReadValues)
	}

	encoded := b.records[:0]
	for i := 0; i < len(b.lines) && len(encoded) < maxEncodedAhead; i++ {
		line := &b.lines[i]
		if e.encodeKernelRecord(line.text) {
			start := len(encoded)
			encoded = append(encoded, e.rec.Bytes...)
			line.record = encoded[start:]
		}
	}
	b.records = encoded
}

func samplesReadValues(e header.Event) bool { return e.Attr.SampleType&header.SampleRead != 0 }

// encodeKernelRecord encodes a line into e.rec, and reports whether it is a sound record
// of the kernel. Those declare nothing.
func (e *aheadEncoder) encodeKernelRecord(line []byte) bool {
	// A sample that assembles as it stands has no names to resolve. That saves nearly all lines a second parse.
	if !e.needsDefaults {
		var err error
		e.rec.Bytes, err = e.rec.Schema.Assemble(e.rec.Bytes[:0], line)
		if err == nil && e.rec.Type() == records.TypeSample {
			return true
		}
	}

	c := wire.Parser(line, nil)
	if c.Err() != nil || !c.Has("type") {
		return false
	}
	t := recordType(&c)
	return t.Kernel() && e.encodeRecord(&c, line, t) == nil
}

// A flushingReader flushes before a read that may have to wait, so that a pause
// in a stream of text holds back neither records nor an error.
type flushingReader struct {
	text    io.Reader
	flush   func() error
	drained bool // the last read got all there was
}

func (r *flushingReader) Read(p []byte) (int, error) {
	if r.drained {
		if err := r.flush(); err != nil {
			return 0, err
		}
	}

	n, err := r.text.Read(p)
	r.drained = n < len(p)
	return n, err
}
