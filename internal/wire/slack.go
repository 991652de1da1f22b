package wire

import (
	"bytes"
	"fmt"
)

// Slack holds the bytes of an encoded value that carry no meaning and differ
// from the canonical form: stale text after a NUL, non-zero reserved fields,
// unusual padding. Decoding or parsing collects them; encoding or printing the
// same layout puts them back.
type Slack struct {
	runs []run
	next int
}

// A run is the slack of one site. It applies only while what comes before it
// has the length at, so that an edited string does not get the old padding.
type run struct {
	site int
	name string
	at   int
	data []byte
}

// Reset empties s for another value.
func (s *Slack) Reset() { s.runs, s.next = s.runs[:0], 0 }

func (s *Slack) rewind() {
	if s != nil {
		s.next = 0
	}
}

// keep records the slack of the current site.
func (c *Codec) keep(name string, at int, data []byte) {
	if c.slack != nil && c.failure == nil {
		c.slack.runs = append(c.slack.runs, run{c.site, name, at, data})
	}
}

// kept returns the slack of the current site.
func (c *Codec) kept(name string) (run, bool) {
	s := c.slack
	if s == nil {
		return run{}, false
	}
	for s.next < len(s.runs) && s.runs[s.next].site < c.site {
		s.next++
	}
	if s.next < len(s.runs) && s.runs[s.next].site == c.site && s.runs[s.next].name == name {
		return s.runs[s.next], true
	}
	return run{}, false
}

// Zero reports whether b holds only zero bytes.
func Zero(b []byte) bool { return bytes.Count(b, []byte{0}) == len(b) }

// stray runs a slack site. When decoding, found is what the input has there
// and odd says that it is not canonical. When encoding, it returns what to
// write instead of the canonical bytes, if anything.
func (c *Codec) stray(name string, at int, found []byte, odd bool) ([]byte, bool) {
	c.site++
	switch c.mode {
	case decoding:
		if odd {
			c.keep(name, at, found)
		}
	case encoding:
		r, ok := c.kept(name)
		return r.data, ok && r.at == at
	case printing:
		if r, ok := c.kept(name); ok {
			c.Object(name)
			c.printSlack(r)
			c.EndObject()
		}
	case parsing:
		if c.Has(name) {
			c.Object(name)
			c.parseSlack(name)
			c.EndObject()
		}
	}
	return nil, false
}

func (c *Codec) printSlack(r run) {
	if r.at != 0 {
		c.printInteger("at", uint64(r.at), decimal)
	}
	c.printBytes("slack", r.data)
}

func (c *Codec) parseSlack(name string) {
	at := c.parseInteger("at", c.member("at"), 31)
	if c.Has("slack") {
		c.keep(name, int(at), c.parseBytes("slack"))
	}
}

// Reserved is n bytes that should be zero.
func (c *Codec) Reserved(name string, n int) {
	var found []byte
	if c.mode == decoding {
		found = c.take(name, uint64(n))
	}
	data, ok := c.stray(name, 0, found, c.slack != nil && !Zero(found))
	if c.mode == encoding {
		c.fill(data, ok && len(data) == n, n)
	}
}

// fill appends data if ok, and otherwise n zeros.
func (c *Codec) fill(data []byte, ok bool, n int) {
	if ok {
		c.buf = append(c.buf, data...)
	} else {
		c.buf = append(c.buf, make([]byte, n)...)
	}
}

// Echo is a field of size bytes that should hold v: a constant, or a repeat of another field.
func (c *Codec) Echo(name string, size int, v uint64) {
	var found []byte
	if c.mode == decoding {
		found = c.take(name, uint64(size))
	}
	if data, ok := c.stray(name, 0, found, Load(found, c.big) != v); ok && len(data) == size {
		c.buf = append(c.buf, data...)
	} else if c.mode == encoding {
		c.put(v, size)
	}
}

