package frame

import (
	"cmp"
	"io"
	"iter"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/fault"
	"github.com/goperfdata/go-perfdata/perfdata/internal/input"
	"github.com/goperfdata/go-perfdata/records"
)

const (
	// minStagedSize is the stored size from which a stagedDecoder is worth its goroutines and memory.
	minStagedSize = 4 << 20
	// stagedBlocks is how many blocks a stagedDecoder works on.
	// With fewer its stages wait for each other, and with more they miss the cache.
	stagedBlocks = 8
	// stagedBatchSize keeps the turns of the reader short, as the stages share the cores with it.
	stagedBatchSize = 256 << 10
)

// A stagedDecoder decodes the zstd stream of a file that is in memory, on several cores.
//
// Each block depends on the one before, so the zstd package gives a goroutine to each stage of the
// work instead: literals, sequences and copies. That needs the input well ahead of the output, so
// it gets a walk of its own over the stored records. The inflater goes over them again, and takes
// one decoded block for each that it finds.
//
// The goroutines last until stop, which any goroutine may call.
type stagedDecoder struct {
	stream     storedStream
	background *Background

	mu       sync.Mutex            // guards the fields below
	pull     func() ([]byte, bool) // nil before the first block
	stopPull func()
	err      error // why the blocks have ended
}

// next returns the content of the next block that has any. It is valid until the next call.
func (d *stagedDecoder) next() ([]byte, error) {
	d.mu.Lock()
	defer d.mu.Unlock()

	if d.pull == nil {
		d.pull, d.stopPull = iter.Pull(d.blocks)
		d.background.staged.Store(d, nil)
	}

	block, ok := d.pull()
	if !ok {
		return nil, cmp.Or(d.err, io.ErrUnexpectedEOF)
	}
	return block, nil
}

// blocks yields the decoded blocks. Unlike Read, WriteTo keeps them apart.
func (d *stagedDecoder) blocks(yield func([]byte) bool) {
	decoder, err := zstd.NewReader(&d.stream,
		zstd.WithDecoderConcurrency(stagedBlocks),
		zstd.WithDecoderMaxWindow(input.MaxZstdWindow),
		zstd.IgnoreChecksum(true),    // or it would compute one, though these frames have none
		zstd.WithDecoderLowmem(true)) // or each block would reserve 2 MiB for its sequences
	if err != nil {
		d.err = err
		return
	}
	defer decoder.Close()
	_, d.err = decoder.WriteTo(yieldWriter(yield))
}

// stop ends the goroutines and waits for them. It may be called again.
func (d *stagedDecoder) stop() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.pull == nil {
		return
	}

	// The caller may be locked to its thread, and the runtime would not let it resume the iterator.
	var stopping sync.WaitGroup
	stopping.Go(d.stopPull)
	stopping.Wait()
	d.background.staged.Delete(d)
}

// A yieldWriter passes each write to the body of a loop.
type yieldWriter func([]byte) bool

func (yield yieldWriter) Write(b []byte) (int, error) {
	if !yield(b) {
		return 0, io.ErrClosedPipe
	}
	return len(b), nil
}

// A storedStream reads the zstd stream out of stored records.
// It ends at damage without a word, as the inflater will meet that too.
type storedStream struct {
	records   []byte // those that it has not come to
	piece     []byte // what is left of the last one's part of the stream
	byteOrder header.ByteOrder
}

// Read runs on a goroutine of the zstd package, so it has its own guard against SIGBUS.
func (s *storedStream) Read(p []byte) (n int, err error) {
	err = fault.Guard(func() error {
		for len(s.piece) == 0 {
			if len(s.records) < records.HeaderSize {
				return io.EOF
			}
			s.takeRecord()
		}
		n = copy(p, s.piece)
		s.piece = s.piece[n:]
		return nil
	})
	return n, err
}

func (s *storedStream) takeRecord() {
	size := completeSize(s.records, s.byteOrder)
	if size == 0 {
		size = len(s.records) // the whole blocks of a record that was cut are still good
	}
	if IsCompressed(TypeOf(s.records, s.byteOrder)) {
		s.piece = cutPiece(s.records[:size], s.byteOrder)
	}
	s.records = s.records[size:]
}
