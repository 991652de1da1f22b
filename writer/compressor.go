package writer

import (
	"bytes"
	"fmt"

	"github.com/klauspost/compress/zstd"

	"github.com/goperfdata/go-perfdata/internal/bounds"
	"github.com/goperfdata/go-perfdata/internal/ordered"
)

const (
	// chunkSize is the input of one COMPRESSED record. Even if it does not
	// shrink it fits, and perf needs every record to unpack to something.
	chunkSize = 60000
	// frameSize is the input after which a zstd frame ends. A new frame has
	// nothing to refer to, so smaller ones would make the recording larger.
	frameSize = 2 << 20
	// maxHeld is how many bytes of uncompressed records may wait between the chunks of a frame.
	maxHeld = 512 << 10

	// A reader holds a whole window, so only the levels above maxFastLevel get the large one.
	maxFastLevel = 9
	smallWindow  = 512 << 10
	largeWindow  = 8 << 20
)

// A compressedOutput takes what a compressor makes, in order, on the caller's goroutine.
type compressedOutput interface {
	putCompressed(packed []byte) error
	putUncompressed(record []byte) error
}

// A compressor turns records into a zstd stream, on all cores.
//
// Records are collected in chunks, and each chunk becomes one COMPRESSED record. Chunks are
// collected in frames. No frame refers to another, so any core can compress one that is full.
// The records that stay uncompressed, such as FINISHED_ROUND, wait in their place between the chunks.
//
// A flush compresses the frame so far on the caller's goroutine, and the frame then goes on. So frames
// end by their size alone, and the bytes do not depend on the number of cores. As in perf, the last
// frame is left open. With the large window it is the only one, since new frames would waste that window.
type compressor struct {
	out      compressedOutput
	options  []zstd.EOption
	oneFrame bool

	frames  *ordered.Pipeline[zstdFrame]
	frame   *zstdFrame    // the one that is being filled
	encoder *zstd.Encoder // for frames that are flushed before they are full
	waiting bool          // there are chunks that have not been written

	bytesIn, bytesOut uint64 // of the chunks that have been written
}

// A zstdFrame is the records of one frame that have not been written, and what they compress to.
type zstdFrame struct {
	records  []byte // those of the pieces, and then those of the open chunk
	pieces   []framePiece
	openSize int // the bytes of the open chunk
	heldSize int // the bytes of the pieces that stay uncompressed

	size    int           // of all closed chunks, even those that have been written
	encoder *zstd.Encoder // the one that has begun the frame, or nil

	packed bytes.Buffer
	err    error
}

// A framePiece is a chunk, or a record that stays uncompressed.
type framePiece struct {
	size       int
	packedSize int // of a chunk, once it is compressed
	isChunk    bool
}

func newCompressor(level int, out compressedOutput) (*compressor, error) {
	if level < bounds.MinZstdLevel || level > bounds.MaxZstdLevel {
		return nil, fmt.Errorf("zstd level %d is not between %d and %d", level, bounds.MinZstdLevel, bounds.MaxZstdLevel)
	}
	window := smallWindow
	if level > maxFastLevel {
		window = largeWindow
	}

	z := &compressor{out: out, oneFrame: window == largeWindow}
	z.options = []zstd.EOption{
		zstd.WithEncoderLevel(zstd.EncoderLevelFromZstd(level)),
		zstd.WithEncoderConcurrency(1),
		zstd.WithEncoderCRC(false),
		zstd.WithWindowSize(window),
	}
	var err error
	z.encoder, err = zstd.NewWriter(nil, z.options...)
	if err != nil {
		return nil, err
	}

	z.frames = ordered.New(z.newConverter, z.deliver)
	z.frame = z.frames.Batch()
	return z, nil
}

// newConverter returns a function that compresses full frames, with an encoder of its own.
func (z *compressor) newConverter() func(*zstdFrame) {
	encoder, _ := zstd.NewWriter(nil, z.options...) // newCompressor has tried the options
	return func(f *zstdFrame) { f.err = f.pack(encoder, true) }
}

// add adds a record to the stream. Only one that is larger than a chunk is split.
func (z *compressor) add(record []byte) error {
	for z.frame.openSize+len(record) > chunkSize {
		if z.frame.openSize == 0 {
			z.frame.extendChunk(record[:chunkSize])
			record = record[chunkSize:]
		}
		if err := z.closeChunk(); err != nil {
			return err
		}
	}
	z.frame.extendChunk(record)
	return nil
}

