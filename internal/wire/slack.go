package wire

import (
	"bytes"
	"fmt"
)

// Slack holds the bytes of an encoded value that carry no meaning and differ
// from the canonical form: stale text after a NUL, non-zero reserved fields,
// unusual padding. Decoding or parsing collects them; encoding or printing the
// same layout puts them back.
//
// Each place in a layout that can have slack is a site. A Codec numbers the sites as it passes them,
// in every mode alike, so a second run of the layout finds each entry again by its number and name.
type Slack struct {
	entries []slackEntry // in the order of their sites
	next    int          // the first entry whose site has not been passed
}

// A slackEntry is the slack of one site. It applies only while what comes before it
// has the length at, so that an edited string does not get the old padding.
type slackEntry struct {
	site int
	name string
	at   int
	data []byte
}

const (
	// maxPartialSize bounds the zeros that Partial writes for a size that text gives.
	maxPartialSize = 1 << 16
	// offsetBits is the width of an offset that fits an int on any machine.
	offsetBits = 31
)

// Reset empties s for another value.
func (s *Slack) Reset() {
	s.entries = s.entries[:0]
	s.next = 0
}

// rewind prepares s, which may be nil, for putting its entries back.
func (s *Slack) rewind() {
	if s != nil {
		s.next = 0
	}
}

// keep records the slack of the current site.
func (c *Codec) keep(name string, at int, data []byte) {
	if c.slack == nil || c.failure != nil {
		return
	}
	entry := slackEntry{site: c.site, name: name, at: at, data: data}
	c.slack.entries = append(c.slack.entries, entry)
}

// kept returns the slack of the current site.
func (c *Codec) kept(name string) (slackEntry, bool) {
	s := c.slack
	if s == nil {
		return slackEntry{}, false
	}

	for s.next < len(s.entries) && s.entries[s.next].site < c.site {
		s.next++
	}
	if s.next < len(s.entries) {
		if entry := &s.entries[s.next]; entry.site == c.site && entry.name == name {
			return *entry, true
		}
	}
	return slackEntry{}, false
}

// Zero reports whether b holds only zero bytes.
func Zero(b []byte) bool { return bytes.Count(b, []byte{0}) == len(b) }

