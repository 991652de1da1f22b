package parquetfile

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const int32Size = 4

// A page has the values of some rows of one column, as parquet-go's encodings take them.
type page struct {
	data    []byte   // the values or their indexes, end to end, in this machine's byte order
	offsets []uint32 // for strings: where each starts in data
	values  int

	// Only for a nullable column.
	rowLengths []uint32 // how many values each row has
	rowStart   int      // how many values precede the current row
	nulls      int      // how many rows have none
}

func (p *page) reset() {
	*p = page{data: p.data[:0], offsets: p.offsets[:0], rowLengths: p.rowLengths[:0]}
}

// bytes returns how much memory the page's content takes.
func (p *page) bytes() int {
	return len(p.data) + int32Size*(len(p.offsets)+len(p.rowLengths))
}

func (p *page) appendString(s string) {
	p.offsets = append(p.offsets, uint32(len(p.data)))
	p.data = append(p.data, s...)
	p.values++
}

// endRow is for a nullable column.
func (p *page) endRow() {
	if p.values == p.rowStart {
		p.nulls++
	}
	p.rowLengths = append(p.rowLengths, uint32(p.values-p.rowStart))
	p.rowStart = p.values
}

// A pageJob is a full page, and then also what any core has made of it.
type pageJob struct {
	column *Column
	page   page

	stored storedPage
	bounds bounds // none if the column has a dictionary
	err    error
}

// A storedPage is a page as it is in the file: a header and a compressed body.
type storedPage struct {
	bytes     []byte
	plainSize int // if the body were not compressed
}

// A pageEncoder makes stored pages. It is for one goroutine.
type pageEncoder struct {
	codec compress.Codec

	// Buffers.
	ones       []byte // never anything else
	levels     []byte
	part       []byte // of the body
	body       []byte
	compressed []byte
}

// encode fills in the results of a job. It uses the format's first version
// of a data page, since the second does not compress the levels.
func (e *pageEncoder) encode(job *pageJob) error {
	c := job.column
	p := &job.page

	e.body = e.body[:0]
	if c.nullable {
		if err := e.addLevels(p, c.repeated); err != nil {
			return err
		}
	}

	typ := c.typ
	if c.dictionary != nil {
		typ = parquet.Int32Type
	}

	// Strings also need the end of the last one, even if there is none.
	p.offsets = append(p.offsets, uint32(len(p.data)))
	values := typ.NewValues(p.data, p.offsets)
	part, err := typ.Encode(e.part[:0], values, c.encoding)
	if err != nil {
		return err
	}
	e.part = part
	e.body = append(e.body, part...)

	job.bounds = bounds{}
	if c.dictionary == nil && p.values > 0 {
		job.bounds = boundsOf(typ.NewPage(c.leaf.ColumnIndex, p.values, values))
	}

	return e.store(&job.stored, &format.PageHeader{
		Type: format.DataPage,
		DataPageHeader: thrift.New(format.DataPageHeader{
			NumValues:               int32(p.values + p.nulls),
			Encoding:                c.encoding.Encoding(),
			DefinitionLevelEncoding: format.RLE,
			RepetitionLevelEncoding: format.RLE,
			Statistics:              format.Statistics{NullCount: int64(p.nulls)},
		}),
	})
}

// addLevels adds to the body what tells the rows of a nullable column apart. Each value has levels, and so has
// each row without any. A repetition level is 0 at the start of a row, and a definition level is 0 for a row
// without values. All other levels are 1.
func (e *pageEncoder) addLevels(p *page, repeated bool) error {
	if repeated {
		if err := e.addLevelList(p, true); err != nil {
			return err
		}
	}
	return e.addLevelList(p, false)
}

func (e *pageEncoder) addLevelList(p *page, zeroInEachRow bool) error {
	count := p.values + p.nulls
	for len(e.ones) < count {
		e.ones = append(e.ones, 1)
	}
	e.levels = append(e.levels[:0], e.ones[:count]...)

	rowStart := 0
	for _, length := range p.rowLengths {
		if zeroInEachRow || length == 0 {
			e.levels[rowStart] = 0
		}
		rowStart += max(int(length), 1)
	}

	oneBit := rle.Encoding{BitWidth: 1}
	part, err := oneBit.EncodeLevels(e.part[:0], e.levels)
	if err != nil {
		return err
	}
	e.part = part
	e.body = binary.LittleEndian.AppendUint32(e.body, uint32(len(part)))
	e.body = append(e.body, part...)
	return nil
}

func (e *pageEncoder) encodeDictionary(dst *storedPage, dictionary parquet.Dictionary) error {
	values := dictionary.Page()
	body, err := values.Type().Encode(e.body[:0], values.Data(), &parquet.Plain)
	if err != nil {
		return err
	}
	e.body = body

	return e.store(dst, &format.PageHeader{
		Type: format.DictionaryPage,
		DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{
			NumValues: int32(dictionary.Len()),
			Encoding:  format.Plain,
		}),
	})
}

// store compresses the body, and puts the completed header before it.
func (e *pageEncoder) store(dst *storedPage, header *format.PageHeader) error {
	compressed, err := e.codec.Encode(e.compressed[:0], e.body)
	if err != nil {
		return err
	}
	e.compressed = compressed

	header.UncompressedPageSize = int32(len(e.body))
	header.CompressedPageSize = int32(len(compressed))
	header.CRC = int32(crc32.ChecksumIEEE(compressed))
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), header)
	if err != nil {
		return err
	}

	dst.bytes = append(dst.bytes[:0], encoded...)
	dst.bytes = append(dst.bytes, compressed...)
	dst.plainSize = len(encoded) + len(e.body)
	return nil
}
