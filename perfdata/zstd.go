package perfdata

import (
	"errors"
	"fmt"
	"io"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

// A batch is a run of spans with the buffers that hold them.
type batch struct {
	spans    []span
	unpacked []byte // ends in the start of a record that is not whole yet
	plain    []byte // copies of the records between the compressed ones
	err      error  // what follows the spans, if anything does
}

// An inflater replaces the compressed records of a file by the records in
// them. The others keep their place. Its spans hold whole records only.
type inflater struct {
	outer  *framer
	schema *records.Schema
	total  *expansion
	size   int  // of a batch
	live   bool // reading may block, so do not while there is something to deliver

	rest   span  // stored records on hand
	end    error // what ended the stored records
	blocks blockDecoder
	pos    header.Position // of carry
	carry  []byte
}

// fill replaces the contents of b by the next spans, or by an error.
func (z *inflater) fill(b *batch) {
	if b.unpacked == nil && z.size > maxZstdBlock {
		b.unpacked = make([]byte, 0, z.size+maxZstdBlock+records.MaxSize) // growing it would leave as much garbage
	}
	b.spans, b.plain, b.err = b.spans[:0], b.plain[:0], nil
	b.unpacked = append(b.unpacked[:0], z.carry...)
	z.carry = b.unpacked
	for b.err == nil && (len(b.spans) == 0 || len(b.unpacked)+len(b.plain) < z.size && len(b.spans) < 1024) {
		var progress bool
		if progress, b.err = z.unpack(b); progress || b.err != nil {
			continue
		}
		n := whole(z.rest.data, z.outer.order)
		switch {
		case n > 0:
			b.err = z.take(b, n)
		case z.end != nil:
			b.err = z.finish()
		case z.live && len(b.spans) > 0:
			return
		default:
			z.refill()
		}
	}
}

// refill gets more stored records, or what is left of one that was cut.
func (z *inflater) refill() {
	z.rest, z.end = z.outer.next(len(z.rest.data))
	cut, start := z.outer.cut, records.HeaderSize
	if len(cut) > 0 && records.Type(z.outer.order.Uint32(cut)) == records.TypeCompressed2 {
		start += 8
		if len(cut) > start {
			cut = cut[:uint64(start)+min(z.outer.order.Uint64(cut[records.HeaderSize:]), uint64(len(cut)-start))]
		}
	}
	if len(cut) > start {
		z.push(cut[start:], z.outer.off)
	}
}

func (z *inflater) push(chunk []byte, offset int64) {
	z.blocks.push(chunk)
	z.pos.Offset = offset
}

// take handles the stored record of n bytes that is next.
func (z *inflater) take(b *batch, n int) error {
	rec := records.Record{Bytes: z.rest.data[:n], Schema: z.schema, Pos: z.rest.pos}
	z.rest.skip(n)
	var err error
	switch rec.Type() {
	case records.TypeCompressed:
		var c records.Compressed
		err = c.Decode(&rec)
		z.push(c.Data, rec.Pos.Offset)
	case records.TypeCompressed2:
		var c records.Compressed2
		err = c.Decode(&rec)
		z.push(c.Data, rec.Pos.Offset)
	default:
		b.plain = append(b.plain, rec.Bytes...)
		b.spans = append(b.spans, span{data: b.plain[len(b.plain)-n:], pos: rec.Pos})
	}
	return err
}

// unpack decodes one block, if a whole one is on hand, and adds the records that it completes.
func (z *inflater) unpack(b *batch) (bool, error) {
	before := len(b.unpacked)
	out, ok, err := z.blocks.decode(b.unpacked)
	if err != nil {
		return false, &FormatError{Pos: z.pos, Field: "zstd", Err: err}
	}
	if !ok {
		return false, nil
	}
	b.unpacked = out
	data := out[before-len(z.carry):]
	got := yield{in: z.blocks.consumed(), out: int64(len(out) - before)}
	n, err := z.wholeRecords(data, &got)
	if why := z.total.add(got); why != "" {
		return false, damage(z.pos, "zstd", ErrLimit, why)
	}
	if n > 0 {
		b.spans = append(b.spans, span{data: data[:n], pos: z.pos})
		z.pos.StreamOffset += int64(n)
	}
	z.carry = data[n:]
	if err != nil {
		return false, &FormatError{Pos: z.pos, Field: "record", Err: err}
	}
	return true, nil
}

// wholeRecords returns the length of the whole records that data starts with, and counts them.
func (z *inflater) wholeRecords(data []byte, got *yield) (int, error) {
	order := z.outer.order
	for at := 0; ; {
		b := data[at:]
		if n := kernelRecord(b, order); n > 0 {
			if at += n; records.Type(order.Uint32(b)) == records.TypeSample {
				got.samples++
			} else {
				got.others++
			}
			continue
		}
		n, err := records.Size(b, order)
		switch {
		case err != nil || len(b) < records.HeaderSize:
			return at, err
		case isText(b[:records.HeaderSize]):
			return at, fmt.Errorf("%w: text instead of a record", ErrCorrupt)
		case isCompressed(records.Type(order.Uint32(b))):
			return at, fmt.Errorf("%w: a compressed record inside the compressed stream", ErrCorrupt)
		case n > baseAllowance/4:
			return at, fmt.Errorf("%w: a compressed record of %d bytes is above 64 MiB", ErrLimit, n)
		case n > int64(len(b)):
			return at, nil
		}
		at += int(n)
		got.others++
	}
}

// finish checks that the zstd stream stops between records. Its frame never ends.
func (z *inflater) finish() error {
	switch {
	case !errors.Is(z.end, io.EOF):
		return z.end
	case z.blocks.pending() > 0:
		return damage(z.pos, "zstd", ErrTruncated, fmt.Sprintf("the stream stops %d bytes into a block", z.blocks.pending()))
	case len(z.carry) > 0:
		return damage(z.pos, "zstd", ErrTruncated, fmt.Sprintf("the stream stops %d bytes into a record", len(z.carry)))
	}
	return io.EOF
}
