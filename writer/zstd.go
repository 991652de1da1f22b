package writer

import (
	"bytes"

	"github.com/klauspost/compress/zstd"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/records"
)

const (
	// chunkSize is the input of one COMPRESSED record. Even if it does not
	// shrink it fits, and perf needs every record to unpack to something.
	chunkSize = 60000
	// mmapLen is perf's default for the most that a record may unpack to.
	mmapLen = 528384
)

// A compressor makes one zstd frame that never ends, as perf does.
type compressor struct {
	enc     *zstd.Encoder
	chunk   []byte
	packed  bytes.Buffer
	record  []byte
	in, out uint64
}

func newCompressor(level int) (*compressor, error) {
	z := new(compressor)
	window := 512 << 10
	if level > 9 {
		window = 8 << 20
	}
	var err error
	z.enc, err = zstd.NewWriter(&z.packed, zstd.WithEncoderLevel(zstd.EncoderLevelFromZstd(level)),
		zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false), zstd.WithWindowSize(window))
	return z, err
}

func (z *compressor) restart() { z.enc.Reset(&z.packed) }

// compress adds a record to the stream. Only one that is larger than a chunk is split.
func (w *Writer) compress(b []byte) error {
	z := w.zstd
	for len(z.chunk)+len(b) > chunkSize {
		if len(z.chunk) == 0 {
			z.chunk, b = append(z.chunk, b[:chunkSize]...), b[chunkSize:]
		}
		if err := w.flushChunk(); err != nil {
			return err
		}
	}
	z.chunk = append(z.chunk, b...)
	return nil
}

func (w *Writer) flushChunk() error {
	z := w.zstd
	if z == nil || len(z.chunk) == 0 {
		return nil
	}
	z.packed.Reset()
	if _, err := z.enc.Write(z.chunk); err != nil {
		return err
	}
	if err := z.enc.Flush(); err != nil {
		return err
	}
	z.in, z.out, z.chunk = z.in+uint64(len(z.chunk)), z.out+uint64(z.packed.Len()), z.chunk[:0]
	err := w.announceCompression()
	if err == nil {
		z.record, err = w.schema.Append(z.record[:0], &records.Compressed{Data: z.packed.Bytes()})
	}
	if err != nil {
		return err
	}
	return w.out.put(z.record)
}

// compression returns the feature that perf needs to read the compressed records, or nil if there are none.
func (w *Writer) compression() *features.Compressed {
	const typeZstd = 1
	f := &features.Compressed{Type: typeZstd, Level: uint32(w.opts.Zstd), MmapLen: mmapLen}
	switch {
	case w.zstd != nil:
		f.Ratio = uint32(w.zstd.in / max(w.zstd.out, 1))
	case !w.facts.compressed:
		return nil
	case w.meta.Features.Get(f) != nil || f.MmapLen == 0:
		// The records are someone else's, and nothing says how large their chunks are.
		*f = features.Compressed{Type: typeZstd, Level: 1, MmapLen: 256 << 20}
	}
	return f
}

// announceCompression sends the feature down a pipe, ahead of the first compressed record.
func (w *Writer) announceCompression() error {
	if !w.opts.Pipe || w.facts.announced {
		return nil
	}
	w.facts.announced = true
	if err := w.putFeature(w.compression()); err != nil {
		return err
	}
	sec, _ := w.meta.Features.Section(features.IDCompressed)
	return w.sendFeature(sec)
}