// slackSite runs a site. When decoding, found is what the input has there
// and odd says that it is not canonical. When encoding, it returns what to
// write instead of the canonical bytes, if anything.
func (c *Codec) slackSite(name string, at int, found []byte, odd bool) ([]byte, bool) {
	c.site++
	switch c.mode {
	case decoding:
		if odd {
			c.keep(name, at, found)
		}
	case encoding:
		entry, ok := c.kept(name)
		return entry.data, ok && entry.at == at
	case printing:
		if entry, ok := c.kept(name); ok {
			c.Object(name)
			c.printSlack(entry)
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

// takeIfDecoding is take, but returns nil in the modes that have no input bytes.
func (c *Codec) takeIfDecoding(name string, n int) []byte {
	if c.mode != decoding {
		return nil
	}
	return c.take(name, uint64(n))
}

func (c *Codec) printSlack(entry slackEntry) {
	if entry.at != 0 {
		c.printInteger("at", uint64(entry.at), decimal)
	}
	c.printBytes("slack", entry.data)
}

func (c *Codec) parseSlack(name string) {
	at := c.parseInteger("at", c.member("at"), offsetBits)
	if c.Has("slack") {
		c.keep(name, int(at), c.parseBytes("slack"))
	}
}

// Reserved is n bytes that should be zero.
func (c *Codec) Reserved(name string, n int) {
	found := c.takeIfDecoding(name, n)
	odd := c.slack != nil && !Zero(found)
	data, ok := c.slackSite(name, 0, found, odd)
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
	found := c.takeIfDecoding(name, size)
	odd := Load(found, c.big) != v
	data, ok := c.slackSite(name, 0, found, odd)
	if c.mode != encoding {
		return
	}

	if ok && len(data) == size {
		c.buf = append(c.buf, data...)
	} else {
		c.put(v, size)
	}
}

// Stride is a field of size bytes that gives the room of each entry in a list,
// and returns it. Entries take need bytes; a larger stride is slack.
func (c *Codec) Stride(name string, size int, need uint64) uint64 {
	found := c.takeIfDecoding(name, size)
	stated := Load(found, c.big)
	data, ok := c.slackSite(name, 0, found, stated > need)
	if c.mode != encoding {
		return stated
	}

	stride := need
	if ok && len(data) == size {
		stride = max(need, Load(data, c.big))
	}
	c.put(stride, size)
	return stride
}

// Pad takes the rest of the input as slack. Its canonical form is zeros up to a multiple of align.
func (c *Codec) Pad(name string, align int) { c.padTo(name, AlignUp(c.Offset(), align), false) }

// PadTo is Pad with zeros up to offset end.
func (c *Codec) PadTo(name string, end int) { c.padTo(name, end, false) }

// StatedPadTo is PadTo for padding that lossless text spells out even if it is canonical.
func (c *Codec) StatedPadTo(name string, end int) { c.padTo(name, end, true) }

func (c *Codec) padTo(name string, end int, alwaysKeep bool) {
	at := c.Offset()
	size := end - at
	found := c.take(name, uint64(len(c.Left())))

	keep := c.slack != nil && (alwaysKeep || !isPadding(found, size))
	data, ok := c.slackSite(name, at, found, keep)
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
	odd := c.slack != nil && !Zero(field)
	if data, ok := c.slackSite(name, 0, field, odd); ok {
		copy(field, data)
	}
}

// PaddedBytes is a blob after a length of size bytes that counts its padding.
// The encoder adds zeros until skew plus the length is a multiple of 8.
func (c *Codec) PaddedBytes(name string, p *[]byte, size, skew int) {
	if c.mode == encoding {
		padding := c.Padding(len(*p), skew)
		c.Count(name, size, len(*p)+padding)
		c.buf = append(c.buf, *p...)
		c.Zeros(padding)
		return
	}

	length := c.Count(name, size, len(*p))
	c.Bytes(name, p, length)
	c.Padding(len(*p), skew) // for its slack site
}

// Padding returns how many zeros the encoder adds to a blob of n bytes so that
// skew+n is a multiple of 8. A blob that was read without them stays so.
func (c *Codec) Padding(n, skew int) int {
	padding := paddingFor(skew+n, 8)
	_, staysUnpadded := c.slackSite("unpadded", n, nil, padding != 0)
	if staysUnpadded || c.mode != encoding {
		return 0
	}
	return padding
}

// paddingFor returns how many bytes n lacks to a multiple of align, which is a power of two.
func paddingFor(n, align int) int { return -n & (align - 1) }

// Zeros appends n zero bytes when encoding.
func (c *Codec) Zeros(n int) {
	if c.mode == encoding {
		c.fill(nil, false, n)
	}
}

// Partial is a field of size bytes of which only the first used count.
func (c *Codec) Partial(name string, p *[]byte, used, size uint64) {
	// Text has no field for the length, so the blob must be read to learn it.
	if c.mode == parsing {
		*p = c.parseBytes(name)
		used = uint64(len(*p))
	}
	if used > size || size > maxPartialSize {
		c.Invalid(name, fmt.Sprintf("%d bytes in a field of %d", used, size))
		return
	}

	if c.mode != parsing {
		c.Bytes(name, p, used)
	}
	c.Reserved("stale", int(size-used))
}

// Omitted reports whether to skip a field that a producer wrongly leaves out. When decoding, missing
// decides that. The encoder leaves it out again as long as at, a measure of what has been set, is 0.
func (c *Codec) Omitted(name string, missing bool, at int) bool {
	if c.mode == decoding {
		c.slackSite(name, 0, nil, missing)
		return missing
	}

	_, wasMissing := c.slackSite(name, at, nil, false)
	return wasMissing
}
