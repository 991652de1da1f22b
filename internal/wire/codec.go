// Package wire is the cursor that every layout is written against.
//
// A layout is a function that names its fields once, in wire order. The mode
// of the Codec decides whether that decodes, encodes, prints or parses them.
// A Codec remembers its first failure, so a layout has no error handling.
package wire

import (
	"errors"
	"fmt"
)

// The causes of a Failure. Package header exports them.
var (
	ErrCorrupt   = errors.New("corrupt data")
	ErrTruncated = errors.New("truncated data")
)

// A mode is the direction in which a Codec runs. The two binary modes come first.
type mode uint8

const (
	decoding mode = iota
	encoding
	printing
	parsing
)

// A Failure says which field a layout stopped at.
type Failure struct {
	Field string
	Err   error
}

func (f *Failure) Error() string {
	if f.Field == "" {
		return f.Err.Error()
	}
	return f.Field + ": " + f.Err.Error()
}

func (f *Failure) Unwrap() error { return f.Err }

// A Codec runs a layout in one direction. Each field method looks at the mode, and moves one value
// between the caller's struct and the bytes or text. After a failure the layout still runs to its end,
// but a decoder has no input left, so the remaining fields are zero and the remaining lists empty.
type Codec struct {
	mode    mode
	big     bool
	buf     []byte // the input when decoding, otherwise the output
	off     int    // decoding: the cursor; encoding: where this value starts in buf
	failure *Failure

	slack *Slack
	site  int // slack sites passed so far

	style          Style
	needsSeparator bool    // printing: a value came before the next one
	omitZeros      bool    // printing: leave out integers that are zero
	openLists      uint32  // printing: a bit per open bracket, set for a list; the innermost is bit 0
	scopes         []scope // parsing: the open objects and arrays

	recent   *RecentFields // printing: may be nil
	integers uint          // printing: how many fields have had a place in recent
}

// Decoder returns a Codec that reads b from offset off.
// If slack is not nil, it collects the bytes that the value does not hold.
func Decoder(b []byte, off int, big bool, slack *Slack) Codec {
	return Codec{mode: decoding, big: big, buf: b, off: off, slack: slack}
}

// Encoder returns a Codec that appends to dst. With a nil slack the output is canonical.
func Encoder(dst []byte, big bool, slack *Slack) Codec {
	slack.rewind()
	return Codec{mode: encoding, big: big, buf: dst, off: len(dst), slack: slack}
}

// Decoding reports whether c reads bytes.
func (c *Codec) Decoding() bool { return c.mode == decoding }

// Encoding reports whether c writes bytes.
func (c *Codec) Encoding() bool { return c.mode == encoding }

// Parsing reports whether c reads JSON.
func (c *Codec) Parsing() bool { return c.mode == parsing }

// Binary reports whether c reads or writes bytes rather than text.
func (c *Codec) Binary() bool { return c.mode <= encoding }

// Fills reports whether c stores into the value. The other modes must leave it alone.
func (c *Codec) Fills() bool { return c.mode == decoding || c.mode == parsing }

// Big reports whether the bytes are big-endian.
func (c *Codec) Big() bool { return c.big }

// Output returns what was encoded or printed.
func (c *Codec) Output() []byte { return c.buf }

// Failure returns the first failure, or nil.
func (c *Codec) Failure() *Failure { return c.failure }

// Err is Failure as an error.
func (c *Codec) Err() error {
	if c.failure == nil {
		return nil
	}
	return c.failure
}

// Fail stops the layout at the named field. Later fields decode as zero.
func (c *Codec) Fail(name string, err error) {
	if c.failure == nil {
		c.failure = &Failure{Field: name, Err: err}
	}
	if c.mode == decoding {
		c.off = len(c.buf)
	}
}

// Invalid fails with a value that the layout does not allow.
func (c *Codec) Invalid(name, cause string) {
	if c.mode == decoding {
		c.Fail(name, fmt.Errorf("%w: %s", ErrCorrupt, cause))
	} else {
		c.Fail(name, errors.New(cause))
	}
}

// Offset returns the number of bytes decoded or encoded so far.
func (c *Codec) Offset() int {
	if c.mode == encoding {
		return len(c.buf) - c.off
	}
	return c.off
}

// Left returns the undecoded bytes, and nil in other modes.
func (c *Codec) Left() []byte {
	if c.mode != decoding {
		return nil
	}
	return c.buf[c.off:]
}

// Limit moves the end of the input to offset end, which may undo an earlier
// Limit, and returns the previous end. It does nothing unless c is decoding.
func (c *Codec) Limit(name string, end uint64) uint64 {
	previous := uint64(len(c.buf))
	if c.mode != decoding || c.failure != nil {
		return previous
	}

	// The capacity of buf remembers the whole input.
	if end < uint64(c.off) || end > uint64(cap(c.buf)) {
		c.Fail(name, ErrTruncated)
		return previous
	}
	c.buf = c.buf[:end]
	return previous
}

// take borrows the next n bytes. Their capacity is cut, so that a caller's append cannot reach the input.
func (c *Codec) take(name string, n uint64) []byte {
	if n > uint64(len(c.buf)-c.off) {
		c.Fail(name, ErrTruncated)
		return nil
	}
	if n == 0 {
		return nil
	}

	end := c.off + int(n)
	b := c.buf[c.off:end:end]
	c.off = end
	return b
}

// Optional reports whether a part that later versions added is there: by the
// size bytes it needs when decoding, by its key when parsing, and else by has.
func (c *Codec) Optional(name string, has bool, size int) bool {
	switch c.mode {
	case decoding:
		return len(c.buf)-c.off >= size
	case parsing:
		return c.Has(name)
	}
	return has
}

// Variant is a choice between two forms of a layout that is not a field on the
// wire. When decoding, found decides it. Text shows it when it is true.
func (c *Codec) Variant(name string, p *bool, found bool) bool {
	switch c.mode {
	case decoding:
		*p = found
	case parsing:
		*p = c.parseBool(name)
	case printing:
		if *p {
			c.key(name)
			c.buf = append(c.buf, "true"...)
		}
	}
	return *p
}
