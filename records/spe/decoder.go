package spe

import (
	"errors"

	"github.com/goperfdata/go-perfdata/header"
)

// A Decoder turns one stream of trace bytes into records. Packets and records may be split between
// pieces. The zero Decoder is ready to use. It is not safe for concurrent use.
type Decoder struct {
	buf    []byte // the pieces that were fed, end to end
	at     int    // the start of the next packet in buf
	offset uint64 // of buf[at] in the stream

	partial Record // the packets of the current record so far
	begun   bool   // partial has at least one
	skipped int64
}

// Feed adds the next piece of the stream, and copies it.
func (d *Decoder) Feed(piece []byte) {
	// Reuse the room of what has been read, once that is more than what has to move.
	if d.at > len(d.buf)/2 {
		unread := copy(d.buf, d.buf[d.at:])
		d.buf = d.buf[:unread]
		d.at = 0
	}
	d.buf = append(d.buf, piece...)
}

// Next stores the next whole record in r. It returns false if it needs another piece first.
func (d *Decoder) Next(r *Record) bool {
	for {
		var p Packet
		size, err := p.Decode(d.buf[d.at:], d.offset)
		if errors.Is(err, header.ErrTruncated) {
			return false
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

		d.begun = true
		d.partial.apply(p)
		if p.endsRecord() {
			*r = d.partial
			d.startRecord()
			return true
		}
	}
}

// advance moves past n bytes.
func (d *Decoder) advance(n int) {
	d.at += n
	d.offset += uint64(n)
}

// startRecord forgets the packets of the current record.
func (d *Decoder) startRecord() {
	d.partial = Record{}
	d.begun = false
}

// Skipped returns the number of bytes so far that were no packet header. Each may have cost a record.
func (d *Decoder) Skipped() int64 { return d.skipped }

// Unfinished reports whether the bytes so far stop inside a record. Ask after Next has returned false.
func (d *Decoder) Unfinished() bool { return d.begun || d.at < len(d.buf) }
