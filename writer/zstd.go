package writer

import (
	"bytes"
	"fmt"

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
	// unknownMmapLen stands in where nothing says how much copied records unpack to.
	unknownMmapLen = 256 << 20
	// compressionZstd is the type of compression in the COMPRESSED feature.
	compressionZstd = 1

	maxLevel = 22
	// A reader holds a whole window, so only the levels above maxFastLevel get the large one.
	maxFastLevel = 9
	smallWindow  = 512 << 10
	largeWindow  = 8 << 20
)

// A compressor makes one zstd frame that never ends, as perf does. Records are
// collected in a chunk, and each chunk is flushed into one COMPRESSED record.
type compressor struct {
	encoder *zstd.Encoder
	chunk   []byte       // records that are not compressed yet
	packed  bytes.Buffer // what the encoder made of the last chunk
	record  []byte       // the last COMPRESSED record, kept for its memory

	bytesIn, bytesOut uint64
}

func newCompressor(level int) (*compressor, error) {
	if level < 1 || level > maxLevel {
		return nil, fmt.Errorf("zstd level %d is not between 1 and %d", level, maxLevel)
	}
	window := smallWindow
	if level > maxFastLevel {
		window = largeWindow
	}

	z := new(compressor)
	var err error
	z.encoder, err = zstd.NewWriter(&z.packed,
		zstd.WithEncoderLevel(zstd.EncoderLevelFromZstd(level)),
		zstd.WithEncoderConcurrency(1),
		zstd.WithEncoderCRC(false),
		zstd.WithWindowSize(window),
	)
	return z, err
}

// restart begins a new frame, which refers to nothing before it.
func (z *compressor) restart() { z.encoder.Reset(&z.packed) }

// packChunk compresses the chunk and empties it. The result is valid until the next call.
func (z *compressor) packChunk() ([]byte, error) {
	z.packed.Reset()
	if _, err := z.encoder.Write(z.chunk); err != nil {
		return nil, err
	}
	if err := z.encoder.Flush(); err != nil {
		return nil, err
	}

	z.bytesIn += uint64(len(z.chunk))
	z.bytesOut += uint64(z.packed.Len())
	z.chunk = z.chunk[:0]
	return z.packed.Bytes(), nil
}

// compress adds a record to the stream. Only one that is larger than a chunk is split.
func (w *Writer) compress(record []byte) error {
	z := w.zstd
	for len(z.chunk)+len(record) > chunkSize {
		if len(z.chunk) == 0 {
			z.chunk = append(z.chunk, record[:chunkSize]...)
			record = record[chunkSize:]
		}
		if err := w.flushChunk(); err != nil {
			return err
		}
	}
	z.chunk = append(z.chunk, record...)
	return nil
}

// flushChunk writes the records that wait for compression, if any, as one COMPRESSED record.
func (w *Writer) flushChunk() error {
	z := w.zstd
	if z == nil || len(z.chunk) == 0 {
		return nil
	}
	packed, err := z.packChunk()
	if err != nil {
		return err
	}
	if err := w.announceCompression(); err != nil {
		return err
	}

	z.record, err = w.schema.Append(z.record[:0], &records.Compressed{Data: packed})
	if err != nil {
		return err
	}
	return w.out.put(z.record)
}

// compressionFeature returns what perf needs to read the compressed records, or nil if there are none.
func (w *Writer) compressionFeature() *features.Compressed {
	if z := w.zstd; z != nil {
		return &features.Compressed{
			Type:    compressionZstd,
			Level:   uint32(w.opts.Zstd),
			Ratio:   uint32(z.bytesIn / max(z.bytesOut, 1)),
			MmapLen: mmapLen,
		}
	}
	if !w.facts.copiedCompressed {
		return nil
	}

	// The records are someone else's, so their feature holds if it says how large the chunks are.
	theirs := &features.Compressed{Type: compressionZstd, MmapLen: mmapLen}
	if w.meta.Features.Get(theirs) == nil && theirs.MmapLen != 0 {
		return theirs
	}
	return &features.Compressed{Type: compressionZstd, Level: 1, MmapLen: unknownMmapLen}
}

// announceCompression sends the feature down a pipe, ahead of the first compressed record.
func (w *Writer) announceCompression() error {
	if !w.opts.Pipe || w.compressionAnnounced {
		return nil
	}
	w.compressionAnnounced = true

	if err := w.putFeature(w.compressionFeature()); err != nil {
		return err
	}
	sec, _ := w.meta.Features.Section(features.IDCompressed)
	return w.sendFeature(sec)
}
