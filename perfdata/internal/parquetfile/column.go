package parquetfile

import (
	"encoding/binary"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/format"
)

// A Column takes the values of one leaf of the schema. If it has a dictionary, it takes them through AppendString
// or AppendIndexes, and else through the method for its type.
type Column struct {
	page  page
	chunk chunk

	// The dictionary takes and fills lists. As variables, these would be allocated for each call.
	inserted [1]parquet.Value
	indexes  [1]int32

	// The rest never changes, so any core may read it.
	writer     *Writer
	leaf       parquet.LeafColumn
	typ        parquet.Type
	encoding   encoding.Encoding
	nullable   bool               // a row may have no value
	repeated   bool               // a row may have several
	dictionary parquet.Dictionary // may be nil; its content is for the writer's goroutine
}

// A chunk has what a column holds of the current row group, besides its page and dictionary.
type chunk struct {
	pages     []byte // as they are in the file
	pageCount int32
	plainSize int64 // of pages, if they were not compressed

	values, nulls int
	bounds        bounds

	lastString string // of AppendString, if hasLast
	lastIndex  int32
	hasLast    bool
}

// bounds are the least and the greatest of some values, by which a query skips row groups.
// Both are null if there is no value.
type bounds struct{ least, greatest parquet.Value }

func boundsOf(values parquet.Page) bounds {
	least, greatest, ok := values.Bounds()
	if !ok {
		return bounds{}
	}
	return bounds{least: least.Clone(), greatest: greatest.Clone()}
}

func (b *bounds) include(other bounds, typ parquet.Type) {
	if other.least.IsNull() {
		return
	}
	if b.least.IsNull() || typ.Compare(other.least, b.least) < 0 {
		b.least = other.least
	}
	if b.greatest.IsNull() || typ.Compare(other.greatest, b.greatest) > 0 {
		b.greatest = other.greatest
	}
}

func newColumn(w *Writer, leaf parquet.LeafColumn) *Column {
	c := &Column{
		writer:   w,
		leaf:     leaf,
		typ:      leaf.Node.Type(),
		encoding: leaf.Node.Encoding(),
		nullable: leaf.MaxDefinitionLevel > 0,
		repeated: leaf.MaxRepetitionLevel > 0,
	}

	switch {
	case c.encoding == nil && c.typ.Kind() == parquet.ByteArray:
		c.encoding = &parquet.DeltaLengthByteArray
	case c.encoding == nil:
		c.encoding = &parquet.Plain
	case c.encoding.Encoding() == format.RLEDictionary:
		c.dictionary = c.typ.NewDictionary(leaf.ColumnIndex, 0, c.typ.NewValues(nil, nil))
	}
	return c
}

// AppendInt32 appends a value to the current row.
func (c *Column) AppendInt32(v int32) {
	c.page.data = binary.NativeEndian.AppendUint32(c.page.data, uint32(v))
	c.page.values++
}

// AppendInt64 appends a value to the current row. An unsigned column takes its bits.
func (c *Column) AppendInt64(v int64) {
	c.page.data = binary.NativeEndian.AppendUint64(c.page.data, uint64(v))
	c.page.values++
}

// AppendIndexes appends count values to the current row. The caller sets each
// in the result, to what Index has returned for it in this row group.
func (c *Column) AppendIndexes(count int) []int32 {
	start := len(c.page.data)
	end := start + count*int32Size
	c.page.data = slices.Grow(c.page.data, end-start)[:end]
	c.page.values += count

	indexes := encoding.Int32ValuesFromBytes(c.page.data[start:])
	return indexes.Int32()
}

// AppendString appends a value to the current row.
func (c *Column) AppendString(s string) {
	if c.dictionary == nil {
		c.page.appendString(s)
		return
	}

	if !c.chunk.hasLast || s != c.chunk.lastString {
		c.chunk.lastString = s
		c.chunk.lastIndex = c.Index(parquet.ValueOf(s))
		c.chunk.hasLast = true
	}
	c.AppendInt32(c.chunk.lastIndex)
}

// Index returns the index of a value in the dictionary, to which it adds the value if need be.
// The value must then be appended, since it counts for the column's bounds.
func (c *Column) Index(v parquet.Value) int32 {
	sizeBefore := c.dictionary.Size()
	c.inserted[0] = v
	c.dictionary.Insert(c.indexes[:], c.inserted[:])

	c.writer.groupBytes += int(c.dictionary.Size() - sizeBefore)
	return c.indexes[0]
}

// addToChunk adds an encoded page to the chunk of its column.
func addToChunk(job *pageJob) error {
	if job.err != nil {
		return job.err
	}

	chunk := &job.column.chunk
	chunk.pages = append(chunk.pages, job.stored.bytes...)
	chunk.pageCount++
	chunk.plainSize += int64(job.stored.plainSize)
	chunk.values += job.page.values
	chunk.nulls += job.page.nulls
	chunk.bounds.include(job.bounds, job.column.typ)
	return nil
}

// describeChunk returns the metadata of a chunk that has all its pages, except
// for the size of its dictionary and what depends on its place in the file.
func (c *Column) describeChunk() format.ColumnMetaData {
	meta := format.ColumnMetaData{
		Type:                  *c.typ.PhysicalType(),
		PathInSchema:          c.leaf.Path,
		Codec:                 format.Zstd,
		NumValues:             int64(c.chunk.values + c.chunk.nulls),
		TotalUncompressedSize: c.chunk.plainSize,
		Statistics:            format.Statistics{NullCount: int64(c.chunk.nulls)},
	}
	listPages := func(pages format.PageEncodingStats) {
		meta.Encoding = append(meta.Encoding, pages.Encoding)
		meta.EncodingStats = append(meta.EncodingStats, pages)
	}

	all := c.chunk.bounds
	if c.dictionary != nil {
		all = boundsOf(c.dictionary.Page())
		listPages(format.PageEncodingStats{PageType: format.DictionaryPage, Encoding: format.Plain, Count: 1})
	}
	listPages(format.PageEncodingStats{PageType: format.DataPage, Encoding: c.encoding.Encoding(), Count: c.chunk.pageCount})
	if c.nullable {
		meta.Encoding = append(meta.Encoding, format.RLE)
	}

	if !all.least.IsNull() {
		// An empty string is a bound too, and nil is none.
		meta.Statistics.MinValue = all.least.AppendBytes([]byte{})
		meta.Statistics.MaxValue = all.greatest.AppendBytes([]byte{})
	}
	return meta
}

func (c *Column) resetChunk() {
	c.chunk = chunk{pages: c.chunk.pages[:0]}
	if c.dictionary != nil {
		c.dictionary.Reset()
	}
}
