package frame

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata/internal/input"
)

// The sizes and kinds of block in RFC 8878.
const (
	maxZstdBlock     = 128 << 10
	blockHeaderSize  = 3
	zstdChecksumSize = 4

	repeatedByteBlock = 1
	compressedBlock   = 2
	reservedBlock     = 3
)

// A blockHeader is the three bytes before a zstd block.
type blockHeader uint32

func readBlockHeader(b []byte) blockHeader {
	return blockHeader(b[0]) | blockHeader(b[1])<<8 | blockHeader(b[2])<<16
}

func (h blockHeader) endsFrame() bool { return h&1 != 0 }
func (h blockHeader) kind() int       { return int(h >> 1 & 3) }
func (h blockHeader) size() int       { return int(h >> 3) }

// isEmpty reports whether the block is a sound one without content.
func (h blockHeader) isEmpty() bool { return h.size() == 0 && h.kind() != compressedBlock }

// storedSize returns how many bytes the block takes, with its header.
func (h blockHeader) storedSize() int {
	if h.kind() == repeatedByteBlock {
		return blockHeaderSize + 1
	}
	return blockHeaderSize + h.size()
}

// A blockDecoder decodes a zstd stream that arrives in arbitrary pieces.
//
// perf writes one frame that never ends, and may split a block over two
// records. zstd.Decoder cannot be resumed after its reader has run dry, so this
// type finds the block boundaries itself and lets it read whole blocks only.
type blockDecoder struct {
	decoder *zstd.Decoder  // nil before the first block that it decodes
	staged  *stagedDecoder // takes the place of decoder, unless it is nil

	buf      []byte
	read     int   // the decoder has had buf[:read]
	whole    int   // buf[:whole] is whole headers and blocks
	consumed int64 // bytes that the decoder has had since takeConsumed

	inFrame     bool        // a block is next, not a frame header
	hasChecksum bool        // after the frame's last block
	hasSize     bool        // the frame's header says what it unpacks to
	admitted    blockHeader // of the last block in buf[:whole]
}

// push adds a piece of the stream.
func (d *blockDecoder) push(piece []byte) {
	if d.read > 0 {
		kept := copy(d.buf, d.buf[d.read:])
		d.buf = d.buf[:kept]
		d.whole -= d.read
		d.read = 0
	}
	d.buf = append(d.buf, piece...)
}

// incomplete returns the number of bytes of a block that is not whole yet.
func (d *blockDecoder) incomplete() int { return len(d.buf) - d.whole }

// takeConsumed returns the number of bytes decoded since the last call.
func (d *blockDecoder) takeConsumed() int64 {
	n := d.consumed
	d.consumed = 0
	return n
}

// Read is what the zstd.Decoder reads from.
func (d *blockDecoder) Read(p []byte) (int, error) {
	if d.read == d.whole {
		return 0, io.EOF
	}
	n := copy(p, d.buf[d.read:d.whole])
	d.read += n
	d.consumed += int64(n)
	return n, nil
}

// decode appends the content of the next block to dst. ok is false if no whole block is on hand.
func (d *blockDecoder) decode(dst []byte) (_ []byte, ok bool, err error) {
	ok, err = d.admitBlock()
	if !ok {
		return dst, false, err
	}

	// A staged decoder would report the checks at a frame's end too late. perf's frames have none.
	if d.hasChecksum || d.hasSize {
		d.stopStaged()
	}
	if d.staged != nil {
		dst, err = d.takeStaged(dst)
	} else {
		dst, err = d.decodeAdmitted(dst)
	}
	if err != nil {
		return dst, false, fmt.Errorf("%w: %w", header.ErrCorrupt, err)
	}
	return dst, true, nil
}

// takeStaged appends to dst what the staged decoder has made of the admitted block.
func (d *blockDecoder) takeStaged(dst []byte) ([]byte, error) {
	d.consumed += int64(d.whole - d.read)
	d.read = d.whole
	if d.admitted.isEmpty() {
		return dst, nil
	}

	content, err := d.staged.next()
	return append(dst, content...), err
}

// stopStaged ends the staged decoder, if there is one. Decoding can go on only from the start of a frame.
func (d *blockDecoder) stopStaged() {
	if d.staged != nil {
		d.staged.stop()
		d.staged = nil
	}
}

// decodeAdmitted appends the content of the admitted block to dst.
func (d *blockDecoder) decodeAdmitted(dst []byte) ([]byte, error) {
	if d.decoder == nil {
		var err error
		d.decoder, err = zstd.NewReader(d,
			zstd.WithDecoderConcurrency(1), // so it reads no further than asked, and has nothing to close
			zstd.WithDecoderMaxWindow(input.MaxZstdWindow),
			zstd.WithDecoderLowmem(false))
		if err != nil {
			return dst, err
		}
	}

	dst = slices.Grow(dst, maxZstdBlock)
	room := dst[len(dst) : len(dst)+maxZstdBlock]
	n, err := d.decoder.Read(room)

	// At the end of a frame the decoder may have run dry, in looking for the next.
	frameEnded := !d.inFrame && (err == nil || errors.Is(err, io.EOF))
	if frameEnded {
		err = d.decoder.Reset(d)
	}
	if err != nil {
		return dst, err
	}
	return dst[:len(dst)+n], nil
}

// admitBlock lets the decoder read up to the end of the next block that has
// content or ends a frame. It reports whether such a block is on hand.
func (d *blockDecoder) admitBlock() (bool, error) {
	for {
		if !d.inFrame {
			ok, err := d.admitFrameHeader()
			if !ok {
				return false, err
			}
			continue
		}

		if d.incomplete() < blockHeaderSize {
			return false, nil
		}
		h := readBlockHeader(d.buf[d.whole:])
		if h.kind() == reservedBlock || h.size() > maxZstdBlock {
			return false, fmt.Errorf("%w: bad block header %#x", header.ErrCorrupt, uint32(h))
		}

		size := h.storedSize()
		if h.endsFrame() && d.hasChecksum {
			size += zstdChecksumSize
		}
		if d.incomplete() < size {
			return false, nil
		}

		d.whole += size
		d.admitted = h
		d.inFrame = !h.endsFrame()
		if h.endsFrame() || h.size() > 0 {
			return true, nil
		}
	}
}

// admitFrameHeader lets the decoder read a frame header, or a whole skippable
// frame. It reports whether one was on hand.
func (d *blockDecoder) admitFrameHeader() (bool, error) {
	var h zstd.Header
	err := h.Decode(d.buf[d.whole:])
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("%w: %w", header.ErrCorrupt, err)
	}

	if h.Skippable {
		size := int64(h.HeaderSize) + int64(h.SkippableSize)
		if int64(d.incomplete()) < size {
			return false, nil
		}
		d.whole += int(size)
		return true, nil
	}

	history := h.WindowSize
	if h.SingleSegment {
		history = h.FrameContentSize
	}
	if history > input.MaxZstdWindow {
		const mib = 1 << 20
		return false, fmt.Errorf("%w: a window of %d MiB is above %d MiB",
			header.ErrLimit, history/mib, input.MaxZstdWindow/mib)
	}

	d.whole += h.HeaderSize
	d.inFrame = true
	d.hasChecksum = h.HasCheckSum
	d.hasSize = h.HasFCS
	return true, nil
}
