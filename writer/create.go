package writer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/goperfdata/go-perfdata/internal/atomicfile"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// Options choose the container. nil is the same as the zero value: an uncompressed file.
type Options struct {
	// Pipe writes pipe mode, which needs no seeking and can be read as it arrives.
	Pipe bool
	// Zstd is the compression level from 1 to 22, or 0 for none. Levels up to 9 use all cores.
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
	// TempDir is the folder in which a file waits for its header, if
	// the output cannot seek. The default is [os.TempDir].
	TempDir string
}

// defaultPerm is the mode that perf gives a recording.
const defaultPerm fs.FileMode = 0o600

// isDirectory reports whether the options ask for a directory recording.
func (o *Options) isDirectory() bool { return o.Like != nil && o.Like.Dir != "" }

// Create starts a recording at path. Nothing is there, and an old file stays
// whole, until [Writer.Close] succeeds. So path may be the input itself.
// Like cp, Create follows a symbolic link, and refuses one that leads nowhere.
//
// A device, a FIFO and an open descriptor such as /dev/stdout or /dev/fd/3 are
// written as [New] writes a stream. A directory recording replaces only what is
// empty, or opens as a recording and holds nothing else.
func Create(path string, meta perfdata.Meta, opts *Options) (*Writer, error) {
	w, err := newWriter(meta, opts)
	if err != nil {
		return nil, err
	}

	if w.opts.isDirectory() {
		w.dir, err = createDirectory(path, w.opts.Like, w.opts.Perm)
		if err != nil {
			return nil, err
		}
		return w.start(w.dir, newFileOutput(w.dir))
	}

	f, err := atomicfile.Create(path, w.opts.Perm)
	if err != nil {
		return nil, err
	}
	if f.Seekable() {
		return w.start(f, newFileOutput(f))
	}
	return w.startUnseekable(f)
}

// New starts a recording on dst, which it does not close. File mode goes
// through a temporary file, because its header is known only at the end.
func New(dst io.Writer, meta perfdata.Meta, opts *Options) (*Writer, error) {
	w, err := newWriter(meta, opts)
	if err != nil {
		return nil, err
	}
	if w.opts.isDirectory() {
		return nil, errors.New("a directory recording cannot be written to a stream as it is")
	}
	return w.startUnseekable(stream{Writer: dst})
}

// Marshal returns a whole recording with the given records.
//
// With several events, give each [header.SampleIdentifier] in its sample type. If none of them has
// IDs, they get 1, 2 and so on. A sample needs a CPU mode in its Misc, such as [records.ModeUser], to
// be found in a map.
func Marshal(meta perfdata.Meta, opts *Options, bodies ...records.Body) ([]byte, error) {
	w, err := newWriter(meta, opts)
	if err != nil {
		return nil, err
	}
	var result memory
	if _, err := w.start(&result, newStreamOutput(&result)); err != nil {
		return nil, err
	}
	defer w.Abort()

	for i, body := range bodies {
		if err := w.Write(body); err != nil {
			return nil, fmt.Errorf("record %d: %w", i, err)
		}
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	return bytes.Clone(result.data), nil
}

// newWriter checks the options and completes the Meta. The Writer has no destination yet.
func newWriter(meta perfdata.Meta, opts *Options) (*Writer, error) {
	w := &Writer{meta: meta.Clone()}
	if opts != nil {
		w.opts = *opts
	}
	if w.opts.Perm == 0 {
		w.opts.Perm = defaultPerm
	}

	if like := w.opts.Like; like != nil {
		w.arrangement = &inputArrangement{w: w, layout: like}
		w.opts.Pipe = like.Pipe()
	} else {
		w.arrangement = &freshArrangement{w: w}
	}

	if w.opts.Zstd != 0 {
		var err error
		w.zstd, err = newCompressor(w.opts.Zstd, w)
		if err != nil {
			return nil, err
		}
	}
	return w, w.prepareMeta()
}

// startUnseekable starts on a destination that takes bytes only in order.
func (w *Writer) startUnseekable(dest destination) (*Writer, error) {
	if w.opts.Pipe {
		return w.start(dest, newStreamOutput(dest))
	}
	spooled, err := newSpool(dest, w.opts.TempDir)
	if err != nil {
		dest.Abort()
		return nil, err
	}
	return w.start(spooled, newFileOutput(spooled))
}

// start writes all that precedes the records to main, which leads to dest. If that fails, it gives dest up.
func (w *Writer) start(dest destination, main *output) (*Writer, error) {
	w.dest = dest
	w.main = main
	w.out = w.main
	if w.opts.Pipe {
		w.container = pipeContainer{w: w}
	} else {
		w.container = &fileContainer{w: w}
	}

	if err := w.container.start(); err != nil {
		w.Abort()
		return nil, err
	}
	return w, nil
}
