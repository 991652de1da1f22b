package writer

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/atomicfile"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// Options choose the container. nil is the same as the zero value: an uncompressed file.
type Options struct {
	// Pipe writes pipe mode, which needs no seeking and can be read as it arrives.
	Pipe bool
	// Zstd is the compression level from 1 to 22, or 0 for none.
	Zstd int
	// Like arranges the output as another recording is: its mode, which
	// overrides Pipe, the order of its sections, its gaps and, for [Create],
	// its directory. With that recording's Meta and [perfdata.Stored] records,
	// the output has the same bytes.
	//
	// Features and metadata records are then written as they are given. So
	// with the layout of a pipe, the caller must also pass on its first records.
	Like *perfdata.Layout
	// Perm is the mode, less the umask, of files that [Create] makes. 0 means
	// 0600, as for perf. A file that is replaced keeps its owner and mode, but
	// is closed to its group and to others unless Perm lets them read.
	Perm fs.FileMode
}

// A Writer writes one recording. It is not safe for concurrent use. After an I/O error all its methods
// fail; a record that is refused costs only that record. It keeps a copy of the Meta it was given, and
// no record or body after a call returns.
type Writer struct {
	opts   Options
	meta   perfdata.Meta
	schema *records.Schema

	dest  destination
	out   *output // where records go: main, or a file of a directory
	main  *output
	file  *fileMode // nil in pipe mode
	dir   *directory
	zstd  *compressor
	facts facts

	started bool // the metadata at the start of the input is over
	attrs   int  // ATTR records seen
	written int64
	scratch []byte
	err     error
}

// An output is a buffered file that knows its length.
type output struct {
	*bufio.Writer
	offset uint64
}

func newOutput(w io.Writer) *output { return &output{Writer: bufio.NewWriterSize(w, 256<<10)} }

func (o *output) put(b []byte) error {
	o.offset += uint64(len(b))
	_, err := o.Write(b)
	return err
}

// Create starts a recording at path. Nothing is there, and an old file stays
// whole, until [Writer.Close] succeeds. So path may be the input itself.
// Like cp, Create follows a symbolic link, and refuses one that leads nowhere.
//
// A device, a FIFO and an open descriptor such as /dev/stdout or /dev/fd/3 are
// written as [New] writes a stream. A directory recording replaces only what is
// empty, or opens as a recording and holds nothing else.
func Create(path string, meta perfdata.Meta, opts *Options) (*Writer, error) {
	w, err := prepare(meta, opts)
	if err != nil {
		return nil, err
	}
	if w.opts.Like != nil && w.opts.Like.Dir != "" {
		if w.dir, err = createDirectory(path, &w.opts); err != nil {
			return nil, err
		}
		return w.start(w.dir)
	}
	f, err := atomicfile.Create(path, w.opts.Perm)
	if err != nil {
		return nil, err
	}
	if f.Seekable() || w.opts.Pipe {
		return w.start(f)
	}
	return w.spool(f)
}

// New starts a recording on dst, which it does not close. File mode goes
// through a temporary file, because its header is known only at the end.
func New(dst io.Writer, meta perfdata.Meta, opts *Options) (*Writer, error) {
	w, err := prepare(meta, opts)
	switch {
	case err != nil:
		return nil, err
	case w.opts.Like != nil && w.opts.Like.Dir != "":
		return nil, errors.New("a directory recording cannot be written to a stream as it is")
	case w.opts.Pipe:
		return w.start(stream{dst})
	}
	return w.spool(stream{dst})
}

