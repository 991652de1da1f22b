package vary

import (
	"bytes"

	"github.com/klauspost/compress/zstd"

	"github.com/goperfdata/go-perfdata/records"
)

const (
	// maxChunk is the most input for one compressed record. It fits even if it does not shrink.
	maxChunk = 60000
	// These are what perf record -z states and uses.
	compressionZstd = 1
	mmapLen         = 528384
	windowSize      = 512 << 10
)

// awkwardSizes are those of the chunks, in turn, when records are split. The first four
// end in a header's type, after it, after the header and in the first field.
var awkwardSizes = [...]int{1, 3, 4, 5, 61, 7, 251, 1021, 2, 4093, 32749}

// A packing says how records are compressed. The zero value leaves them as they are.
type packing struct {
	recordType   records.Type
	splitRecords bool // chunks have awkwardSizes, and a round lies inside the record that follows it
	splitBlocks  bool // a compressed record ends inside a zstd block
	endFrames    bool // each chunk is a frame, where perf writes one that never ends
}

// wrap returns a sink that compresses into out. Like perf, it leaves
// what precedes the first sample uncompressed, unless fromStart is set.
func (p packing) wrap(out sink, schema *records.Schema, fromStart bool) (sink, error) {
	if p.recordType == 0 {
		return out, nil
	}

	z := &packer{packing: p, out: out, schema: schema, started: fromStart}
	var err error
	z.encoder, err = zstd.NewWriter(&z.packed,
		zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithEncoderConcurrency(1),
		zstd.WithEncoderCRC(false),
		zstd.WithWindowSize(windowSize),
	)
	return z, err
}

// A packer compresses the kernel's records, and passes the others on between the compressed ones.
//
// Records collect in plain. A chunk of that is compressed to one block in packed, and a piece of
// packed becomes a record. Each piece completes a block, as perf fails on one that unpacks to nothing.
type packer struct {
	packing
	out     sink
	schema  *records.Schema
	encoder *zstd.Encoder

	started   bool // the uncompressed start is over
	roundHeld bool // a FINISHED_ROUND waits for the next record to begin
	plain     []byte
	packed    bytes.Buffer
	chunks    int // compressed so far
}

func (z *packer) Write(body records.Body) error {
	t := body.Type()
	if t == records.TypeSample {
		z.started = true
	}
	if z.started && t.Kernel() {
		return z.add(body)
	}

	if err := z.drain(); err != nil {
		return err
	}
	if z.started && z.splitRecords && t == records.TypeFinishedRound {
		z.roundHeld = true
		return nil
	}
	return z.out.Write(body)
}

// add puts a record into the stream.
func (z *packer) add(body records.Body) error {
	waiting := len(z.plain)
	var err error
	z.plain, err = z.schema.Append(z.plain, body)
	if err != nil {
		return err
	}

	// The record still ends after the round, so a reader meets the two in the input's order.
	if z.roundHeld {
		const partOfHeader = 5
		if err := z.compress(partOfHeader); err != nil {
			return err
		}
		if err := z.sendHeld(); err != nil {
			return err
		}
	}

	if !z.splitRecords && waiting > 0 && len(z.plain) > maxChunk {
		if err := z.compress(waiting); err != nil {
			return err
		}
	}
	for len(z.plain) >= z.chunkSize() {
		if err := z.compress(z.chunkSize()); err != nil {
			return err
		}
	}
	return nil
}

func (z *packer) chunkSize() int {
	if z.splitRecords {
		return awkwardSizes[z.chunks%len(awkwardSizes)]
	}
	return maxChunk
}

// compress makes a compressed record of the first size bytes that wait.
func (z *packer) compress(size int) error {
	earlier := z.packed.Len()
	if _, err := z.encoder.Write(z.plain[:size]); err != nil {
		return err
	}
	z.plain = append(z.plain[:0], z.plain[size:]...)
	z.chunks++

	if err := z.endBlock(); err != nil {
		return err
	}
	if !z.splitBlocks {
		return z.send(z.packed.Len())
	}

	// The piece is the rest of the block before, and half of this one.
	if earlier == 0 {
		return nil
	}
	return z.send(earlier + (z.packed.Len()-earlier)/2)
}

func (z *packer) endBlock() error {
	if !z.endFrames {
		return z.encoder.Flush()
	}
	err := z.encoder.Close()
	z.encoder.Reset(&z.packed)
	return err
}

// send writes the first size bytes of packed as a record.
func (z *packer) send(size int) error {
	if size == 0 {
		return nil
	}
	piece := z.packed.Next(size)
	if z.recordType == records.TypeCompressed2 {
		return z.out.Write(&records.Compressed2{Data: piece})
	}
	return z.out.Write(&records.Compressed{Data: piece})
}

// sendHeld writes all that is compressed, and then a round that was held back.
func (z *packer) sendHeld() error {
	if err := z.send(z.packed.Len()); err != nil {
		return err
	}
	if !z.roundHeld {
		return nil
	}
	z.roundHeld = false
	return z.out.Write(&records.FinishedRound{})
}

// drain writes all that waits.
func (z *packer) drain() error {
	if len(z.plain) > 0 {
		if err := z.compress(len(z.plain)); err != nil {
			return err
		}
	}
	return z.sendHeld()
}

func (z *packer) Close() error {
	if err := z.drain(); err != nil {
		return err
	}
	return z.out.Close()
}
