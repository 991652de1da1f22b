package spe

import (
	"errors"

	"github.com/goperfdata/go-perfdata/header"
)

// A Decoder turns one stream of trace bytes into records. Packets and records may be split between
// pieces. A record that was cut off at the end of a piece, as happens when the hardware's buffer
// fills, is dropped without harm to the next.
//
// The zero Decoder is ready to use. It is not safe for concurrent use.
type Decoder struct {
	buf    []byte // the pieces that were fed, end to end
	at     int    // the start of the next packet in buf
	offset uint64 // of buf[at] in the stream

	// Next reads up to the end of one piece, and looks at the seam before it goes on.
	pieceEnd    int   // in buf
	laterPieces []int // the sizes of the pieces after that

	partial Record    // the packets of the current record so far
	seen    packetSet // which those were
	skipped int64
}

// Feed adds the next piece of the stream, and copies it.
func (d *Decoder) Feed(piece []byte) {
	// Reuse the room of what has been read, once that is more than what has to move.
	if d.at > len(d.buf)/2 {
		unread := copy(d.buf, d.buf[d.at:])
		d.buf = d.buf[:unread]
		d.pieceEnd -= d.at
		d.at = 0
	}
	d.buf = append(d.buf, piece...)
	d.laterPieces = append(d.laterPieces, len(piece))
}

// Next stores the next whole record in r. It returns false if it needs another piece first.
func (d *Decoder) Next(r *Record) bool {
	for {
		var p Packet
		size, err := p.Decode(d.buf[d.at:d.pieceEnd], d.offset)
		if errors.Is(err, header.ErrTruncated) {
			if len(d.laterPieces) == 0 {
				return false
			}
			d.enterNextPiece()
			continue
		}
		if err != nil {
			// As perf does, skip one byte and drop the record so far.
			d.advance(1)
			d.skipped++
			d.startRecord()
			continue
		}

		d.advance(size)
		if p.Kind == PacketPad {
			continue
		}

		// A record has one PC. A second shows that the end of the first record is missing.
		if p.bit() == pcBit && d.seen&pcBit != 0 {
			d.startRecord()
		}
		d.seen |= p.bit()
		d.partial.apply(p)
		if p.endsRecord() {
			*r = d.partial
			d.startRecord()
			return true
		}
	}
}

// enterNextPiece moves pieceEnd on. If the bytes before the seam are the start of a record whose
// rest was never written, it drops them.
//
// Nothing in the trace marks such a cut. It shows in that the new piece begins with a sound record
// of its own, while reading on across the seam gives packets that make no sense. A stream that was
// only split always makes sense, so it is never taken for a cut one. Less than one cut in a
// thousand makes sense by chance, and then the two records are read as one.
func (d *Decoder) enterNextPiece() {
	seam := d.pieceEnd
	d.pieceEnd += d.laterPieces[0]
	d.laterPieces = d.laterPieces[1:]

	leftOver := seam - d.at // the start of a packet
	if leftOver == 0 && d.seen == 0 {
		return
	}
	recordSize, ok := soundRecordSize(d.buf[seam:d.pieceEnd], d.offset+uint64(leftOver))
	if !ok {
		return
	}
	if continuesSoundly(d.buf[d.at:d.pieceEnd], d.offset, d.seen, leftOver+recordSize) {
		return
	}

	d.advance(leftOver)
	d.startRecord()
}

// advance moves past n bytes.
func (d *Decoder) advance(n int) {
	d.at += n
	d.offset += uint64(n)
}

// startRecord forgets the packets of the current record.
func (d *Decoder) startRecord() {
	d.partial = Record{}
	d.seen = 0
}

// Skipped returns the number of bytes so far that were no packet header. Each may have cost a record.
func (d *Decoder) Skipped() int64 { return d.skipped }

// Unfinished reports whether the bytes so far stop inside a record. Ask after Next has returned false.
func (d *Decoder) Unfinished() bool { return d.seen != 0 || d.at < len(d.buf) }