// Marshal returns a whole recording with the given records.
//
// With several events, give each [header.SampleIdentifier] in its sample type. If none of them has
// IDs, they get 1, 2 and so on. A sample needs a CPU mode in its Misc, such as [records.ModeUser], to
// be found in a map.
func Marshal(meta perfdata.Meta, opts *Options, bodies ...records.Body) ([]byte, error) {
	w, err := prepare(meta, opts)
	if err != nil {
		return nil, err
	}
	var m memory
	if _, err := w.start(&m); err != nil {
		return nil, err
	}
	for i, b := range bodies {
		if err := w.Write(b); err != nil {
			return nil, fmt.Errorf("record %d: %w", i, err)
		}
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	return bytes.Clone(m.data), nil
}

func prepare(meta perfdata.Meta, opts *Options) (*Writer, error) {
	w := &Writer{meta: meta.Clone(), opts: *cmp.Or(opts, &Options{})}
	w.opts.Perm = cmp.Or(w.opts.Perm, 0o600)
	if w.opts.Like != nil {
		w.opts.Pipe = w.opts.Like.Pipe()
	}
	if w.opts.Zstd < 0 || w.opts.Zstd > 22 {
		return nil, fmt.Errorf("zstd level %d is not between 1 and 22", w.opts.Zstd)
	}
	return w, w.prepareMeta()
}

func (w *Writer) start(dest destination) (*Writer, error) {
	w.dest, w.main = dest, newOutput(dest)
	w.out = w.main
	if w.opts.Pipe {
		w.err = w.startPipe()
	} else {
		w.err = w.startFile()
	}
	if err := w.err; err != nil {
		w.Abort()
		return nil, err
	}
	return w, nil
}

// Schema returns the layouts that records are written in.
func (w *Writer) Schema() *records.Schema { return w.schema }

// Written returns the number of records taken so far, without those that were
// left out because the Meta has their content. See [Writer.Copy].
func (w *Writer) Written() int64 { return w.written }

// Copy writes a record verbatim. It must have the writer's byte order and the layout of its event.
// To change either, decode the record and use [Writer.Write].
//
// Unless [Options.Like] is set, the ATTR, FEATURE, TRACING_DATA and BUILD_ID
// records that a pipe starts with are left out, because the writer has made its
// own from the Meta. Later ones add to the Meta.
func (w *Writer) Copy(rec *records.Record) error {
	if w.err != nil {
		return w.err
	}
	if len(rec.Bytes) < records.HeaderSize {
		return fmt.Errorf("a record of %d bytes has no header", len(rec.Bytes))
	}
	if order := rec.Schema.ByteOrder(); order != w.meta.ByteOrder {
		return fmt.Errorf("%v: a %v-endian record must be decoded to go into a %v-endian recording", rec.Pos, order, w.meta.ByteOrder)
	}
	if w.dir != nil && rec.Pos.File != w.dir.source {
		if w.err = w.follow(rec.Pos.File); w.err != nil {
			return w.err
		}
	}
	// The start must end where the reader's does, or metadata in between would be lost.
	w.started = w.started || rec.Pos.Compressed
	t := rec.Type()
	if !t.Kernel() {
		return w.userRecord(rec, t)
	}
	if !w.schema.Fits(rec) {
		return fmt.Errorf("%v: this %v record has another layout than the writer's events give it; decode it and use Write", rec.Pos, t)
	}
	if t == records.TypeSample {
		w.started = true
		w.facts.sample(rec)
	}
	w.written++
	// Like perf, leave the start uncompressed, so that its metadata can be read without the stream.
	if w.zstd != nil && (w.started || w.out.offset > 64<<10) {
		w.err = w.compress(rec.Bytes)
	} else {
		w.err = w.out.put(rec.Bytes)
	}
	return w.err
}

// Write encodes a record in canonical form and writes it. See [records.Schema.Append]. It refuses a
// sample with a value in a field that the event's sample type does not select.
func (w *Writer) Write(body records.Body) error {
	b, err := w.schema.Append(w.scratch[:0], body)
	return w.encoded(b, header.Position{}, cmp.Or(err, w.checkSelected(body)))
}

// Patch writes a changed record with the slack of rec, which it was decoded from. See
// [records.Schema.Patch]. It refuses what [Writer.Write] does.
func (w *Writer) Patch(rec *records.Record, body records.Body) error {
	b, err := w.schema.Patch(w.scratch[:0], rec, body)
	return w.encoded(b, rec.Pos, cmp.Or(err, w.checkSelected(body)))
}

func (w *Writer) encoded(b []byte, pos header.Position, err error) error {
	if err != nil {
		return err
	}
	w.scratch, w.facts.edited = b, true
	return w.Copy(&records.Record{Bytes: b, Schema: w.schema, Pos: pos})
}

// Flush passes all records so far on to the destination, for a reader at the other end of a pipe. In
// file mode, the destination is not a recording until Close.
func (w *Writer) Flush() error {
	if w.err == nil {
		w.err = cmp.Or(w.flushChunk(), w.out.Flush())
	}
	return w.err
}

// Close completes the recording. If it fails, [Create] has left nothing behind. A second call returns
// an error.
func (w *Writer) Close() error {
	defer w.Abort()
	if err := w.Flush(); err != nil {
		return err
	}
	if w.file != nil {
		if err := w.finishFile(); err != nil {
			return err
		}
	}
	return w.dest.Commit()
}

// Abort gives the recording up. It does nothing after Close, so it can be deferred.
func (w *Writer) Abort() {
	w.dest.Abort()
	w.err = cmp.Or(w.err, fs.ErrClosed)
}
