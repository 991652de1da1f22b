package perfdata

import (
	"runtime"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata/internal/frame"
	"github.com/goperfdata/go-perfdata/perfdata/internal/order"
)

// An Order says which records a [Reader] delivers, and when. The zero Order is [FileOrder].
type Order uint8

const (
	// FileOrder delivers records as they were written, with compressed and
	// split ones unpacked. In a directory, one file follows the other.
	FileOrder Order = iota
	// TimeOrder delivers the same records sorted by time, as perf does. Equal
	// times keep file order. Records without a time come as soon as they are
	// met, and so does one that is more than a round late. As in perf, a single file whose
	// first event lacks [header.FlagSampleIDAll] stays in file order.
	TimeOrder
	// Stored delivers what is on disk: compressed records instead of their
	// content, and likewise the pieces of split ones.
	Stored
)

// newProducer returns the producer that gives the reader's order, for its walkers.
func (r *Reader) newProducer() order.Producer {
	if r.order != TimeOrder || !r.file.canBeSorted() {
		return order.NewFileOrder(r.walkers)
	}
	return order.NewTimeOrder(r.walkers, order.TimeConfig{
		ByteOrder: r.byteOrder,
		Events:    func() []header.Event { return r.meta.Events },
		MaxQueue:  r.file.opts.MaxQueue,
		InputSize: r.file.Size(),
	})
}

// canBeSorted reports whether perf would sort the recording. It always merges the files of a directory.
func (f *File) canBeSorted() bool {
	return len(f.sources) > 1 || replay.GetsSorted(f.meta.pipe, f.meta.Events)
}

// A step is how many bytes of a file are read at a time.
const (
	minStep = 64 << 10
	maxStep = 2 << 20
)

// stepSize shares the memory for buffers and resident pages among the files that are read together.
func stepSize(files int) int { return max(maxStep/files, minStep) }

// newWalkers returns a walker for each region, which gives records in the form that the reader's order has.
func (r *Reader) newWalkers(regions []frame.Region) []*frame.Walker {
	shared := frame.Config{Metadata: r.meta, Stored: r.order == Stored}
	if !shared.Stored {
		shared.Unpacking = r.file.newUnpacking(len(regions))
	}

	walkers := make([]*frame.Walker, len(regions))
	for i, region := range regions {
		config := shared
		config.Region = region
		if i == 0 { // the main file
			config.Pipe = r.meta.pipe
			config.AbsorbFrom = r.file.preambleEnd
		}
		walkers[i] = frame.NewWalker(config)
	}
	return walkers
}

// newUnpacking says how one reader unpacks its files.
func (f *File) newUnpacking(files int) *frame.Unpacking {
	// Each file that is read ahead has a dozen batches of its own.
	const maxFilesReadAhead = 8

	u := &frame.Unpacking{
		Schema:    f.meta.schema,
		BatchSize: stepSize(files) / 2,
		Live:      f.isLive(),
		Trusted:   f.opts.Trusted,
		MaxBytes:  f.opts.MaxUnpacked,
	}
	// A goroutine that is blocked on a live stream could not be stopped.
	if !u.Live && files <= maxFilesReadAhead {
		u.Background = &f.background
		u.SpareCores = files == 1 && runtime.GOMAXPROCS(0) > 1
	}
	return u
}
