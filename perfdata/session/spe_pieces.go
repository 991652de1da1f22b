package session

import (
	"bytes"
	"fmt"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records/spe"
)

// maxSPERecord is the size of the largest record that the architecture allows.
const maxSPERecord = 2048

// A pieceDecoder decodes the pieces of one SPE stream, and tells damage from what sound recordings have too.
//
// A piece need not start at a record: a snapshot (perf record -S) is a ring buffer whose oldest bytes are
// the end of one. Those bytes are the piece's lead-in, which lasts until the first record that has a PC.
// It may start inside a packet, so bytes in it that are no packet are not damage.
type pieceDecoder struct {
	decoder spe.Decoder
	// waiting has the pieces that came while the decoder had records left. It gets one
	// piece at a time, so that each record and each skipped byte is known to be from that piece.
	waiting [][]byte
	busy    bool // the decoder may have records left

	inLeadIn      bool
	skippedBefore int64 // by the decoder, before the current piece
	leadInBytes   int64 // how many of the bytes that it skipped were in a lead-in
}

// add adds the next piece, and copies it.
func (d *pieceDecoder) add(piece []byte) {
	if d.busy {
		d.waiting = append(d.waiting, bytes.Clone(piece))
		return
	}
	d.begin(piece)
}

func (d *pieceDecoder) begin(piece []byte) {
	d.decoder.Feed(piece)
	d.busy = true
	d.inLeadIn = true
	d.skippedBefore = d.decoder.Skipped()
}

// next stores the next record in r. It returns false if it needs another piece first.
func (d *pieceDecoder) next(r *spe.Record) bool {
	for d.nextOfAnyPiece(r) {
		if !d.inLeadIn {
			return true
		}
		if r.PC != 0 {
			d.endLeadIn()
			return true
		}

		// The end of a record is a sample without an address, as in perf, if it still has the operation.
		// With less, it says nothing, and may be a payload that only looks like the end of a record.
		if r.Op.Class != spe.ClassNone {
			return true
		}
	}
	return false
}

// nextOfAnyPiece is the decoder's Next, going on with the waiting pieces.
func (d *pieceDecoder) nextOfAnyPiece(r *spe.Record) bool {
	for !d.decoder.Next(r) {
		if len(d.waiting) == 0 {
			d.busy = false
			return false
		}
		d.begin(d.waiting[0])
		d.waiting[0] = nil // let its memory go
		d.waiting = d.waiting[1:]
	}
	return true
}

func (d *pieceDecoder) endLeadIn() {
	d.inLeadIn = false
	if skipped := d.decoder.Skipped() - d.skippedBefore; skipped <= maxSPERecord {
		d.leadInBytes += skipped
	}
}

// damage returns the cause if bytes did not decode. allAdded says that no more pieces will come.
// gaps is how often the kernel said that the hardware stopped inside a record, which is no damage.
func (d *pieceDecoder) damage(idx uint32, allAdded bool, gaps int64) error {
	skipped := d.decoder.Skipped() - d.leadInBytes
	if d.inLeadIn && d.busy {
		skipped = d.skippedBefore - d.leadInBytes // too early to judge the current piece
	}
	if skipped > gaps*maxSPERecord {
		return fmt.Errorf("%w: SPE stream %d has %d bytes that are no packet", header.ErrCorrupt, idx, skipped)
	}

	stopsInsideRecord := allAdded && !d.busy && d.decoder.Unfinished()
	if stopsInsideRecord && gaps == 0 {
		return fmt.Errorf("%w: SPE stream %d stops inside a record", header.ErrTruncated, idx)
	}
	return nil
}
