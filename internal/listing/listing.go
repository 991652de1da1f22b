// Package listing prints the records of a reader in order, and formats them on all cores.
package listing

import (
	"io"

	"github.com/goperfdata/go-perfdata/internal/ordered"
	"github.com/goperfdata/go-perfdata/internal/private"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

const (
	// A batch is full at either limit. They keep a batch and its text in a core's cache.
	maxBatchRecords = 512
	maxBatchBytes   = 64 << 10
)

// A Formatter appends the text of a record. Each core has its own, and the text must not depend on which
// records it has seen. An error says that the record is damaged; its text is printed all the same.
type Formatter func(b []byte, rec *records.Record) ([]byte, error)

// A Format describes a way to print records.
type Format struct {
	// Selects reports whether to print a record. If it is nil, all are printed.
	Selects      func(*records.Record) bool
	NewFormatter func() Formatter
}

// A Result tells what was printed.
type Result struct {
	Records     int64
	FirstDamage error // from a Formatter
}

// A printer holds the state of Print. Its methods, and so all writes, run on the goroutine that reads.
type printer struct {
	out    io.Writer
	format Format
	work   *ordered.Pipeline[batch]

	// For records that are written at once.
	formatter Formatter
	line      []byte

	result Result
	err    error
}

// A batch is copies of some records, and then their text.
type batch struct {
	records []records.Record
	bytes   []byte // of the records

	text        []byte
	firstDamage error

	_ [128]byte // keeps the cores that fill and convert neighbours out of each other's cache lines
}

// Print writes the text of r's records to w, and returns the first error of w. The caller checks r.Err.
// If reading panics, as for SIGBUS, the records before that are still written.
func Print(w io.Writer, r *perfdata.Reader, format Format) (result Result, err error) {
	p := &printer{out: w, format: format, formatter: format.NewFormatter()}
	p.work = ordered.New(p.newConverter, p.deliver)
	defer p.work.Close()

	defer func() {
		p.flush()
		result = p.result
		err = p.err
	}()
	p.read(r)
	return
}

func (p *printer) read(r *perfdata.Reader) {
	live := private.Of(r).Live()
	for p.err == nil && r.Next() {
		rec := r.Record()
		if p.format.Selects != nil && !p.format.Selects(rec) {
			continue
		}

		// A stream may pause after any record, and a payload may be too large to hold several of.
		if live || len(rec.Bytes) > maxBatchBytes {
			p.writeAtOnce(rec)
		} else {
			p.add(rec)
		}
	}
}

// add copies a record to the current batch, since it is valid only until the next is read.
func (p *printer) add(rec *records.Record) {
	b := p.work.Batch()
	start := len(b.bytes)
	b.bytes = append(b.bytes, rec.Bytes...)
	b.records = append(b.records, *rec)
	b.records[len(b.records)-1].Bytes = b.bytes[start:len(b.bytes):len(b.bytes)]

	if len(b.records) == maxBatchRecords || len(b.bytes) >= maxBatchBytes {
		p.work.Submit()
		p.err = p.work.Err()
	}
}

// flush writes all records that were added.
func (p *printer) flush() {
	if p.err != nil {
		return
	}

	if len(p.work.Batch().records) > 0 {
		p.work.Submit()
	}
	p.work.Flush()
	p.err = p.work.Err()
}

func (p *printer) writeAtOnce(rec *records.Record) {
	p.flush()
	if p.err != nil {
		return
	}

	var damage error
	p.line, damage = p.formatter(p.line[:0], rec)
	p.err = p.write(p.line, 1, damage)
}

func (p *printer) newConverter() func(*batch) {
	formatter := p.format.NewFormatter()

	return func(b *batch) {
		text := b.text[:0]
		b.firstDamage = nil
		for i := range b.records {
			var damage error
			text, damage = formatter(text, &b.records[i])
			if damage != nil && b.firstDamage == nil {
				b.firstDamage = damage
			}
		}
		b.text = text
	}
}

// deliver writes a batch, and empties it for the next use.
func (p *printer) deliver(b *batch) error {
	count := len(b.records)
	b.records = b.records[:0]
	b.bytes = b.bytes[:0]
	return p.write(b.text, count, b.firstDamage)
}

// write writes the text of count records.
func (p *printer) write(text []byte, count int, damage error) error {
	p.result.Records += int64(count)
	if p.result.FirstDamage == nil {
		p.result.FirstDamage = damage
	}

	_, err := p.out.Write(text)
	return err
}
