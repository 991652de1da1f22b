package perfdata

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zstd"
)

const maxZstdBlock = 128 << 10

// A blockDecoder decodes a zstd stream that arrives in arbitrary pieces.
//
// perf writes one frame that never ends, and may split a block over two
// records. zstd.Decoder cannot be resumed after its source has run dry, so this
// type finds the block boundaries itself and lets it read whole blocks only.
type blockDecoder struct {
	dec       *zstd.Decoder
	buf       []byte
	read      int // the decoder has had buf[:read]
	ready     int // buf[:ready] is whole headers and blocks
	uncounted int64
	inFrame   bool
	checksum  bool
}

// push adds a piece of the stream.
func (d *blockDecoder) push(b []byte) {
	if d.read > 0 {
		d.buf = d.buf[:copy(d.buf, d.buf[d.read:])]
		d.ready, d.read = d.ready-d.read, 0
	}
	d.buf = append(d.buf, b...)
}

// pending returns the number of bytes of a block that is not whole yet.
func (d *blockDecoder) pending() int { return len(d.buf) - d.ready }

// consumed returns the number of bytes decoded since the last call.
func (d *blockDecoder) consumed() (n int64) {
	n, d.uncounted = d.uncounted, 0
	return n
}

// Read is the zstd.Decoder's source.
func (d *blockDecoder) Read(p []byte) (int, error) {
	if d.read == d.ready {
		return 0, io.EOF
	}
	n := copy(p, d.buf[d.read:d.ready])
	d.read += n
	d.uncounted += int64(n)
	return n, nil
}

// decode appends the next block to dst. ok is false if no whole block is on hand.
func (d *blockDecoder) decode(dst []byte) (_ []byte, ok bool, err error) {
	if ok, err = d.advance(); !ok {
		return dst, false, err
	}
	if d.dec == nil {
		// One goroutine means no read-ahead, and nothing to close.
		d.dec, err = zstd.NewReader(d, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow), zstd.WithDecoderLowmem(false))
		if err != nil {
			return dst, false, err
		}
	}
	dst = slices.Grow(dst, maxZstdBlock)
	n, err := d.dec.Read(dst[len(dst):][:maxZstdBlock])
	if !d.inFrame && (err == nil || errors.Is(err, io.EOF)) {
		err = d.dec.Reset(d)
	}
	if err != nil {
		return dst, false, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return dst[:len(dst)+n], true, nil
}

// advance moves ready past the next block that has content or ends a frame.
func (d *blockDecoder) advance() (bool, error) {
	for {
		if !d.inFrame {
			if ok, err := d.frameHeader(); !ok {
				return false, err
			}
			continue
		}
		b := d.buf[d.ready:]
		if len(b) < 3 {
			return false, nil
		}
		h := int(b[0]) | int(b[1])<<8 | int(b[2])<<16
		last, kind, size := h&1 != 0, h>>1&3, h>>3
		if kind == 3 || size > maxZstdBlock {
			return false, fmt.Errorf("%w: bad block header %#x", ErrCorrupt, h)
		}
		stored := 3 + size
		if kind == 1 { // one byte, repeated
			stored = 4
		}
		if last && d.checksum {
			stored += 4
		}
		if len(b) < stored {
			return false, nil
		}
		d.ready += stored
		d.inFrame = !last
		if last || size > 0 {
			return true, nil
		}
	}
}

// frameHeader moves ready past a frame header, or past a whole skippable frame.
func (d *blockDecoder) frameHeader() (bool, error) {
	var h zstd.Header
	switch err := h.Decode(d.buf[d.ready:]); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("%w: %w", ErrCorrupt, err)
	case h.Skippable:
		if int64(d.pending()) < int64(h.HeaderSize)+int64(h.SkippableSize) {
			return false, nil
		}
		d.ready += h.HeaderSize + int(h.SkippableSize)
		return true, nil
	}
	if h.SingleSegment {
		h.WindowSize = h.FrameContentSize
	}
	if h.WindowSize > maxZstdWindow {
		return false, fmt.Errorf("%w: a window of %d MiB is above %d MiB", ErrLimit, h.WindowSize>>20, maxZstdWindow>>20)
	}
	d.ready += h.HeaderSize
	d.inFrame, d.checksum = true, h.HasCheckSum
	return true, nil
}
