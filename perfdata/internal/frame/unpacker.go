package frame

import (
	"runtime"

	"github.com/goperfdata/go-perfdata/records"
)

// Unpacking is what the walkers of one reader share to unpack compressed records.
// It must not be copied once a walker has it.
type Unpacking struct {
	// Schema decodes the compressed records, for which only its byte order matters.
	Schema *records.Schema
	// BatchSize is about how many bytes are unpacked at a time.
	BatchSize int
	// Live says that reading may block, so it is not done while there is something to deliver.
	Live bool
	// Trusted lifts the limits on how much the input may unpack to.
	Trusted bool
	// MaxBytes, if it is above 0, limits the bytes that even a trusted input may unpack to.
	MaxBytes int64
	// Background, unless it is nil, lets each walker unpack ahead on a goroutine of its own.
	Background *Background
	// SpareCores lets a walker with a Background spread the decoding of a large file over further goroutines.
	SpareCores bool

	expansion expansion
}

// An unpacker gives a walker the spans of an inflater, one by one.
type unpacker struct {
	inflater  *inflater
	readAhead *readAhead // nil if the inflater runs on the walker's goroutine

	batch *batch
	used  int // how many spans of batch have been returned
}

func newUnpacker(stored *framer, u *Unpacking) *unpacker {
	p := &unpacker{inflater: newInflater(stored, u), batch: new(batch)}
	if u.Background != nil {
		p.readAhead = newReadAhead(p.inflater, u.Background)
		if u.SpareCores {
			p.inflater.decodeInStages()
		}
	}
	return p
}

// decodeInStages gives a new inflater a staged decoder, if its records are in memory and are many.
func (z *inflater) decodeInStages() {
	stored := z.framer.stableRest()
	if len(stored) < minStagedSize {
		return
	}
	z.blocks.staged = &stagedDecoder{
		stream:     storedStream{records: stored, byteOrder: z.framer.ByteOrder},
		background: z.config.Background,
	}
	z.batchSize = min(z.batchSize, stagedBatchSize)

	// A reader need not be closed, and its file may stay open for long.
	runtime.AddCleanup(z, (*stagedDecoder).stop, z.blocks.staged)
}

// next returns the next span, which holds whole records only. It is valid until the next call.
func (p *unpacker) next() (Span, error) {
	for p.used == len(p.batch.spans) {
		if p.batch.err != nil {
			return Span{}, p.batch.err
		}
		p.nextBatch()
	}

	span := p.batch.spans[p.used]
	p.used++
	return span, nil
}

func (p *unpacker) nextBatch() {
	p.used = 0
	if p.readAhead == nil {
		p.inflater.fill(p.batch)
		return
	}
	p.batch = p.readAhead.swap(p.batch)
}

// stop returns when no goroutine works for the unpacker.
func (p *unpacker) stop() {
	if p.readAhead != nil {
		p.readAhead.stop()
	}
	// The decoder and the window are the read-ahead's until that has stopped.
	p.inflater.blocks.stopStaged()
	p.inflater.framer.Window.Wait()
}
