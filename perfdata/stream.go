package perfdata

import (
	"bytes"
	"io"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/cancel"
	"github.com/goperfdata/go-perfdata/perfdata/internal/frame"
	"github.com/goperfdata/go-perfdata/perfdata/internal/input"
)

// NewReader reads a recording from a stream, such as the output of perf record -o -.
//
// In pipe mode it returns once the events are known, and records are delivered
// as they arrive. Anything else has its features at the end, so NewReader
// first passes it to [Spool]. Call [Reader.Close] when done; r is not closed.
//
// perf holds records back until its ring buffer is half full, unless it has --no-buffering. Next
// blocks while r does: to stop early, cancel [Options.Context], end the producer or close r.
//
// With a context that can be cancelled, each Read of r runs on another goroutine. If the context ends
// during one, r is given a read deadline if it takes one, and else that Read lasts until the caller closes r.
func NewReader(r io.Reader, order Order, opts *Options) (*Reader, error) {
	o := opts.orDefault()
	r = cancel.Reader(o.Context, r)
	window := input.NewStreamWindow(r, o.Name)
	head, err := window.View(0, header.PipeSize)
	if stop := o.cancelled(); stop != nil {
		return nil, stop
	}
	if err != nil {
		return nil, err
	}

	var h header.File
	isPipe := h.Decode(head) == nil && h.Size == header.PipeSize
	if !isPipe {
		whole := io.MultiReader(bytes.NewReader(head), r)
		return newSpooledReader(whole, order, o)
	}

	region := frame.Region{
		Context:   o.Context,
		Window:    window,
		Name:      o.Name,
		ByteOrder: h.ByteOrder,
		Start:     header.PipeSize,
		End:       frame.UntilEOF,
		FileSize:  frame.UntilEOF,
	}
	// This File has no sources. It gives the reader its header, metadata and options.
	f := newFile(o)
	f.header = h
	f.meta = newMetaState(&h, &o)

	// The window keeps the preamble, so that the reader can deliver its records too.
	f.preambleEnd = f.meta.readPreamble(region)
	if err := o.cancelled(); err != nil {
		return nil, err
	}
	window.StopKeeping()
	return newReader(f, []frame.Region{region}, order), nil
}

// newSpooledReader returns a reader of a temporary copy of r, which its Close removes.
func newSpooledReader(r io.Reader, order Order, o Options) (*Reader, error) {
	f, err := spool(r, o)
	if err != nil {
		return nil, err
	}
	reader := f.Records(order)
	reader.ownsFile = true
	return reader, nil
}

// Spool copies a stream to a temporary file, which Close removes, and opens
// that. It unpacks gzip and zstd on the way. If unpacking fails, what came
// before is opened, and the failure is among the [File.Faults]. An error
// from r itself fails the call. A context stops it as it does [NewReader].
func Spool(r io.Reader, opts *Options) (*File, error) {
	o := opts.orDefault()
	return spool(cancel.Reader(o.Context, r), o)
}

// spool is [Spool] for a stream that does not block once the context is done.
func spool(r io.Reader, o Options) (*File, error) {
	spooled, err := input.Spool(r, input.SpoolConfig{
		Context:     o.Context,
		Name:        o.Name,
		TempDir:     o.TempDir,
		Trusted:     o.Trusted,
		MaxUnpacked: o.MaxUnpacked,
	})
	if err != nil {
		return nil, err
	}

	f, err := load(spooled.Source, o)
	if err != nil {
		return nil, err
	}
	if spooled.Fault != nil {
		f.addFault(spooled.Fault)
	}
	return f, nil
}

// spoolPath is [Spool] for a file that can only be read from front to back, such as a FIFO.
func spoolPath(path string, o Options) (*File, error) {
	stream, err := cancel.Open(o.Context, path)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	return Spool(stream, &o)
}
