package perfdata

import (
	"context"

	"github.com/goperfdata/go-perfdata/internal/cancel"
)

// Options control how a recording is opened. nil is the same as the zero value.
type Options struct {
	// Copy reads through a reused buffer instead of lending slices of a mapping.
	// It is slower, and it gives an error instead of SIGBUS if the file shrinks.
	// Outside Unix it is always on.
	Copy bool
	// Name stands for the input in errors. Open uses the path if it is empty.
	Name string
	// PointerAuth sets [header.Event.PointerAuth] on every event.
	PointerAuth bool
	// MaxQueue limits the bytes that [TimeOrder] holds in memory.
	// 0 means 256 MiB plus 256 times the size of the input.
	MaxQueue int64
	// Trusted lifts the limits on how much compressed data may unpack to. A
	// recording needs it only if it has many millions of samples that are all alike.
	Trusted bool
	// MaxUnpacked, if it is above 0, limits the bytes that a gzip or zstd wrapper may unpack to, and
	// likewise the compressed records of one pass. It is a further limit, which Trusted does not lift.
	MaxUnpacked int64
	// TempDir is the folder for temporary files: those of [Spool], and of edits of the recording.
	// The default is [os.TempDir].
	TempDir string
	// Context, unless it is nil, stops all work on the recording once it is done: opening, reading, and
	// the sessions, symbols, exports and edits made of it. Their error names the input, and wraps the context's.
	Context context.Context
}

func (o *Options) orDefault() Options {
	var opts Options
	if o != nil {
		opts = *o
	}
	if opts.Context == nil {
		opts.Context = context.Background()
	}
	return opts
}

// cancelled returns the error that ends all work once the context is done, and nil before.
func (o *Options) cancelled() error { return cancel.Err(o.Context, o.Name) }
