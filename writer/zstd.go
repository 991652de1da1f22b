package writer

import (
	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/records"
)

const (
	// mmapLen is perf's default for the most that a record may unpack to.
	mmapLen = 528384
	// unknownMmapLen stands in where nothing says how much copied records unpack to.
	unknownMmapLen = 256 << 20
	// compressionZstd is the type of compression in the COMPRESSED feature.
	compressionZstd = 1
)

// putCompressed writes a piece of the zstd stream as one COMPRESSED record.
func (w *Writer) putCompressed(packed []byte) error {
	if err := w.announceCompression(); err != nil {
		return err
	}

	var err error
	w.compressed, err = w.schema.Append(w.compressed[:0], &records.Compressed{Data: packed})
	if err != nil {
		return err
	}
	return w.out.put(w.compressed)
}

// putUncompressed writes a record that stays outside the zstd stream.
func (w *Writer) putUncompressed(record []byte) error { return w.out.put(record) }

// flushCompressor writes all records that wait in the compressor, if there is one.
func (w *Writer) flushCompressor() error {
	if w.zstd == nil {
		return nil
	}
	return w.zstd.flush()
}

// compressionFeature returns what perf needs to read the compressed records, or nil if there are none.
func (w *Writer) compressionFeature() *features.Compressed {
	if z := w.zstd; z != nil {
		return &features.Compressed{
			Type:    compressionZstd,
			Level:   uint32(w.opts.Zstd),
			Ratio:   uint32(z.ratio()),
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
