package perfdata

import (
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/private"
	"github.com/goperfdata/go-perfdata/perfdata/internal/frame"
	"github.com/goperfdata/go-perfdata/perfdata/internal/input"
	"github.com/goperfdata/go-perfdata/records"
)

// A File is an open recording. It does not change, so any number of readers
// may run on it at once, from any goroutines.
type File struct {
	privatePart

	opts Options

	// sources are the main file, then the data files of a directory. A live stream has none.
	sources   []*input.Source
	dir       string   // the path of a directory recording
	dataFiles []string // the names of sources[1:]

	// These describe the main file.
	modTime     time.Time // zero if it is not known
	header      header.File
	dataEnd     int64  // where its records end, or frame.UntilEOF
	preambleEnd int64  // meta has absorbed the records before this offset
	parts       []Part // its sections of ids and features

	meta   *metaState
	faults []error

	background frame.Background // the goroutines that read ahead, and whether the file is closed
}

// newFile returns a File that has no metadata yet.
func newFile(opts Options, sources ...*input.Source) *File {
	f := &File{opts: opts, sources: sources}
	f.privatePart = private.NewPart(privateSide{file: f})
	return f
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

	if o.Name == "" {
		o.Name = path
	}
	if info.IsDir() {
		return openDirectory(path, o)
	}
	if !info.Mode().IsRegular() {
		return spoolPath(path, o)
	}

	src, err := o.openSource(path)
	if err != nil {
		return nil, err
	}
	f, err := load(src, o)
	if err != nil {
		return nil, err
	}
	f.modTime = info.ModTime()
	return f, nil
}

// openSource opens a regular file with the back end that the options choose.
func (o *Options) openSource(path string) (*input.Source, error) {
	if o.Copy {
		return input.OpenCopying(path)
	}
	return input.OpenMapped(path)
}

// NewFile opens the recording in the first size bytes of r, which must allow parallel reads.
func NewFile(r io.ReaderAt, size int64, opts *Options) (*File, error) {
	return load(input.FromReaderAt(r, size), opts.orDefault())
}

// FromBytes opens the recording in b. Records are slices of b, which must not change while they are in use.
func FromBytes(b []byte, opts *Options) (*File, error) {
	return load(input.FromBytes(b), opts.orDefault())
}

// load opens a recording of one file, and takes over src.
func load(src *input.Source, o Options) (*File, error) {
	src.Name = o.Name
	head, err := src.Head()
	if err != nil {
		return nil, errors.Join(err, src.Close())
	}
	if input.IsPacked(head) {
		defer src.Close()
		return spool(src.Stream(), o)
	}

	f := newFile(o, src)
	if err := f.readMain(head); err != nil {
		return nil, errors.Join(err, f.Close())
	}

	if f.hasDataFiles() {
		const detail = "this is only the main file of a directory recording, " +
			"and its samples are in the data.N files; open the directory"
		f.addFault(input.Damage(src.Pos(0), "DIR_FORMAT", ErrTruncated, detail))
	}
	return f, nil
}

func (f *File) main() *input.Source { return f.sources[0] }

func (f *File) isLive() bool { return f.sources == nil }

func (f *File) addFault(err error) { f.faults = append(f.faults, err) }

// hasDataFiles reports whether the main file says that its samples are in other
// files. The bit counts even without its section, which a killed recording lacks.
func (f *File) hasDataFiles() bool { return f.header.Features.Has(uint8(features.IDDirFormat)) }

// readMain reads the metadata of the main file, which starts with head.
func (f *File) readMain(head []byte) error {
	if err := input.DecodeHeader(&f.header, head, f.main().Name); err != nil {
		return err
	}
	f.meta = newMetaState(&f.header, &f.opts)

	sections := sectionReader{file: f}
	if f.meta.pipe {
		f.dataEnd = frame.UntilEOF
	} else if err := sections.readAll(); err != nil {
		return err
	}
	f.preambleEnd = f.meta.readPreamble(f.region(0, minStep))
	if err := f.opts.cancelled(); err != nil {
		return err
	}

	// Damaged attrs are only a fault if the events were found elsewhere.
	if len(f.meta.Events) == 0 {
		return sections.attrErr
	}
	return nil
}

// region returns the records of source i, in a new window that reads step bytes at a time.
func (f *File) region(i, step int) frame.Region {
	src := f.sources[i]
	region := frame.Region{
		Context:   f.opts.Context,
		Window:    src.NewWindow(step),
		Name:      src.Name,
		ByteOrder: f.header.ByteOrder,
		End:       frame.UntilEOF,
		FileSize:  src.Size(),
	}

	switch {
	case i > 0:
		// A data file has nothing but records.
	case f.meta.pipe:
		region.Start = header.PipeSize
	default:
		region.Start = int64(f.header.Data.Offset)
		region.End = f.dataEnd
	}
	return region
}

// Meta returns the events and features, in a copy that the caller may change.
// For the rare metadata that follows the first samples, see [Reader.Meta].
func (f *File) Meta() Meta { return f.meta.Clone() }

// Schema returns the compiled form of the events in [File.Meta].
func (f *File) Schema() *records.Schema { return f.meta.schema }

// Options returns the options that the file was opened with. Their Context is
// never nil, and their Name is the path if [Open] was given none.
func (f *File) Options() Options { return f.opts }

// Size returns the number of stored bytes, over all files of a directory.
func (f *File) Size() (n int64) {
	for _, src := range f.sources {
		n += src.Size()
	}
	return n
}

// Faults returns the damage outside the records that was found on opening,
// such as features that are cut off. Each is a [*FormatError].
func (f *File) Faults() []error { return slices.Clone(f.faults) }

// Close releases the file. Its readers and their records must not be used afterwards. It must not be
// called while another goroutine reads. A second call does nothing.
func (f *File) Close() error {
	wasOpen := f.background.Close()
	if !wasOpen {
		return nil
	}

	var errs []error
	for _, src := range f.sources {
		errs = append(errs, src.Close())
	}
	return errors.Join(errs...)
}
