// Package parquetfile writes a Parquet file column by column, from values or from their indexes in a dictionary.
//
// The schema, dictionaries, encodings, compression and metadata are parquet-go's, and this package lays out
// the pages. parquet-go's own writer takes no indexes. It copies and hashes every value, which for the frames
// of stacks takes longer than all the rest of an export.
//
// A file is a list of row groups, and a footer that says where they are. A row group has a chunk for each column.
// A chunk is a dictionary, if the column has one, and pages of values, each of them compressed by itself.
package parquetfile

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/goperfdata/go-perfdata/internal/ordered"
)

const (
	magic = "PAR1"

	// A page ends at this size, and a row group with the page that takes it to this size. Both are of the values
	// as they were appended, and not of rows, because a row with a long list is many times larger than one without.
	// They bound the memory here and in a reader.
	maxPageBytes  = 256 << 10
	maxGroupBytes = 32 << 20
)

// A Writer holds one row group in memory. The caller appends a row's values to the columns, and calls EndRow.
// Full pages are encoded on all cores, and the output depends on the rows alone. All methods and all writes
// run on one goroutine. After an error, the Writer can only be closed.
type Writer struct {
	out    io.Writer
	offset int64 // how many bytes were written

	schema  *parquet.Schema
	columns []*Column
	footer  format.FileMetaData

	pages        *ordered.Pipeline[pageJob]
	dictionaries pageEncoder

	groupRows  int64
	groupBytes int // of the pages that have ended, and of the dictionaries
}

// NewWriter returns a writer of the schema that parquet-go derives from the struct Row. Its columns may hold
// integers of 32 or 64 bits and strings, and may each be optional or in one list or map. The caller must close it.
func NewWriter[Row any](out io.Writer) (*Writer, error) {
	// The footer starts as that of a file without rows.
	empty := parquet.NewGenericWriter[Row](io.Discard)
	if err := empty.Close(); err != nil {
		return nil, err
	}

	w := &Writer{out: out, schema: empty.Schema(), footer: *empty.File().Metadata()}
	for _, path := range w.schema.Columns() {
		leaf, _ := w.schema.Lookup(path...)
		if leaf.MaxDefinitionLevel > 1 {
			return nil, fmt.Errorf("column %q is nested too deeply", path)
		}
		w.columns = append(w.columns, newColumn(w, leaf))
	}

	codec := &zstd.Codec{Level: zstd.SpeedFastest}
	w.dictionaries.codec = codec
	newConverter := func() func(*pageJob) {
		encoder := &pageEncoder{codec: codec}
		return func(job *pageJob) { job.err = encoder.encode(job) }
	}
	w.pages = ordered.New(newConverter, addToChunk)
	return w, nil
}

// Column returns the column with a path, which the schema must have.
func (w *Writer) Column(path ...string) *Column {
	leaf, ok := w.schema.Lookup(path...)
	if !ok {
		panic(fmt.Sprintf("the schema has no column %q", path))
	}
	return w.columns[leaf.ColumnIndex]
}

// Group returns the number of the current row group, counted from 1. Each starts with empty dictionaries.
func (w *Writer) Group() int { return len(w.footer.RowGroups) + 1 }

// EndRow ends a row. A required column must have got one value for it, and an optional one at most one.
func (w *Writer) EndRow() error {
	w.groupRows++

	for _, c := range w.columns {
		if c.nullable {
			c.page.endRow()
		}
		if c.page.bytes() >= maxPageBytes {
			w.endPage(c)
		}
	}

	if w.groupBytes >= maxGroupBytes {
		return w.endGroup()
	}
	return w.pages.Err()
}

// Finish writes the last row group and the footer, without which no reader takes the file.
func (w *Writer) Finish() error {
	if err := w.endGroup(); err != nil {
		return err
	}

	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &w.footer)
	if err != nil {
		return err
	}
	footer = binary.LittleEndian.AppendUint32(footer, uint32(len(footer)))
	return w.write(append(footer, magic...))
}

// Close waits for the writer's goroutines to end. It writes nothing.
func (w *Writer) Close() { w.pages.Close() }

// endPage hands over a column's page, and gives the column the memory of one that is done.
func (w *Writer) endPage(c *Column) {
	w.groupBytes += c.page.bytes()

	job := w.pages.Batch()
	job.column = c
	job.page, c.page = c.page, job.page
	c.page.reset()
	w.pages.Submit()
}

// endGroup writes the rows so far, after the start of the file if they are the first.
func (w *Writer) endGroup() error {
	if w.offset == 0 {
		if err := w.write([]byte(magic)); err != nil {
			return err
		}
	}
	if w.groupRows == 0 {
		return nil
	}
	if w.Group() > parquet.MaxRowGroups {
		return parquet.ErrTooManyRowGroups
	}

	for _, c := range w.columns {
		if c.page.bytes() > 0 {
			w.endPage(c)
		}
	}
	w.pages.Flush()
	if err := w.pages.Err(); err != nil {
		return err
	}

	group := format.RowGroup{
		NumRows:    w.groupRows,
		FileOffset: w.offset,
		Ordinal:    int16(len(w.footer.RowGroups)),
	}
	for _, c := range w.columns {
		meta, err := w.writeChunk(c)
		if err != nil {
			return err
		}
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: meta})
		group.TotalByteSize += meta.TotalUncompressedSize
		group.TotalCompressedSize += meta.TotalCompressedSize
	}

	w.footer.RowGroups = append(w.footer.RowGroups, group)
	w.footer.NumRows += w.groupRows
	w.groupRows = 0
	w.groupBytes = 0
	return nil
}

// writeChunk writes and empties a column, and returns what the footer says about it.
func (w *Writer) writeChunk(c *Column) (format.ColumnMetaData, error) {
	meta := c.describeChunk()
	start := w.offset

	if c.dictionary != nil {
		var page storedPage
		if err := w.dictionaries.encodeDictionary(&page, c.dictionary); err != nil {
			return meta, err
		}
		meta.DictionaryPageOffset = w.offset
		meta.TotalUncompressedSize += int64(page.plainSize)
		if err := w.write(page.bytes); err != nil {
			return meta, err
		}
	}

	meta.DataPageOffset = w.offset
	if err := w.write(c.chunk.pages); err != nil {
		return meta, err
	}
	meta.TotalCompressedSize = w.offset - start

	c.resetChunk()
	return meta, nil
}

func (w *Writer) write(b []byte) error {
	n, err := w.out.Write(b)
	w.offset += int64(n)
	return err
}
