package edit

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// A Difference is one value that two recordings disagree on.
type Difference struct {
	// Where is an event, a feature or a record, such as "event 0" or "SAMPLE at 0x1a28 and 0x1a30".
	Where string `json:"where"`
	// Field is the path of the value in it, such as "attr.sample_period" or "callchain[2]".
	Field string `json:"field"`
	// A and B are the values as JSON, cut if they are long, or "" where there is none.
	A string `json:"a"`
	B string `json:"b"`
}

// Diff compares what two recordings mean, and returns up to limit differences, or all if limit is 0.
//
// It ignores the container: file, pipe or directory, compression, byte order,
// attr size, slack, round markers, and the features that the writer derives.
// Records are compared in time order, up to the first pair of different types.
// If either recording cannot be read to its end, Diff returns the error with the differences so far.
func Diff(a, b *perfdata.File, limit int) ([]Difference, error) {
	d := &differ{limit: limit, found: []Difference{}}

	outlineA, errA := readOutline(a)
	outlineB, errB := readOutline(b)
	d.compareOutlines(outlineA, outlineB)
	d.sameLayouts = a.Meta().ByteOrder == b.Meta().ByteOrder && len(d.found) == 0

	// Where a record without a time comes among the others depends
	// on the rounds, so the two kinds are compared apart.
	for _, timed := range []bool{false, true} {
		readerA := newDiffReader(a, timed)
		readerB := newDiffReader(b, timed)
		d.compareRecords(readerA, readerB)

		// Damage stops every pass, and is reported once. Only time order can reach the limit of its queue.
		if errA == nil {
			errA = readerA.Err()
		}
		if errB == nil {
			errB = readerB.Err()
		}
		_ = readerA.Close() // a reader of a File has nothing to fail at
		_ = readerB.Close()
	}
	return d.found, errors.Join(errA, errB)
}

// describesContainer reports whether records of a type say how a
// recording is stored, or are compared as part of its outline.
func describesContainer(t records.Type) bool {
	if t == records.TypeEventUpdate {
		return false // the outline has no unit, scale or CPUs of an event
	}
	return t == records.TypeFinishedRound || replay.IsMetadata(t)
}

// A diffReader goes through the records that have a time, or through the others.
type diffReader struct {
	*perfdata.Reader
	timed   bool
	decoder records.Decoder
}

func newDiffReader(f *perfdata.File, timed bool) *diffReader {
	return &diffReader{Reader: f.Records(perfdata.TimeOrder), timed: timed}
}

// advance moves to the next record that is to be compared.
func (r *diffReader) advance() bool {
	for r.Next() {
		rec := r.Record()
		if _, timed := timeOf(rec); timed != r.timed {
			continue
		}
		if r.timed || !describesContainer(rec.Type()) {
			return true
		}
	}
	return false
}

// recordJSON returns the current record without its slack. One that does not decode is returned as it is.
func (r *diffReader) recordJSON() []byte {
	rec := *r.Record()
	body, err := r.decoder.Decode(&rec)
	if err != nil {
		return rec.AppendLossless(nil)
	}
	if canonical, err := rec.Schema.Append(nil, body); err == nil {
		rec.Bytes = canonical
	}
	return rec.AppendLossless(nil)
}

// A differ collects differences up to a limit. It turns whatever it compares into
// JSON, so that one function can find and name the field that differs.
type differ struct {
	limit       int
	found       []Difference
	sameLayouts bool // records with the same bytes mean the same
}

func (d *differ) full() bool { return d.limit > 0 && len(d.found) >= d.limit }

func (d *differ) compareOutlines(a, b outline) {
	names := slices.Collect(maps.Keys(a))
	names = slices.AppendSeq(names, maps.Keys(b))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		d.compareValues(name, "", a[name], b[name])
	}
}

// compareRecords compares records in pairs, until the two sides are out of step.
func (d *differ) compareRecords(a, b *diffReader) {
	for !d.full() {
		moreA := a.advance()
		moreB := b.advance()
		switch {
		case !moreA && !moreB:
			return
		case !moreA:
			d.add("records", "", "end", "more")
			return
		case !moreB:
			d.add("records", "", "more", "end")
			return
		}

		recA := a.Record()
		recB := b.Record()
		if d.sameLayouts && bytes.Equal(recA.Bytes, recB.Bytes) {
			continue
		}
		where := fmt.Sprintf("%v at %s and %s", recA.Type(), offsetText(recA.Pos), offsetText(recB.Pos))
		if recA.Type() != recB.Type() {
			d.add(where, "type", recA.Type().String(), recB.Type().String())
			return
		}
		d.compareValues(where, "", a.recordJSON(), b.recordJSON())
	}
}

// offsetText returns a position without the name of its file.
func offsetText(pos header.Position) string {
	if pos.Compressed {
		return fmt.Sprintf("%#x/%#x", pos.Offset, pos.StreamOffset)
	}
	return fmt.Sprintf("%#x", pos.Offset)
}
