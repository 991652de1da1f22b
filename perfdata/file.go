package perfdata

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

// A File is an open recording. It does not change, so any number of readers
// may run on it at once, from any goroutines.
type File struct {
	opts      Options
	sources   []*source // the main file, then the data files of a directory
	dir       string
	dataFiles []string

	header       header.File
	dataEnd      int64
	parts        []Part // ids and features
	sectionBytes uint64
	meta         *metaState
	preambleEnd  int64
	faults       []error
	attrFault    error

	closed atomic.Bool
	work   sync.WaitGroup // goroutines that read from the sources
}

// Open opens a recording: a file, a stored pipe or a directory. A file packed
// with gzip or zstd, and a path that is a FIFO, go through [Spool].
//
// It fails only if no record could be understood. Other damage shows in
// [File.Faults], and at the end of each reader.
func Open(path string, opts *Options) (*File, error) {
	o := opts.orDefault()
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return openDirectory(path, o)
	}
	o.Name = cmp.Or(o.Name, path)
	if !info.Mode().IsRegular() {
		stream, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer stream.Close()
		return Spool(stream, &o)
	}
	src, err := o.open(path)
	if err != nil {
		return nil, err
	}
	return load(src, o)
}

func (o *Options) open(path string) (*source, error) {
	if o.Copy {
		return openCopying(path)
	}
	return openBorrowing(path)
}

// NewFile opens the recording in the first size bytes of r, which must allow parallel reads.
func NewFile(r io.ReaderAt, size int64, opts *Options) (*File, error) {
	return load(&source{at: r, size: max(size, 0)}, opts.orDefault())
}

// FromBytes opens the recording in b. Records are slices of b, which must not change while they are in use.
func FromBytes(b []byte, opts *Options) (*File, error) {
	return load(&source{data: b, size: int64(len(b))}, opts.orDefault())
}

// load opens a recording of one file, and takes over src.
func load(src *source, o Options) (*File, error) {
	src.name = o.Name
	f := &File{opts: o, sources: []*source{src}}
	head, err := f.head()
	if err == nil && packed(head) {
		defer f.Close()
		at := src.at
		if at == nil {
			at = bytes.NewReader(src.data)
		}
		return Spool(io.NewSectionReader(at, 0, src.size), &o)
	}
	if err = cmp.Or(err, f.readMain(head)); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	if f.header.Features.Has(uint8(features.IDDirFormat)) {
		f.faults = append(f.faults, damage(src.pos(0), "DIR_FORMAT", ErrTruncated,
			"this is only the main file of a directory recording, and its samples are in the data.N files; open the directory"))
	}
	return f, nil
}

func (f *File) main() *source { return f.sources[0] }

func (f *File) head() ([]byte, error) {
	return f.main().read(header.Section{Size: uint64(min(f.main().size, sniffSize))})
}

// readMain reads the metadata of the main file, which starts with head.
func (f *File) readMain(head []byte) error {
	if err := decodeHeader(&f.header, head, f.main().name); err != nil {
		return err
	}
	pipe := f.header.Size == header.PipeSize
	f.meta = &metaState{Meta: Meta{ByteOrder: f.header.ByteOrder}, pipe: pipe, pointerAuth: f.opts.PointerAuth}
	if pipe {
		f.dataEnd = untilEOF
	} else if err := f.readSections(); err != nil {
		return err
	}
	f.preambleEnd = f.meta.readPreamble(f.newWalker(0, 64<<10))
	if len(f.meta.Events) == 0 {
		return f.attrFault
	}
	return nil
}

// newWalker returns a walker at the first record of source i, which reads step bytes at a time.
func (f *File) newWalker(i, step int) *walker {
	src := f.sources[i]
	w := &walker{sawAttr: true, framer: framer{
		win: src.newWindow(step), order: f.header.ByteOrder, name: src.name, end: untilEOF, size: src.size, stable: src.at == nil,
	}}
	w.slices, _ = w.win.(*sliceWindow)
	if i == 0 {
		w.off, w.end, w.applied = int64(f.header.Data.Offset), f.dataEnd, f.preambleEnd
		if f.meta.pipe {
			w.off, w.sawAttr = header.PipeSize, false
		}
	}
	return w
}

// Meta returns the events and features, in a copy that the caller may change.
// For the rare metadata that follows the first samples, see [Reader.Meta].
func (f *File) Meta() Meta { return f.meta.Clone() }

// Schema returns the compiled form of the events in [File.Meta].
func (f *File) Schema() *records.Schema { return f.meta.schema }

// Size returns the number of stored bytes, over all files of a directory.
func (f *File) Size() (n int64) {
	for _, src := range f.sources {
		n += src.size
	}
	return n
}

// Faults returns the damage outside the records that was found on opening,
// such as features that are cut off. Each is a [*FormatError].
func (f *File) Faults() []error { return slices.Clone(f.faults) }

// Close releases the file. Its readers and their records must not be used afterwards. It must not be
// called while another goroutine reads. A second call does nothing.
func (f *File) Close() error {
	if f.closed.Swap(true) {
		return nil
	}
	f.work.Wait()
	var errs []error
	for _, src := range f.sources {
		if src.releasing.Wait(); src.close != nil {
			errs = append(errs, src.close())
		}
	}
	return errors.Join(errs...)
}
