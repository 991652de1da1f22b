package perfdata

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/klauspost/compress/zstd"

	"github.com/goperfdata/go-perfdata/header"
)

// NewReader reads a recording from a stream, such as the output of perf record -o -.
//
// In pipe mode it returns once the events are known, and records are delivered
// as they arrive. Anything else has its features at the end, so NewReader
// first passes it to [Spool]. Call [Reader.Close] when done; r is not closed.
//
// perf holds records back until its ring buffer is half full, unless it has --no-buffering. Next
// blocks while r does: to stop early, end the producer or close r.
func NewReader(r io.Reader, order Order, opts *Options) (*Reader, error) {
	o := opts.orDefault()
	win := &streamWindow{r: r, name: o.Name, hold: true}
	head, err := win.view(0, header.PipeSize)
	if err != nil {
		return nil, err
	}
	var h header.File
	if h.Decode(head) != nil || h.Size != header.PipeSize {
		f, err := Spool(io.MultiReader(bytes.NewReader(head), r), opts)
		if err != nil {
			return nil, err
		}
		reader := f.Records(order)
		reader.owned = true
		return reader, nil
	}
	newWalker := func() *walker {
		return &walker{framer: framer{win: win, order: h.ByteOrder, name: o.Name, off: header.PipeSize, end: untilEOF, size: untilEOF}}
	}
	meta := &metaState{Meta: Meta{ByteOrder: h.ByteOrder}, pipe: true, pointerAuth: o.PointerAuth}
	w := newWalker()
	w.applied = meta.readPreamble(newWalker())
	win.hold = false
	// This File has no sources. It gives the reader its header and options.
	return newReader(&File{opts: o, header: h, meta: meta}, []*walker{w}, order), nil
}

// Spool copies a stream to a temporary file, which Close removes, and opens
// that. It unpacks gzip and zstd on the way. If unpacking fails, what came
// before is opened, and the failure is among the [File.Faults]. An error
// from r itself fails the call.
func Spool(r io.Reader, opts *Options) (*File, error) {
	o := opts.orDefault()
	in := &countingReader{r: r}
	f, err := spool(in, o)
	if in.err == nil {
		return f, err
	}
	// The recording is not to blame, and may be whole at its source.
	if err = in.err; o.Name != "" {
		err = fmt.Errorf("%s: %w", o.Name, err)
	}
	if f != nil {
		err = errors.Join(err, f.Close())
	}
	return nil, err
}

func spool(in *countingReader, o Options) (*File, error) {
	content, err := unpacked(in)
	if err != nil {
		return nil, unpackError(o.Name, 0, err)
	}
	// Refuse anything else before copying gigabytes of it.
	head, readErr := content.Peek(sniffSize)
	if err := decodeHeader(new(header.File), head, o.Name); err != nil {
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return nil, unpackError(o.Name, 0, readErr)
		}
		return nil, err
	}
	tmp, err := os.CreateTemp("", "perfdata-")
	if err != nil {
		return nil, err
	}
	// Unix lets the name go at once, so that a killed process leaves nothing. Windows needs the second try.
	_ = os.Remove(tmp.Name())
	cleanup := func() error {
		defer os.Remove(tmp.Name())
		return tmp.Close()
	}
	size, readErr := copyLimited(tmp, content, in, o.Trusted)
	if _, writing := errors.AsType[*fs.PathError](readErr); writing || errors.Is(readErr, ErrLimit) {
		return nil, errors.Join(unpackError(o.Name, size, readErr), cleanup())
	}
	f, err := load(&source{at: tmp, size: size, close: cleanup}, o)
	if err == nil && readErr != nil {
		f.faults = append(f.faults, unpackError(o.Name, size, readErr))
	}
	return f, err
}

// unpacked returns the content of r, without any gzip or zstd around it.
func unpacked(r io.Reader) (*bufio.Reader, error) {
	in := bufio.NewReaderSize(r, 256<<10)
	magic, _ := in.Peek(len(zstdMagic)) // a short input fails later, with a better message
	var err error
	switch {
	case bytes.HasPrefix(magic, []byte(gzipMagic)):
		r, err = gzip.NewReader(in)
	case string(magic) == zstdMagic:
		r, err = zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	default:
		return in, nil
	}
	return bufio.NewReaderSize(r, 256<<10), err
}

func copyLimited(dst io.Writer, src io.Reader, in *countingReader, trusted bool) (size int64, err error) {
	for err == nil {
		var n int64
		n, err = io.CopyN(dst, src, 16<<20)
		if size += n; size > baseAllowance+maxExpansion*in.n && !trusted {
			return size, fmt.Errorf("%w: it unpacks to more than %d times its size", ErrLimit, maxExpansion)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return size, err
}

func unpackError(name string, offset int64, err error) error {
	cause := ErrCorrupt
	switch _, system := errors.AsType[*fs.PathError](err); {
	case system:
		return err
	case errors.Is(err, ErrLimit):
		return &FormatError{Pos: header.Position{File: name, Offset: offset}, Err: err}
	case errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded):
		cause = ErrLimit
	case errors.Is(err, io.ErrUnexpectedEOF):
		cause = ErrTruncated
	}
	return &FormatError{Pos: header.Position{File: name, Offset: offset}, Err: fmt.Errorf("%w: %w", cause, err)}
}

type countingReader struct {
	r   io.Reader
	n   int64
	err error // from r, unless it only ended
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.n += int64(n)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		c.err = err
	}
	return n, err
}