// Stride is a field of size bytes that gives the room of each entry in a list,
// and returns it. Entries take need bytes; a larger stride is slack.
func (c *Codec) Stride(name string, size int, need uint64) uint64 {
	var found []byte
	if c.mode == decoding {
		found = c.take(name, uint64(size))
	}
	data, ok := c.stray(name, 0, found, Load(found, c.big) > need)
	if c.mode != encoding {
		return Load(found, c.big)
	}
	if ok && len(data) == size {
		need = max(need, Load(data, c.big))
	}
	c.put(need, size)
	return need
}

// Pad takes the rest of the input as slack. Its canonical form is zeros up to a multiple of align.
func (c *Codec) Pad(name string, align int) { c.PadTo(name, (c.Offset()+align-1)&-align) }

// PadTo is Pad with zeros up to offset end.
func (c *Codec) PadTo(name string, end int) { c.padTo(name, end, false) }

// StatedPadTo is PadTo for padding that lossless text spells out even if it is canonical.
func (c *Codec) StatedPadTo(name string, end int) { c.padTo(name, end, true) }

func (c *Codec) padTo(name string, end int, alwaysKeep bool) {
	at := c.Offset()
	size := end - at
	found := c.take(name, uint64(len(c.Left())))

	keep := c.slack != nil && (alwaysKeep || !isPadding(found, size))
	data, ok := c.stray(name, at, found, keep)
	if c.mode == encoding {
		c.fill(data, ok, size)
	}
}

// isPadding reports whether b is exactly size zero bytes.
func isPadding(b []byte, size int) bool { return len(b) == size && Zero(b) }

// AlignUp rounds n up to a multiple of align, which is a power of two.
func AlignUp(n, align int) int { return (n + align - 1) &^ (align - 1) }

// Unused is the site of bytes outside the cursor's reach that should be zero,
// such as the misc of a user record. When encoding it stores them in field.
func (c *Codec) Unused(name string, field []byte) {
	if data, ok := c.stray(name, 0, field, c.slack != nil && !Zero(field)); ok {
		copy(field, data)
	}
}

// PaddedBytes is a blob after a length of size bytes that counts its padding.
// The encoder adds zeros until skew plus the length is a multiple of 8.
func (c *Codec) PaddedBytes(name string, p *[]byte, size, skew int) {
	if c.mode != encoding {
		c.Bytes(name, p, c.Count(name, size, len(*p)))
	}
	pad := c.Padding(len(*p), skew)
	if c.mode == encoding {
		c.Count(name, size, len(*p)+pad)
		c.buf = append(c.buf, *p...)
		c.fill(nil, false, pad)
	}
}

// Padding returns how many zeros the encoder adds to a blob of n bytes so that
// skew+n is a multiple of 8. A blob that was read without them stays so.
func (c *Codec) Padding(n, skew int) int {
	pad := -(skew + n) & 7
	if _, ok := c.stray("unpadded", n, nil, pad != 0); ok || c.mode != encoding {
		return 0
	}
	return pad
}

// Zeros appends n zero bytes when encoding.
func (c *Codec) Zeros(n int) {
	if c.mode == encoding {
		c.fill(nil, false, n)
	}
}

// Partial is a field of size bytes of which only the first used count.
func (c *Codec) Partial(name string, p *[]byte, used, size uint64) {
	if c.mode == parsing {
		c.Bytes(name, p, 0)
		used = uint64(len(*p))
	}
	if used > size || size > 1<<16 {
		c.Invalid(name, fmt.Sprintf("%d bytes in a field of %d", used, size))
		return
	}
	if c.mode != parsing {
		c.Bytes(name, p, used)
	}
	c.Reserved("stale", int(size-used))
}

// Omitted reports whether to skip a field that a producer wrongly leaves out.
// When decoding, missing decides that. It stays out while at is the same.
func (c *Codec) Omitted(name string, missing bool, at int) bool {
	if c.mode == decoding {
		at = 0
	}
	_, ok := c.stray(name, at, nil, missing)
	return ok || c.mode == decoding && missing
}
