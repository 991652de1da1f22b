package pipeline

import (
	"context"

	"github.com/goperfdata/go-perfdata/internal/fibhash"
	"github.com/goperfdata/go-perfdata/internal/private"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

const frameCacheBits = 14

// A FrameCache remembers a value for the frames that were seen last. A frame can
// only be in the slot that its address hashes to, and replaces what was there.
type FrameCache[T any] struct {
	slots [1 << frameCacheBits]struct {
		frame session.Frame
		used  bool
		value T
	}
}

// Get returns the place of a frame's value. If that is not cached, the place
// holds another frame's value, and the caller must overwrite it.
func (c *FrameCache[T]) Get(f session.Frame) (value *T, cached bool) {
	entry := &c.slots[fibhash.Slot(f.Address, frameCacheBits)]
	if entry.used && entry.frame == f {
		return &entry.value, true
	}

	entry.frame = f
	entry.used = true
	return &entry.value, false
}

// Names is one converter's way to a symbolizer that all share. It numbers
// its lookups, so that the symbolizer lists its problems as on a single core.
type Names struct {
	ctx      context.Context
	symbols  *symbolize.Symbolizer
	position uint64
}

// NewNames returns names from z, which may be nil. It finds none once ctx is done.
func NewNames(ctx context.Context, z *symbolize.Symbolizer) *Names {
	return &Names{ctx: ctx, symbols: z}
}

// StartBatch says which batch the next lookups are for, counted from 0.
func (n *Names) StartBatch(number int) {
	const lookupBits = 24 // far more than a batch needs
	n.position = uint64(number) << lookupBits
}

// Lookup is [symbolize.Symbolizer.Lookup]. It takes a lock, so keep what a hot loop makes of it in a [FrameCache].
func (n *Names) Lookup(f session.Frame) []symbolize.Location {
	if n.symbols == nil || n.ctx.Err() != nil {
		return nil
	}
	n.position++
	return private.Of(n.symbols).LookupAt(f, n.position)
}
