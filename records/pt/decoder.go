package pt

const (
	maxPaddedSize = 8  // of a packet with the padding that it takes in
	maxBadSize    = 16 // a longer run of bad bytes comes in several packets
)

// A Decoder turns one stream of trace bytes into packets, which may be split between pieces.
// Each byte is in exactly one [Packet]. After bytes that are no packet, nothing tells where the
// next one starts, so all are [Bad] up to the next PSB.
//
// The zero Decoder is ready to use. It is not safe for concurrent use.
type Decoder struct {
	buf    []byte // the pieces that were fed, end to end
	at     int    // the start of the next packet in buf
	offset uint64 // of buf[at] in the stream
	ended  bool   // nothing continues buf

	lost     bool // the decoder looks for a PSB
	itemSize int  // of the BIP packets in the current block; 0 outside one

	lastIP    uint64 // addresses are compressed against it
	hasLastIP bool
}

// Feed adds the next piece of the stream, and copies it.
func (d *Decoder) Feed(piece []byte) {
	if d.ended {
		d.ended = false
		d.lost = false
		d.itemSize = 0
		d.hasLastIP = false
	}

	// Reuse the room of what has been read, once that is more than what has to move.
	if d.at > len(d.buf)/2 {
		unread := copy(d.buf, d.buf[d.at:])
		d.buf = d.buf[:unread]
		d.at = 0
	}
	d.buf = append(d.buf, piece...)
}

// End says that the stream ends here, or has a gap. Call Next until it returns false for the
// last packets; one that is cut off is [Bad]. A piece that is fed after that starts afresh.
func (d *Decoder) End() { d.ended = true }

// Next stores the next packet in p. It returns false if it needs another piece, or End, first.
func (d *Decoder) Next(p *Packet) bool {
	rest := d.buf[d.at:]
	if len(rest) == 0 {
		return false
	}
	if d.lost {
		return d.nextLost(p, rest)
	}

	f := formOf(rest, d.itemSize)
	size := f.header + f.payload
	if size > len(rest) && !d.ended {
		return false
	}
	var packet Packet
	if f.kind != Bad && size <= len(rest) {
		packet = f.parse(rest[:size])
	}

	// A packet that reaches into a PSB was cut off, or never was one.
	if packet.Kind != Bad && packet.Kind != PSB {
		before, certain := d.bytesBeforePSB(rest, size)
		if !certain {
			return false
		}
		if before < size {
			packet = Packet{}
		}
	}
	if packet.Kind == Bad {
		d.lost = true
		d.hasLastIP = false
		return d.nextLost(p, rest)
	}

	for size < min(maxPaddedSize, len(rest)) && rest[size] == padByte {
		size++
	}
	d.apply(&packet)
	d.deliver(p, packet, size)
	return true
}

// nextLost gives the next bad bytes, or the PSB that ends them.
func (d *Decoder) nextLost(p *Packet, rest []byte) bool {
	size, certain := d.bytesBeforePSB(rest, min(maxBadSize, len(rest)))
	if size > 0 {
		d.deliver(p, Packet{Kind: Bad}, size)
		return true
	}
	if !certain {
		return false
	}
	d.lost = false
	return d.Next(p)
}

// bytesBeforePSB returns where a PSB starts in the first n bytes of b, or n. If that
// depends on bytes to come, it returns where one may start, and false.
//
// A PSB is one pair of bytes, eight times. A payload before it may end in that pair
// too, so the PSB is the end of such a run.
func (d *Decoder) bytesBeforePSB(b []byte, n int) (size int, certain bool) {
	const longerRun = psbBytes + "\x02\x82"

	for start := range n {
		run := 0
		for run < len(longerRun) && start+run < len(b) && b[start+run] == longerRun[run] {
			run++
		}

		switch {
		case run == len(longerRun):
			continue
		case start+run == len(b) && !d.ended:
			return start, false
		case run >= len(psbBytes):
			return start, true
		}
	}
	return n, true
}

func (d *Decoder) deliver(dst *Packet, p Packet, size int) {
	p.Offset = d.offset
	p.Bytes = d.buf[d.at : d.at+size : d.at+size]
	*dst = p

	d.at += size
	d.offset += uint64(size)
}

// apply notes what a packet means for later ones, and gives it its whole address.
func (d *Decoder) apply(p *Packet) {
	switch p.Kind {
	case BBP:
		d.itemSize = int(p.Detail)
	case PAD, TSC, TMA, MTC, CYC, CBR, FUP, MNT, EXSTOP, PWRE, PWRX, BIP:
		// These may come inside a block.
	default:
		d.itemSize = 0
	}

	switch {
	case p.Kind == PSB:
		d.lastIP = 0
		d.hasLastIP = true
	case p.Kind.hasAddress() && p.Detail != noAddress:
		d.expand(p)
	}
}

// expand undoes the compression of an address.
func (d *Decoder) expand(p *Packet) {
	width := 8 * addressSizes[p.Detail]
	switch p.Detail {
	case wholeAddress, signExtended:
		spare := 64 - width
		d.lastIP = uint64(int64(p.Payload<<spare) >> spare)
		d.hasLastIP = true
	default:
		d.lastIP = d.lastIP>>width<<width | p.Payload
	}

	if d.hasLastIP {
		p.IP = d.lastIP
		p.HasIP = true
	}
}
