package cfi

import (
	"encoding/binary"
	"sort"
)

const headerVersion = 1

// A header is a parsed .eh_frame_hdr. It ends in pairs of addresses,
// of a function and of its FDE, which are sorted by the first.
type header struct {
	frameAddr uint64 // of .eh_frame
	count     int    // of pairs; 0 if they cannot be searched
	hasSlack  bool   // there is room for more pairs, so the count may be too low
	pairSize  int
	encoding  encoding
	pairs     reader // at the first pair
}

// FrameAddress returns the address of .eh_frame that an .eh_frame_hdr holds.
// It is the way to that section in a file without section headers.
func FrameAddress(hdr Section, target Target) (uint64, error) {
	h, err := parseHeader(hdr, target)
	return h.frameAddr, err
}

// parseHeader fails only if the address of .eh_frame cannot be read, since a table can do without the pairs.
func parseHeader(hdr Section, target Target) (header, error) {
	// Here DW_EH_PE_datarel is relative to the header.
	target.Data = hdr.Addr
	r := newReader(".eh_frame_hdr", hdr, target, 0)
	if r.byte() != headerVersion {
		r.fail(ErrUnsupported, "unknown version")
	}

	var h header
	frameEncoding := encoding(r.byte())
	countEncoding := encoding(r.byte())
	h.encoding = encoding(r.byte())
	h.frameAddr = r.address(frameEncoding)
	if r.failed() {
		return header{}, r.err()
	}

	count := r.address(countEncoding)
	h.pairSize = 2 * h.encoding.size(target)
	h.pairs = r
	if r.failed() || h.pairSize == 0 {
		return h, nil
	}

	room := uint64((len(r.data) - r.pos) / h.pairSize)
	if count <= room {
		h.count = int(count)
		h.hasSlack = count < room
	}
	return h, nil
}

// pair returns the addresses of function i and of its FDE.
func (h *header) pair(i int) (start, fdeAddr uint64) {
	r := h.pairs
	r.pos += i * h.pairSize
	start = r.address(h.encoding)
	return start, r.address(h.encoding)
}

// firstAfter returns the number of the first function that starts above pc, or the count.
func (h *header) firstAfter(pc uint64) int {
	r := h.pairs

	// Linkers write 32-bit offsets from the header. Reading those directly makes the search several times as fast.
	if h.encoding == baseData|formatSigned|formatUint32 && !r.bigEndian && r.target.Data != 0 {
		pairs := r.data[r.pos:]
		return sort.Search(h.count, func(i int) bool {
			offset := int32(binary.LittleEndian.Uint32(pairs[i*h.pairSize:]))
			return (r.target.Data+uint64(offset))&r.target.wordMask() > pc
		})
	}

	return sort.Search(h.count, func(i int) bool {
		r.pos = h.pairs.pos + i*h.pairSize
		return r.address(h.encoding) > pc
	})
}
