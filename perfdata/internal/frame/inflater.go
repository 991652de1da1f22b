package frame

import (
	"errors"
	"fmt"
	"io"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata/internal/input"
	"github.com/goperfdata/go-perfdata/records"
)

const (
	// maxBatchSpans ends a batch of many tiny spans.
	maxBatchSpans = 1024
	// usualBatchSpans is enough for most batches, whose spans are blocks and the ends of rounds.
	usualBatchSpans = 64
)

// A batch is some consecutive spans, with the buffers that hold them.
type batch struct {
	spans    []Span
	unpacked []byte // may end in the start of a record that is not whole yet
	plain    []byte // copies of the records between the compressed ones
	err      error  // what follows the spans, if anything does
}

// isFull reports whether the batch has about size bytes. One without spans is never full.
func (b *batch) isFull(size int) bool {
	if len(b.spans) == 0 {
		return false
	}
	return len(b.unpacked)+len(b.plain) >= size || len(b.spans) >= maxBatchSpans
}

// An inflater replaces the compressed records of a file by the records in them.
// The others keep their place. Its spans hold whole records only.
//
// The bodies of all compressed records make one zstd stream, and nothing lines
// up: a block may lie in two compressed records, and a record in two blocks. So
// there are three stages, each with a remainder of its own: the stored records,
// the bytes in the block decoder, and the unpacked start of a record. The
// inflater always works on the last stage that can go on.
type inflater struct {
	config    *Unpacking
	framer    *framer
	batchSize int

	stored    Span  // stored records on hand
	storedErr error // what ended the stored records

	blocks blockDecoder

	partial []byte          // the unpacked start of a record; the end of the last batch's buffer
	pos     header.Position // of partial
}

func newInflater(stored *framer, config *Unpacking) *inflater {
	return &inflater{
		config:    config,
		framer:    stored,
		batchSize: config.BatchSize,
		pos:       header.Position{File: stored.Name, Compressed: true},
	}
}

// fill replaces the contents of b by the next spans, by an error, or by both.
func (z *inflater) fill(b *batch) {
	z.reset(b)

	for b.err == nil && !b.isFull(z.batchSize) {
		decoded, err := z.unpackBlock(b)
		if decoded || err != nil {
			b.err = err
			continue
		}

		size := completeSize(z.stored.Data, z.framer.ByteOrder)
		switch {
		case size > 0:
			b.err = z.takeStored(b, size)
		case z.storedErr != nil:
			b.err = z.explainEnd()
		case z.config.Live && len(b.spans) > 0:
			return
		default:
			z.readStored()
		}
	}
}

// reset empties b, and moves the partial record to its start.
func (z *inflater) reset(b *batch) {
	// Growing the buffers step by step would leave as much garbage. Small
	// batches are left to grow, as there are many of them and few may fill.
	size := z.batchSize
	if b.unpacked == nil && size > maxZstdBlock {
		b.unpacked = make([]byte, 0, size+maxZstdBlock+records.MaxSize)
		b.spans = make([]Span, 0, usualBatchSpans)
		b.plain = make([]byte, 0, usualBatchSpans*records.HeaderSize)
	}

	b.spans = b.spans[:0]
	b.plain = b.plain[:0]
	b.err = nil
	b.unpacked = append(b.unpacked[:0], z.partial...)
	z.partial = b.unpacked
}

// readStored gets more stored records, or what is left of a compressed one that was cut.
func (z *inflater) readStored() {
	z.framer.unread(len(z.stored.Data))
	z.stored, z.storedErr = z.framer.next()

	piece := cutPiece(z.framer.cutCompressed, z.framer.ByteOrder)
	if len(piece) > 0 {
		z.push(piece, z.framer.offset)
	}
}

// cutPiece returns the bytes of the zstd stream in b, the start of a compressed record.
func cutPiece(b []byte, order header.ByteOrder) []byte {
	const lengthSize = 8

	if len(b) <= records.HeaderSize {
		return nil
	}
	body := b[records.HeaderSize:]
	if TypeOf(b, order) == records.TypeCompressed {
		return body
	}

	// A COMPRESSED2 record has a length before its bytes, and padding after them.
	if len(body) <= lengthSize {
		return nil
	}
	length := order.Uint64(body)
	piece := body[lengthSize:]
	return piece[:min(length, uint64(len(piece)))]
}