// addUncompressed puts a record outside the stream, behind all that were added.
func (z *compressor) addUncompressed(record []byte) error {
	if err := z.closeChunk(); err != nil {
		return err
	}
	if z.waiting && z.frame.heldSize+len(record) <= maxHeld {
		z.frame.hold(record)
		return nil
	}

	if err := z.flush(); err != nil {
		return err
	}
	return z.out.putUncompressed(record)
}

// closeChunk ends the open chunk, if there is one, and with it a frame that is full.
func (z *compressor) closeChunk() error {
	f := z.frame
	if f.openSize == 0 {
		return nil
	}
	f.closeChunk()
	z.waiting = true

	if z.oneFrame {
		return z.writeWaiting()
	}
	if f.size < frameSize {
		return nil
	}

	z.frames.Submit()
	z.frame = z.frames.Batch()
	z.restart()
	return z.frames.Err()
}

// flush writes all records that were added.
func (z *compressor) flush() error {
	if err := z.closeChunk(); err != nil {
		return err
	}
	return z.writeWaiting()
}

// writeWaiting writes the full frames, and then the pieces of the one that is being filled.
func (z *compressor) writeWaiting() error {
	z.waiting = false
	z.frames.Flush()
	if err := z.frames.Err(); err != nil {
		return err
	}

	// No other frame is using the encoder, as all have been written.
	z.frame.err = z.frame.pack(z.encoder, false)
	return z.deliver(z.frame)
}

// deliver writes the pieces of a frame that has been packed, and empties it.
func (z *compressor) deliver(f *zstdFrame) error {
	if f.err != nil {
		return f.err
	}

	rest := f.records
	for _, piece := range f.pieces {
		var err error
		if piece.isChunk {
			z.bytesIn += uint64(piece.size)
			z.bytesOut += uint64(piece.packedSize)
			err = z.out.putCompressed(f.packed.Next(piece.packedSize))
		} else {
			err = z.out.putUncompressed(rest[:piece.size])
		}
		if err != nil {
			return err
		}
		rest = rest[piece.size:]
	}

	f.records = f.records[:0]
	f.pieces = f.pieces[:0]
	f.heldSize = 0
	f.packed.Reset()
	return nil
}

// restart makes the next chunk the first of a frame. The current frame must have no pieces.
func (z *compressor) restart() {
	z.frame.size = 0
	z.frame.encoder = nil
}

// ratio returns by which factor the chunks that were written have shrunk.
func (z *compressor) ratio() uint64 { return z.bytesIn / max(z.bytesOut, 1) }

// close drops what has not been written, and waits for the other cores. It may be called again.
func (z *compressor) close() { z.frames.Close() }

func (f *zstdFrame) extendChunk(b []byte) {
	// Growing step by step would leave several times as much garbage.
	if f.records == nil {
		f.records = make([]byte, 0, frameSize+chunkSize+maxHeld)
	}
	f.records = append(f.records, b...)
	f.openSize += len(b)
}

func (f *zstdFrame) closeChunk() {
	f.pieces = append(f.pieces, framePiece{size: f.openSize, isChunk: true})
	f.size += f.openSize
	f.openSize = 0
}

func (f *zstdFrame) hold(record []byte) {
	f.records = append(f.records, record...)
	f.pieces = append(f.pieces, framePiece{size: len(record)})
	f.heldSize += len(record)
}

// pack compresses the chunks among the pieces, with idle unless another encoder has begun the frame.
//
// The last piece of a full frame is a chunk. The frame's end goes into that
// one's record, because perf fails on a record that unpacks to nothing.
func (f *zstdFrame) pack(idle *zstd.Encoder, isFull bool) error {
	rest := f.records
	for i := range f.pieces {
		piece := &f.pieces[i]
		chunk := rest[:piece.size]
		rest = rest[piece.size:]
		if !piece.isChunk {
			continue
		}

		if f.encoder == nil {
			f.encoder = idle
			f.encoder.Reset(&f.packed)
		}
		finish := f.encoder.Flush
		if isFull && len(rest) == 0 {
			finish = f.encoder.Close
		}

		before := f.packed.Len()
		if _, err := f.encoder.Write(chunk); err != nil {
			return err
		}
		if err := finish(); err != nil {
			return err
		}
		piece.packedSize = f.packed.Len() - before
	}
	return nil
}
