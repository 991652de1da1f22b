package session

import (
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/cancel"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/spe"
)

// A lookahead reads the pieces of a file's SPE trace ahead of the session, with a reader of its own.
//
// It must not read them all at once, which would take as much memory as the trace has bytes.
// So a first pass notes how early the records of each piece are, and that tells how far to read
// before a sample is certain to be the earliest. The zero lookahead has no pieces.
type lookahead struct {
	reader *perfdata.Reader
	piece  records.Auxtrace

	// earliest has, for each piece not yet read, the earliest timestamp in it and in all after it.
	earliest []uint64
}

// open makes the first pass. If the context cuts that short, the watch has seen it.
func (l *lookahead) open(file *perfdata.File, watch *cancel.Watch) {
	l.earliest = earliestOfEachPiece(file, watch)
	if watch.Look() {
		l.earliest = nil
		return
	}

	for i := len(l.earliest) - 2; i >= 0; i-- {
		l.earliest[i] = min(l.earliest[i], l.earliest[i+1])
	}
	l.reader = file.Records(perfdata.FileOrder)
}

// done reports whether every piece has been read.
func (l *lookahead) done() bool { return len(l.earliest) == 0 }

// earliestTicks returns the earliest timestamp in the pieces that are left, or untimed. l must not be done.
func (l *lookahead) earliestTicks() uint64 { return l.earliest[0] }

// next returns the next piece, which is valid until the next call. l must not be done.
// The piece is nil if the file does not read as it did in the first pass.
func (l *lookahead) next() (*records.Auxtrace, header.Position) {
	l.earliest = l.earliest[1:]
	if !nextPiece(l.reader, &l.piece) {
		return nil, header.Position{}
	}
	return &l.piece, l.reader.Record().Pos
}

func (l *lookahead) close() {
	if l.reader != nil {
		_ = l.reader.Close() // a reader of a File has nothing to fail at
	}
}

// earliestOfEachPiece returns the earliest timestamp of the records that end in each piece, or untimed.
func earliestOfEachPiece(file *perfdata.File, watch *cancel.Watch) []uint64 {
	r := file.Records(perfdata.FileOrder)
	defer r.Close()

	var (
		all    []uint64
		piece  records.Auxtrace
		record spe.Record
	)
	decoders := map[uint32]*pieceDecoder{}
	for nextPiece(r, &piece) {
		d := decoders[piece.Idx]
		if d == nil {
			d = new(pieceDecoder)
			decoders[piece.Idx] = d
		}
		d.add(piece.Data)

		earliest := uint64(untimed)
		for d.next(&record) {
			if watch.Step() {
				return nil
			}
			if record.Timestamp != 0 {
				earliest = min(earliest, record.Timestamp)
			}
		}
		all = append(all, earliest)
	}
	return all
}

// nextPiece advances r to an AUXTRACE record. The session's own reader reports any damage.
func nextPiece(r *perfdata.Reader, piece *records.Auxtrace) bool {
	for r.Next() {
		rec := r.Record()
		if rec.Type() == records.TypeAuxtrace && piece.Decode(rec) == nil {
			return true
		}
	}
	return false
}