// push adds the piece of the zstd stream that the record at an offset holds.
func (z *inflater) push(piece []byte, offset int64) {
	z.blocks.push(piece)
	z.pos.Offset = offset
}

// takeStored consumes the next stored record, which has size bytes.
func (z *inflater) takeStored(b *batch, size int) error {
	rec := records.Record{Bytes: z.stored.Data[:size], Schema: z.config.Schema, Pos: z.stored.Pos}
	z.stored.Skip(size)

	switch rec.Type() {
	case records.TypeCompressed:
		var body records.Compressed
		err := body.Decode(&rec)
		z.push(body.Data, rec.Pos.Offset)
		return err

	case records.TypeCompressed2:
		var body records.Compressed2
		err := body.Decode(&rec)
		z.push(body.Data, rec.Pos.Offset)
		return err
	}

	// The window will have moved on by the time that the batch is read.
	start := len(b.plain)
	b.plain = append(b.plain, rec.Bytes...)
	b.spans = append(b.spans, Span{Data: b.plain[start:], Pos: rec.Pos})
	return nil
}

// unpackBlock decodes one block, if a whole one is on hand, and adds the records that it completes to b.
func (z *inflater) unpackBlock(b *batch) (decoded bool, err error) {
	blockStart := len(b.unpacked)
	unpacked, decoded, err := z.blocks.decode(b.unpacked)
	if err != nil {
		return false, &header.FormatError{Pos: z.pos, Field: "zstd", Err: err}
	}
	if !decoded {
		return false, nil
	}
	b.unpacked = unpacked

	data := unpacked[blockStart-len(z.partial):]
	counts := unpackCounts{compressed: z.blocks.takeConsumed(), unpacked: int64(len(unpacked) - blockStart)}
	size, recordErr := countRecords(data, z.framer.ByteOrder, &counts)
	if err := z.config.count(counts); err != nil {
		return false, input.Damage(z.pos, "zstd", header.ErrLimit, err.Error())
	}

	// The records before a damaged one are good.
	if size > 0 {
		b.spans = append(b.spans, Span{Data: data[:size], Pos: z.pos})
		z.pos.StreamOffset += int64(size)
	}
	z.partial = data[size:]
	if recordErr != nil {
		return false, &header.FormatError{Pos: z.pos, Field: "record", Err: recordErr}
	}
	return true, nil
}

// countRecords adds the whole records that data starts with to counts, and returns their total size.
func countRecords(data []byte, order header.ByteOrder, counts *unpackCounts) (int, error) {
	at := 0
	for {
		rest := data[at:]
		size := KernelSize(rest, order)
		if size > 0 && TypeOf(rest, order) == records.TypeSample {
			counts.samples++
			at += size
			continue
		}

		if size == 0 {
			var err error
			size, err = unpackedSize(rest, order)
			if size == 0 {
				return at, err
			}
		}
		counts.others++
		at += size
	}
}

// unpackedSize returns the size of the record that b, unpacked bytes, starts
// with. It returns 0 if the record is damaged or not whole yet.
func unpackedSize(b []byte, order header.ByteOrder) (int, error) {
	if len(b) < records.HeaderSize {
		return 0, nil
	}

	size, err := records.Size(b, order)
	switch {
	case err != nil:
		return 0, err
	case startsWithText(b):
		return 0, fmt.Errorf("%w: text instead of a record", header.ErrCorrupt)
	case IsCompressed(TypeOf(b, order)):
		return 0, fmt.Errorf("%w: a compressed record inside the compressed stream", header.ErrCorrupt)
	case size > maxAssembledRecord:
		return 0, fmt.Errorf("%w: a compressed record of %d bytes is above 64 MiB", header.ErrLimit, size)
	case size > int64(len(b)):
		return 0, nil
	}
	return int(size), nil
}

// explainEnd returns the error that follows the last span. perf's zstd frame never
// ends, so a stream is complete if it stops between blocks and between records.
func (z *inflater) explainEnd() error {
	var detail string
	switch {
	case !errors.Is(z.storedErr, io.EOF):
		return z.storedErr
	case z.blocks.incomplete() > 0:
		detail = fmt.Sprintf("the stream stops %d bytes into a block", z.blocks.incomplete())
	case len(z.partial) > 0:
		detail = fmt.Sprintf("the stream stops %d bytes into a record", len(z.partial))
	default:
		return io.EOF
	}
	return input.Damage(z.pos, "zstd", header.ErrTruncated, detail)
}
